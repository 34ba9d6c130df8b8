import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { settingsOf } from "../../src/monitor/config/config.js";
import { csv, scratch } from "../support/folder.js";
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

test("the samples, the examples and the type tests compile under strict", async () => {
  const files = [...SAMPLES.map(({ name }) => name), ...EXAMPLES, "types.ts"];
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  expect(await start(`${ROOT}node_modules/.bin/tsc`, [...flags, ...files], { cwd: folder }).ended).toMatchObject({
    stdout: "",
    code: 0,
  });
});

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
