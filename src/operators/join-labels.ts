import { asyncScheduler, map, merge, type Observable, type OperatorFunction } from "rxjs";
import { checkEvent } from "../accumulators/fields.js";
import { DEFAULT_THRESHOLD } from "../accumulators/options.js";
import { checkNames, finiteOption, periodOption } from "../base/checks.js";
import { HeapJoinStore } from "../stream/join/join-store.js";
import {
  type Identified,
  type Joined,
  type LabelCoverage,
  LabelJoin,
  type LabelJoinOptions,
  type LabelRecord,
} from "../stream/join/label-join.js";
import { Alarm } from "./alarm.js";
import { type InvalidOptions, refuse, type SchedulerOptions } from "./options.js";
import { stateful } from "./stateful.js";

/** The options of `joinLabels`. */
export interface JoinOptions<Prediction, Truth>
  extends LabelJoinOptions<Prediction, Truth>,
    InvalidOptions<Prediction | Truth>,
    SchedulerOptions {
  /** Takes each record whose id is already waiting or matched. */
  onDuplicate?: (record: Prediction | Truth, side: "prediction" | "label") => void;
  /** Takes the label coverage by predicted class: after each `coverageInterval` with any change, and at the end. */
  onCoverage?: (coverage: LabelCoverage) => void;
  /** Default 1000. */
  coverageInterval?: number;
  /** For coverage alone: an event with only a score predicts "1" from here up, and otherwise "0". Default 0.5. */
  threshold?: number;
}

const NO_CLASSES: string[] = [];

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
 * @example predictions$.pipe(joinLabels(labels$, { ttl: 86_400_000 }), runningMetrics(make))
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
  ]);
  const {
    onDuplicate,
    onCoverage,
    coverageInterval = 1000,
    threshold = DEFAULT_THRESHOLD,
    scheduler = asyncScheduler,
  } = options;
  periodOption("coverageInterval", coverageInterval);
  finiteOption("threshold", threshold);
  // Built once here so that bad options throw now, not at subscription.
  new HeapJoinStore(options);
  type Arrival = { side: "prediction"; record: Prediction } | { side: "label"; record: Truth };

  const joining = stateful<Arrival, Joined<Prediction, Truth>>((out) => {
    const store = new HeapJoinStore<Prediction, Truth>(options);
    const join = new LabelJoin(store, options);
    const tell = new Alarm(out, scheduler, () => onCoverage?.(join.coverage()));
    const watch = (now: number): void => {
      expiry.setBy(store.deadline);
      if (onCoverage) tell.setBy(now + coverageInterval);
    };
    const expiry = new Alarm(out, scheduler, () => {
      join.expire(scheduler.now());
      watch(scheduler.now());
    });
    return {
      next({ side, record }) {
        const now = scheduler.now();
        let event: Joined<Prediction, Truth> | "duplicate" | undefined;
        try {
          checkEvent(record);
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
    };
  });
  return (predictions) =>
    merge(
      predictions.pipe(map((record): Arrival => ({ side: "prediction", record }))),
      labels.pipe(map((record): Arrival => ({ side: "label", record }))),
    ).pipe(joining);
}
