import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { settingsOf } from "../../src/monitor/config/config.js";
import { csv, scratch } from "../support/folder.js";
import { call } from "../support/monitor.js";
import { CLI, ROOT, serve, start, startRedis } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { folder, file, subfolder } = scratch();
const PAGES = [
  "README.md",
  ...readdirSync(`${ROOT}docs`)
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(ROOT + page, "utf8");
const blocks = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms")), ([, code]) => code);
const SAMPLES = PAGES.flatMap((page) =>
  blocks(page, "ts").map((code, i) => ({ name: `${page.replace(/\W/g, "-")}-${i + 1}.ts`, code })),
);
const EXAMPLES = readdirSync(`${ROOT}examples`).filter((name) => name.endsWith(".ts"));

// A project that has metricfold installed, with the samples and examples in it.
beforeAll(() => {
  mkdirSync(join(folder, "node_modules"));
  for (const name of ["rxjs", "prom-client", "@opentelemetry", "@types", "tsx"])
    symlinkSync(`${ROOT}node_modules/${name}`, join(folder, "node_modules", name));
  symlinkSync(ROOT, join(folder, "node_modules/metricfold"));
  file('{"type":"module"}', "package.json");
  file(csv(events(100).map((event) => ({ ...event, country: "DE" }))), "scores.csv");
  for (const { name, code } of SAMPLES) writeFileSync(join(folder, name), code);
  for (const name of EXAMPLES) cpSync(`${ROOT}examples/${name}`, join(folder, name));
  cpSync(`${ROOT}test/types.ts`, join(folder, "types.ts"));
});

test.each(["false", "true"])(
  "the samples, the examples and the type tests compile under strict, with exactOptionalPropertyTypes %s",
  async (exact) => {
    const files = [...SAMPLES.map(({ name }) => name), ...EXAMPLES, "types.ts"];
    const flags = [
      "--noEmit",
      "--strict",
      "--exactOptionalPropertyTypes",
      exact,
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--types",
      "node",
    ];
    expect(await start(`${ROOT}node_modules/.bin/tsc`, [...flags, ...files], { cwd: folder }).ended).toMatchObject({
      stdout: "",
      code: 0,
    });
  },
);

test.each(SAMPLES)("$name runs, and prints what its comments say", ({ name, code }) => {
  const printed = execFileSync(process.execPath, ["--import", "tsx", name], {
    cwd: folder,
    encoding: "utf8",
    env: { NO_COLOR: "1" },
  });
  for (const [, promised] of code.matchAll(/console\.log.*; \/\/ (.*)$/gm))
    expect(printed.split("\n")).toContain(promised);
  expect(printed).not.toBe("");
});

test.each(EXAMPLES.filter((name) => name !== "simulate.ts"))("the example %s runs", async (name) => {
  const args = name === "cluster.ts" ? [(await startRedis(subfolder())).url] : [];
  expect(await start(process.execPath, ["--import", "tsx", name, ...args], { cwd: folder }).ended).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringMatching(/AUC|recall/),
  });
});

test("the restarting service prints, over several runs, what one unbroken run does", async () => {
  const run = (...args) =>
    start(process.execPath, ["--import", "tsx", "restarting-service.ts", ...args], { cwd: folder });
  const parts = [];
  for (const stopAfter of [/after 3000/, /after 8000/]) {
    const running = run("state.json");
    await running.waitFor(stopAfter);
    parts.push((await running.stop("SIGTERM")).stdout);
  }
  parts.push((await run("state.json").ended).stdout);
  expect(parts.map((part) => part !== "")).toEqual([true, true, true]);
  expect(parts.join("")).toBe((await run().ended).stdout);
  expect(parts[2]).toContain("firing");
});

test("the Python example counts each record once, though requests are refused and answers lost", async () => {
  const env = { ...process.env, METRICFOLD_TOKEN: "s3cret" };
  const monitor = await serve([], { env });
  let requests = 0;
  const network = createServer(async (request, response) => {
    const [{ method, url, headers }, turn] = [request, requests++ % 3];
    const body = Buffer.concat(await request.toArray()).toString() || undefined;
    if (turn === 0) return response.writeHead(429, { "retry-after": "0" }).end();
    const answer = await call(monitor.url + url, method, body, {
      authorization: headers.authorization,
      "idempotency-key": headers["idempotency-key"],
    });
    return turn === 1 ? response.destroy() : response.writeHead(answer.status).end(JSON.stringify(answer.body));
  }).listen(0, "127.0.0.1");
  await once(network, "listening");
  onTestFinished(() => void network.close());
  const python = (url, more) =>
    start("python3", ["-I", "-S", `${ROOT}examples/post_events.py`, url], { env: { ...env, ...more } }).ended;
  expect(await python(`http://127.0.0.1:${network.address().port}`)).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringMatching(/^5000 events: recall/),
  });
  const { body } = await call(`${monitor.url}/v1/models/spam`, "GET", undefined, { authorization: "Bearer s3cret" });
  expect([body.traffic.count, body.coverage.duplicates]).toEqual([5000, 0]);
  expect(await python(monitor.url, { METRICFOLD_TOKEN: "wrong" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("did not take events: 401"),
  });
});

test("the manual's configs are valid, and its links lead somewhere", () => {
  for (const page of ["monitor", "alerts", "receivers"])
    expect(settingsOf(JSON.parse(blocks(`docs/${page}.md`, "json")[0])).receivers).not.toEqual([]);
  const links = PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\(([^)#:]+)(#[^)]*)?\)/g), ([, target]) => join(ROOT, dirname(page), target)),
  );
  expect(links.filter((link) => !existsSync(link))).toEqual([]);
});

test("the walk-through for late labels gives the precision that it promises", async () => {
  const page = "docs/late-labels.md";
  file(blocks(page, "json")[0], "monitor.json");
  for (const [i, name] of ["payments.csv", "chargebacks.csv"].entries()) file(blocks(page, "csv")[i], name);
  const [serving, ...commands] = blocks(page, "sh");
  const { url } = await serve(serving.trim().split(" ").slice(2), { cwd: folder });
  const outputs = [];
  for (const command of commands) {
    const script = command.replaceAll("http://127.0.0.1:8080", url).replace(/^metricfold/, `node ${CLI}`);
    outputs.push(await start("bash", ["-ec", script], { cwd: folder }).ended);
  }
  expect(outputs.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  const [day, weeks] = outputs.slice(2).map(({ stdout }) => JSON.parse(stdout));
  expect([day.overall.precision, weeks[0].report.overall.count, weeks.at(-1).coverage.labelled]).toEqual([0.5, 2, 1]);
});
