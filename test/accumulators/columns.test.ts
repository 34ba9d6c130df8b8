// Batches that take a faster way than their rows would, and must give the same.

import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, SlicedAccumulator } from "../../src/index.js";
import { many, NAMES, probability } from "../support/arbitraries.js";
import { fill } from "../support/check.js";
import { exactBins } from "../support/oracle.js";
import { events, SHAPES } from "../support/simulate.js";

const columnsOf = (rows, fields) => Object.fromEntries(fields.map((field) => [field, rows.map((row) => row[field])]));

/** What some work leaves in an accumulator, and whether it was refused. */
function outcome(accumulator, work) {
  try {
    work(accumulator);
    return { snapshot: accumulator.toJSON() };
  } catch (error) {
    return { refused: error.problem };
  }
}

test("class scores by column give the snapshot that their rows do, or are refused and change nothing", () => {
  const tied = fc.oneof(fc.constantFrom(0, 0.5), probability);
  const row = fc.record({
    label: fc.constantFrom(...NAMES),
    prediction: fc.constantFrom(undefined, null, ...NAMES),
    scores: fc.tuple(...NAMES.map(() => tied)).map((all) => Object.fromEntries(NAMES.map((name, k) => [name, all[k]]))),
  });
  const fault = fc.constantFrom(
    {},
    {},
    { label: "new" },
    { prediction: "junk" },
    { scores: { ...Object.fromEntries(NAMES.map((name) => [name, 0])), a: NaN } },
  );
  const options = fc.constantFrom({ topK: 2 }, { classes: NAMES.toReversed() }, { classes: NAMES, other: "other" });
  fc.assert(
    fc.property(fc.array(row, { minLength: 20, maxLength: 60 }), fault, options, (good, change, given) => {
      const rows = good.with(-1, { ...good.at(-1), ...change });
      const scores = columnsOf(
        rows.map((each) => each.scores),
        NAMES,
      );
      const batch = { ...columnsOf(rows, ["label", "prediction"]), scores };
      const [whole, single] = [1, 2].map(() => new MulticlassAccumulator(given));
      const result = outcome(whole, (each) => each.addBatch(batch));
      expect(result).toEqual(outcome(single, (each) => fill(each, rows)));
      if (result.refused) expect(whole.toJSON()).toEqual(new MulticlassAccumulator(given).toJSON());
    }),
  );
});

test("labels and predictions as text give what their rows do, sliced or not", () => {
  const text = fc.oneof(
    { arbitrary: fc.constantFrom("0", "1"), weight: 30 },
    fc.constantFrom("-1", "true", "2", 1, undefined),
  );
  const score = fc.oneof({ arbitrary: probability, weight: 30 }, fc.constantFrom(undefined, null, "0.5", NaN));
  const row = fc.record({ label: text, prediction: text, score, shop: fc.constantFrom("a", "", 7, undefined) });
  const binary = () => new BinaryAccumulator();
  const make = fc.constantFrom(binary, () => new SlicedAccumulator(binary, { by: "shop", maxSlices: 2 }));
  fc.assert(
    fc.property(many(row, 12), make, (rows, fresh) => {
      const batch = columnsOf(rows, ["label", "prediction", "score", "shop"]);
      expect(outcome(fresh(), (each) => each.addBatch(batch))).toEqual(outcome(fresh(), (each) => fill(each, rows)));
    }),
    { numRuns: 500 },
  );
});

test.each([300, 5000, 8192, 8193, 9000])("the first %i events, which are sorted, give the defined bins", (length) => {
  for (const shape of [SHAPES.logits, SHAPES["credit scores"]]) {
    const all = events(length, shape).with(5, { label: 1, score: -0 }).with(6, { label: 0, score: 0 });
    for (const some of [all, all.with(290, { ...all[290], weight: 2 })])
      expect(fill(new BinaryAccumulator(), some).scoreBins()).toEqual(exactBins(some, 4096));
  }
});
