import fc from "fast-check";
import { firstValueFrom, from, lastValueFrom, of, toArray } from "rxjs";
import { expect, test } from "vitest";
import { regressionsIn } from "../../src/accumulators/regressions.js";
import {
  alertOn,
  BinaryAccumulator,
  decayedMetrics,
  finalMetrics,
  joinLabels,
  MulticlassAccumulator,
  MultilabelAccumulator,
  mergedMetrics,
  PairedAccumulator,
  restore,
  runningMetrics,
  runningSnapshots,
  SlicedAccumulator,
  windowedMetrics,
} from "../../src/index.js";
import { signTest, studentValue } from "../../src/metrics/binomial.js";
import { holm } from "../../src/metrics/difference.js";
import { expectClose, fill, SHARED, sharedRows, throughJson } from "../support/check.js";
import { exactBinary, exactRanking } from "../support/oracle.js";
import { comparisonOf, pairedDeLong, twoModels } from "../support/two-models.js";

const binary = () => new BinaryAccumulator();
const make = () => new PairedAccumulator(binary);
const sideOf = (events, side) => events.map((event) => ({ label: event.label, weight: event.weight, ...event[side] }));

test("Student's t, the exact test and Holm's method give their published values", () => {
  expectClose(
    [studentValue(0.025, 31), studentValue(0.005, 9), studentValue(0.025, 1)],
    [2.039513, 3.249836, 12.706205],
    1e-6,
  );
  expectClose(
    [signTest(12, 4), signTest(0, 6), signTest(3, 3), signTest(5100, 4900)],
    [0.076813, 0.03125, 1, 0.046586],
    1e-6,
  );
  expect(holm([0.01, 0.04, 0.03, 0.005], 0.05)).toEqual([true, false, false, true]);
});

test("the differences and their errors are those of leaving out every 32nd event by hand", () => {
  const events = twoModels(1, { rows: 400 }).map((event, i) => ({ ...event, weight: 1 + (i % 3) }));
  const figuresOf = (some) => ({ ...exactBinary(some), ...exactRanking(some) });
  const differenceOf = (some, name) =>
    figuresOf(sideOf(some, "candidate"))[name] - figuresOf(sideOf(some, "baseline"))[name];
  const { difference, baseline } = comparisonOf(events);
  expectClose(baseline, fill(binary(), sideOf(events, "baseline")).report({ confidence: 0.95 }));
  for (const name of ["auc", "averagePrecision", "f1", "accuracy", "logLoss", "brier"]) {
    const leftOut = Array.from({ length: 32 }, (_, k) =>
      differenceOf(
        events.filter((_, i) => i % 32 !== k),
        name,
      ),
    );
    const mean = leftOut.reduce((a, b) => a + b) / 32;
    const error = Math.sqrt((31 / 32) * leftOut.reduce((sum, x) => sum + (x - mean) ** 2, 0));
    const value = differenceOf(events, name);
    expectClose(difference[name], { value, standardError: error, lower: value - 2.0395134 * error }, 1e-8);
  }
});

test.runIf(SHARED)("the midterm forecasts differ as published", () => {
  const events = sharedRows("fte_midterms_2018.csv").map((row) => ({
    label: +row.Democrat_Won,
    baseline: { score: +row.lite },
    candidate: { score: +row.deluxe },
  }));
  const report = comparisonOf(events);
  expectClose(pairedDeLong(events), { standardError: 0.000902 }, 1e-6);
  const expected = {
    baseline: { auc: { value: 0.992869 } },
    candidate: { auc: { value: 0.994774 } },
    changed: { fixed: 12, broken: 4 },
    difference: {
      brier: { value: -0.007709, verdict: "better" },
      accuracy: { pValue: 0.076813, verdict: "not-shown" },
    },
  };
  expectClose(report, expected, 1e-6);
  const { lower, upper } = report.difference.auc;
  expect(Math.abs((upper - lower) / (2 * 1.96 * 0.000902) - 1)).toBeLessThan(0.35);
});

test("a model compared with itself differs by exactly 0, however coarse its bins; another's intervals take in the bins", () => {
  const events = twoModels(2);
  const coarse = () => new BinaryAccumulator({ maxBins: 16 });
  const same = comparisonOf(
    events.map((event) => ({ ...event, candidate: { ...event.baseline } })),
    {},
    coarse,
  );
  for (const each of Object.values(same.difference))
    expect(each).toMatchObject({ value: 0, lower: 0, upper: 0, pValue: 1 });
  const [rough, exact] = [comparisonOf(events, {}, coarse), comparisonOf(events)].map(
    ({ difference }) => difference.auc,
  );
  expect(Math.abs(rough.value - exact.value)).toBeLessThanOrEqual(rough.binningError);
  expect(rough.upper - rough.value).toBeGreaterThan(rough.binningError);
});

test("too few events, clusters or positives give no interval, and no changed decision is no proof of none", () => {
  const none = { lower: NaN, upper: NaN, pValue: NaN, verdict: "undefined" };
  expect(comparisonOf(twoModels(3, { rows: 29 })).difference.accuracy).toMatchObject(none);
  expect(comparisonOf(twoModels(3, { perUser: 250 }), { cluster: "user" }).difference.accuracy).toMatchObject(none);
  const events = twoModels(3, { rows: 100 }).map((event, i) => ({
    ...event,
    label: +(i < 4),
    candidate: { score: event.baseline.score + 1e-9 },
  }));
  const { recall, accuracy } = comparisonOf(events).difference;
  expect(recall).toMatchObject(none);
  expect(accuracy.lower).toBeLessThan(-0.03);
});

