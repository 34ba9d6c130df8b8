import {
  EMPTY,
  interval,
  map,
  mergeMap,
  NEVER,
  Observable,
  of,
  pipe,
  Subject,
  take,
  throwError,
  timer,
  timestamp,
  VirtualTimeScheduler,
} from "rxjs";
import { describe, expect, test } from "vitest";
import {
  alertOn,
  BinaryAccumulator,
  decayedMetrics,
  finalMetrics,
  InvalidEventError,
  joinLabels,
  mergedMetrics,
  runningMetrics,
  runningSnapshots,
  windowedMetrics,
  windowedSnapshots,
} from "../../src/index.js";
import { watch } from "../support/watch.js";

const make = () => new BinaryAccumulator();
const event = (i) => ({ id: i, label: 1, score: 0.9, time: i * 10 });
const update = (i) => ({ shard: "a", start: i, end: i + 1, snapshot: make().add(event(i)).toJSON() });
const labels = of(...Array.from({ length: 50 }, (_, id) => ({ id, label: 1 })));

const OPERATORS = [
  ["runningMetrics", (more) => runningMetrics(make, { every: 2, interval: 50, ...more }), event],
  ["finalMetrics", ({ onInvalid }) => finalMetrics(make, { onInvalid }), event],
  [
    "runningSnapshots",
    (more) => runningSnapshots(make, { shard: "a", run: "r", every: 2, interval: 50, ...more }),
    event,
  ],
  ["windowedMetrics by count", (more) => windowedMetrics(make, { count: 4, step: 2, ...more }), event],
  [
    "windowedMetrics by time",
    (more) => windowedMetrics(make, { duration: 20, retain: 50, idleTimeout: 100, ...more }),
    event,
  ],
  ["windowedSnapshots", (more) => windowedSnapshots(make, { shard: "a", run: "r", duration: 20, ...more }), event],
  ["decayedMetrics", (more) => decayedMetrics(make, { halfLife: 100, every: 2, interval: 50, ...more }), event],
  ["mergedMetrics", (more) => mergedMetrics({ expect: ["a"], timeout: 100, ...more }), update],
  [
    "joinLabels",
    (more) => (source) => labels.pipe(joinLabels(source, { ttl: 100, onCoverage: () => {}, ...more })),
    event,
  ],
  ["alertOn", () => alertOn({ metric: "recall", below: 0.5 }), (i) => make().add(event(i)).report()],
];

describe.each(OPERATORS)("%s", (name, build, item) => {
  const setUp = (more) => {
    const scheduler = new VirtualTimeScheduler();
    return { scheduler, operator: build({ scheduler, ...more }) };
  };
  const five = of(...[0, 1, 2, 3, 4].map(item));

  test("completes on an empty source, and stays silent on one that never ends", () => {
    const { scheduler, operator } = setUp();
    const [empty, never] = [watch(EMPTY.pipe(operator)), watch(NEVER.pipe(operator))];
    scheduler.flush();
    expect([empty.values.length, empty.done]).toEqual([name === "finalMetrics" ? 1 : 0, true]);
    expect([never.values, never.done]).toEqual([[], false]);
  });

  test("passes an error on", () => {
    expect(watch(throwError(() => "broken").pipe(setUp().operator))).toMatchObject({ values: [], error: "broken" });
  });

  test.each(["unsubscribe", "complete", "error"])("frees its source and timers on %s", (ending) => {
    const { scheduler, operator } = setUp();
    const source = new Subject();
    const { subscription } = watch(source.pipe(operator));
    for (const i of [0, 3, 1]) source.next(item(i));
    if (ending === "unsubscribe") subscription.unsubscribe();
    else source[ending]("broken");
    expect([source.observed, scheduler.actions.length]).toEqual([false, 0]);
  });

  test("shares no state between subscribers", () => {
    const stream = five.pipe(setUp().operator);
    const [first, second] = [watch(stream), watch(stream)];
    expect(first.values.length).toBeGreaterThan(0);
    expect(second.values).toEqual(first.values);
  });

  test.skipIf(name === "finalMetrics")("stops a synchronous source when its subscriber leaves", () => {
    let sent = 0;
    const source = new Observable((subscriber) => {
      while (!subscriber.closed && sent < 40) subscriber.next(item(sent++));
    });
    expect(watch(source.pipe(setUp().operator, take(2))).values).toHaveLength(2);
    expect(sent).toBeLessThan(7);
  });

  test.skipIf(name === "alertOn")("errors on bad input, or hands it over and goes on", () => {
    const bad = { id: 2, time: 20 };
    const source = of(item(0), item(1), bad, item(2), item(3), item(4));
    expect(watch(source.pipe(setUp().operator)).error.name).toMatch(/^Invalid/);
    const refused = [];
    const { values } = watch(source.pipe(setUp({ onInvalid: (value) => refused.push(value) }).operator));
    expect(refused).toEqual([bad]);
    expect(values).toEqual(watch(five.pipe(setUp().operator)).values);
  });
});

