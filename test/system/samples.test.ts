import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { settingsOf } from "../../src/monitor/config/config.js";
import { csv, scratch } from "../support/folder.js";
import { modelAt } from "../support/monitor.js";
import { CLI, ROOT, serve, start, startRedis, until } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { folder, file, subfolder } = scratch();
const PAGES = [
  "README.md",
  ...readdirSync(`${ROOT}docs`, { recursive: true })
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

test("the manual's configs are valid, and its links lead somewhere", () => {
  for (const page of ["reference/monitor", "guides/alerts", "guides/receivers"])
    expect(settingsOf(JSON.parse(blocks(`docs/${page}.md`, "json")[0])).receivers).not.toEqual([]);
  expect(settingsOf(JSON.parse(blocks("docs/guides/alerts.md", "json")[1])).models.get("fraud").alerts).toHaveLength(5);
  const anchorsOf = (page) =>
    Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\(([^)#:]*)(?:#([^)]*))?\)/g)).flatMap(([link, target, anchor]) => {
      const path = target ? join(dirname(page), target) : page;
      return existsSync(ROOT + path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

/**
 * Saves a page's config and its CSV files under these names, and runs its commands in turn. `serve` is left running.
 * Returns what each of the others prints. `adapt` puts a real server's address in its text.
 */
async function follow(page, csvNames = [], adapt = (text) => text, first = []) {
  const cwd = subfolder();
  for (const config of blocks(page, "json")) writeFileSync(join(cwd, "monitor.json"), adapt(config));
  for (const [i, name] of csvNames.entries()) writeFileSync(join(cwd, name), blocks(page, "csv")[i]);
  const printed = [];
  let url = "";
  for (const command of [...first, ...blocks(page, "sh")]) {
    if (command.startsWith("metricfold serve")) url = (await serve(command.trim().split(" ").slice(2), { cwd })).url;
    else {
      const script = adapt(command)
        .replaceAll("http://127.0.0.1:8080", url)
        .replace(/^metricfold/gm, `node ${CLI}`);
      const { code, stdout, stderr } = await start("bash", ["-ec", script], { cwd }).ended;
      expect(code, stderr).toBe(0);
      printed.push(stdout);
    }
  }
  return { printed, url };
}

test("the guide to late labels gives the figures that it promises, for each way that they come", async () => {
  const page = "docs/guides/late-labels.md";
  const models = Object.assign({}, ...blocks(page, "json").map((config) => JSON.parse(config).models));
  const withAllModels = (text) => (text.startsWith("{") ? JSON.stringify({ models }) : text);
  const { printed } = await follow(page, ["payments.csv", "chargebacks.csv"], withAllModels);
  expect([2, 4, 6].map((k) => JSON.parse(printed[k]))).toMatchObject([
    { overall: { precision: 0.5, provisional: { predictions: 2, labelled: 1, recall: 1 } } },
    { recall: 0.8, intervals: { recall: { lower: expect.closeTo(0.05, 1), upper: expect.closeTo(1, 1) } } },
    { recall: 0.25 },
  ]);
});

test("the guide to the monitor gives the recall and the alert that it promises", async () => {
  const [, report, , alerts] = (await follow("docs/guides/monitor.md")).printed;
  expect(JSON.parse(report).overall.recall).toBe(0.5);
  expect(JSON.parse(alerts)[0]).toMatchObject({ status: "firing", failing: [{ key: "DE" }] });
});

test("the guide to corrections gives the cases and the recalls that it promises", async () => {
  const [, missed, money, , undo, report] = (await follow("docs/guides/corrections.md")).printed;
  expect(JSON.parse(missed).events).toMatchObject([{ id: "b", merchant: "m2" }]);
  expect([money, report].map((text) => JSON.parse(text).overall.recall)).toEqual([0.25, 1]);
  expect(undo).toMatch(/{"undone":2}{"undone":2}$/);
});

test("the guide to shards gives the AUC that it promises", async () => {
  const [parts, merged] = (await follow("docs/guides/shards.md", ["part-1.csv", "part-2.csv"])).printed;
  expect(
    [parts.match(/AUC +\S+/g), merged.match(/AUC +\S+/g)].map((lines) => lines.map((line) => Number(line.slice(3)))),
  ).toEqual([[1, 1], [0.75]]);
});

test("the page on brokers feeds a monitor both ways", async () => {
  const { port } = await startRedis(subfolder());
  const adapt = (text) => text.replaceAll("6379", port).replaceAll("redis-cli", `redis-cli -p ${port}`);
  const monitor = await follow("docs/guides/brokers.md", [], adapt, ["metricfold serve --config monitor.json"]);
  const { get } = modelAt(monitor, "fraud");
  await until(async () => (await get()).count === 1);
  expect((await get()).sources).toEqual({ "payments-0": 41 });
});
