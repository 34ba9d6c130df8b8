import { asyncScheduler, map, merge, type Observable, type OperatorFunction } from "rxjs";
import { checkEvent } from "../accumulators/shared/fields.js";
import { DEFAULT_THRESHOLD } from "../accumulators/shared/options.js";
import { checkNames, finiteOption, periodOption } from "../base/checks.js";
import type { Duration } from "../base/duration.js";
import { tagged, untagged } from "../base/tagged-json.js";
import type { CoverageState, LabelCoverage } from "../stream/join/coverage-counts.js";
import { type JoinEntry, JoinStore } from "../stream/join/join-store.js";
import {
  type Identified,
  type Joined,
  LabelJoin,
  type LabelJoinOptions,
  type LabelRecord,
  type UnmatchedReason,
} from "../stream/join/label-join.js";
import { Alarm } from "./alarm.js";
import { type InvalidOptions, refuse, type SchedulerOptions, type StateOptions } from "./options.js";
import { resumable } from "./resumable.js";

/** The options of `joinLabels`. */
export interface JoinOptions<Prediction, Truth>
  extends LabelJoinOptions<Prediction, Truth>,
    StateOptions,
    InvalidOptions<Prediction | Truth>,
    SchedulerOptions {
  /** Takes each record whose id is already waiting or matched. */
  onDuplicate?: (record: Prediction | Truth, side: "prediction" | "label") => void;
  /** Takes the label coverage by predicted class: after each `coverageInterval` with any change, and at the end. */
  onCoverage?: (coverage: LabelCoverage) => void;
  /** Default one second. */
  coverageInterval?: Duration;
  /** For coverage alone: an event with only a score predicts "1" from here up, and otherwise "0". Default 0.5. */
  threshold?: number;
}

interface JoinState {
  store: unknown;
  join: CoverageState;
}

const NO_CLASSES: string[] = [];

/** A record may be of any class, and only its own fields go into the joined event. */
function withPlainRecord([id, entry, since]: [string, JoinEntry<object, object>, number]): unknown {
  return [id, entry.side === "matched" ? entry : { ...entry, record: { ...entry.record } }, since];
}

/** Past the default limit, records would be lost with nobody told, and the figures be of the quickest labels alone. */
function refuseEviction(_: unknown, reason: UnmatchedReason, side: string): void {
  if (reason === "evicted")
    throw new RangeError(
      `More ${side}s wait than maxPending allows by default. Set it, or take the oldest with onUnmatched.`,
    );
}

/** The classes that an event predicts, as far as can be told without its accumulator. */
function predictedClasses(event: object, threshold: number): string[] {
  const { prediction, score, scores } = event as { prediction?: unknown; score?: unknown; scores?: unknown };
  if (prediction !== undefined && prediction !== null) return [prediction].flat().map(String);
  if (typeof scores === "object" && scores !== null) {
    return Object.entries(scores)
      .sort((a, b) => b[1] - a[1])
      .slice(0, 1)
      .map(([name]) => name);
  }
  return typeof score === "number" ? [score >= threshold ? "1" : "0"] : [];
}

/**
 * Pairs each prediction with the label that has its `id`, whichever comes first. The event keeps the prediction's
 * time and fields. It completes when both streams have.
 *
 * @example predictions$.pipe(joinLabels(labels$, { ttl: "24h" }), runningMetrics(make))
 */
export function joinLabels<Prediction extends Identified, Truth extends LabelRecord>(
  labels: Observable<Truth>,
  options: JoinOptions<Prediction, Truth>,
): OperatorFunction<Prediction, Joined<Prediction, Truth>> {
  checkNames(options, [
    "ttl",
    "maxPending",
    "onUnmatched",
    "onDuplicate",
    "onInvalid",
    "onCoverage",
    "coverageInterval",
    "threshold",
    "scheduler",
    "state",
  ]);
  const { onDuplicate, onCoverage, state, threshold = DEFAULT_THRESHOLD, scheduler = asyncScheduler } = options;
  const coverageInterval = periodOption("coverageInterval", options.coverageInterval ?? 1000);
  finiteOption("threshold", threshold);
  // Built once here so that bad options throw now, not at subscription.
  const { ttl, maxPending } = new JoinStore(options);
  const isLossHeard = (options.maxPending ?? options.onUnmatched ?? onCoverage) !== undefined;
  const hooks = isLossHeard ? options : { onUnmatched: refuseEviction };
  const meaning = { operator: "joinLabels", options: { ttl, maxPending, threshold } };
  type Arrival = { side: "prediction"; record: Prediction } | { side: "label"; record: Truth };

  const joining = resumable<Arrival, Joined<Prediction, Truth>, JoinState>(state, meaning, (out, held) => {
    const store = new JoinStore<Prediction, Truth>(options);
    if (held) store.load(untagged(held.store));
    const join = new LabelJoin(store, hooks, held?.join);
    const tell = new Alarm(out, scheduler, () => {
      // Both alarms may be set for one instant, and which of them rings first must not matter.
      join.expire(scheduler.now());
      onCoverage?.(join.coverage());
    });
    const watch = (now: number): void => {
      expiry.setBy(store.deadline);
      if (onCoverage) tell.setBy(now + coverageInterval);
    };
    const expiry = new Alarm(out, scheduler, () => {
      const now = scheduler.now();
      if (!store.isDue(now)) return expiry.setBy(store.deadline);
      join.expire(now);
      watch(now);
    });
    return {
      next({ side, record }) {
        const now = scheduler.now();
        let event: Joined<Prediction, Truth> | "duplicate" | undefined;
        try {
          checkEvent(record);
          // Refused now, since it would otherwise spoil every save for as long as it waits.
          if (state) tagged({ ...record });
          if (store.isDue(now)) join.expire(now);
          event =
            side === "label"
              ? join.addLabel(record, now)
              : join.addPrediction(record, onCoverage ? predictedClasses(record, threshold) : NO_CLASSES, now);
          if (store.isDue(now)) join.expire(now);
        } catch (error) {
          return refuse(error, record, options);
        }
        watch(now);
        if (event === "duplicate") onDuplicate?.(record, side);
        else if (event) out.next(event);
      },
      complete() {
        join.finish();
        onCoverage?.(join.coverage());
      },
      save: () => ({ store: tagged(store.state().map((queue) => queue.map(withPlainRecord))), join: join.state() }),
      alarms: [expiry, tell],
    };
  });
  return (predictions) =>
    merge(
      predictions.pipe(map((record): Arrival => ({ side: "prediction", record }))),
      labels.pipe(map((record): Arrival => ({ side: "label", record }))),
    ).pipe(joining);
}
