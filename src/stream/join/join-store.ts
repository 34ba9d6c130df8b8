import { countOption, numberOption } from "../../base/checks.js";
import { ExpiringMap, type ExpiringMapState } from "../../base/expiring-map.js";

/** A Map holds 2^24 entries at most. */
const MAX_PENDING = 16_000_000;

/** A record that waits for its partner. A prediction comes with the classes that it predicts. */
export type Waiting<Prediction, Truth> =
  { side: "prediction"; record: Prediction; classes: string[] } | { side: "label"; record: Truth };

/** What a join knows of one id. A store may leave out a matched id's label. */
export type JoinEntry<Prediction, Truth> = Waiting<Prediction, Truth> | { side: "matched"; label?: unknown };

/** Where a join keeps its ids: on the heap for an operator, on disk for the monitor. */
export interface JoinStore<Prediction, Truth> {
  get(id: string): JoinEntry<Prediction, Truth> | undefined;
  /** Takes the place of what the id had. Its `ttl` runs from `since`. */
  set(id: string, entry: JoinEntry<Prediction, Truth>, since: number): void;
  /** Forgets entries that have had their `ttl` or have no room, and tells `drop` of those that were waiting. */
  expire(now: number, drop: (entry: Waiting<Prediction, Truth>, expired: boolean) => void): void;
}

/** A `HeapJoinStore` as plain data. It is JSON if the records are. */
export type HeapJoinState<Prediction, Truth> = ExpiringMapState<JoinEntry<Prediction, Truth>>[];

const MATCHED = { side: "matched" } as const;

/** Holds up to `maxPending` predictions, as many labels, and as many matched ids. */
export class HeapJoinStore<Prediction, Truth> implements JoinStore<Prediction, Truth> {
  private readonly ttl: number;
  private readonly maxPending: number;
  private readonly matched = new ExpiringMap<JoinEntry<Prediction, Truth>>();
  private readonly predictions = new ExpiringMap<Waiting<Prediction, Truth>>();
  private readonly labels = new ExpiringMap<Waiting<Prediction, Truth>>();

  constructor({ ttl, maxPending = 1_000_000 }: { ttl: number; maxPending?: number }) {
    this.ttl = numberOption("ttl", ttl, "a number of milliseconds above 0", (n) => n > 0);
    countOption("maxPending", maxPending);
    this.maxPending = numberOption("maxPending", maxPending, `at most ${MAX_PENDING}`, (n) => n <= MAX_PENDING);
  }

  /** When the oldest entry expires. */
  get deadline(): number {
    return Math.min(this.predictions.since, this.labels.since, this.matched.since) + this.ttl;
  }

  get(id: string): JoinEntry<Prediction, Truth> | undefined {
    return this.matched.get(id) ?? this.predictions.get(id) ?? this.labels.get(id);
  }

  set(id: string, entry: JoinEntry<Prediction, Truth>, since: number): void {
    if (entry.side === "matched") {
      this.predictions.delete(id);
      this.labels.delete(id);
      this.matched.add(id, MATCHED, since);
    } else (entry.side === "label" ? this.labels : this.predictions).add(id, entry, since);
  }

  expire(now: number, drop: (entry: Waiting<Prediction, Truth>, expired: boolean) => void): void {
    const { ttl, maxPending } = this;
    if (now < this.deadline && Math.max(this.predictions.size, this.labels.size, this.matched.size) <= maxPending)
      return;
    this.matched.trim(now, ttl, maxPending);
    this.predictions.trim(now, ttl, maxPending, drop);
    this.labels.trim(now, ttl, maxPending, drop);
  }

  state(): HeapJoinState<Prediction, Truth> {
    return [this.matched.state(), this.predictions.state(), this.labels.state()];
  }

  /** Fills a fresh store from `state()`. */
  load(state: HeapJoinState<Prediction, Truth>): this {
    for (const entry of state.flat()) this.set(...entry);
    return this;
  }
}
