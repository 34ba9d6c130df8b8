import fc from "fast-check";
import { expect, test } from "vitest";
import { cutBetween, separation } from "../../src/histogram/key.js";
import { anyScore } from "../support/arbitraries.js";
import "../support/check.js";

test("a cut parts two scores, and any score between them goes with the one that shares more of its key", () => {
  const score = fc.oneof(anyScore, fc.constantFrom(-Number.MIN_VALUE, 0, 0.5, 1 - 2 ** -53, 1, 1 + 2 ** -52));
  fc.assert(
    fc.property(fc.tuple(score, score, score), (three) => {
      const [low, middle, high] = three.toSorted((a, b) => a - b);
      fc.pre(low < high);
      const cut = cutBetween(low, high);
      expect([low <= cut, cut < high]).toEqual([true, true]);
      expect(middle <= cut).toBe(separation(low, middle) < separation(low, high));
    }),
    { numRuns: 3000 },
  );
});
