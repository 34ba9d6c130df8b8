import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import fc from "fast-check";
import { from, map, NEVER, of, retry, Subject, take, VirtualTimeScheduler } from "rxjs";
import { describe, expect, test } from "vitest";
import { untagged } from "../../src/base/tagged-json.js";
import {
  alertOn,
  BinaryAccumulator,
  decayedMetrics,
  InvalidSnapshotError,
  joinLabels,
  MulticlassAccumulator,
  mergedMetrics,
  OperatorState,
  restore,
  runningMetrics,
  runningSnapshots,
  SlicedAccumulator,
  windowedMetrics,
  windowedSnapshots,
} from "../../src/index.js";
import { expectClose, expectWithin, fill } from "../support/check.js";
import { play, RESUMABLE, stepsOf } from "../support/resuming.js";
import { Ids } from "../support/samples.js";
import { CROWDED, events } from "../support/simulate.js";
import { watch } from "../support/watch.js";

const make = () => new BinaryAccumulator();
const at = (time) => ({ label: 1, score: 0.9, time });
const select = (accumulator) => accumulator.report().count;

/** The text of the state that an operator has after some items. */
function savedAfter(build, items = [], options = undefined) {
  const [state, source] = [new OperatorState(undefined, options), new Subject()];
  watch(source.pipe(build(state)));
  for (const item of items) source.next(item);
  return JSON.stringify(state);
}

describe.each(Object.entries(RESUMABLE))("%s", (name, [build, item]) => {
  const expectSame = (resumed, unbroken) => {
    expect(unbroken.filter(([, told]) => told.failure)).toEqual([]);
    // Dates, bigints and undefined fields must come back as they were, and the join has no sums to round.
    if (name === "joined") expect(inspect(resumed, { depth: 9 })).toBe(inspect(unbroken, { depth: 9 }));
    else expectClose(resumed, unbroken, 1e-9);
  };

  test("saving and resuming at any points changes no emission", () => {
    fc.assert(
      fc.property(stepsOf(item), fc.uniqueArray(fc.nat(39), { minLength: 3, maxLength: 12 }), (steps, restarts) => {
        expectSame(
          play(build, steps, (index, save) => restarts.includes(index) && save()),
          play(build, steps),
        );
      }),
      { numRuns: Number(process.env.RUNS ?? 60) },
    );
  });

  test("a state of format version 1 goes on as an unbroken run does", () => {
    const stored = new URL(`../fixtures/operators/v1-${name.replaceAll(" ", "-")}.json`, import.meta.url);
    const { steps, saved } = untagged(JSON.parse(readFileSync(stored, "utf8")));
    expectSame(
      play(build, steps, (index) => index === 12 && saved),
      play(build, steps),
    );
  });
});

test("on crowded scores a resumed total keeps its counts, and its bounds still hold the exact AUC", () => {
  const all = events(30_000, CROWDED);
  const build = (state) => runningMetrics(make, { every: 10_000, state });
  const state = new OperatorState(savedAfter(build, all.slice(0, 12_345)));
  const resumed = watch(from(all.slice(12_345)).pipe(build(state))).values.at(-1);
  const exact = fill(new BinaryAccumulator({ maxBins: Infinity }), all).report();
  expect(resumed.confusion).toEqual(exact.confusion);
  expectWithin(resumed.auc, exact.auc.value);
  expect(resumed.auc.upper - resumed.auc.lower).toBeLessThan(6e-3);
});

test("what fell due while the service was down comes at once, before any new event", () => {
  const scheduler = new VirtualTimeScheduler();
  const build = (state) => windowedMetrics(make, { duration: 10, clock: "arrival", select, scheduler, state });
  const saved = savedAfter(build, [at(), at()]);
  const later = new VirtualTimeScheduler();
  later.frame = 25;
  const resumed = windowedMetrics(make, {
    duration: 10,
    clock: "arrival",
    select,
    scheduler: later,
    state: new OperatorState(saved),
  });
  expect(watch(of(at()).pipe(resumed)).values.map(({ start, report }) => [start, report])).toEqual([
    [0, 2],
    [10, 0],
    [20, 1],
  ]);
});

