import { Subject } from "rxjs";
import { expect, test } from "vitest";
import { alertOn, BinaryAccumulator, MulticlassAccumulator, SlicedAccumulator } from "../../../src/index.js";
import { throughJson } from "../../support/check.js";
import { normal, seeded } from "../../support/simulate.js";

/** `alertOn`, as a function from each report to its alert. */
function judging(rule) {
  const reports$ = new Subject();
  let outcome;
  const keep = (each) => {
    outcome = each;
  };
  reports$.pipe(alertOn(rule)).subscribe({ next: keep, error: keep });
  return (report, window = undefined) => {
    reports$.next(window ? { ...window, report } : report);
    if (outcome instanceof Error) throw outcome;
    return outcome;
  };
}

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
const found = (hits, of) =>
  new BinaryAccumulator()
    .addBatch({ label: Array(of).fill(1), prediction: Array.from({ length: of }, (_, i) => i < hits) })
    .report();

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

test("data is insufficient when the figure is undefined or the worst outcome could not fire", () => {
  const status = (report) => judging({ metric: "recall", below: 0.8 })(report).status;
  // 0.2² is above 1% and 0.2³ is below it.
  expect([found(0, 0), found(0, 2), found(2, 2), found(0, 3), found(2, 3)].map(status)).toEqual([
    "insufficient-data",
    "insufficient-data",
    "insufficient-data",
    "firing",
    "ok",
  ]);
});

test("a revised window takes its old place in a run of failures", () => {
  const judge = judging({ metric: "recall", below: 0.8, consecutive: 2 });
  const status = (start, hits) => judge(found(hits, 20), { start, end: start + 1 }).status;
  expect([status(0, 1), status(0, 1), status(1, 20), status(2, 1)]).toEqual(["ok", "ok", "ok", "ok"]);
  expect([status(1, 1), status(3, 1), status(3, 20), status(4, 1)]).toEqual(["firing", "firing", "ok", "ok"]);
});

test("a class or slice is judged by its path, and one not yet seen has insufficient data", () => {
  const sliced = new SlicedAccumulator(() => new MulticlassAccumulator(), { by: "region" });
  for (let i = 0; i < 30; i++) sliced.add({ label: "v1.2", prediction: "v2", region: "DE" });
  const status = (metric) => judging({ metric, below: 0.5 })(sliced.report()).status;
  expect(['perClass["v1.2"].recall', "slices.DE.accuracy", "macro.f1", "slices.FR.accuracy"].map(status)).toEqual([
    "firing",
    "firing",
    "firing",
    "insufficient-data",
  ]);
  expect(() => status("recal")).toThrow('metric "recal" is not a figure');
  expect(() => status("logLoss")).toThrow("no effective sample size");
});

test("a * lists the slices that fail, worst first, and each has its own run of failures", () => {
  const judge = judging({ metric: "slices.*.recall", below: 0.8, consecutive: 2 });
  const failing = (hits) => {
    const slices = Object.fromEntries(Object.entries(hits).map(([name, each]) => [name, found(each, 50)]));
    const { status, failing } = judge({ slices });
    return [status, ...failing.map(({ key, value }) => `${key} ${value}`)];
  };
  expect(
    [{ BR: 10, DE: 50 }, { BR: 50, DE: 10 }, { BR: 10, DE: 10 }, { BR: 5, DE: 10 }, { US: 50 }, {}].map(failing),
  ).toEqual([["ok"], ["ok"], ["firing", "DE 0.2"], ["firing", "BR 0.1", "DE 0.2"], ["ok"], ["insufficient-data"]]);
});

test("a * over 20 slices at the limit fires no more often than one rule may", () => {
  const reports = Array.from({ length: 200 }, (_, k) => ({ slices: { ...healthy.slice(20 * k, 20 * k + 20) } }));
  expect(rate({ metric: "slices.*.recall", below: 0.8, falseAlarmRate: 0.05 }, reports)).toBeLessThanOrEqual(0.05);
});

test("the histogram's own error never fires an alert", () => {
  const label = Array.from({ length: 2000 }, (_, i) => i >= 1000);
  const report = new BinaryAccumulator({ maxBins: 4 })
    .addBatch({ label: [...label, 0, 0, 1], score: [...label.map((_, i) => 0.3 + i * 1e-9), -1, 0.7, 2] })
    .report();
  expect(report.auc.value).toBeLessThan(0.6);
  expect(judging({ metric: "auc", below: 0.9 })(report).status).not.toBe("firing");
});
