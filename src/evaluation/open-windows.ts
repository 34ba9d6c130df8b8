// Time windows with no lateness all stay open until the input ends.

import { getHeapStatistics } from "node:v8";
import { PairedAccumulator } from "../accumulators/paired/paired.js";
import { classCount } from "../accumulators/report-size.js";
import { SlicedAccumulator } from "../accumulators/sliced/sliced.js";
import { sum } from "../metrics/arithmetic.js";
import { WindowSample } from "./sampling.js";

/** The heap that is set aside for each histogram. One takes about 1.3 kB, and as much again while shards are merged. */
const BYTES_EACH = 4096;
/** A thread's shard may have one part in so many of that, since several wait to be merged, each as a snapshot. */
const SHARDS = 16;
const LEAST_ROWS_BETWEEN_CHECKS = 10_000;

export const TOO_MANY_WINDOWS = "too-many-windows";

function histogramsIn(accumulator: unknown): number {
  if (accumulator instanceof WindowSample) return 2 * histogramsIn(accumulator.labelled);
  if (accumulator instanceof SlicedAccumulator)
    return sum([accumulator.overall, ...accumulator.bySlice.values()], histogramsIn);
  const isPaired = accumulator instanceof PairedAccumulator;
  return (
    (1 + classCount(accumulator)) * (isPaired ? 2 + 2 * Math.min(accumulator.count, accumulator.options.groups) : 1)
  );
}

/** Stops a job before its open windows fill the heap. */
export class OpenWindowLimit {
  private readonly most: number;
  private rowsUntilCheck = LEAST_ROWS_BETWEEN_CHECKS;

  constructor(isOnThreads = false) {
    this.most = Math.floor(getHeapStatistics().heap_size_limit / BYTES_EACH / (isOnThreads ? SHARDS : 1));
  }

  /** Call it after some rows have come. Counting is long work, so it is done only now and then. */
  check(panes: readonly { accumulator: unknown }[], rows: number): void {
    this.rowsUntilCheck -= rows;
    if (this.rowsUntilCheck > 0) return;
    const held = sum(panes, ({ accumulator }) => histogramsIn(accumulator));
    this.rowsUntilCheck = Math.max(LEAST_ROWS_BETWEEN_CHECKS, held / 8);
    if (held <= this.most) return;
    const message = `The windows would take more memory than there is, since they stay open until the input ends: they and their slices have over ${this.most} histograms. If the rows are roughly in order of time, set the lateness option, so that windows close on the way. Else use longer windows or fewer slices.`;
    throw Object.assign(new RangeError(message), { code: TOO_MANY_WINDOWS });
  }
}
