import { setImmediate, setTimeout } from "node:timers/promises";
import type { SpanSort } from "./cells/series.js";

/** The fullness from which a span is sorted before the next checkpoint, however long that takes. */
const CANNOT_WAIT = 2;

/**
 * Sorts spans between two checkpoints, the fullest first, while requests go on. It needs no lock: what a checkpoint has written stays
 * readable until the next, and nothing names the new pages until `finish`.
 */
export class BackgroundSort {
  isRunning: boolean;
  private waiting: SpanSort[];
  private readonly adoptions: (() => void)[] = [];
  private readonly done: Promise<void>;

  /** Every page of the spans must be in the last checkpoint. */
  constructor(sorts: readonly SpanSort[]) {
    this.waiting = sorts.toSorted((a, b) => a.fullness - b.fullness);
    this.isRunning = sorts.length > 0;
    this.done = this.isRunning ? this.run() : Promise.resolve();
    // `finish` throws its failure.
    this.done.catch(() => {});
  }

  /** Waits for it, and puts the sorted spans in place. The store must not be committed before this. */
  async finish(): Promise<void> {
    await this.done;
    for (const adopt of this.adoptions.splice(0)) adopt();
  }

  /** Leaves the spans that can wait to the next sort, and waits for the rest for at most so many milliseconds. */
  async hurry(milliseconds: number): Promise<void> {
    this.waiting = this.waiting.filter(({ fullness }) => fullness >= CANNOT_WAIT);
    if (this.isRunning) await Promise.race([Promise.allSettled([this.done]), setTimeout(milliseconds)]);
  }

  /** Starts no more spans, and resolves once it has left the store alone. */
  async stop(): Promise<void> {
    this.waiting = [];
    await Promise.allSettled([this.done]);
  }

  private async run(): Promise<void> {
    try {
      await setImmediate();
      for (let sort = this.waiting.pop(); sort; sort = this.waiting.pop()) this.adoptions.push(await sort.run());
    } finally {
      this.isRunning = false;
    }
  }
}
