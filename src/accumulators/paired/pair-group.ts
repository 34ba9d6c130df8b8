import type { BinaryAccumulator } from "../binary/binary.js";
import type { Pair } from "./pair.js";

/**
 * The most events that wait in one group. The histograms of all groups do not fit in the processor's cache, so each is
 * fetched once for a long run of events. With 8,192, an event takes half as long again.
 */
const LONGEST_QUEUE = 32_768;

interface Queue {
  labels: Uint8Array;
  baseline: Float64Array;
  candidate: Float64Array;
  /** How many of them are in each cell: the baseline's four, and then the candidate's. */
  cells: Int32Array;
}

const queueOf = (length: number): Queue => ({
  labels: new Uint8Array(length),
  baseline: new Float64Array(length),
  candidate: new Float64Array(length),
  cells: new Int32Array(8),
});
const NO_QUEUE = queueOf(0);

/** One group of a `PairedAccumulator`'s events. */
export class PairGroup {
  /** Binary events of weight 1 with both scores wait here until there is a run of them, or a read. */
  private queue = NO_QUEUE;
  private queued = 0;

  constructor(private readonly folded: Pair) {}

  /** Its two accumulators, with every event in them. */
  get pair(): Pair {
    this.drain();
    return this.folded;
  }

  /** Adds a checked binary event. `cells` is as `cellsOf` gives it. */
  addBinary(cells: number, baseline: number | undefined, candidate: number | undefined, weight: number): void {
    if (weight !== 1 || baseline === undefined || candidate === undefined) {
      const pair = this.folded as BinaryAccumulator[];
      pair[0].fold(cells >> 2, baseline, weight);
      pair[1].fold(cells & 3, candidate, weight);
      return;
    }
    if (this.queued === this.queue.labels.length) this.makeRoom();
    const { queue, queued } = this;
    queue.labels[queued] = cells >> 3;
    queue.baseline[queued] = baseline;
    queue.candidate[queued] = candidate;
    queue.cells[cells >> 2]++;
    queue.cells[4 + (cells & 3)]++;
    this.queued = queued + 1;
  }

  private drain(): void {
    const { queue, queued } = this;
    if (queued === 0) return;
    for (const [side, scores] of [queue.baseline, queue.candidate].entries()) {
      (this.folded[side] as BinaryAccumulator).addPlain({
        labels: queue.labels.subarray(0, queued),
        scores: scores.subarray(0, queued),
        cells: [...queue.cells.subarray(4 * side, 4 * side + 4)],
      });
    }
    queue.cells.fill(0);
    this.queued = 0;
  }

  /** The queue starts small, since most groups of a slice or a pane have few events. */
  private makeRoom(): void {
    this.drain();
    const { length } = this.queue.labels;
    if (length < LONGEST_QUEUE) this.queue = queueOf(Math.max(8, length * 4));
  }
}
