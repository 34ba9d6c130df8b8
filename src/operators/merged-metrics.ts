import { asyncScheduler, type OperatorFunction } from "rxjs";
import type { Report } from "../accumulators/report.js";
import {
  ShardMerger,
  type ShardMergerOptions,
  type ShardMergerState,
  type ShardUpdate,
} from "../accumulators/shard-merger.js";
import type { FigureOf, Figures } from "../accumulators/shared/pick-figures.js";
import type { Accumulator, AnyAccumulator, ReportOf } from "../accumulators/shared/types.js";
import { checkNames, delayOption, namesOption } from "../base/checks.js";
import type { Duration } from "../base/duration.js";
import { IncompatibleMergeError, InvalidSnapshotError, ShardConflictError } from "../base/errors.js";
import {
  type MergedWindow,
  WindowMerger,
  type WindowMergerState,
  type WindowUpdate,
} from "../stream/windows/window-merger.js";
import { Alarm } from "./alarm.js";
import {
  PRESENT_OPTIONS,
  type PresentOptions,
  presenter,
  type SchedulerOptions,
  type StateOptions,
  type WithFigures,
} from "./options.js";
import { resumable } from "./resumable.js";
import { emitAll } from "./stateful.js";

/** A shard's running total or, with `start` and `end`, its part of a window. */
export type MergeUpdate = ShardUpdate & { start?: number | undefined; end?: number | undefined };

/** The options of `mergedMetrics`. */
export interface MergedOptions<A, T> extends ShardMergerOptions, PresentOptions<A, T>, SchedulerOptions, StateOptions {
  /** How long after its first part a window is emitted with shards missing. Default: only at completion. */
  timeout?: Duration;
  /** How long after that a further part still revises it. Default ten minutes. */
  retain?: Duration;
  /** Takes each part of a window that has been forgotten. */
  onLate?: (update: MergeUpdate) => void;
  /** Takes each damaged, conflicting or mismatched update, which is then skipped. Without it the stream errors. */
  onInvalid?: (update: MergeUpdate, error: Error) => void;
}

/** The merge of the shards so far. */
export interface MergedReport<T> {
  report: T;
  shards: string[];
  missing: string[];
  /** Whether every expected shard is in. */
  complete: boolean;
  /** The parts since the last emission whose window had been forgotten. */
  late: number;
  start?: number;
  end?: number;
  revision?: number;
}

interface MergedState {
  totals: ShardMergerState;
  windows: WindowMergerState;
  late: number;
}

/** `mergedMetrics` with only some of the report's fields. */
export function mergedMetrics<
  A extends AnyAccumulator = Accumulator<unknown, Report>,
  Figure extends FigureOf<ReportOf<A>> = never,
>(
  options: WithFigures<MergedOptions<A, never>, Figure>,
): OperatorFunction<MergeUpdate, MergedReport<Figures<ReportOf<A>, Figure>>>;
/**
 * Merges the updates of many shards, each counted once. Running totals emit at every update that changes them.
 * A window emits when every expected shard is in or `timeout` has passed, and again if a part changes it later.
 *
 * @example updates$.pipe(mergedMetrics({ expect: ["web-1", "web-2"], timeout: "30s" }))
 */
export function mergedMetrics<A extends AnyAccumulator = Accumulator<unknown, Report>, T = ReportOf<A>>(
  options?: MergedOptions<A, T>,
): OperatorFunction<MergeUpdate, MergedReport<T>>;
export function mergedMetrics<A extends AnyAccumulator, T>(
  options: MergedOptions<A, T> = {},
): OperatorFunction<MergeUpdate, MergedReport<T>> {
  checkNames(options, [
    ...PRESENT_OPTIONS,
    "expect",
    "restore",
    "timeout",
    "retain",
    "scheduler",
    "onLate",
    "onInvalid",
    "state",
  ]);
  const { expect, state, restore = state?.options?.restore, scheduler = asyncScheduler, onLate, onInvalid } = options;
  const timeout = delayOption("timeout", options.timeout ?? Infinity);
  const retain = delayOption("retain", options.retain ?? 600_000);
  if (expect !== undefined) namesOption("expect", expect);
  const present = presenter(options);
  // With nobody named to wait for, a timeout is the only sign that the rest have had their turn.
  const ready = ({ merger }: MergedWindow<A>): boolean => {
    const shards = new Set(merger.shards());
    return expect ? expect.every((shard) => shards.has(shard)) : timeout === Infinity;
  };
  const meaning = { operator: "mergedMetrics", options: { expect: expect?.toSorted(), timeout, retain } };

  return resumable(state, meaning, (out, held?: MergedState) => {
    const totals = new ShardMerger<A>({ expect, restore });
    const windows = new WindowMerger<A>(timeout, { expect, restore });
    if (held) {
      totals.load(held.totals);
      windows.load(held.windows);
    }
    let late = held?.late ?? 0;
    const describe = (merger: ShardMerger<A>): MergedReport<T> => {
      const { accumulator, shards, missing } = merger.result();
      const merged = { report: present(accumulator), shards, missing, complete: missing.length === 0, late };
      late = 0;
      return merged;
    };
    const release = (when: (window: MergedWindow<A>) => boolean): void => {
      const due = windows.release(scheduler.now(), when);
      emitAll(out, due, ({ merger, start, end, revision }) => ({ ...describe(merger), start, end, revision }));
      alarm.setBy(windows.deadline);
    };
    const alarm = new Alarm(out, scheduler, () => release(ready));
    const put = (update: MergeUpdate): "total" | "counted" | "repeat" | "late" => {
      if (update?.start === undefined && update?.end === undefined) return totals.offer(update) ? "total" : "repeat";
      windows.forget(scheduler.now() - retain);
      return windows.put(update as WindowUpdate, scheduler.now());
    };
    return {
      next(update) {
        let outcome: ReturnType<typeof put>;
        try {
          outcome = put(update);
        } catch (error) {
          const bad =
            error instanceof InvalidSnapshotError ||
            error instanceof ShardConflictError ||
            error instanceof IncompatibleMergeError;
          if (!bad || !onInvalid) throw error;
          return onInvalid(update, error);
        }
        if (outcome === "total") out.next(describe(totals));
        if (outcome === "counted") release(ready);
        if (outcome === "late") {
          late++;
          onLate?.(update);
        }
      },
      complete: () => release(() => true),
      save: () => ({ totals: totals.state(), windows: windows.state(), late }),
      resume: () => release(ready),
    };
  });
}
