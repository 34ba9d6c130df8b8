import fc from "fast-check";
import { expect, test } from "vitest";
import { sureBounds } from "../../src/metrics/intervals.js";
import { CountSamples, ShareSamples, sharedWobbles } from "../../src/metrics/wobble.js";
import { mayFail, strictnessOf } from "../../src/stream/alerts/learned-limits.js";
import { testFigure } from "../../src/stream/alerts/significance.js";
import "../support/check.js";
import { normal, seeded } from "../support/simulate.js";

const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const binomial = (size, share, random) => Array.from({ length: size }, random).filter((each) => each < share).length;

/** The wobble of 90 days of a share of 0.8, which truly moves by so much. */
function measured(size, deviation, random) {
  const samples = new ShareSamples();
  for (let k = 0; k < 90; k++) samples.add(binomial(size, 0.8 + deviation * normal(random), random), size);
  return samples.wobble();
}

test.each([
  [14, 0.05],
  [500, 0.02],
  [500, 0],
])("with %d trials a day that move by %d, the wobble is unbiased and its error is as stated", (size, deviation) => {
  const random = seeded(size);
  const all = Array.from({ length: 200 }, () => measured(size, deviation, random));
  const [truth, error] = [deviation ** 2 / (0.8 * 0.2), mean(all.map((each) => each.error))];
  expect(Math.abs(mean(all.map(({ value }) => value)) - truth)).toBeLessThan(error / 4);
  expect(Math.sqrt(mean(all.map(({ value }) => (value - truth) ** 2))) / error).toBeCloseTo(1, 0.5);
});

test("a count's wobble is its squared coefficient of variation, whatever the mean of each slot", () => {
  const [random, samples] = [seeded(1), new CountSamples(168)];
  for (let k = 0; k < 168 * 6; k++)
    samples.add(k % 168, binomial(20_000, 0.001 * (1 + (k % 24)) * (1 + 0.1 * normal(random)), random));
  expect(samples.wobble().value / 0.1 ** 2).toBeCloseTo(1, 0.6);
});

test("a thin slice gets the wobble of the rest, and one that surely differs keeps its own", () => {
  const usual = Array(10).fill({ value: 0.0025, error: 0.0005 });
  const [thin, wild, calm] = sharedWobbles([
    { value: -0.004, error: 0.01 },
    { value: 0.1, error: 0.015 },
    { value: 0, error: 0.0001 },
    ...usual,
  ]);
  expect([thin > 0.001 && thin < 0.003, wild, calm]).toEqual([true, expect.closeTo(0.085), expect.closeTo(0.0002, 6)]);
});

test("a volume's bounds are Poisson's", () => {
  // From the chi-squared table: half of its 2.5% and 97.5% points, at 20 and 22 degrees of freedom.
  const { lower, upper } = sureBounds({ metric: "volume", value: 10 }, 0.025);
  expect([lower, upper]).toEqual([expect.closeTo(4.795, 2), expect.closeTo(18.39, 2)]);
});

test("the quick test passes no figure that the exact one fails", () => {
  let failures = 0;
  const property = fc.property(fc.nat(), (seed) => {
    const random = seeded(seed);
    for (let k = 0; k < 200; k++) {
      const metric = ["recall", "f1", "volume"][k % 3];
      const [size, tail, sign] = [
        Math.ceil(10 ** (5 * random())),
        10 ** (-2 - 6 * random()),
        k % 2 || metric === "volume" ? -1 : 1,
      ];
      const [share, scale] = [Math.round(size * random() ** 2) / size, metric === "volume" ? size : 1];
      const value = metric === "f1" ? (2 * share) / (1 + share) : share * scale;
      const limit = scale * Math.min(1, Math.max(0, value / scale - (sign * 5 * random()) / Math.sqrt(size)));
      const [figure, side] = [
        { metric, value, lower: value, upper: value, size },
        { sign, limit, doubt: (scale * random() ** 3) / Math.sqrt(size) },
      ];
      if (!testFigure(figure, [side], tail).failed) continue;
      failures++;
      expect(mayFail(figure, side, strictnessOf(tail, 50).z), JSON.stringify([figure, side, tail])).toBe(true);
    }
  });
  fc.assert(property);
  expect(failures).toBeGreaterThan(500);
});
