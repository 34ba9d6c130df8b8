// Every operator that takes an OperatorState, and a way to play one through restarts.

import fc from "fast-check";
import { partition, Subject, VirtualTimeScheduler } from "rxjs";
import {
  alertOn,
  BinaryAccumulator,
  decayedMetrics,
  finalMetrics,
  joinLabels,
  MulticlassAccumulator,
  mergedMetrics,
  OperatorState,
  PairedAccumulator,
  runningMetrics,
  SlicedAccumulator,
  windowedMetrics,
} from "../../src/index.js";
import { anyWeight, binaryEvent, multiclassEvent, probability, withSlice } from "./arbitraries.js";
import { fill } from "./check.js";

const binary = () => new BinaryAccumulator();
const sliced = () => new SlicedAccumulator(binary, { by: "region", maxSlices: 3 });
const multiclass = () => new MulticlassAccumulator();
const paired = () => new PairedAccumulator(binary, { groups: 5 });

const upTo = (max) => fc.integer({ min: 0, max });
const event = binaryEvent(anyWeight);
const said = fc.record({ score: probability });
/** `behind` is how late an event is when it is played. */
const timed = (fields) => fc.tuple(fields, upTo(40)).map(([each, behind]) => ({ ...each, behind }));
const update = fc
  .record({
    shard: fc.constantFrom("a", "b", "c"),
    sequence: upTo(2),
    start: fc.option(upTo(5), { nil: undefined }),
    final: upTo(9),
  })
  .map(({ shard, sequence, start, final }) => ({
    shard,
    sequence,
    final: final === 0,
    ...(start !== undefined && { start, end: start + 1 }),
    snapshot: binary()
      .add({ label: sequence % 2, score: shard.charCodeAt(0) / 200, weight: 1 + sequence })
      .toJSON(),
  }));
const record = fc.oneof(
  fc.record({
    id: upTo(12),
    score: probability,
    at: fc.date(),
    $note: fc.constantFrom([NaN, undefined], { $date: 1n }),
  }),
  fc.record({ id: upTo(12).map(BigInt), label: upTo(1) }),
);
const window = fc
  .record({ start: upTo(8), hits: fc.array(upTo(12), { minLength: 2, maxLength: 2 }), misses: upTo(12) })
  .map(({ start, hits, misses }) => {
    const rows = hits.flatMap((count, region) =>
      Array.from({ length: count + misses }, (_, i) => ({ label: 1, prediction: +(i < count), region })),
    );
    return { start, end: start + 1, report: fill(sliced(), rows).report() };
  });
const figures = ["accuracy", "precision", "recall", "f1", "auc"];

function joining({ tell, ...common }) {
  return (source) => {
    const [labels, predictions] = partition(source, (each) => "label" in each);
    const hooks = { onUnmatched: tell, onDuplicate: tell, onCoverage: tell };
    return predictions.pipe(joinLabels(labels, { ttl: 30, maxPending: 4, coverageInterval: 11, ...hooks, ...common }));
  };
}

const silently =
  (build) =>
  ({ tell: _, ...common }) =>
    build(common);
const windows = (make, options) => silently((common) => windowedMetrics(make, { ...options, ...common }));

/** For each name: what builds the operator, and what it is fed. */
export const RESUMABLE = {
  running: [silently((common) => runningMetrics(sliced, { every: 3, interval: 17, ...common })), withSlice(event)],
  "running figures": [silently((common) => runningMetrics(binary, { figures, ...common })), event],
  "running pairs": [
    silently((common) => runningMetrics(paired, { every: 7, ...common })),
    fc.record({ label: upTo(1), baseline: said, candidate: said }),
  ],
  final: [({ state, onInvalid }) => finalMetrics(multiclass, { state, onInvalid }), multiclassEvent(anyWeight)],
  "count windows": [windows(multiclass, { count: 7, step: 3 }), multiclassEvent(anyWeight)],
  "count windows with gaps": [windows(binary, { count: 2, step: 5 }), event],
  "count windows of figures": [windows(binary, { count: 6, step: 2, figures }), event],
  "event-time windows": [
    ({ tell, ...common }) =>
      windowedMetrics(binary, {
        duration: 20,
        step: 7,
        lateness: 3,
        retain: 12,
        revisionDelay: 5,
        idleTimeout: 13,
        onLate: tell,
        ...common,
      }),
    timed(event),
  ],
  "arrival windows": [windows(binary, { duration: 20, step: 10, clock: "arrival" }), event],
  decayed: [silently((common) => decayedMetrics(binary, { halfLife: 9, interval: 13, ...common })), timed(event)],
  "decayed by arrival": [
    silently((common) => decayedMetrics(sliced, { halfLife: 9, clock: "arrival", ...common })),
    withSlice(event),
  ],
  joined: [joining, record],
  merged: [
    ({ tell, ...common }) => mergedMetrics({ expect: ["a", "b"], timeout: 25, retain: 40, onLate: tell, ...common }),
    update,
  ],
  alerts: [({ state }) => alertOn({ metric: "slices.*.recall", below: 0.8, consecutive: 2, state }), window],
  "alerts on reports": [
    ({ state }) => alertOn({ metric: "overall.recall", below: 0.8, consecutive: 3, state }),
    window.map(({ report }) => report),
  ],
};

/** Steps of a stream: so much time passes, and then an item comes. */
export const stepsOf = (item) => fc.array(fc.tuple(upTo(18), item), { maxLength: 40, size: "max" });

/**
 * All that an operator emits and tells, each with its time. `reopen` is called before each step, and may return the text
 * to restart from. It is given a way to save the state.
 */
export function play(build, steps, reopen = undefined) {
  const scheduler = new VirtualTimeScheduler();
  const seen = [];
  const tell = (...told) => seen.push([scheduler.now(), ...told]);
  const source = new Subject();
  let [state, subscription] = [reopen && new OperatorState(), undefined];
  const subscribe = () => {
    const onInvalid = (_, { message }) => tell(message);
    const error = ({ stack }) => tell({ failure: stack });
    subscription = source.pipe(build({ scheduler, state, tell, onInvalid })).subscribe({ next: tell, error });
  };
  const pass = (time) => {
    scheduler.maxFrames = scheduler.frame + time;
    scheduler.flush();
    scheduler.frame = scheduler.maxFrames;
  };
  subscribe();
  for (const [index, [wait, { behind, ...item }]] of steps.entries()) {
    pass(wait >> 1);
    const saved = reopen?.(index, () => JSON.stringify(state));
    if (saved) {
      subscription.unsubscribe();
      state = new OperatorState(saved);
      subscribe();
    }
    pass(wait - (wait >> 1));
    source.next(behind === undefined ? item : { ...item, time: scheduler.now() - behind });
  }
  pass(60);
  source.complete();
  return seen;
}
