import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { expectWithin, fill } from "../support/check.js";
import { exactRanking } from "../support/oracle.js";
import { CROWDED, events, SHAPES } from "../support/simulate.js";

test.each(Object.keys(SHAPES))("on a million %s events, AUC is within 2e-5 and its half-width within 2e-3", (shape) => {
  const all = events(1_000_000, SHAPES[shape]);
  const { auc, averagePrecision } = fill(new BinaryAccumulator(), all).report();
  const exact = exactRanking(all);
  expectWithin(auc, exact.auc, 0);
  expectWithin(averagePrecision, exact.averagePrecision);
  expect(Math.abs(auc.value - exact.auc)).toBeLessThanOrEqual(2e-5);
  expect((auc.upper - auc.lower) / 2).toBeLessThanOrEqual(2e-3);
});

test("crowded scores widen the bounds, which still hold, and more bins mend it", () => {
  const all = events(100_000, CROWDED);
  const [coarse, fine] = [4096, 65_536].map((maxBins) => fill(new BinaryAccumulator({ maxBins }), all).report().auc);
  expectWithin(coarse, exactRanking(all).auc);
  expect(coarse.upper - coarse.lower).toBeGreaterThan(0.1);
  expect(fine.upper - fine.lower).toBeLessThan(0.001);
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
