import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, restore, ShardMerger, SlicedAccumulator } from "../../src/index.js";
import { expectClose, expectWithin, fill, throughJson } from "../support/check.js";
import { crowdedEvents } from "../support/crowds.js";
import { exactBinary, exactBins, exactDeLong, exactRanking } from "../support/oracle.js";
import { CROWDED, events, HARD_SHAPES, SHAPES, seeded, shuffled } from "../support/simulate.js";

const whole = (all) => fill(new BinaryAccumulator(), all);
const halfWidth = ({ lower, upper }) => (upper - lower) / 2;

function fromShards(all, shards = 16) {
  const merged = new BinaryAccumulator();
  for (let from = 0, size = all.length / shards; from < all.length; from += size)
    merged.merge(restore(throughJson(whole(all.slice(from, from + size)))));
  return merged;
}

function ordersOf(all) {
  const heavy = whole(all)
    .scoreBins()
    .filter(({ negative, positive }) => negative + positive > all.length / 500);
  const isCrowded = ({ score }) => heavy.some(({ least, greatest }) => least <= score && score <= greatest);
  return {
    random: all,
    sorted: all.toSorted((a, b) => a.score - b.score),
    "by label": all.toSorted((a, b) => a.label - b.label),
    "crowd last": [...all.filter((event) => !isCrowded(event)), ...all.filter(isCrowded)],
  };
}

test.each(Object.keys(HARD_SHAPES))("%s: the figures are tight in any order, whole or from shards", (shape) => {
  const all = events(160_000, HARD_SHAPES[shape]);
  const exact = exactRanking(all);
  for (const [order, ordered] of Object.entries(ordersOf(all))) {
    for (const accumulator of [whole(ordered), fromShards(ordered)]) {
      const { auc, averagePrecision } = accumulator.report();
      expectWithin(auc, exact.auc);
      expectWithin(averagePrecision, exact.averagePrecision);
      expect(Math.abs(auc.value - exact.auc), order).toBeLessThanOrEqual(5e-4);
      expect(halfWidth(auc), order).toBeLessThanOrEqual(3e-3);
      expect(Math.abs(averagePrecision.value - exact.averagePrecision), order).toBeLessThanOrEqual(5e-4);
      expect(halfWidth(averagePrecision), order).toBeLessThanOrEqual(6e-3);
      expect(JSON.stringify(accumulator.scale(Math.PI)).length, order).toBeLessThan(600_000);
    }
  }
});

describe("inside a crowd", () => {
  const all = events(100_000, CROWDED);
  const [accumulator, exact] = [whole(all), fill(new BinaryAccumulator({ maxBins: Infinity }), all)];

  test("a threshold leaves little unplaced, and the best one is nearly the best of all", () => {
    expect(accumulator.confusionAt(0.3 + 0.75e-7).unplaced).toBeLessThan(all.length / 300);
    expect(accumulator.bestThreshold("f1").f1).toBeGreaterThan(exact.bestThreshold("f1").f1 - 2e-3);
    const { threshold, recall } = accumulator.bestThreshold({ minPrecision: 0.9 });
    expect(exactBinary(all, threshold).precision).toBeGreaterThanOrEqual(0.9);
    expect(recall).toBeGreaterThan(exact.bestThreshold({ minPrecision: 0.9 }).recall - 5e-3);
  });

  test("the curve has no long step, and the standard error is DeLong's", () => {
    const rates = accumulator.rocCurve().map((point) => point.truePositiveRate);
    expect(Math.max(...rates.slice(1).map((rate, k) => rate - rates[k]))).toBeLessThan(0.01);
    expectClose(accumulator.report().auc.standardError / exact.report().auc.standardError, 1, 1e-3);
    const few = all.slice(0, 600);
    const { standardError } = fill(new BinaryAccumulator({ maxBins: 512 }), few).report().auc;
    expectClose(standardError / exactDeLong(few), 1, 0.01);
  });

  test("each class of many gains too", () => {
    const rows = all.map(({ label, score }) => ({ label, scores: [1 - score, score] }));
    const many = fill(new MulticlassAccumulator({ classes: [0, 1] }), rows);
    expectWithin(many.report().macro.auc, exact.report().auc.value, 1e-9);
    expect(halfWidth(many.report().macro.auc)).toBeLessThan(3e-3);
    expect(many.rocCurve(1).length).toBeGreaterThan(1024);
  });
});

