import fc from "fast-check";
import { from, lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import {
  BinaryAccumulator,
  decayedMetrics,
  finalMetrics,
  MulticlassAccumulator,
  mergedMetrics,
  runningMetrics,
  SlicedAccumulator,
  TrafficAccumulator,
  windowedMetrics,
} from "../../src/index.js";
import { anyScore, anyWeight, binaryEvent, many, wholeWeight } from "../support/arbitraries.js";
import { expectClose, expectWithin, fill } from "../support/check.js";
import { crowdedEvents } from "../support/crowds.js";
import { exactRanking } from "../support/oracle.js";
import { pairedSample, samples, trafficSample } from "../support/samples.js";
import { CROWDED, events, SHAPES } from "../support/simulate.js";

const FIVE = ["accuracy", "precision", "recall", "f1", "auc"];
const make = () => new BinaryAccumulator();
const only = (report, figures) => Object.fromEntries(figures.map((name) => [name, report[name]]));
const emitted = (all, operator) => lastValueFrom(from(all).pipe(operator, toArray()));

test("any fields of a binary report are the whole report's, and nothing else comes", () => {
  const fields = Object.keys(make().report({ beta: 2 }));
  fc.assert(
    fc.property(many(binaryEvent(anyWeight)), fc.subarray(fields, { minLength: 1, maxLength: 3 }), (all, figures) => {
      const accumulator = fill(make(), all);
      expect(accumulator.report({ figures, beta: 2 })).toEqual(only(accumulator.report({ beta: 2 }), figures));
    }),
    { numRuns: 500 },
  );
});

test("every kind gives them, with their own intervals, and slices give them for each slice", () => {
  const { binary, multiclass, multilabel, sliced } = samples();
  for (const [accumulator, name, paths] of [
    [binary, "auc", ["auc"]],
    [multiclass, "accuracy", ["accuracy"]],
    [multilabel, "macro", ["macro.precision", "macro.recall", "macro.f1", "macro.auc"]],
  ]) {
    const whole = accumulator.report({ confidence: 0.9 });
    const expected = { [name]: whole[name], intervals: only(whole.intervals, paths) };
    expect(accumulator.report({ figures: [name], confidence: 0.9 })).toEqual(expected);
  }
  expect(trafficSample().report({ figures: ["predicted"] })).toEqual(only(trafficSample().report(), ["predicted"]));
  expect(pairedSample().report({ figures: ["difference"] })).toEqual(only(pairedSample().report(), ["difference"]));
  const [few, whole] = [sliced.report({ figures: ["accuracy"] }), sliced.report()];
  expect(few.overall).toEqual({ accuracy: whole.overall.accuracy });
  for (const [key, slice] of Object.entries(whole.slices))
    expect(few.slices[key]).toEqual(only(slice, ["partial", "accuracy"]));
});

test("a slice that the reference lacks still has its estimates", () => {
  const by = { by: "region" };
  const reference = fill(new SlicedAccumulator(make, by), events(200));
  const traffic = new SlicedAccumulator(() => new TrafficAccumulator(), by).add({ score: 0.9, region: "new" });
  expect(traffic.report({ reference, figures: ["estimated"] }).slices.new.estimated.recall).toBeNaN();
});

test("a figure that the report lacks is refused before any event", () => {
  expect(() => runningMetrics(make, { figures: ["recal"] })).toThrow('figure "recal" is not in this report, which has');
  expect(() => windowedMetrics(() => new MulticlassAccumulator(), { count: 5, figures: ["auc"] })).toThrow('"macro"');
  expect(() => make().report({ figures: "auc" })).toThrow("must list fields of the report");
  expect(() => finalMetrics(make, { figures: FIVE, select: (each) => each })).toThrow("cannot be used with select");
});

test("every operator passes them on", async () => {
  const all = events(300).map((event, time) => ({ ...event, time }));
  const updates = [{ shard: "a", snapshot: fill(make(), all).toJSON() }];
  for (const [source, operator] of [
    [all, (options) => finalMetrics(make, options)],
    [all, (options) => decayedMetrics(make, { halfLife: 50, ...options })],
    [all, (options) => windowedMetrics(make, { duration: 100, step: 50, ...options })],
    [all, (options) => windowedMetrics(make, { count: 100, ...options })],
    [updates, mergedMetrics],
  ]) {
    const [few, whole] = [await emitted(source, operator({ figures: FIVE })), await emitted(source, operator({}))];
    expect(few.map((each) => each.report ?? each)).toEqual(whole.map((each) => only(each.report ?? each, FIVE)));
  }
});

test.each(["spread", "logits", "credit scores"])(
  "read at every event, %s scores give the report's AUC as the bins fold",
  (shape) => {
    const [live, plain] = [256, 256].map((maxBins) => new BinaryAccumulator({ maxBins }));
    for (const event of events(4000, SHAPES[shape])) {
      const [few, whole] = [live.add(event).report({ figures: FIVE }), plain.add(event).report()];
      expect(few).toEqual(only(whole, FIVE));
    }
  },
);

test("read often, AUC keeps its bounds on any scores and weights, whatever else happens between reads", () => {
  const BETWEEN = [
    (accumulator) => [accumulator, []],
    (accumulator, some) => [accumulator.merge(fill(new BinaryAccumulator(accumulator.options), some)), some],
    (accumulator, some) => [fill(accumulator, [...some, ...some, ...some]), [...some, ...some, ...some]],
  ];
  const step = fc.tuple(crowdedEvents, fc.constantFrom(...BETWEEN), crowdedEvents);
  fc.assert(
    fc.property(
      many(step, 2),
      fc.constantFrom(4, 24, 100, Infinity),
      fc.constantFrom(1, 1e-290, 1e290),
      (steps, maxBins, unit) => {
        const [accumulator, all] = [new BinaryAccumulator({ maxBins }), []];
        const scaled = (some) => some.map((event) => ({ ...event, weight: event.weight * unit }));
        for (const [watched, between, others] of steps) {
          for (const [i, event] of scaled(watched).entries()) {
            all.push(watched[i]);
            const { auc } = accumulator.add(event).report({ figures: ["auc"] });
            if (i % 97 === 2) expectWithin(auc, exactRanking(all).auc);
          }
          all.push(
            ...between(accumulator, scaled(others))[1].map((event) => ({ ...event, weight: event.weight / unit })),
          );
          expectWithin(accumulator.report({ figures: ["auc"] }).auc, exactRanking(all).auc);
        }
      },
    ),
    { numRuns: 80 },
  );
});

test("read at every event, a crowd's AUC is tight", async () => {
  const all = events(60_000, CROWDED);
  const { auc } = await lastValueFrom(from(all).pipe(runningMetrics(make, { figures: ["auc"] })));
  expectWithin(auc, exactRanking(all).auc);
  expect(Math.abs(auc.value - exactRanking(all).auc)).toBeLessThan(5e-4);
  expect(auc.upper - auc.lower).toBeLessThan(2e-3);
});

test("a sliding count window gives the exact figures of its events, as a window of panes does", async () => {
  const figures = [...FIVE, "count", "scoredCount", "confusion", "mcc", "effectiveSampleSize"];
  const event = fc.oneof(binaryEvent(wholeWeight, anyScore), binaryEvent(anyWeight), fc.constant({ label: "bad" }));
  await fc.assert(
    fc.asyncProperty(
      many(event),
      fc.integer({ min: 2, max: 30 }),
      fc.integer({ min: 1, max: 7 }),
      async (all, count, step) => {
        const options = { count, step, onInvalid() {} };
        const few = await emitted(all, windowedMetrics(make, { ...options, figures }));
        const whole = await emitted(all, windowedMetrics(make, options));
        expectClose(
          few,
          whole.map((window) => ({ ...window, report: only(window.report, figures) })),
          1e-9,
        );
      },
    ),
  );
});

test("a huge weight leaves no trace once it has left the window", async () => {
  const light = [0.2, 0.7, 0.7, 0.4].map((score, i) => ({ label: i % 2, score, weight: 1e-3 }));
  const all = [{ label: 1, score: 0.7, weight: 1e300 }, { label: 0, score: 0.7, weight: 1e20 }, ...light];
  const windows = await emitted(all, windowedMetrics(make, { count: 4, step: 1, figures: FIVE }));
  expectClose(windows.at(-1).report, only(fill(make(), light).report(), FIVE));
});

test("a window of more scores than maxBins has the exact AUC", async () => {
  const all = events(3000, CROWDED);
  const small = () => new BinaryAccumulator({ maxBins: 16 });
  const { auc } = (await emitted(all, windowedMetrics(small, { count: 1000, step: 1, figures: FIVE }))).at(-1).report;
  const exact = exactRanking(all.slice(-1000)).auc;
  expectClose(auc, { value: exact, lower: exact, upper: exact });
});
