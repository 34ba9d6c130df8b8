import { BinaryAccumulator, decayedMetrics, finalMetrics, joinLabels, windowedMetrics } from "metricfold";
import { Subject } from "rxjs";
import { columns, HARD_SHAPES } from "../test/support/simulate.js";
import { liveMegabytes, row } from "./measure.js";

const MILLION = 1_000_000;
const { label, score } = columns(MILLION);
const make = () => new BinaryAccumulator();
/** A clock that moves one millisecond an event. Its timers never fire, so the events alone must free what is old. */
const scheduler = { time: 0, now: () => scheduler.time, schedule: () => ({ unsubscribe() {} }) };

/** The memory that a pipeline holds after each of `marks` events. */
function held(operator, marks, onEvent) {
  scheduler.time = 0;
  const before = liveMegabytes();
  const source = new Subject();
  const subscription = source.pipe(operator).subscribe();
  const sizes = marks.map((mark) => {
    for (; scheduler.time < mark; scheduler.time++) {
      const i = scheduler.time;
      source.next({ id: i, label: label[i % MILLION], score: score[i % MILLION], time: i - (i % 7) * 500 });
      onEvent?.(i);
    }
    return liveMegabytes() - before;
  });
  subscription.unsubscribe();
  return sizes;
}

const labels = new Subject();
const PIPELINES = {
  "one binary accumulator": [finalMetrics(make), undefined, 1],
  "tumbling count window": [windowedMetrics(make, { count: 99_999 })],
  "sliding count window, 10 panes": [windowedMetrics(make, { count: 100_000, step: 10_000 })],
  "sliding event-time window, with retain": [
    windowedMetrics(make, { duration: 100_000, step: 10_000, lateness: 1000, retain: 100_000, scheduler }),
  ],
  "sliding arrival-time window": [
    windowedMetrics(make, { duration: 100_000, step: 10_000, clock: "arrival", scheduler }),
  ],
  decay: [decayedMetrics(make, { halfLife: 100_000, every: 100_000, scheduler })],
  "join, half of the labels lost": [
    joinLabels(labels, { ttl: 50_000, scheduler }),
    (i) => i % 2 && labels.next({ id: i - 1000, label: 1 }),
  ],
};
for (const [name, [operator, onEvent, most]] of Object.entries(PIPELINES)) {
  const [early, late] = held(operator, [MILLION, 10 * MILLION], onEvent);
  row(`${name}: 1M events, then 10M`, `${early.toFixed(2)} MB`, late, { unit: "MB", most });
}

const marks = Array.from({ length: 30 }, (_, i) => 10_001 + 701 * i);
row(
  "{ count: 10_000, step: 1 }, at its largest",
  "",
  Math.max(...held(windowedMetrics(make, { count: 10_000, step: 1 }), marks)),
  { unit: "MB", most: 50 },
);

const batches = Object.values(HARD_SHAPES).map((shape) => columns(MILLION, shape));
const sizes = batches.map((batch) => {
  const before = liveMegabytes();
  const accumulator = make().addBatch(batch);
  const held = liveMegabytes() - before;
  return { held, stored: JSON.stringify(accumulator).length / 1000 };
});
row("the largest accumulator of the hard shapes", "", Math.max(...sizes.map(({ held }) => held)), {
  unit: "MB",
  most: 1.5,
});
row("  the largest snapshot", "", Math.max(...sizes.map(({ stored }) => stored)), { unit: "kB", most: 600 });
