import type { OperatorFunction } from "rxjs";
import { checkMake } from "../accumulators/shared/make.js";
import type { AnyAccumulator, EventOf } from "../accumulators/shared/types.js";
import { checkNames } from "../base/checks.js";
import { PACE_OPTIONS, type PaceOptions, paced } from "./paced.js";
import { type ShardOptions, type ShardSnapshot, stamper } from "./stamp.js";

/** The options of `runningSnapshots`. */
export interface RunningSnapshotOptions<A> extends PaceOptions<EventOf<A>>, ShardOptions {}

/**
 * Emits the running total as a snapshot. Each replaces the one before, so any but the last may be lost on the way.
 *
 * @example events$.pipe(runningSnapshots(() => new BinaryAccumulator(), { shard: "web-1", interval: 5000 }))
 */
export function runningSnapshots<A extends AnyAccumulator>(
  make: () => A,
  options: RunningSnapshotOptions<A>,
): OperatorFunction<EventOf<A>, ShardSnapshot> {
  checkMake(make);
  const startRun = stamper(options ?? {});
  checkNames(options, [...PACE_OPTIONS, "shard", "run"]);
  return paced(options, { operator: "runningSnapshots", options: {} }, () => {
    const accumulator = make();
    const stamp = startRun();
    return {
      add: (event) => accumulator.add(event),
      value: () => stamp(accumulator),
      save: () => accumulator.toJSON(),
    };
  });
}
