import type { JoinEntry, JoinStore, Waiting } from "../../stream/join/join-store.js";
import type { Placed } from "../storage/cells/history.js";
import type { Labelled } from "../storage/cells/quality-rows.js";
import { ExpiryQueue, type ExpiryQueueState } from "../storage/expiry-queue.js";
import type { Store } from "../storage/store.js";
import type { Challenges } from "./challengers.js";

/** How many entries of each kind one call of `expire` looks at. */
export const SWEEP = 250;

/** What is kept of a prediction while it waits. */
export interface Prediction extends Placed, Omit<Labelled, "label"> {
  id: string;
  challenges?: Challenges;
}

/** What is kept of a label. */
export interface Truth {
  id: string;
  label: unknown;
  weight?: number;
}

/** An entry as it is stored. A name for each field would double the bytes that LevelDB has to move. */
type Stored =
  | [
      since: number,
      side: "p",
      time: number,
      slice: string,
      classes: string[],
      score: unknown,
      scores: unknown,
      weight: unknown,
      challenges?: Challenges,
    ]
  | [since: number, side: "l", label: unknown, weight: number | null]
  | [since: number, side: "m", label: unknown];

/** A `StoredJoin` as JSON data, less what the store holds. */
export interface StoredJoinState {
  waiting: ExpiryQueueState;
  matched: ExpiryQueueState;
}

/** An unusual id goes as JSON: it could pass for another kind of key, or hold a lone surrogate, which UTF-8 cannot. */
const keyOf = (id: string): string => (/^[\w.:-]+$/.test(id) ? id : JSON.stringify(id));

function toStored(entry: JoinEntry<Prediction, Truth>, since: number): Stored {
  if (entry.side === "matched") return [since, "m", entry.label];
  if (entry.side === "label") return [since, "l", entry.record.label, entry.record.weight ?? null];
  const { time, slice, score, scores, weight, challenges } = entry.record;
  const stored: Stored = [since, "p", time, slice, entry.classes, score, scores, weight];
  if (challenges) stored[8] = challenges;
  return stored;
}

function fromStored(id: string, stored: Stored): JoinEntry<Prediction, Truth> {
  if (stored[1] === "m") return { side: "matched", label: stored[2] ?? undefined };
  if (stored[1] === "l") return { side: "label", record: { id, label: stored[2], weight: stored[3] ?? undefined } };
  const [, , time, slice, classes, score, scores, weight, challenges] = stored;
  const record = {
    id,
    time,
    slice,
    score: score ?? undefined,
    scores: scores ?? undefined,
    weight: weight ?? undefined,
    challenges,
  };
  return { side: "prediction", record, classes };
}

/** The label that an id has had, if that is known. */
export function labelIn(entry: JoinEntry<Prediction, Truth> | undefined): unknown {
  if (entry?.side === "label") return entry.record.label;
  return entry?.side === "matched" ? entry.label : undefined;
}

/** A join's ids in a model's store. */
export class StoredJoin implements JoinStore<Prediction, Truth> {
  private readonly waiting: ExpiryQueue;
  private readonly matched: ExpiryQueue;

  constructor(
    private readonly store: Store,
    private readonly ttl: number,
    state?: StoredJoinState,
  ) {
    this.waiting = new ExpiryQueue(store, state?.waiting);
    this.matched = new ExpiryQueue(store, state?.matched);
  }

  get(id: string): JoinEntry<Prediction, Truth> | undefined {
    const stored = this.store.get<Stored>(keyOf(id));
    return stored && fromStored(id, stored);
  }

  set(id: string, entry: JoinEntry<Prediction, Truth>, since: number): void {
    this.store.set(keyOf(id), toStored(entry, since));
    (entry.side === "matched" ? this.matched : this.waiting).add(id, since);
  }

  /** `Store.prefetch`, for ids. */
  prefetch(ids: readonly string[]): () => Promise<void> {
    return this.store.prefetch(ids.map(keyOf));
  }

  /** Whether `expire` has anything to look at. */
  isDue(now: number): boolean {
    return this.waiting.isDue(now - this.ttl) || this.matched.isDue(now - this.ttl);
  }

  /** How many records wait now, and would not under a shorter `ttl`. It stops counting at `most`. */
  countPast(ttl: number, now: number, most: number): number {
    let count = 0;
    for (const [since, id] of this.waiting.due(now - ttl)) {
      const stored = since > now - this.ttl ? this.store.get<Stored>(keyOf(id)) : undefined;
      if (stored?.[0] === since && stored[1] !== "m" && ++count === most) break;
    }
    return count;
  }

  expire(now: number, drop: (entry: Waiting<Prediction, Truth>, expired: boolean) => void): void {
    for (const queue of [this.matched, this.waiting]) {
      for (const [since, id] of queue.take(now - this.ttl, SWEEP)) {
        const stored = this.store.get<Stored>(keyOf(id));
        // An id that was matched still has its old place in the queue of those that wait.
        if (stored?.[0] !== since || (stored[1] === "m") !== (queue === this.matched)) continue;
        this.store.set(keyOf(id), undefined);
        const entry = fromStored(id, stored);
        if (entry.side !== "matched") drop(entry, true);
      }
    }
  }

  state(): StoredJoinState {
    return { waiting: this.waiting.state, matched: this.matched.state };
  }
}
