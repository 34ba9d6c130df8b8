import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Observable, Subscriber, Subscription } from "rxjs";
import type { Address, Question } from "./connection.js";
import { ask, MonitorError } from "./connection.js";

const REQUEST_TIMEOUT = 10_000;
const BACKOFF = { retries: Infinity, minTimeout: 50, maxTimeout: 5000, randomize: true };

/** Tells a failure that is to be tried again from an error in a callback. */
class Retry extends Error {}

/**
 * The sending of one subscription. `sendAll` runs whenever something waits, one run at a time. Its requests are tried again
 * for as long as the source lives, and for `drainTimeout` after. Then the subscription ends as its source did.
 */
export class SendingLoop {
  private readonly stop = new AbortController();
  private readonly outOfTime = new AbortController();
  private isSending = false;
  /** Whether something has come since `sendAll` last began. */
  private isDue = false;
  private finish: (() => void) | undefined;

  constructor(
    private readonly address: Address,
    private readonly out: Subscriber<never>,
    private readonly drainTimeout: number,
    private readonly sendAll: (hasEnded: boolean) => Promise<void>,
  ) {
    out.add(() => {
      this.stop.abort();
      this.outOfTime.abort();
    });
  }

  /** Subscribes to a source. `enqueue` takes each of its values. */
  follow<T>(source: Observable<T>, enqueue: (value: T) => void): Subscription {
    const { out } = this;
    return source.subscribe({
      next: (value) => {
        try {
          enqueue(value);
          this.wake();
        } catch (error) {
          out.error(error);
        }
      },
      error: (error: unknown) => this.end(() => out.error(error)),
      complete: () => this.end(() => out.complete()),
    });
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
        if (this.outOfTime.signal.aborted || !willRetry(error)) return error;
        await sleep(error.retryAfter, undefined, { signal: this.outOfTime.signal }).catch(() => {});
        if (this.outOfTime.signal.aborted && error.retryAfter > 0) return error;
        throw new Retry();
      }
    };
    return pRetry(attempt, {
      ...BACKOFF,
      signal: this.stop.signal,
      shouldRetry: ({ error }) => error instanceof Retry,
    });
  }

  private async wake(): Promise<void> {
    this.isDue = true;
    if (this.isSending) return;
    this.isSending = true;
    try {
      while (this.isDue && !this.out.closed) {
        this.isDue = false;
        await this.sendAll(this.finish !== undefined);
      }
      this.isSending = false;
      this.finish?.();
    } catch (error) {
      if (!this.out.closed) this.out.error(error);
    }
  }

  private end(finish: () => void): void {
    this.finish = finish;
    // A longer timer would ring at once.
    const timer = setTimeout(() => this.outOfTime.abort(), Math.min(this.drainTimeout, 2 ** 31 - 1));
    this.out.add(() => clearTimeout(timer));
    this.wake();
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
