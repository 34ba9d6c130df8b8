import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, SlicedAccumulator } from "../../../src/index.js";
import { judging } from "../../support/judging.js";

const found = (hits, of) =>
  new BinaryAccumulator()
    .addBatch({ label: Array(of).fill(1), prediction: Array.from({ length: of }, (_, i) => i < hits) })
    .report();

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

test("the histogram's own error never fires an alert", () => {
  const label = Array.from({ length: 2000 }, (_, i) => i >= 1000);
  const report = new BinaryAccumulator({ maxBins: 4 })
    .addBatch({ label: [...label, 0, 0, 1], score: [...label.map((_, i) => 0.3 + i * 1e-9), -1, 0.7, 2] })
    .report();
  expect(report.auc.value).toBeLessThan(0.6);
  expect(judging({ metric: "auc", below: 0.9 })(report).status).not.toBe("firing");
});
