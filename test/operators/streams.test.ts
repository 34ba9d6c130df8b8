import { EMPTY, filter, from, lastValueFrom, map, of, range, Subject } from "rxjs";
import { describe, expect, test } from "vitest";
import { alertOn, BinaryAccumulator, finalMetrics, joinLabels, windowedMetrics } from "../../src/index.js";
import {
  expectClose,
  expectPaths,
  expectWithin,
  SHARED,
  sharedCases,
  sharedJson,
  sharedRows,
} from "../support/check.js";
import { Ids } from "../support/samples.js";
import { seeded, shuffled } from "../support/simulate.js";
import { watch } from "../support/watch.js";

const make = () => new BinaryAccumulator();

test.skipIf(!SHARED).each(
  sharedCases(
    "window faults",
    sharedJson("reported-faults.json").filter((fault) => fault.window),
  ),
)("no repeat of the fault $id", (fault) => {
  let late = 0;
  const { values } = watch(
    from(fault.shards[0]).pipe(windowedMetrics(make, { ...fault.window, onLate: () => late++ })),
  );
  expect(values).toHaveLength(fault.expectWindows.length);
  for (const [i, expected] of fault.expectWindows.entries()) expectPaths(values[i], expected);
  expect(late).toBe(fault.late ?? 0);
});

describe.skipIf(!SHARED)("the census files", () => {
  const expected = sharedJson("data", "manifest.json").find((entry) => entry.files)?.expected;
  const predictions = () =>
    sharedRows("census_predictions.csv").map((row) => ({
      id: +row.id,
      prediction: row.prediction,
      score: +row.predicted_probability,
    }));
  const labels = () => sharedRows("census_labels.csv").map((row) => ({ id: row.id, label: row.employed }));

  test("joined by id in shuffled order give scikit-learn's totals", () => {
    const arrivals = new Subject();
    const side = (isLabel) => arrivals.pipe(filter((record) => "label" in record === isLabel));
    const seen = watch(side(false).pipe(joinLabels(side(true), { ttl: 1e6 }), finalMetrics(make)));
    from(shuffled([...predictions(), ...labels(), ...labels().slice(0, 500)], seeded(1))).subscribe(arrivals);
    const { count, tp, fp, fn, tn, mcc, logLoss, auc } = expected;
    expectClose(seen.values[0], { count, confusion: { tp, fp, fn, tn }, mcc, logLoss }, 1e-9);
    expectWithin(seen.values[0].auc, auc);
  });

  test("give its AUC in each window, and an alert fires in the sixth and not before", () => {
    const { values } = watch(
      from(predictions()).pipe(joinLabels(from(labels()), { ttl: 1e6 }), windowedMetrics(make, { count: 5000 })),
    );
    expect(values).toHaveLength(8);
    for (const [i, { auc, accuracy }] of expected.windows.entries()) {
      expectWithin(values[i].report.auc, auc);
      expectClose(values[i].report, { accuracy, auc: { value: auc } }, 1e-5);
    }
    for (const rule of [{ below: 0.9 }, { baseline: values[0].report }]) {
      const alerts = watch(from(values).pipe(alertOn({ metric: "auc", ...rule }))).values;
      expect(alerts.findIndex(({ status }) => status === "firing")).toBe(5);
    }
  });
});

test("coverage by predicted class shows that only flagged cases were reviewed", () => {
  let coverage;
  const predictions = of({ id: 1, score: 0.9 }, { id: 2, score: 0.1 }, { id: 3, score: 0.2 });
  watch(
    predictions.pipe(
      joinLabels(of({ id: 1, label: 1 }), {
        ttl: 1000,
        onCoverage: (latest) => {
          coverage = latest;
        },
      }),
    ),
  );
  expect(coverage).toMatchObject({
    predictions: 3,
    labelled: 1,
    byPrediction: { 0: { coverage: 0 }, 1: { coverage: 1 } },
    unmatched: { predictions: 2 },
  });
});

test("a subscriber that feeds events back in loses and doubles none", () => {
  const source = new Subject();
  const latest = new Map();
  const feedback = [
    { id: 4, time: 2 },
    { id: 5, time: 12 },
    { id: 6, time: 70 },
  ];
  source
    .pipe(windowedMetrics(() => new Ids(), { duration: 20, step: 10, retain: 1000 }))
    .subscribe(({ start, report }) => {
      latest.set(start, report);
      if (feedback.length > 0) source.next(feedback.shift());
    });
  of({ id: 1, time: 1 }, { id: 2, time: 11 }, { id: 3, time: 45 }).subscribe(source);
  expect(Object.fromEntries(latest)).toEqual({
    "-10": [1, 4],
    0: [1, 2, 4, 5],
    10: [2, 5],
    30: [3],
    40: [3],
    60: [6],
    70: [6],
  });
});

test("windows start at origin, such as a local midnight", () => {
  const [midnight, day] = [Date.parse("2024-03-01T00:00-03:00"), 86_400_000];
  const all = [-1, 0, day - 1].map((offset) => ({ label: 1, score: 1, time: midnight + offset }));
  const { values } = watch(from(all).pipe(windowedMetrics(make, { duration: day, origin: midnight + 9 * day })));
  expect(values.map(({ start, report }) => [start, report.count])).toEqual([
    [midnight - day, 1],
    [midnight, 2],
  ]);
  expect(() => windowedMetrics(make, { duration: day, origin: 0.5 })).toThrow("origin 0.5");
});

test("an alert on some figures works with their effective sample size, and otherwise says to ask for it", () => {
  const judged = (figures) =>
    watch(
      from(Array(30).fill({ label: 1, score: 0.1 })).pipe(
        windowedMetrics(make, { count: 20, step: 1, figures }),
        alertOn({ metric: "recall", below: 0.8 }),
      ),
    );
  expect(judged(["recall", "effectiveSampleSize"]).values.at(-1).status).toBe("firing");
  expect(judged(["recall"]).error.message).toContain("ask for effectiveSampleSize");
});

test("a join that passes its default limit with nobody listening errors, and loses no record in silence", async () => {
  const joined = (options) =>
    lastValueFrom(
      range(1_000_001).pipe(
        map((id) => ({ id, score: 0.5 })),
        joinLabels(EMPTY, { ttl: "1d", ...options }),
      ),
      { defaultValue: "completed" },
    );
  await expect(joined({})).rejects.toThrow("More predictions wait than maxPending allows");
  expect(await joined({ onUnmatched: () => {} })).toBe("completed");
});