test.each([
  [
    "time windows",
    (state) => windowedMetrics(make, { duration: 30, step: 10, select, state }),
    [at(25), at(100), at(26)],
  ],
  [
    "merged windows",
    (state, scheduler) => mergedMetrics({ timeout: 5, select, state, scheduler }),
    [0, 1, 2].map((start) => ({ shard: "a", start, end: start + 1, snapshot: make().add(at()).toJSON() })),
  ],
])("a state that is saved by a subscriber, between %s that come together, gives the rest", (_name, build, items) => {
  const scheduler = new VirtualTimeScheduler();
  const [state, source] = [new OperatorState(), new Subject()];
  const { values } = watch(
    source.pipe(
      build(state, scheduler),
      map((window) => [window, JSON.stringify(state)]),
    ),
  );
  for (const item of items) source.next(item);
  scheduler.flush();
  const rest = watch(NEVER.pipe(build(new OperatorState(values[0][1]), scheduler))).values;
  expect(values).toHaveLength(3);
  expect(rest).toEqual(values.slice(1).map(([window]) => window));
});

test("a stream that completes leaves its state as it was before the last windows were cut short", () => {
  const state = new OperatorState();
  const run = (count) =>
    watch(from(Array(count).fill(at())).pipe(windowedMetrics(make, { count: 4, select, state }))).values.map(
      ({ end, partial }) => [end, partial],
    );
  expect([run(6), run(2)]).toEqual([
    [
      [4, false],
      [6, true],
    ],
    [[8, false]],
  ]);
});

test("retry goes on from where the last subscription ended, and two at once are refused", () => {
  const source = new Subject();
  const stream = source.pipe(runningMetrics(make, { select, state: new OperatorState() }));
  const retried = watch(stream.pipe(retry(1)));
  for (const event of [at(), {}, at()]) source.next(event);
  expect(retried.values).toEqual([1, 2]);
  expect(watch(stream).error.message).toContain("state is in use");
  retried.subscription.unsubscribe();
  const next = watch(stream.pipe(take(1)));
  source.next(at());
  expect(next.values).toEqual([3]);
});

describe("a state is refused", () => {
  const windows =
    (options, maker = make) =>
    (state) =>
      windowedMetrics(maker, { ...options, state });
  const rule = (options) => (state) => alertOn({ metric: "recall", ...options, state });
  const classes =
    (...names) =>
    () =>
      new SlicedAccumulator(() => new MulticlassAccumulator({ classes: names }), { by: "a" });
  test.each([
    [windows({ duration: "5m" }), windows({ duration: "1m" }), "duration was 300000, and is 60000"],
    [windows({ duration: 5 }), windows({ duration: 5, retain: Infinity }), "retain was 0"],
    [windows({ count: 5 }), windows({ duration: 5 }), "count was 5, and is not set"],
    [windows({ count: 5, step: 1, figures: ["auc"] }), windows({ count: 5, step: 1 }), 'figures was ["auc"]'],
    [windows({ count: 5 }), windows({ count: 5 }, () => new BinaryAccumulator({ threshold: 0.8 })), "threshold is 0.5"],
    [windows({ count: 5 }, classes("a", "b")), windows({ count: 5 }, classes("a", "c")), 'classes is ["a","b"]'],
    [
      windows({ count: 5 }),
      (state) => runningMetrics(make, { state }),
      "by windowedMetrics, and this is runningMetrics",
    ],
    [...[1, 2].map((halfLife) => (state) => decayedMetrics(make, { halfLife, state })), "halfLife was 1"],
    [...[1, 2].map((ttl) => (state) => joinLabels(NEVER, { ttl, state })), "ttl was 1"],
    [...[["a"], ["a", "b"]].map((names) => (state) => mergedMetrics({ expect: names, state })), 'expect was ["a"]'],
    [rule({ below: 0.5 }), rule({ below: 0.6 }), "below was 0.5"],
    [...[0, 1].map((score) => rule({ baseline: make().add({ label: 1, score }).report() })), "baseline was"],
  ])("under other options: %#", (before, after, message) => {
    const saved = savedAfter(before);
    expect(() => before(new OperatorState(saved))).not.toThrow();
    expect(() => after(new OperatorState(saved))).toThrow(message);
  });

  test("but not for another spelling, or for what only shapes the report", () => {
    const state = new OperatorState(savedAfter(windows({ duration: "5m" }), [at(1)]));
    const same = windows({ duration: 300_000, lateness: 0, confidence: 0.9, select });
    const alerting = new OperatorState(savedAfter(rule({ below: 0.5 })));
    expect(() => rule({ below: 0.5, above: undefined, consecutive: 1 })(alerting)).not.toThrow();
    expect(watch(of(at(2)).pipe(same(state))).values).toMatchObject([{ report: 2 }]);
  });

  test("when it is cut short, edited, newer or something else", () => {
    const saved = savedAfter(windows({ count: 5 }), [at(), at()]);
    for (const [text, message] of [
      [saved.slice(0, -9), "cut short"],
      ["", "cut short"],
      [saved.replace('"seen":2', '"seen":3'), "edited"],
      [saved.replace('"version":1', '"version":2'), "Upgrade metricfold"],
      [JSON.stringify(make()), "not that of an OperatorState"],
    ]) {
      expect(() => new OperatorState(text)).toThrow(InvalidSnapshotError);
      expect(() => new OperatorState(text)).toThrow(message);
    }
    expect(() => windows({ count: 5 })(JSON.parse(saved))).toThrow("must be an OperatorState");
  });

  test("by the snapshot operators", () => {
    const options = { shard: "a", state: new OperatorState() };
    expect(() => runningSnapshots(make, options)).toThrow("takes a new run");
    expect(() => windowedSnapshots(make, { ...options, count: 5 })).toThrow("takes a new run");
  });
});

