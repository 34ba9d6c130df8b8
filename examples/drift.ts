// A simulated classifier that gets worse at minute 60. Its labels come up to 40 minutes, eight window steps, late.

import assert from "node:assert/strict";
import { alertOn, BinaryAccumulator, joinLabels, windowedMetrics } from "metricfold";
import { distinct, filter, Subject, VirtualTimeScheduler } from "rxjs";
import { random, simulate } from "./simulate.js";

const MINUTE = 60_000;
// Virtual time plays the hours at once. Leave the scheduler out for real time.
const scheduler = new VirtualTimeScheduler();
const predictions = new Subject<{ id: number; score: number; time: number }>();
const labels = new Subject<{ id: number; label: number }>();
const alarms: number[] = [];

predictions
  .pipe(
    joinLabels(labels, { ttl: 60 * MINUTE, scheduler }),
    windowedMetrics(() => new BinaryAccumulator(), {
      duration: 15 * MINUTE,
      step: 5 * MINUTE,
      retain: 45 * MINUTE,
      revisionDelay: MINUTE,
      scheduler,
    }),
    alertOn({ metric: "recall", below: 0.85 }),
    filter(({ status }) => status === "firing"),
    distinct(({ start }) => start),
  )
  .subscribe(({ start = 0, end = 0, revision, value }) => {
    alarms.push(end);
    const now = Math.round(scheduler.now() / MINUTE);
    console.log(
      `minute ${now}: recall ${value.toFixed(2)} in minutes ${start / MINUTE} to ${end / MINUTE}, revision ${revision}`,
    );
  });

for (let id = 0; id < 3000; id++) {
  const time = id * 2000;
  const { label, score } = simulate(time < 60 * MINUTE ? 3 : 1.5);
  scheduler.schedule(() => predictions.next({ id, score, time }), time);
  scheduler.schedule(() => labels.next({ id, label }), time + 40 * MINUTE * random());
}
scheduler.flush();

assert(alarms.length > 0 && alarms.every((end) => end > 60 * MINUTE));
