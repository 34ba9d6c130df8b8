import { of, Subject, timestamp, VirtualTimeScheduler } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import { expect, test } from "vitest";
import {
  BinaryAccumulator,
  decayedMetrics,
  joinLabels,
  mergedMetrics,
  runningMetrics,
  runningSnapshots,
  windowedMetrics,
  windowedSnapshots,
} from "../../src/index.js";
import { watch } from "../support/watch.js";

const make = () => new BinaryAccumulator();
const select = (accumulator) => accumulator.report().count;
const at = (time) => ({ label: 1, score: 1, time });
const END = Symbol("end");

/** Plays [virtual time, value] pairs through what `build` makes, and returns [virtual time, emission] pairs. */
function play(script, build, describe = (value) => value) {
  const scheduler = new TestScheduler(() => {});
  scheduler.maxFrames = Infinity;
  const source = new Subject();
  const seen = watch(source.pipe(build(scheduler), timestamp(scheduler)));
  for (const [time, value] of script)
    scheduler.schedule(() => (value === END ? source.complete() : source.next(value)), time);
  scheduler.flush();
  if (seen.error) throw seen.error;
  return seen.values.map(({ timestamp, value }) => [timestamp, describe(value)]);
}

const brief = ({ start, report, revision, partial, late }) =>
  `${start}: ${report}${revision ? ` r${revision}` : ""}${partial ? " partial" : ""}${late ? ` late ${late}` : ""}`;
const windows = (options) => (scheduler) => windowedMetrics(make, { ...options, select, scheduler });

test("every emits after n events and interval at the end of those that had events; the rest comes at completion", () => {
  const script = [
    [1, at(0)],
    [2, at(0)],
    [3, at(0)],
    [35, at(0)],
    [41, at(0)],
    [45, END],
  ];
  expect(play(script, (scheduler) => runningMetrics(make, { every: 2, select, scheduler }))).toEqual([
    [2, 2],
    [35, 4],
    [45, 5],
  ]);
  expect(play(script, (scheduler) => runningMetrics(make, { interval: 10, select, scheduler }))).toEqual([
    [10, 3],
    [40, 4],
    [45, 5],
  ]);
  expect(play(script, (scheduler) => runningMetrics(make, { every: 5, select, scheduler }))).toEqual([[41, 5]]);
});

test("arrival windows are emitted when empty, so a dead feed shows", () => {
  const script = [
    [3, at()],
    [10, at()],
    [42, at()],
    [45, END],
  ];
  expect(play(script, windows({ duration: 10, clock: "arrival" }), brief)).toEqual([
    [10, "0: 1"],
    [20, "10: 1"],
    [30, "20: 0"],
    [40, "30: 0"],
    [45, "40: 1 partial"],
  ]);
  expect(
    play(
      [
        [3, at()],
        [21, END],
      ],
      windows({ duration: 10, step: 5, clock: "arrival", lateness: 0 }),
      brief,
    ),
  ).toEqual([
    [5, "-5: 1 partial"],
    [10, "0: 1"],
    [15, "5: 0"],
    [20, "10: 0"],
  ]);
});

test("late events make one revision, and those past retain are counted as late", () => {
  const late = [];
  const script = [
    [0, at(1)],
    [1, at(11)],
    [2, at(2)],
    [3, at(3)],
    [2000, at(4)],
    [2001, at(35)],
    [2002, at(5)],
    [2003, END],
  ];
  expect(play(script, windows({ duration: 10, retain: 20, onLate: (event) => late.push(event.time) }), brief)).toEqual([
    [1, "0: 1 partial"],
    [1002, "0: 3 r1 partial"],
    [2001, "0: 4 r2 partial"],
    [2001, "10: 1"],
    [2003, "30: 1 partial late 1"],
  ]);
  expect(late).toEqual([5]);
});

test("silence closes the open windows, which retain still revises", () => {
  const script = [
    [0, at(1)],
    [60, at(2)],
    [500, at(3)],
    [501, at(12)],
    [502, END],
  ];
  expect(play(script, windows({ duration: 10, idleTimeout: 100 }), brief)).toEqual([
    [160, "0: 2 partial"],
    [502, "10: 1 partial late 1"],
  ]);
  expect(play(script, windows({ duration: 10, idleTimeout: 100, retain: 50 }), brief)).toEqual([
    [160, "0: 2 partial"],
    [501, "0: 3 r1 partial"],
    [502, "10: 1 partial"],
  ]);
});

