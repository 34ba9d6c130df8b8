// What a finding does to a run.

import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FINDING_CODES } from "../../../src/input/finding.js";
import { expectClose } from "../../support/check.js";
import { csv, scratch } from "../../support/folder.js";
import { cli, ROOT } from "../../support/processes.js";
import { events } from "../../support/simulate.js";

const { file, path } = scratch();
const ROWS = events(3000).map(({ label, score }) => ({ label, prediction: +(score >= 0.5), score }));
const SCORED = ROWS.map(({ label, score }) => ({ label, score }));
const CONFIDENT = `${csv(ROWS.map((row, id) => ({ id, ...row, score: Math.max(row.score, 1 - row.score) })))}"x,1,1,0.9\ny",1,1,0.9\n`;
const named = (bit) => ["ham", "spam"][bit];

test("an error leaves no figure anywhere, replaces an earlier report, and is the same on threads", async () => {
  const [input, saved, html, markdown] = [file(CONFIDENT), path(), file("AUC 0.9"), file("AUC 0.9")];
  const outputs = ["--save", saved, "--html", html, "--markdown", markdown];
  const one = await cli(["eval", input, "--json", "--window", "100", "--require", "auc>0", ...outputs]);
  expect(one).toMatchObject({ code: 2, stdout: "" });
  expect(one.stderr).toMatch(
    /^error \(scores-contradict\): .*\nerror \(swallowed-rows\): .* line 3002,.*\nNo figures .* --allow scores-contradict,swallowed-rows\.\n$/,
  );
  expect((await cli(["eval", input, "--jobs", "2", "--shard-size", "8K", ...outputs])).stderr).toBe(one.stderr);
  expect(existsSync(saved)).toBe(false);
  for (const report of [html, markdown].map((each) => readFileSync(each, "utf8"))) {
    expect(report).toMatch(/FAILED, with no figures.*set --score-of to predicted/s);
    expect(report).not.toMatch(/AUC|recall|passed/);
    expect(report).not.toContain(input);
  }
});

test("--allow accepts only the codes that it names, and the report still tells of them", async () => {
  const [input, saved, markdown] = [file(CONFIDENT), path(), path()];
  expect((await cli(["eval", input, "--allow", "scores-contradict"])).code).toBe(2);
  const allow = ["--allow", "scores-contradict", "--allow", "swallowed-rows"];
  const { code, stdout } = await cli([
    "eval",
    input,
    ...allow,
    "--strict",
    "--json",
    "--save",
    saved,
    "--markdown",
    markdown,
  ]);
  expect([code, JSON.parse(stdout).findings[0]]).toMatchObject([0, { code: "scores-contradict", level: "allowed" }]);
  expect(readFileSync(markdown, "utf8")).toMatch(/allowed \(swallowed-rows\).*AUC/s);
  expect(await cli(["merge", saved])).toMatchObject({ code: 2, stderr: expect.stringContaining("scores contradict") });
  expect((await cli(["eval", input, "--allow", "contradict"])).stderr).toContain("is no finding's code");
});

test("a note stops only --strict", async () => {
  const args = ["eval", file(csv(ROWS)), "--score", "score", "--score", "score"];
  expect(await cli(args)).toMatchObject({ code: 0, stderr: expect.stringMatching(/^note \(repeated-flag\)/) });
  expect(await cli([...args, "--strict"])).toMatchObject({ code: 2, stdout: "" });
});

test.each([
  ["slice-spelling", SCORED.map((row, i) => ({ ...row, c: i % 9 ? "Brazil" : "BRAZIL" })), ["--by", "c"]],
  [
    "slice-spelling",
    SCORED.map((row, i) => ({ ...row, k: i % 2, c: i % 9 ? "São Paulo" : "Sao-Paulo" })),
    ["--by", "k,c"],
  ],
  ["slice-spelling", SCORED.map((row, i) => ({ ...row, c: i % 9 ? "US" : "U.S." })), ["--by", "c"]],
  ["slice-spelling", SCORED.map((row, i) => ({ ...row, c: i % 9 ? "DE" : "ＤＥ" })), ["--by", "c"]],
  ["stray-scores", [...SCORED, { label: 1, score: -999 }], ["--threshold", "0.3"]],
  [
    "padding",
    [...SCORED.map((row) => ({ ...row, label: named(row.label) })), { label: "Total", score: 1 }],
    ["--positive", "spam"],
  ],
  ["unused-weights", SCORED.map((row) => ({ ...row, sample_weight: 1 + row.label })), []],
])("%s stops a run: %#", async (code, rows, flags) => {
  const args = ["eval", file(csv(rows)), ...flags];
  expect(await cli(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(`error (${code})`) });
  expect((await cli([...args, "--allow", code])).code).toBe(0);
});

test("slices that differ in a sign or a number are no finding", async () => {
  const values = ["A", "A-", "A+", "1", "-1", "2.1", "21", "v1.10", "v11.0", "18-24", "1824"];
  const rows = SCORED.map((row, i) => ({ ...row, c: values[i % values.length] }));
  expect(await cli(["eval", file(csv(rows)), "--by", "c", "--strict"])).toMatchObject({ code: 0, stderr: "" });
});

test.each([
  [(bit) => bit, [], []],
  [(bit) => bit, ["--positive", "1"], ["--positive", "1"]],
  [named, [], ["--positive", "spam"]],
  [named, ["--positive", "spam"], ["--positive", "spam"]],
  [named, ["--positive", "spam", "--negative", "ham"], ["--positive", "spam"]],
])("probabilities in a column called prediction are advised to be a score: %#", async (name, flags, after) => {
  const input = file(csv(SCORED.map(({ label, score }) => ({ label: name(label), prediction: score }))));
  const { code, stderr } = await cli(["eval", input, ...flags]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/column with --score\./)]);
  expect(stderr).not.toContain("--positive");
  const { confusion } = JSON.parse((await cli(["eval", file(csv(SCORED)), "--json"])).stdout);
  expectClose(JSON.parse((await cli(["eval", input, ...after, "--score", "prediction", "--json"])).stdout), {
    confusion,
  });
});

test("the manual says what every code means", () => {
  const listed = [...readFileSync(`${ROOT}docs/reference/findings.md`, "utf8").matchAll(/^\| `([\w-]+)` /gm)].map(
    ([, code]) => code,
  );
  expect(listed.toSorted()).toEqual(FINDING_CODES.toSorted());
});

test.each([
  ["differ", "6,7"],
  ["are equal", "6,6"],
])("a row of totals is not taken for more classes, when the sums %s", async (_, sums) => {
  const rows = `label,prediction\n${"1,1\n".repeat(6)}${"0,0\n".repeat(9)}0,${sums === "6,7" ? 1 : 0}\n`;
  expect(await cli(["eval", file(`${rows}${sums}\n`)])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/padding.*"6" is the sum of all the other labels/),
  });
  expect((await cli(["eval", file(`${rows}7,7\n`)])).code).toBe(0);
});