test("events dealt in turn give the same report however they are cut and merged in order", () => {
  const events = twoModels(4, { rows: 150 });
  const whole = comparisonOf(events);
  fc.assert(
    fc.property(fc.array(fc.nat(150), { maxLength: 8 }), (cuts) => {
      const edges = [0, ...cuts.toSorted((a, b) => a - b), 150];
      const parts = edges.slice(1).map((to, k) => restore(throughJson(fill(make(), events.slice(edges[k], to)))));
      expectClose(parts.reduceRight((later, part) => part.merge(later)).report(), whole, 1e-10);
    }),
    { numRuns: 20 },
  );
});

test("an id goes to one group whether it is a number or its text", () => {
  const events = twoModels(5, { rows: 200 });
  const withIds = (spell) => comparisonOf(events.map((event, i) => ({ ...event, id: spell(i * 37_000_000) })));
  expect(withIds(String)).toEqual(withIds(Number));
  expect(withIds(BigInt)).toEqual(withIds(Number));
});

test("a refusal names the model, and no group takes what the whole could not", () => {
  expect(() => make().add({ label: 1, baseline: { score: 1 }, candidate: { score: "x" } })).toThrow(
    'candidate.score "x" is not a finite number.',
  );
  expect(() => make().add({ label: 1, baseline: { score: 1 } })).toThrow("candidate is missing.");
  expect(() => new PairedAccumulator(() => new SlicedAccumulator(binary, { by: "a" }))).toThrow(
    "put a SlicedAccumulator outside",
  );
  expect(() => make().merge(new PairedAccumulator(binary, { groups: 16 }))).toThrow("groups is 32 in one and 16");
  const scored = { scores: { a: 0.6, b: 0.4 } };
  const paired = new PairedAccumulator(() => new MulticlassAccumulator()).add({
    label: "a",
    baseline: { prediction: "a" },
    candidate: scored,
  });
  const before = JSON.stringify(paired);
  for (const each of [paired, restore(JSON.parse(before))]) {
    expect(() => each.add({ label: "c", baseline: { prediction: "c" }, candidate: { prediction: "c" } })).toThrow(
      'label "c" is not one of',
    );
    expect(JSON.stringify(each)).toBe(before);
  }
});

test("a multilabel comparison has every label's differences, and counts whole sets as fixed or broken", () => {
  const events = Array.from({ length: 200 }, (_, i) => ({
    label: ["a", "__proto__"],
    baseline: { prediction: i < 10 ? ["a"] : ["__proto__", "a"] },
    candidate: { prediction: i >= 120 ? ["__proto__"] : ["a", "__proto__"] },
  }));
  const report = comparisonOf(events, {}, () => new MultilabelAccumulator());
  expect(report.changed).toEqual({ fixed: 10, broken: 80 });
  expectClose(report.difference.hammingLoss, { value: 70 / 400, verdict: "worse" });
  expect(Object.keys(report.difference.perClass)).toEqual(["__proto__", "a"]);
  expect(
    regressionsIn(report)
      .worse.map(({ path }) => path)
      .sort(),
  ).toEqual(["difference.perClass.a.f1", "difference.perClass.a.recall"]);
});

test("of 20 equal slices none is listed as worse in most runs, and a broken one is", () => {
  const worseIn = (seed, broken) => {
    const events = twoModels(seed, { rows: 3000 }).map((event, i) => ({ ...event, slice: i % 20 }));
    for (const event of events) if (event.slice === broken) event.candidate = { score: 1 - event.candidate.score };
    return regressionsIn(fill(new SlicedAccumulator(make, { by: "slice" }), events).report()).worse.map(
      ({ slice }) => slice,
    );
  };
  expect(
    Array.from({ length: 30 }, (_, seed) => worseIn(seed)).filter(({ length }) => length > 0).length,
  ).toBeLessThanOrEqual(2);
  expect(new Set(worseIn(1, 7))).toEqual(new Set(["7"]));
});

test("it works with every operator", async () => {
  const events = twoModels(6, { rows: 600, gain: -1 }).map((event, id) => ({ ...event, id, time: id }));
  const last = (...operators) => lastValueFrom(from(events).pipe(...operators));
  const whole = comparisonOf(events);
  expectClose(await last(finalMetrics(make)), whole);
  expectClose(await last(runningMetrics(make, { every: 300 })), whole);
  expectClose((await last(runningSnapshots(make, { shard: "a", every: 300 }), mergedMetrics())).report, whole);
  const windows = await firstValueFrom(
    from(events).pipe(windowedMetrics(make, { duration: 400, step: 200 }), toArray()),
  );
  expectClose(windows.find(({ start }) => start === 200).report, comparisonOf(events.slice(200)), 1e-10);
  const decayed = comparisonOf(events.map((event) => ({ ...event, weight: 2 ** ((event.time - 599) / 300) })));
  expectClose((await last(decayedMetrics(make, { halfLife: 300, every: 600 }))).difference, decayed.difference, 1e-9);
  const labels = of(...events.map(({ id, label }) => ({ id, label })));
  const predictions = from(events.map(({ label: _, ...rest }) => rest));
  expectClose(
    await lastValueFrom(predictions.pipe(joinLabels(labels, { ttl: 1e6 }), finalMetrics(make))),
    whole,
    1e-10,
  );
  const statusAt = async (below) =>
    (await last(windowedMetrics(make, { count: 600 }), alertOn({ metric: "difference.auc", below }))).status;
  expect([await statusAt(-0.05), await statusAt(whole.difference.auc.value + 0.01)]).toEqual(["firing", "ok"]);
});