test("an event from a wrong clock, or with no time, is invalid and closes nothing", () => {
  const refused = [];
  const script = [
    [0, at(new Date(1))],
    [1, at(4e6)],
    [2, at(undefined)],
    [2, at("2024-01-01")],
    [3, at(2)],
    [4, END],
  ];
  expect(
    play(script, windows({ duration: 10, onInvalid: (_event, error) => refused.push(error.field) }), brief),
  ).toEqual([[4, "0: 2 partial"]]);
  expect(refused).toEqual(["time", "time", "time"]);
});

test("by the arrival clock, weight decays with the scheduler's time", () => {
  const build = (scheduler) => decayedMetrics(make, { halfLife: 10, clock: "arrival", scheduler });
  expect(
    play(
      [
        [0, at()],
        [10, at()],
        [30, at()],
      ],
      build,
      ({ weight }) => weight,
    ),
  ).toEqual([
    [0, 1],
    [10, 1.5],
    [30, 1.375],
  ]);
});

test("a merged window waits for its shards or the timeout, is revised, and is then forgotten", () => {
  const part = (shard, start) => ({ shard, start, end: start + 10, snapshot: make().add(at(0)).toJSON() });
  const late = [];
  const script = [
    [0, part("a", 0)],
    [1, part("a", 0)],
    [2, part("b", 0)],
    [3, part("a", 10)],
    [60, part("b", 10)],
    [70, part("a", 20)],
    [500, part("b", 20)],
    [501, part("b", 30)],
    [502, END],
  ];
  const build = (scheduler) =>
    mergedMetrics({
      expect: ["a", "b"],
      timeout: 50,
      retain: 100,
      select,
      scheduler,
      onLate: (update) => late.push(update.start),
    });
  expect(play(script, build, (window) => `${brief(window)} ${window.complete || window.missing}`)).toEqual([
    [2, "0: 2 true"],
    [53, "10: 1 b"],
    [60, "10: 2 r1 true"],
    [120, "20: 1 b"],
    [502, "30: 1 late 1 a"],
  ]);
  expect(late).toEqual([20]);
});

test("snapshots of running totals and of revised windows merge to the right counts", () => {
  const script = [
    [0, at(1)],
    [1, at(11)],
    [2, at(2)],
    [3, END],
  ];
  const merged = (snapshots) => (scheduler) => (source) =>
    source.pipe(snapshots(scheduler), mergedMetrics({ select, scheduler }));
  expect(
    play(
      script,
      merged(() => runningSnapshots(make, { shard: "a" })),
      ({ report }) => report,
    ),
  ).toEqual([
    [0, 1],
    [1, 2],
    [2, 3],
  ]);
  expect(
    play(
      script,
      merged((scheduler) => windowedSnapshots(make, { shard: "a", duration: 10, retain: 50, scheduler })),
      brief,
    ),
  ).toEqual([
    [1, "0: 1"],
    [3, "0: 2 r1"],
    [3, "10: 1"],
  ]);
});

test("a join reports each loss with its reason when it happens, also with a ttl longer than a timer can hold", () => {
  const ttl = 30 * 86_400_000;
  const labels = new Subject();
  const lost = [];
  const build = (scheduler) => {
    scheduler.schedule(() => labels.next({ id: "3", label: 1, time: 99 }), 5);
    scheduler.schedule(() => labels.complete(), 2 * ttl + 5);
    return joinLabels(labels, {
      ttl,
      maxPending: 2,
      scheduler,
      onUnmatched: ({ id }, reason) => lost.push([scheduler.now(), id, reason]),
    });
  };
  const script = [
    [1, { id: 1 }],
    [2, { id: 2 }],
    [3, { id: 3, time: 7, region: "DE" }],
    [2 * ttl, { id: 4 }],
    [2 * ttl, END],
  ];
  expect(play(script, build)).toEqual([[5, { id: 3, time: 7, region: "DE", label: 1 }]]);
  expect(lost).toEqual([
    [3, 1, "evicted"],
    [ttl + 2, 2, "expired"],
    [2 * ttl + 5, 4, "completed"],
  ]);
});

test("one fast clock cannot outweigh the stream", () => {
  const scheduler = new VirtualTimeScheduler();
  const wrong = { label: 1, score: 0, time: 50 * 60_000 };
  const stream = (options) =>
    of(wrong, ...Array(400).fill(at(0))).pipe(decayedMetrics(make, { halfLife: "1m", scheduler, ...options }));
  expect(watch(stream()).values.at(-1).accuracy).toBe(400 / 401);
  // Times that have nothing to do with the clock are taken as they are.
  expect(watch(stream({ maxSkew: Infinity })).values.at(-1).weight).toBeCloseTo(1, 9);
});
