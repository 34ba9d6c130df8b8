import { describe, expect, test } from "vitest";
import {
  expectClose,
  expectWithin,
  SHARED,
  sharedCases,
  sharedJson,
  sharedPath,
  sharedRows,
} from "../support/check.js";
import { cli } from "../support/processes.js";

const MANIFEST = sharedJson("data", "manifest.json");
const data = (name) => sharedPath("data", name);

function flagsOf({ columns: { label, prediction, score, scores }, positive, threshold }) {
  const values = {
    label,
    prediction,
    score,
    scores:
      scores &&
      Object.entries(scores)
        .map((pair) => pair.join("="))
        .join(","),
    positive,
    threshold,
  };
  return Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, `${value}`]));
}

async function evaluate(...args) {
  const { code, stdout, stderr } = await cli(["eval", ...args, "--json"]);
  expect(code, stderr).toBe(0);
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { report: lines[0], lines, stderr };
}

function expectScikit(report, expected) {
  const { count, tp, fp, fn, tn, matrix, classes, auc, averagePrecision, aucPerClass = {}, confidenceAuc } = expected;
  const names = [
    "accuracy",
    "precision",
    "recall",
    "f1",
    "mcc",
    "balancedAccuracy",
    "kappa",
    "logLoss",
    "brier",
    "macro",
    "micro",
    "weighted",
  ];
  const figures = Object.fromEntries(names.filter((name) => name in expected).map((name) => [name, expected[name]]));
  // Where nothing is predicted negative, scikit-learn's MCC is 0 and ours is undefined.
  if (tn + fn === 0) figures.mcc = null;
  expectClose(
    report,
    {
      count,
      ...figures,
      ...(tp !== undefined && { confusion: { tp, fp, fn, tn } }),
      ...(matrix && { confusion: matrix, classes }),
    },
    1e-9,
  );
  const ranked = report.macro ?? report;
  if (auc) expectWithin(ranked.auc, auc);
  if (averagePrecision) expectWithin(ranked.averagePrecision, averagePrecision);
  if (confidenceAuc) expectWithin(report.confidenceAuc, confidenceAuc);
  for (const [name, value] of Object.entries(aucPerClass)) expectWithin(report.perClass[name].auc, value);
}

describe.skipIf(!SHARED)("real predictions", () => {
  const entry = (start) => MANIFEST.find(({ file, files }) => (file ?? files[0]).startsWith(start));

  test.concurrent.each(
    sharedCases(
      "data",
      MANIFEST.filter(({ file, expected }) => file && !expected.droppedTies),
    ),
  )("$file agrees with scikit-learn", async (each) => {
    const confidence = each.expected.confidenceAuc ? ["--score", "confidence"] : [];
    expectScikit((await evaluate(data(each.file), ...flagsOf(each), ...confidence, "--strict")).report, each.expected);
  });

  test("the text report has the matrix and the published figures", async () => {
    const { stdout } = await cli(["eval", data("yardstick_two_class.csv"), ...flagsOf(entry("yardstick_two"))]);
    for (const line of [
      /^Task: binary/,
      /^Class2 +192 +50$/m,
      /^Class1 +31 +227$/m,
      /^accuracy +0\.838$/m,
      /^AUC +0\.939$/m,
    ])
      expect(stdout).toMatch(line);
  });

  test("an interest rate is a score at its own threshold", async () => {
    const lending = entry("lending");
    expectScikit(
      (await evaluate(data(lending.file), ...flagsOf({ ...lending, threshold: 15 }))).report,
      lending.expected.atThreshold,
    );
  });

  test("tied games are refused by the first one's line, or skipped and counted", async () => {
    const args = [data("fte_nfl_elo.csv"), "--label", "result1", "--score", "elo_prob1", "--task", "binary"];
    const line = sharedRows("fte_nfl_elo.csv").findIndex((row) => row.result1 === "0.5") + 2;
    expect(await cli(["eval", ...args])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(`fte_nfl_elo.csv line ${line}: label "0.5" is not 0 or 1`),
    });
    const { report, stderr } = await evaluate(...args, "--skip-invalid");
    expect(stderr).toContain("Skipped 316 rows");
    expectScikit(report, entry("fte_nfl").expected);
    const { lines } = await evaluate(...args, "--skip-invalid", "--time", "date", "--window", "1000d");
    expect([lines[0].start < 0, lines.reduce((sum, window) => sum + window.report.count, 0)]).toEqual([true, 16_494]);
  });

  test.each([[["census_joined.parquet"]], [["census_predictions.csv", "census_labels.csv"]]])(
    "%j gives the totals and the windows",
    async ([file, labels]) => {
      const census = entry("census");
      const args = [data(file), ...flagsOf(census), ...(labels ? ["--labels", data(labels), "--id", "id"] : [])];
      const { report } = await evaluate(...args, "--by", "SEX");
      expectScikit(report.overall, census.expected);
      expect(report.slices[1].count).toBe(sharedRows("census_predictions.csv").filter((row) => row.SEX === "1").length);
      const { lines } = await evaluate(...args, "--window", "5000");
      expect(lines.map(({ start }) => start)).toEqual(census.expected.windows.map(({ start }) => start));
      for (const [i, window] of census.expected.windows.entries()) expectScikit(lines[i].report, window);
    },
  );

  test("a clock that steps back loses no row, unless --lateness says so and counts it", async () => {
    const nab = entry("nab");
    const args = [data(nab.file), ...flagsOf(nab), "--time", "timestamp", "--window", "30m"];
    const counts = new Map();
    for (const { timestamp } of sharedRows(nab.file)) {
      const start = Math.floor(Date.parse(`${timestamp}Z`) / 1_800_000) * 1_800_000;
      counts.set(start, (counts.get(start) ?? 0) + 1);
    }
    expect((await evaluate(...args)).lines.map(({ start, report }) => [start, report.count])).toEqual([...counts]);
    const { lines, stderr } = await evaluate(...args, "--lateness", "0s");
    expect(stderr).toContain("6 rows came too late");
    expect(lines.reduce((sum, { report }) => sum + report.count, 0)).toBe(nab.rows - 6);
  });
});
