import { expect, test } from "vitest";
import { findingRates, powers, SCENARIOS } from "../../support/two-models.js";

// Over 1,000 runs a rate of 5% is known to 0.7 points, which tells it from 7.5%. bench/paired.ts has twice as many.
test.for(SCENARIOS)("with %s, equal models seldom differ", { timeout: 240_000 }, ([name, shape, options]) => {
  for (const [figure, rate] of Object.entries(findingRates(1000, shape, options))) {
    expect(rate, figure).toBeLessThanOrEqual(0.075);
    if (name === SCENARIOS[0][0]) expect(rate, figure).toBeGreaterThanOrEqual(0.03);
  }
});

test("without cluster, ten rows a user would mislead", () => {
  expect(findingRates(40, { perUser: 10 }).auc).toBeGreaterThan(0.25);
});

test("the power for AUC is within 5 points of a paired DeLong test", () => {
  const { ours, deLong } = powers(300);
  expect(deLong).toBeGreaterThan(0.5);
  expect(Math.abs(ours - deLong)).toBeLessThanOrEqual(0.05);
});
