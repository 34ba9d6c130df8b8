// The options `sparseScores` and `other`.

import fc from "fast-check";
import { expect, test } from "vitest";
import { MulticlassAccumulator, MultilabelAccumulator, TrafficAccumulator } from "../../src/index.js";
import { many, multiclassEvent, multilabelEvent, sparse, wholeWeight } from "../support/arbitraries.js";
import { expectClose, fill } from "../support/check.js";

test.each([
  [MulticlassAccumulator, multiclassEvent],
  [MultilabelAccumulator, multilabelEvent],
])("sparse scores give what the same scores give with their zeros written out: %#", (Accumulator, event) => {
  fc.assert(
    fc.property(many(sparse(event(wholeWeight)), 30), (events) => {
      const report = fill(new Accumulator({ sparseScores: true }), events).report();
      const zeros = Object.fromEntries(report.classes.map((name) => [name, 0]));
      const dense = events.map((each) => (each.scores ? { ...each, scores: { ...zeros, ...each.scores } } : each));
      expectClose(report, fill(new Accumulator(), dense).report());
    }),
  );
});

test("a sparse 0 is never among the top k, and is never the prediction", () => {
  const accumulator = new MulticlassAccumulator({ sparseScores: true, topK: 2 });
  expect(accumulator.add({ label: "b", scores: { a: 1 } }).report().topKAccuracy).toBe(0);
  expect(() => accumulator.add({ label: "a", scores: {} })).toThrow("no class has a score above 0");
  expect(() => accumulator.add({ label: "a", scores: { a: -1 } })).toThrow("from 0 up");
});

const answers = [
  ...Array(133).fill({ label: "yes", prediction: "yes" }),
  ...Array(133).fill({ label: "no", prediction: "no" }),
  ...Array.from({ length: 133 }, (_, i) => ({ label: i < 67 ? "yes" : "no", prediction: `Sorry, ${i}` })),
  { label: "no", prediction: null },
];

test("junk answers are wrong under one name, which the averages leave out", () => {
  const report = fill(new MulticlassAccumulator({ classes: ["yes", "no"], other: "junk" }), answers).report();
  const averages = { precision: 1, recall: 0.665, f1: 1.33 / 1.665 };
  expectClose(report, {
    count: 400,
    accuracy: 0.665,
    balancedAccuracy: 0.665,
    classes: ["yes", "no", "junk"],
    confusion: [
      [133, 0, 67],
      [0, 133, 67],
      [0, 0, 0],
    ],
    perClass: {
      yes: { recall: 0.665 },
      no: { recall: 0.665 },
      junk: { confusion: { fp: 134 }, precision: NaN, f1: NaN },
    },
    macro: averages,
    micro: averages,
    weighted: averages,
  });
  const traffic = fill(new TrafficAccumulator({ classes: ["yes", "no"], other: "junk" }), answers).report();
  expect(traffic.predicted.junk).toBe(0.335);
});

test("other is for predictions alone, needs classes, and does not merge with an accumulator that lacks it", () => {
  const options = { classes: ["a", "b"], other: "junk" };
  for (const label of ["junk", "c"])
    expect(() => new MulticlassAccumulator(options).add({ label, prediction: "a" })).toThrow(
      "is not one of the classes",
    );
  expect(() => new MulticlassAccumulator({ other: "junk" })).toThrow("needs the classes option");
  expect(() => new MulticlassAccumulator({ ...options, other: "a" })).toThrow("must not be one of those");
  expect(() => new MulticlassAccumulator({ classes: ["a", "b"] }).merge(new MulticlassAccumulator(options))).toThrow(
    'other is not set in one and "junk" in the other',
  );
});

test("only a snapshot with one of these options is version 2", () => {
  const versions = [{}, { sparseScores: false }, { sparseScores: true }, { classes: ["a"], other: "b" }].map(
    (options) => new MultilabelAccumulator(options).toJSON().version,
  );
  expect(versions).toEqual([1, 1, 2, 2]);
});