test("a state that has not been used yet saves as it was given", () => {
  const saved = savedAfter((state) => runningMetrics(make, { state }), [at()]);
  for (const text of [saved, "null"]) expect(JSON.stringify(new OperatorState(JSON.parse(text)))).toBe(text);
});

test("an accumulator of your own resumes through the restore option", () => {
  const build = (state) => windowedMetrics(() => new Ids(), { count: 3, state });
  const saved = savedAfter(build, [{ id: 1 }, { id: 2 }]);
  expect(() => build(new OperatorState(saved))).toThrow("Pass the restore option");
  const { values } = watch(of({ id: 3 }).pipe(build(new OperatorState(saved, { restore: Ids.restore }))));
  expect(values).toMatchObject([{ report: [1, 2, 3] }]);
});

test("a record that could not be saved is refused as it comes, by its field", () => {
  class Payment {
    constructor(
      public id,
      public extra = undefined,
    ) {}
  }
  const looped = { id: 3, list: [] };
  looped.list.push(looped.list);
  const refused = [];
  const build = (state) =>
    joinLabels(NEVER, { ttl: Infinity, state, onInvalid: (_, { field }) => refused.push(field) });
  const saved = savedAfter(build, [new Payment(1), new Payment(2, { tags: new Set() }), looped]);
  expect(refused).toEqual(["extra.tags", "list.0"]);
  const resumed = joinLabels(of({ id: 1, label: 1 }), { ttl: Infinity, state: new OperatorState(saved) });
  expect(watch(NEVER.pipe(resumed)).values).toEqual([{ id: 1, label: 1 }]);
});

describe("a make that returns a restored accumulator", () => {
  const snapshot = make().add(at()).toJSON();
  const restored = () => restore(snapshot);
  const shared = make();

  test.each([
    ["count windows", (maker) => windowedMetrics(maker, { count: 2 })],
    ["time windows", (maker) => windowedSnapshots(maker, { shard: "a", duration: 2 })],
    ["decay", (maker) => decayedMetrics(maker, { halfLife: 2 })],
    ["slices", (maker) => new SlicedAccumulator(maker, { by: "a" })],
  ])("is an error for %s, as is one that returns the same each time", (_name, build) => {
    const slices = () => new SlicedAccumulator(make, { by: "b" }).add(at());
    for (const maker of [restored, () => shared, slices]) expect(() => build(maker)).toThrow("OperatorState");
  });

  test("still starts a running total, and counts once when that is resumed", () => {
    const build = (state) => runningMetrics(restored, { select, state });
    expect(watch(of(at()).pipe(build())).values).toEqual([2]);
    expect(watch(of(at()).pipe(build(new OperatorState(savedAfter(build, [at()]))))).values).toEqual([3]);
  });
});
