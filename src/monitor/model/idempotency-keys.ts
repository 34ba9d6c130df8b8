import { DAY } from "../../base/calendar.js";
import type { Post, Reply } from "../ingest/commands.js";
import { Refusal } from "../refusal.js";
import { ExpiryQueue, type ExpiryQueueState, SWEEP } from "../storage/expiry-queue.js";
import type { Store } from "../storage/store.js";

/** How many errors are remembered for a repeat of the request. */
const MAX_REMEMBERED_ERRORS = 10;

type Stored = [digest: string, reply: Reply, received: number];

/** `IdempotencyKeys` as JSON data, less what the store holds. */
export interface IdempotencyKeysState {
  /** Keys of an earlier epoch are as good as forgotten. */
  epoch: number;
  live: ExpiryQueueState;
  backfill: ExpiryQueueState;
}

/** The replies to requests that had an Idempotency-Key: for a day, or for a backfill as long as its history stays. */
export class IdempotencyKeys {
  private readonly epoch: number;
  private readonly live: ExpiryQueue;
  private readonly backfill: ExpiryQueue;

  constructor(
    private readonly store: Store,
    private readonly keep: number,
    state?: IdempotencyKeysState,
  ) {
    this.epoch = state?.epoch ?? 0;
    this.live = new ExpiryQueue(store, state?.live);
    this.backfill = new ExpiryQueue(store, state?.backfill);
  }

  /** The reply that a key had, if it is remembered. Throws if it came with another body. */
  recall([key, digest]: [string, string]): Reply | undefined {
    const [known, reply] = this.store.get<Stored>(this.storeKey(key)) ?? [];
    if (reply && known !== digest) throw new Refusal("conflict", "This Idempotency-Key was used with another body.");
    return reply;
  }

  remember([key, digest]: [string, string], reply: Reply, since: number, isBackfill = false): void {
    this.store.set(this.storeKey(key), [
      digest,
      { ...reply, errors: reply.errors.slice(0, MAX_REMEMBERED_ERRORS) },
      since,
    ]);
    (isBackfill ? this.backfill : this.live).add(this.storeKey(key), since);
  }

  /** Forgets some of the keys that have had their time. Each command adds one at most, so this keeps up. */
  expire(now: number): void {
    const old = [...this.live.take(now - DAY, SWEEP), ...this.backfill.take(now - Math.max(DAY, this.keep), SWEEP)];
    for (const item of old) this.forget(item);
  }

  /** Forgets the keys of one kind of request that were received at some times, none of which is before `from`. */
  free(kind: Post["type"], from: number, isAt: (received: number) => boolean): void {
    const start = this.storeKey(`${kind} `).slice(0, -2);
    for (const queue of [this.live, this.backfill])
      for (const item of queue.since(from)) if (isAt(item[0]) && item[1].startsWith(start)) this.forget(item);
  }

  state(): IdempotencyKeysState {
    return { epoch: this.epoch, live: this.live.state, backfill: this.backfill.state };
  }

  /** A key that was freed may have come again since. */
  private forget([since, key]: [number, string]): void {
    if (this.store.get<Stored>(key)?.[2] === since) this.store.set(key, undefined);
  }

  private storeKey(key: string): string {
    return JSON.stringify([this.epoch, key]);
  }
}
