// Files in which only some rows have a label.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { restore } from "../../src/index.js";
import { expectClose } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { cli } from "../support/processes.js";

const { file } = scratch();
const csv = (rows) => file([Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join()).join("\n"));
const json = async (...args) => JSON.parse((await cli([...args, "--json"])).stdout);
const SAMPLED = ["--label-sampling", "by-prediction"];

/** On each of two days, in each of two shops: 100 flagged payments with 70 frauds, and 1,000 others with 30. */
const ALL = Array.from({ length: 4400 }, (_, id) => {
  const k = id % 1100;
  const [shop, time] = [id % 2200 < 1100 ? "a" : "b", id < 2200 ? "2025-03-01" : "2025-03-02"];
  return { id, shop, time, score: k < 100 ? 0.9 : 0.1, label: +(k < 70 || (k >= 100 && k < 130)) };
});
const isFlagged = ({ score }) => score > 0.5;
const predictions = (rows = ALL, more = () => {}) =>
  csv(rows.map(({ label: _, ...row }) => ({ ...row, ...more(row) })));
const labels = (has) => ["--labels", csv(ALL.filter(has).map(({ id, label }) => ({ id, label })))];
const isReviewed = (row) => isFlagged(row) || row.id % 10 === 0;

test("uneven labels stop eval, compare and a reference, and name the way out", async () => {
  const [scores, reviews] = [predictions(), labels(isReviewed)];
  for (const args of [
    ["eval", scores],
    ["compare", scores, "--candidate-score", "score"],
    ["estimate", scores, "--reference", scores],
  ])
    expect(await cli([...args, ...reviews])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/error \(uneven-labels\).*100% of the flagged.*--label-sampling to by-prediction/),
    });
  for (const way of [
    ["--label-sampling", "ignore"],
    ["--allow", "uneven-labels"],
  ])
    expect((await json("eval", scores, ...reviews, ...way)).recall).toBe(70 / 73);
});

test("by-prediction weighs the whole, slices, windows, the saved shard, the chosen threshold and a reference", async () => {
  const [scores, saved] = [predictions(), file("")];
  const args = [scores, ...labels(isReviewed), ...SAMPLED];
  expectClose(await json("eval", ...args, "--by", "shop", "--save", saved, "--choose-threshold", "f1"), {
    overall: { recall: 0.7, weight: 4400 },
    slices: { a: { recall: 0.7 }, b: { recall: 0.7 } },
    chosenThreshold: { recall: 0.7 },
  });
  expectClose(restore(JSON.parse(readFileSync(saved, "utf8"))).report(), {
    overall: { recall: 0.7 },
    slices: { a: { recall: 0.7 }, b: { recall: 0.7 } },
  });
  for (const window of ["1d", "400"]) {
    const { stdout } = await cli(["eval", ...args, "--window", window, "--json"]);
    const recalls = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).report.recall);
    expect(recalls).toEqual([expect.closeTo(0.7, 2), expect.closeTo(0.7, 2)]);
  }
  expectClose(await json("estimate", scores, "--reference", ...args), { reference: { recall: 0.7 } });
});

test("it weighs a comparison, and a label column with empty cells", async () => {
  const scores = predictions(ALL, () => ({ all: 1 }));
  expectClose(await json("compare", scores, "--candidate-score", "all", ...labels(isReviewed), ...SAMPLED), {
    baseline: { recall: 0.7 },
    candidate: { accuracy: 100 / 1100 },
    difference: { accuracy: { verdict: "worse" } },
  });
  const partly = csv(ALL.map((row) => ({ ...row, label: isReviewed(row) ? row.label : "" })));
  expectClose(await json("eval", partly, ...SAMPLED), { recall: 0.7 });
});

test("a default label goes to each unlabelled id once, and not to an unobserved row", async () => {
  const twice = predictions([...ALL, ...ALL.slice(0, 500)]);
  const chargebacks = labels(({ label }) => label);
  expect((await cli(["eval", twice, ...chargebacks])).stderr).toContain("--default-label");
  expectClose(await json("eval", twice, ...chargebacks, "--default-label", "0"), {
    count: 4400,
    precision: 0.7,
    recall: 0.7,
  });

  const isBlocked = (row) => isFlagged(row) && row.id % 10 !== 0;
  const marked = predictions(ALL, (row) => ({ Unobserved: isBlocked(row) ? "TRUE" : "" }));
  const args = ["eval", marked, ...labels((row) => row.label && !isBlocked(row)), "--default-label", "0"];
  expect((await cli(args)).stderr).toContain("10% of the flagged");
  expectClose(await json(...args, ...SAMPLED), { count: 4040, precision: 0.7, recall: 0.7 });
  expect((await cli([...args.slice(0, -1), "fine"])).stderr).toContain("--default-label does not suit");
});

test("a slice whose labels alone are uneven has no figures, and a note says why", async () => {
  const rows = ALL.map((row) => ({ ...row, shop: row.id >= 3300 && row.id < 3700 ? "c" : row.shop }));
  const has = ({ id, score }) => id < 3300 || id >= 3700 || score > 0.5 || id % 2 === 0;
  expect(await json("eval", predictions(rows), ...labels(has), "--by", "shop")).toMatchObject({
    slices: { a: { recall: 0.7 }, c: { recall: null, withheld: { code: "uneven-labels" } } },
    findings: [{ level: "note", message: expect.stringContaining('1 slice. In "c"') }],
  });
});

test("a row with neither a score nor a label is an error only where it would count", async () => {
  const args = ["eval", predictions([...ALL, { ...ALL[0], id: "x", score: "" }]), ...labels(() => true)];
  expect((await json(...args)).count).toBe(4400);
  expect((await cli([...args, ...SAMPLED])).stderr).toContain("line 4402");
});
