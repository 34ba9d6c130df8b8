import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { csv, scratch } from "../support/folder.js";
import { call } from "../support/monitor.js";
import { ROOT, start, startRedis, until } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { file, folder, subfolder } = scratch();
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
const bin = (name) => `${ROOT}node_modules/.bin/${name}`;
const SUBPATHS = Object.keys(JSON.parse(readFileSync(`${ROOT}package.json`, "utf8")).exports)
  .filter((path) => !path.endsWith(".json"))
  .map((path) => join("metricfold", path));

/** A copy of the working tree's files, committed or not. */
function workingCopy() {
  const copy = subfolder();
  for (const name of run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (name && existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(copy, name));
  }
  return copy;
}

function repository() {
  const copy = workingCopy();
  run(copy, "git", "init", "-q");
  run(copy, "git", "add", ".");
  run(copy, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Copy");
  return `git+${pathToFileURL(copy)}`;
}

let tarball;
beforeAll(() => {
  // Packing builds, and other tests are running the build that is here.
  const copy = workingCopy();
  symlinkSync(`${ROOT}node_modules`, join(copy, "node_modules"));
  tarball = join(folder, run(copy, "npm", "pack", "--silent", "--pack-destination", folder).trim().split("\n").at(-1));
});

test("publint and attw find nothing wrong", () => {
  expect(run(ROOT, bin("publint"), "run", tarball, "--strict")).toContain("All good");
  expect(run(ROOT, bin("attw"), tarball, "--profile", "esm-only", "--no-definitely-typed")).toContain(
    "node16 (from ESM)",
  );
});

describe.each([
  ["a tarball", () => tarball],
  ["a git URL", repository],
])("installed from %s", (_name, source) => {
  let project;
  beforeAll(() => {
    project = subfolder();
    writeFileSync(join(project, "package.json"), "{}");
    run(project, "npm", "install", "--no-audit", "--no-fund", source());
  });
  const command = () => join(project, "node_modules/.bin/metricfold");

  test("every subpath loads by import and by require, as one copy", () => {
    const script = `(async () => { for (const name of ${JSON.stringify(SUBPATHS)}) {
      const [a, b] = [require(name), await import(name)];
      console.log(Object.keys(b).length > 0 && Object.keys(b).every((key) => a[key] === b[key]));
    } })()`;
    expect(run(project, process.execPath, "-e", script)).toBe("true\n".repeat(7));
  });

  test("the command, its threads and the dashboard work", async () => {
    expect(
      JSON.parse(
        run(project, command(), "eval", file(csv(events(5000))), "--jobs", "2", "--shard-size", "20K", "--json"),
      ).count,
    ).toBe(5000);
    const [url] = await start(command(), ["serve", "--port", "0", "--temporary"]).waitFor(/^http:\S+(?=\n)/);
    expect([(await call(url)).body, (await call(`${url}/dashboard.js`)).body]).toEqual([
      expect.stringContaining("dashboard.js"),
      expect.stringContaining("Bundled with Preact"),
    ]);
  });

  test("the links of its README and manual lead to files that it has", () => {
    const home = join(project, "node_modules/metricfold");
    const links = [
      "README.md",
      ...readdirSync(join(home, "docs"), { recursive: true })
        .filter((name) => name.endsWith(".md"))
        .map((name) => `docs/${name}`),
    ].flatMap((page) =>
      Array.from(readFileSync(join(home, page), "utf8").matchAll(/\]\(([^)#:]+)/g), ([, target]) =>
        join(home, dirname(page), target),
      ),
    );
    expect(links.length).toBeGreaterThan(100);
    expect(links.filter((link) => !existsSync(link))).toEqual([]);
  });

  test("a missing optional package gives its install command", () => {
    expect(() => run(project, command(), "worker", "--redis", "redis://127.0.0.1:1")).toThrow(
      "npm install bullmq ioredis",
    );
    for (const [source, name] of [
      [{ redis: "redis://127.0.0.1:1", stream: "s" }, "ioredis"],
      [{ kafka: { brokers: ["127.0.0.1:1"] }, topic: "t" }, "@platformatic/kafka"],
    ]) {
      const config = file(JSON.stringify({ sources: [{ ...source, model: "m", kind: "events" }] }));
      expect(() => run(project, command(), "serve", "--port", "0", "--config", config)).toThrow(
        `npm install ${name} (with -g, if`,
      );
    }
    expect(() =>
      run(
        project,
        process.execPath,
        "-e",
        'require("metricfold/prometheus").exportToPrometheus({ getSingleMetric() {} }, { model: "m" })',
      ),
    ).toThrow("npm install prom-client");
  });

  test("its types compile with no optional package", () => {
    const imports = SUBPATHS.filter((name) => !/prometheus|opentelemetry/.test(name)).map(
      (name, i) => `export * as m${i} from "${name}";`,
    );
    writeFileSync(join(project, "use.mts"), imports.join("\n"));
    const flags = [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--types",
      "node",
      "--typeRoots",
      `${ROOT}node_modules/@types`,
    ];
    expect(spawnSync(bin("tsc"), [...flags, "use.mts"], { cwd: project, encoding: "utf8" })).toMatchObject({
      stdout: "",
      status: 0,
    });
  });
});

test("the cluster and a stream work with the oldest ioredis and BullMQ that the package allows", async () => {
  const project = subfolder();
  const { peerDependencies } = JSON.parse(readFileSync(`${ROOT}package.json`, "utf8"));
  const oldest = ["ioredis", "bullmq"].map((name) => `${name}@${/[\d.]+/.exec(peerDependencies[name])}`);
  writeFileSync(join(project, "package.json"), "{}");
  run(project, "npm", "install", "--no-audit", "--no-fund", tarball, ...oldest);
  const command = join(project, "node_modules/.bin/metricfold");
  const redis = await startRedis(subfolder());
  await start(command, ["worker", "--redis", redis.url]).waitFor(/Listening/);
  const { stdout, stderr } = await start(command, ["eval", file(csv(events(500))), "--redis", redis.url, "--json"])
    .ended;
  expect([stderr, JSON.parse(stdout).count]).toEqual(["", 500]);

  run(project, "redis-cli", "-u", redis.url, "XADD", "s", "*", "data", JSON.stringify(events(7)));
  const config = file(JSON.stringify({ sources: [{ redis: redis.url, stream: "s", model: "m", kind: "events" }] }));
  const [url] = await start(command, ["serve", "--port", "0", "--temporary", "--config", config]).waitFor(
    /^http:\S+(?=\n)/,
  );
  await until(async () => (await call(`${url}/v1/models/m`)).body.count === 7, 10_000);
});
