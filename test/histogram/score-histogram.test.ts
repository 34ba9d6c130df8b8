import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { anyScore, many, wholeWeight } from "../support/arbitraries.js";
import { expectClose, expectWithin, fill } from "../support/check.js";
import { exactBins, exactRanking } from "../support/oracle.js";
import { events, SHAPES } from "../support/simulate.js";

test.each(Object.keys(SHAPES))("on a million %s events, AUC is within 2e-5 and its half-width within 2e-3", (shape) => {
  const all = events(1_000_000, SHAPES[shape]);
  const { auc, averagePrecision } = fill(new BinaryAccumulator(), all).report();
  const exact = exactRanking(all);
  expectWithin(auc, exact.auc, 0);
  expectWithin(averagePrecision, exact.averagePrecision);
  expect(Math.abs(auc.value - exact.auc)).toBeLessThanOrEqual(2e-5);
  expect((auc.upper - auc.lower) / 2).toBeLessThanOrEqual(2e-3);
});

test("full histograms have the same bins however the events were split and read", () => {
  const all = events(60_000, SHAPES.logits);
  const merged = new BinaryAccumulator();
  const watched = new BinaryAccumulator();
  for (let from = 0, size = 1; from < all.length; from += size, size *= 2) {
    merged.merge(fill(new BinaryAccumulator(), all.slice(from, from + size)));
    fill(watched, all.slice(from, from + size)).report();
  }
  const bins = fill(new BinaryAccumulator(), all.toReversed()).scoreBins();
  expect(merged.scoreBins()).toEqual(bins);
  expect(watched.scoreBins()).toEqual(bins);
});

test("the bins are the defined ones, after any mix of single events, batches, reads and merges", () => {
  const WAYS = {
    add: fill,
    addBatch: (accumulator, some) => accumulator.addBatch(columnsOf(some, ["label", "score", "weight"], Array)),
    typed: (accumulator, some) => accumulator.addBatch(columnsOf(some, ["label", "score"], Float64Array)),
    merge: (accumulator, some) => accumulator.merge(fill(new BinaryAccumulator(accumulator.options), some)),
  };
  const columnsOf = (some, fields, type) =>
    Object.fromEntries(fields.map((field) => [field, type.from(some, (e) => e[field])]));
  const event = fc.record({ label: fc.constantFrom(0, 1), score: anyScore, weight: wholeWeight });
  const step = fc.record({
    way: fc.constantFrom(...Object.keys(WAYS)),
    some: fc.oneof(many(event, 32), many(event, 600)),
    read: fc.boolean(),
  });
  fc.assert(
    fc.property(many(step, 5), fc.constantFrom(4, 5, 64, 300, Infinity), (steps, maxBins) => {
      const accumulator = new BinaryAccumulator({ maxBins });
      for (const { way, some, read } of steps) {
        WAYS[way](accumulator, some);
        if (read) accumulator.report();
      }
      const all = steps.flatMap(({ way, some }) => some.map((e) => (way === "typed" ? { ...e, weight: 1 } : e)));
      expect(accumulator.scoreBins()).toEqual(exactBins(all, maxBins));
    }),
  );
});

test("a batch of new scores right after a few single ones is all kept, in the smallest histogram too", () => {
  const all = events(31 + 256);
  const accumulator = new BinaryAccumulator({ maxBins: 4 });
  for (const some of [all.slice(0, 31), all.slice(31)]) {
    accumulator.addBatch({
      label: Uint8Array.from(some, (e) => e.label),
      score: Float64Array.from(some, (e) => e.score),
    });
  }
  expect(accumulator.scoreBins()).toEqual(exactBins(all, 4));
});

test("average precision and its bounds are their closed forms, though most bins go by a series", () => {
  const accumulator = fill(new BinaryAccumulator({ maxBins: 512 }), events(100_000));
  const sums = { value: 0, lower: 0, upper: 0 };
  let [tp, fp] = [0, 0];
  for (const { positive: p, negative: n, least, greatest } of accumulator.scoreBins().reverse()) {
    const [taken, share] = [tp + fp, p / (p + n)];
    const tied = (p * (tp + p)) / (taken + p + n);
    const mixed = share * (p + (taken === 0 ? 0 : (tp - share * taken) * Math.log1p((p + n) / taken)));
    const last = p - (fp + n === 0 ? 0 : (fp + n) * Math.log1p(p / (taken + n)));
    sums.value += least === greatest ? tied : mixed;
    sums.lower += least === greatest ? tied : last;
    sums.upper += least === greatest ? tied : (p * (tp + p)) / (taken + p) || 0;
    [tp, fp] = [tp + p, fp + n];
  }
  const expected = { value: sums.value / tp, lower: sums.lower / tp - 1e-13, upper: sums.upper / tp + 1e-13 };
  expectClose(accumulator.report().averagePrecision, expected, 1e-14);
});
