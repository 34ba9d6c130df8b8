import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator, SlicedAccumulator, worstSlices } from "../../src/index.js";
import { binaryEvent, many, wholeWeight, withSlice } from "../support/arbitraries.js";
import { expectClose, fill } from "../support/check.js";
import { exactBinary } from "../support/oracle.js";

const sliced = (options) => new SlicedAccumulator(() => new BinaryAccumulator(), options);

test("past maxSlices no event is lost, and a slice is exact or says that it is partial", () => {
  fc.assert(
    fc.property(
      fc.array(many(withSlice(binaryEvent(wholeWeight)), 8), { maxLength: 4 }),
      fc.integer({ min: 1, max: 6 }),
      (shards, maxSlices) => {
        const make = () => sliced({ by: "region", maxSlices });
        const { overall, slices, overflow } = shards
          .reduce((sum, events) => fill(make(), events).merge(sum), make())
          .report();
        const all = shards.flat();
        expectClose(overall, exactBinary(all));
        expect(Object.keys(slices).length).toBeLessThanOrEqual(maxSlices);
        expect(Object.values(slices).reduce((sum, slice) => sum + slice.count, overflow.count)).toBe(all.length);
        for (const [key, slice] of Object.entries(slices)) {
          if (slice.partial) expect(overflow.count).toBeGreaterThan(0);
          else expectClose(slice, exactBinary(all.filter((e) => (e.region ?? "") === key)));
        }
      },
    ),
    { numRuns: 500 },
  );
});

test("several fields make a JSON key, in which a missing one is empty", () => {
  const { slices } = sliced({ by: ["a", "constructor"] })
    .add({ label: 1, score: 1, a: 7 })
    .report();
  expect(Object.keys(slices)).toEqual(['["7",""]']);
});

test("the worst slices come first, without those too small to judge", () => {
  const accumulator = sliced({ by: "region" });
  for (const [region, hits, misses] of [
    ["good", 45, 5],
    ["tiny", 0, 3],
    ["bad", 20, 30],
  ]) {
    for (let i = 0; i < hits + misses; i++) accumulator.add({ region, label: 1, score: i < hits ? 0.9 : 0.1 });
  }
  const ranked = (metric) => worstSlices(accumulator.report(), { metric }).map(({ slice }) => slice);
  expect([ranked("recall"), ranked("logLoss"), ranked("auc")]).toEqual([["bad", "good"], ["bad", "good"], []]);
  expect(() => ranked("recal")).toThrow('metric "recal"');
});
