import type { OperatorFunction } from "rxjs";
import type { AnyAccumulator, EventOf } from "../accumulators/shared/types.js";
import type { WindowInfo } from "../stream/windows/window.js";
import { type ShardOptions, type ShardSnapshot, stamper } from "./stamp.js";
import { type WindowOptions, windowed } from "./windowed.js";

/** One shard's part of one window. */
export interface WindowSnapshot extends ShardSnapshot, WindowInfo {}

/**
 * Emits each window as a snapshot, for `mergedMetrics` or the monitor to merge with other shards' parts of it.
 * A revision has a higher `sequence`, so it replaces the earlier part.
 *
 * @example events$.pipe(windowedSnapshots(() => new BinaryAccumulator(), { shard: "web-1", duration: "1m" }))
 */
export function windowedSnapshots<A extends AnyAccumulator>(
  make: () => A,
  options: WindowOptions<EventOf<A>> & ShardOptions,
): OperatorFunction<EventOf<A>, WindowSnapshot> {
  const startRun = stamper(options ?? {});
  return windowed(make, options, {
    operator: "windowedSnapshots",
    extra: ["shard", "run"],
    startPresenting() {
      const stamp = startRun();
      return ({ accumulator, ...window }) => ({ ...window, ...stamp(accumulator) });
    },
  });
}
