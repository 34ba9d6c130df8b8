import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Address, Question } from "./connection.js";
import { ask, MonitorError } from "./connection.js";

const REQUEST_TIMEOUT = 10_000;
const BACKOFF = { retries: Infinity, minTimeout: 50, maxTimeout: 5000, randomize: true };

/** Tells a failure that is to be tried again from an error in a callback. */
class Retry extends Error {}

/** The requests of one subscription. They are tried again for as long as its source lives, and for a while after. */
export class Retries {
  private readonly stop = new AbortController();
  private readonly outOfTime = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly address: Address) {}

  /** Whether the time for further tries has run out. */
  get isOutOfTime(): boolean {
    return this.outOfTime.signal.aborted;
  }

  /** Allows further tries for only so much longer. */
  endIn(milliseconds: number): void {
    if (milliseconds < 2 ** 31) this.timer = setTimeout(() => this.outOfTime.abort(), milliseconds);
  }

  /** Ends the request that is under way, which then throws. */
  close(): void {
    clearTimeout(this.timer);
    this.stop.abort();
    this.outOfTime.abort();
  }

  /**
   * Asks `question()` until it is answered, and waits between tries as long as the monitor asks. Returns the failure
   * once `willRetry` says no, or time has run out.
   */
  ask<Answer>(question: () => Question, willRetry: (error: MonitorError) => boolean): Promise<Answer | MonitorError> {
    const attempt = async (): Promise<Answer | MonitorError> => {
      try {
        return await this.askOnce<Answer>(question());
      } catch (error) {
        if (!(error instanceof MonitorError) || this.stop.signal.aborted) throw error;
        if (this.isOutOfTime || !willRetry(error)) return error;
        await sleep(error.retryAfter, undefined, { signal: this.outOfTime.signal }).catch(() => {});
        if (this.isOutOfTime && error.retryAfter > 0) return error;
        throw new Retry();
      }
    };
    return pRetry(attempt, {
      ...BACKOFF,
      signal: this.stop.signal,
      shouldRetry: ({ error }) => error instanceof Retry,
    });
  }

  private async askOnce<Answer>(question: Question): Promise<Answer> {
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, REQUEST_TIMEOUT);
    this.stop.signal.addEventListener("abort", abort);
    try {
      return await ask<Answer>(this.address, { ...question, signal: request.signal });
    } finally {
      clearTimeout(timer);
      this.stop.signal.removeEventListener("abort", abort);
    }
  }
}
