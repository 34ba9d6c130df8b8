import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../../src/index.js";
import { throughJson } from "../../support/check.js";
import { judging } from "../../support/judging.js";
import { normal, seeded } from "../../support/simulate.js";

function simulated(random, recall, size = 500) {
  const accumulator = new BinaryAccumulator();
  for (let i = 0; i < size; i++) {
    const label = +(random() < 0.1);
    accumulator.add({ label, prediction: +(random() < (label ? recall : 0.05)), score: normal(random) + 1.5 * label });
  }
  return accumulator.report();
}

const random = seeded(5);
const healthy = Array.from({ length: 4000 }, () => simulated(random, 0.8));
const rate = (rule, reports) => {
  const judge = judging(rule);
  return reports.filter((report) => judge(report).status === "firing").length / reports.length;
};

// The population values of `simulated` at recall 0.8: cells of 0.08, 0.045, 0.02 and 0.855, and AUC Φ(1.5 / √2).
const TRUTH = {
  recall: 0.8,
  precision: 0.64,
  f1: 0.16 / 0.225,
  accuracy: 0.935,
  falsePositiveRate: 0.05,
  balancedAccuracy: 0.875,
  mcc: 0.0675 / Math.sqrt(0.125 * 0.1 * 0.9 * 0.875),
  kappa: 0.675,
  auc: 0.8555778,
};

test.each(Object.entries(TRUTH))(
  "a stream whose %s sits at the limit fires no more often than the false alarm rate",
  (metric, limit) => {
    for (const side of [{ below: limit }, { above: limit }, { below: limit, above: limit }]) {
      expect(rate({ metric, ...side, falseAlarmRate: 0.05 }, healthy), JSON.stringify(side)).toBeLessThanOrEqual(0.05);
    }
    expect(rate({ metric, below: limit }, healthy)).toBeLessThanOrEqual(0.01);
  },
);

test("an unchanged stream fires no more often than that against a small baseline", () => {
  const fired = healthy.slice(1).map((report, i) => rate({ metric: "recall", baseline: healthy[i] }, [report]));
  expect(fired.reduce((a, b) => a + b) / fired.length).toBeLessThanOrEqual(0.01);
});

test("recall that falls from 0.8 to 0.55 fires in at least 85% of windows of about 50 positives", () => {
  const broken = Array.from({ length: 2000 }, () => simulated(random, 0.55));
  const baseline = throughJson(simulated(random, 0.8, 200_000));
  expect(rate({ metric: "recall", below: 0.8 }, broken)).toBeGreaterThanOrEqual(0.85);
  expect(rate({ metric: "recall", baseline }, broken)).toBeGreaterThanOrEqual(0.85);
  expect(rate({ metric: "recall", baseline, drop: 0.25 }, broken)).toBeLessThanOrEqual(0.01);
});

test("a * over 20 slices at the limit fires no more often than one rule may", () => {
  const reports = Array.from({ length: 200 }, (_, k) => ({ slices: { ...healthy.slice(20 * k, 20 * k + 20) } }));
  expect(rate({ metric: "slices.*.recall", below: 0.8, falseAlarmRate: 0.05 }, reports)).toBeLessThanOrEqual(0.05);
});
