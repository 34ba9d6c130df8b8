import { describe, expect, test } from "vitest";
import { BinaryAccumulator, InvalidEventError, MulticlassAccumulator } from "../../src/index.js";
import { expectClose, expectPaths, fill, SHARED, sharedCases, sharedJson } from "../support/check.js";
import { exactRanking } from "../support/oracle.js";
import { seeded } from "../support/simulate.js";

const binary = (batch) => new BinaryAccumulator().addBatch(batch);
const SCORES = [0.9, 0.8, 0.7, 0.6, 0.55, 0.4, 0.39, 0.38, 0.37, 0.1];

describe("textbook cases", () => {
  test("animals", () => {
    const classes = ["dog", "cat", "mouse"];
    const confusion = [
      [4, 0, 0],
      [2, 2, 0],
      [0, 0, 2],
    ];
    const events = confusion.flatMap((row, a) =>
      row.flatMap((n, p) => Array(n).fill({ label: classes[a], prediction: classes[p] })),
    );
    const perClass = { dog: { recall: 1, precision: 4 / 6 }, cat: { recall: 1 / 2, precision: 1 }, mouse: { f1: 1 } };
    expectClose(fill(new MulticlassAccumulator({ classes }), events).report(), {
      confusion,
      accuracy: 0.8,
      perClass,
      topConfusions: [{ actual: "cat", predicted: "dog", weight: 2 }],
    });
  });

  test("spam", () => {
    const report = binary({ label: [1, 1, 1, 0, 0, 0, 0, 0, 0, 0], prediction: [1, 1, 0, 1, 1, 0, 0, 0, 0, 0] }).report(
      { beta: 2 },
    );
    expectClose(report, {
      confusion: { tp: 2, fp: 2, fn: 1, tn: 5 },
      accuracy: 0.7,
      recall: 2 / 3,
      precision: 1 / 2,
      falsePositiveRate: 2 / 7,
      f1: 4 / 7,
      fBeta: 0.625,
    });
  });

  test("always negative", () => {
    const report = binary({ label: [1, ...Array(9).fill(0)], prediction: Array(10).fill(0) }).report();
    expectClose(report, { accuracy: 0.9, baselineAccuracy: 0.9, recall: 0, f1: 0, precision: NaN });
  });

  test.each([
    [1, 0.1, 2 / 11],
    [1, 0.5, 2 / 3],
    [0.5, 0.1, 1 / 6],
    [0.5, 1, 2 / 3],
  ])("precision %d and recall %d have a harmonic mean", (precision, recall, f1) => {
    const report = binary({
      label: [1, 0, 1],
      prediction: [1, 1, 0],
      weight: [1, 1 / precision - 1, 1 / recall - 1],
    }).report();
    expectClose(report, { precision, recall, f1 });
  });

  test("ROC", () => {
    const accumulator = binary({ label: [1, 1, 0, 1, 1, 0, 0, 0, 1, 0], score: SCORES });
    for (const [threshold, tp, fp] of [
      [1, 0, 0],
      [0.8, 2, 0],
      [0.7, 2, 1],
      [0.5, 4, 1],
      [0.38, 4, 4],
      [0.37, 5, 4],
      [0, 5, 5],
    ]) {
      expect(accumulator.confusionAt(threshold)).toEqual({ tp, fp, fn: 5 - tp, tn: 5 - fp, unplaced: 0 });
    }
    expect(accumulator.report().auc).toMatchObject({ value: 0.76, lower: 0.76, upper: 0.76 });
  });

  test.each([5, 3])("separable with %d positives", (positives) => {
    expect(binary({ label: SCORES.map((_, i) => i < positives), score: SCORES }).report().auc.value).toBe(1);
  });

  test("random", () => {
    const random = seeded(3);
    const events = Array.from({ length: 200 }, (_, i) => ({ label: i % 2, score: random() }));
    const { value } = fill(new BinaryAccumulator(), events).report().auc;
    expect(value).toBe(exactRanking(events).auc);
    expect(Math.abs(value - 0.5)).toBeLessThan(0.1);
  });

  test("news", () => {
    const batch = {
      label: "pol pol spo spo spo bus bus bus bus".split(" "),
      prediction: "pol spo spo spo pol bus bus bus spo".split(" "),
    };
    const row = (precision, recall, f1, support) => ({ precision, recall, f1, support });
    expectClose(
      new MulticlassAccumulator().addBatch(batch).report(),
      {
        perClass: { bus: row(1, 0.75, 0.857143, 4), pol: row(0.5, 0.5, 0.5, 2), spo: row(0.5, 0.666667, 0.571429, 3) },
        macro: row(0.666667, 0.638889, 0.642857),
        micro: row(0.666667, 0.666667, 0.666667),
        weighted: row(0.722222, 0.666667, 0.68254),
      },
      1e-6,
    );
  });
});

test.skipIf(!SHARED).each(
  sharedCases(
    "other faults",
    sharedJson("reported-faults.json").filter((fault) => !fault.window),
  ),
)("no repeat of the fault $id", (fault) => {
  const Accumulator = fault.task === "binary" ? BinaryAccumulator : MulticlassAccumulator;
  let rejected = 0;
  const shards = fault.shards.map((events) => {
    const accumulator = new Accumulator(fault.options);
    for (const event of events.flatMap((e) => Array(e.repeat ?? 1).fill(e))) {
      try {
        accumulator.add(event.score === null ? { ...event, score: NaN } : event);
      } catch (error) {
        expect(error).toBeInstanceOf(InvalidEventError);
        rejected++;
      }
    }
    return accumulator;
  });
  expectPaths(shards.reduce((a, b) => a.merge(b)).report(), fault.expect);
  expect(rejected).toBe(fault.rejected ?? 0);
});
