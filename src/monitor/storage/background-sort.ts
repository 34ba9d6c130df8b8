import { setImmediate, setTimeout } from "node:timers/promises";
import type { SpanSort } from "./cells/series.js";

/**
 * Sorts spans between two checkpoints, while requests go on. It needs no lock: what a checkpoint has written stays
 * readable until the next, and nothing names the new pages until `finish`.
 */
export class BackgroundSort {
  isRunning: boolean;
  private readonly waiting: SpanSort[];
  private readonly adoptions: (() => void)[] = [];
  private readonly done: Promise<void>;

  /** Every page of the spans must be in the last checkpoint. */
  constructor(sorts: readonly SpanSort[]) {
    this.waiting = sorts.toReversed();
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

  /** Waits for it, for at most so many milliseconds. */
  async waitUpTo(milliseconds: number): Promise<void> {
    if (this.isRunning) await Promise.race([Promise.allSettled([this.done]), setTimeout(milliseconds)]);
  }

  /** Starts no more spans, and resolves once it has left the store alone. */
  async stop(): Promise<void> {
    this.waiting.length = 0;
    await Promise.allSettled([this.done]);
  }

  private async run(): Promise<void> {
    try {
      await setImmediate();
      for (let sort = this.waiting.pop(); sort; sort = this.waiting.pop()) this.adoptions.push(await sort());
    } finally {
      this.isRunning = false;
    }
  }
}