test("what select throws errors the stream, from a timer too, and is not taken for a bad event", () => {
  const scheduler = new VirtualTimeScheduler();
  const failure = new InvalidEventError("x", 1, "is mine.");
  const select = () => {
    throw failure;
  };
  const source = new Subject();
  const watchers = [{}, { interval: 5 }].map((pace) =>
    watch(source.pipe(runningMetrics(make, { ...pace, select, scheduler, onInvalid: () => {} }))),
  );
  source.next(event(0));
  scheduler.flush();
  expect(watchers.map(({ error }) => error)).toEqual([failure, failure]);
});

test.each([
  [(time) => runningMetrics(make, time({ interval: 1 }))],
  [(time) => runningSnapshots(make, { shard: "a", run: "r", ...time({ interval: 1 }) })],
  [
    (time) =>
      windowedMetrics(
        make,
        time({ duration: 2, step: 1, lateness: 1, retain: 3, revisionDelay: 1, idleTimeout: 2, maxSkew: 9 }),
      ),
  ],
  [
    (time) =>
      windowedSnapshots(make, { shard: "a", run: "r", clock: "arrival", ...time({ duration: 2, lateness: 0 }) }),
  ],
  [(time) => decayedMetrics(make, time({ halfLife: 2, interval: 1, maxSkew: 9 }))],
  [
    (time) =>
      joinLabels(timer(1500, time({}).scheduler).pipe(mergeMap(() => labels)), time({ ttl: 1, coverageInterval: 1 })),
  ],
  [
    (time) =>
      pipe(
        map(({ id }) => update(id % 3)),
        mergedMetrics(time({ timeout: 1, retain: 2 })),
      ),
  ],
])("a time may be text: %#", (build) => {
  const [asNumbers, asText] = [(seconds) => seconds * 1000, (seconds) => `${seconds}s`].map((spelt) => {
    const scheduler = new VirtualTimeScheduler();
    const time = (options) => ({
      scheduler,
      ...Object.fromEntries(Object.entries(options).map(([name, n]) => [name, spelt(n)])),
    });
    const source = interval(400, scheduler).pipe(
      take(12),
      map((i) => ({ ...event(i), time: ((i * 5) % 12) * 400 })),
    );
    const seen = watch(source.pipe(build(time), timestamp(scheduler)));
    scheduler.flush();
    return seen;
  });
  expect([asText.error, asText.values.length > 2]).toEqual([undefined, true]);
  expect(asText.values).toEqual(asNumbers.values);
});

test.each([
  [
    () => windowedMetrics(make, { duration: "5 minutes" }),
    'duration "5 minutes" must be a finite time above 0, in milli',
  ],
  [() => windowedMetrics(make, { count: 5, step: "1s" }), 'step "1s" must be a whole number'],
  [() => runningMetrics(make(), {}), "make must be a function"],
  [() => runningMetrics(make, { every: 0 }), "every 0"],
  [() => runningMetrics(make, { confidence: 95 }), "confidence 95"],
  [() => runningSnapshots(make, {}), "shard must be"],
  [() => windowedMetrics(make, {}), "either count or duration"],
  [() => windowedMetrics(make, { count: 5, duration: 5 }), "either count or duration"],
  [() => windowedMetrics(make, { count: 1.5 }), "count 1.5"],
  [() => windowedMetrics(make, { count: 5, lateness: 1 }), 'option "lateness"'],
  [() => windowedMetrics(make, { duration: 5, step: 0 }), "step 0"],
  [() => windowedMetrics(make, { duration: 1e9, step: 1 }), "step 1 is too small"],
  [() => windowedMetrics(make, { duration: 5, retain: -1 }), "retain -1"],
  [() => windowedMetrics(make, { duration: 5, clock: "wall" }), 'clock "wall"'],
  [() => decayedMetrics(make, { halfLife: 0 }), "halfLife 0"],
  [() => mergedMetrics({ expect: 3 }), "expect 3"],
  [() => joinLabels(NEVER, {}), "ttl must be"],
  [() => alertOn({ metric: "recall" }), "needs below or above"],
  [() => alertOn({ metric: "recall", below: 80 }), "below 80"],
])("options that make no sense throw when the operator is built: %#", (build, message) => {
  expect(build).toThrow(message);
});