test("the bounds hold and no threshold looks too good, after any mix of events, merges, restores and decay", () => {
  const WAYS = {
    add: fill,
    watch(accumulator, some) {
      for (let i = 0; i < some.length; i += 9) fill(accumulator, some.slice(i, i + 9)).report();
      return accumulator;
    },
    merge: (accumulator, some) => accumulator.merge(fill(new BinaryAccumulator(accumulator.options), some)),
    into: (accumulator, some) => fill(new BinaryAccumulator(accumulator.options), some).merge(accumulator),
    restore: (accumulator, some) => fill(restore(throughJson(accumulator)), some),
    clone: (accumulator, some) => fill(accumulator.clone(), some),
  };
  const step = fc.record({
    way: fc.constantFrom(...Object.keys(WAYS)),
    some: crowdedEvents,
    decay: fc.constantFrom(1, 1, 0.3, 1e-9),
  });
  let withLoose = 0;
  fc.assert(
    fc.property(
      fc.array(step, { minLength: 1, maxLength: 4 }),
      fc.constantFrom(4, 9, 24, 40, 64, 100),
      (steps, maxBins) => {
        let [accumulator, all] = [new BinaryAccumulator({ maxBins }), []];
        for (const { way, some, decay } of steps) {
          accumulator = WAYS[way](decay === 1 ? accumulator : accumulator.scale(decay), some);
          all = [...all.map((event) => ({ ...event, weight: event.weight * decay })), ...some];
        }
        const [report, exact] = [accumulator.report(), exactRanking(all)];
        expectWithin(report.auc, exact.auc);
        expectWithin(report.averagePrecision, exact.averagePrecision);
        expectClose(accumulator.scoreBins(), exactBins(all, maxBins));
        expect(restore(throughJson(accumulator)).report()).toEqual(report);
        withLoose += +(accumulator.toJSON().scores.detail?.loose.length > 0);

        const slack = report.weight * 1e-12;
        for (const point of accumulator.rocCurve().filter((_, k) => k % 7 === 1)) {
          const truth = exactBinary(all, point.threshold);
          expect(point.truePositiveRate > truth.recall + 1e-12).toBe(false);
          expect(point.falsePositiveRate < truth.falsePositiveRate - 1e-12).toBe(false);
          const { unplaced, ...placed } = accumulator.confusionAt(point.threshold);
          for (const [cell, weight] of Object.entries(placed)) {
            expect(weight).toBeLessThanOrEqual(truth.confusion[cell] + slack);
            expect(weight + unplaced).toBeGreaterThanOrEqual(truth.confusion[cell] - slack);
          }
        }
      },
    ),
    { numRuns: 400 },
  );
  expect(withLoose).toBeGreaterThan(20);
});

test.each(Object.keys(SHAPES))("%s scores have no detail, and so stay version 1, in any order or split", (shape) => {
  const all = events(64_000, SHAPES[shape]);
  const sorted = all.toSorted((a, b) => a.score - b.score);
  const { auc, averagePrecision } = whole(all).report();
  for (const accumulator of [whole(all), whole(sorted), fromShards(sorted)]) {
    expect(accumulator.toJSON().version).toBe(1);
    expect(accumulator.toJSON().scores).not.toHaveProperty("detail");
    expect(accumulator.report()).toMatchObject({ auc, averagePrecision });
  }
});

test.each([
  ["plain", () => new BinaryAccumulator({ maxBins: 256 })],
  ["sliced", () => new SlicedAccumulator(() => new BinaryAccumulator({ maxBins: 256 }), { by: "label" })],
])("a retried %s shard counts once, though its detail differs", (_, make) => {
  // Outside [0, 1] there are no losses, whose last digits would depend on the order.
  const all = events(20_000, CROWDED).map(({ label, score }) => ({ label, score: score + 2 }));
  const [first, retry, other] = [all, shuffled(all, seeded(1)), all.slice(1)].map((some) =>
    throughJson(fill(make(), some)),
  );
  expect([first.version, first.checksum === retry.checksum]).toEqual([2, false]);
  const merger = new ShardMerger().put({ shard: "a", snapshot: first });
  expect(merger.offer({ shard: "a", snapshot: retry })).toBe(false);
  expect(() => merger.offer({ shard: "a", snapshot: other })).toThrow("with different content");
  const saved = new ShardMerger().put({ shard: "saved", snapshot: merger.save() });
  expect(saved.offer({ shard: "a", snapshot: retry })).toBe(false);
});
