// A service that keeps its waiting labels, its windows and its alert across a restart. The traffic is simulated.
//
//   npx tsx examples/restarting-service.ts state.json
//
// Stop it with Ctrl-C and run it again: it prints what an unbroken run would have.

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { alertOn, BinaryAccumulator, joinLabels, OperatorState, windowedMetrics } from "metricfold";
import { Subject } from "rxjs";
import { simulate } from "./simulate.js";

const path: string | undefined = process.argv[2];
const saved = path && existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
const states = {
  join: new OperatorState(saved.join),
  windows: new OperatorState(saved.windows),
  alert: new OperatorState(saved.alert),
};
let offset: number = saved.offset ?? 0;

/** The place in the input goes in the same file, so that the two always agree. */
function save(): void {
  if (!path) return;
  writeFileSync(`${path}.next`, JSON.stringify({ offset, ...states }), { flush: true });
  renameSync(`${path}.next`, path);
}

const predictions = new Subject<{ id: number; score: number }>();
const labels = new Subject<{ id: number; label: number }>();
const subscription = predictions
  .pipe(
    joinLabels(labels, { ttl: "1d", state: states.join }),
    windowedMetrics(() => new BinaryAccumulator(), { count: 2000, step: 1000, state: states.windows }),
    alertOn({ metric: "recall", below: 0.8, consecutive: 2, state: states.alert }),
  )
  .subscribe(({ end, value, status }) => console.log(`after ${end} labels: recall ${value.toFixed(3)}, ${status}`));

let isStopping = false;
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => {
    isStopping = true;
  });

// The model gets worse halfway, and each label comes 500 predictions late.
const input = Array.from({ length: 12_000 }, (_, id) => ({ id, ...simulate(id < 6000 ? 3 : 1.5) }));
while (offset < input.length && !isStopping) {
  predictions.next({ id: offset, score: input[offset].score });
  if (offset >= 500) labels.next({ id: offset - 500, label: input[offset - 500].label });
  if (++offset % 300 > 0) continue;
  save();
  await setTimeout(50);
}
save();
// Completing the streams would emit the last window cut short.
subscription.unsubscribe();
