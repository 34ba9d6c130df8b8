import { countOption, durationOption, numberOption } from "../../base/checks.js";
import type { Duration } from "../../base/duration.js";
import type { ExpiringMapState } from "../../base/expiring-map.js";
import { Queue, type Queued, queued } from "../../base/queue.js";

const MAX_PENDING = 16_000_000;
/** A Map holds 2^24 entries at most, and those that it has deleted count until it is less than half full. */
const MAP_ROOM = 8_000_000;

/** A record that waits for its partner. A prediction comes with the classes that it predicts. */
export type Waiting<Prediction, Truth> =
  { side: "prediction"; record: Prediction; classes: string[] } | { side: "label"; record: Truth };

/** What a join knows of one id. */
export type JoinEntry<Prediction, Truth> = Waiting<Prediction, Truth> | { side: "matched" };

/** A `JoinStore` as plain data. It is JSON if the records are. */
export type JoinStoreState<Prediction, Truth> = ExpiringMapState<JoinEntry<Prediction, Truth>>[];

export const MATCHED = { side: "matched" } as const;

/** Holds up to `maxPending` predictions, as many labels, and as many matched ids. */
export class JoinStore<Prediction, Truth> {
  readonly ttl: number;
  readonly maxPending: number;
  private readonly matched = new Queue<JoinEntry<Prediction, Truth>>();
  private readonly predictions = new Queue<JoinEntry<Prediction, Truth>>();
  private readonly labels = new Queue<JoinEntry<Prediction, Truth>>();
  /** An id is in one of these. A lookup costs most of an event, so there is a second only once the first is full. */
  private readonly maps = [new Map<string, Queued<JoinEntry<Prediction, Truth>>>()];
  /** What the latest `get` found, since a `set` of that id often follows. */
  private latest: { id: string; entry: Queued<JoinEntry<Prediction, Truth>> | undefined } = {
    id: "",
    entry: undefined,
  };

  constructor({ ttl, maxPending = 1_000_000 }: { ttl: Duration; maxPending?: number }) {
    this.ttl = durationOption("ttl", ttl, "a time above 0", (n) => n > 0);
    countOption("maxPending", maxPending);
    this.maxPending = numberOption("maxPending", maxPending, `at most ${MAX_PENDING}`, (n) => n <= MAX_PENDING);
  }

  /** When the oldest entry expires. */
  get deadline(): number {
    return Math.min(this.predictions.since, this.labels.since, this.matched.since) + this.ttl;
  }

  /** Whether `expire` would forget anything. */
  isDue(now: number): boolean {
    return (
      now >= this.deadline || Math.max(this.predictions.size, this.labels.size, this.matched.size) > this.maxPending
    );
  }

  get(id: string): JoinEntry<Prediction, Truth> | undefined {
    return this.find(id)?.value;
  }

  /** Takes the place of what the id had. Its `ttl` runs from `since`. */
  set(id: string, value: JoinEntry<Prediction, Truth>, since: number): void {
    const entry = this.find(id) ?? queued(id, value, since);
    if (this.latest.entry) this.queueOf(entry.value).remove(entry);
    else this.mapWithRoom().set(id, entry);
    entry.value = value;
    entry.since = since;
    this.queueOf(value).push(entry);
    this.latest.entry = entry;
  }

  /** Forgets entries that have had their `ttl` or have no room, and tells `drop` of those that were waiting. */
  expire(now: number, drop: (entry: Waiting<Prediction, Truth>, expired: boolean) => void): void {
    if (!this.isDue(now)) return;
    for (const queue of [this.matched, this.predictions, this.labels]) {
      queue.trim(now, this.ttl, this.maxPending, ({ key, value }, expired) => {
        for (const map of this.maps) map.delete(key);
        if (this.latest.id === key) this.latest.entry = undefined;
        if (value.side !== "matched") drop(value, expired);
      });
    }
  }

  state(): JoinStoreState<Prediction, Truth> {
    return [this.matched.state(), this.predictions.state(), this.labels.state()];
  }

  /** Fills a fresh store from `state()`. */
  load(state: JoinStoreState<Prediction, Truth>): this {
    for (const entry of state.flat()) this.set(...entry);
    return this;
  }

  private find(id: string): Queued<JoinEntry<Prediction, Truth>> | undefined {
    const { latest, maps } = this;
    if (latest.id === id) return latest.entry;
    latest.id = id;
    latest.entry = undefined;
    for (let k = 0; k < maps.length; k++) latest.entry ??= maps[k].get(id);
    return latest.entry;
  }

  private mapWithRoom(): Map<string, Queued<JoinEntry<Prediction, Truth>>> {
    const { maps } = this;
    for (const map of maps) if (map.size < MAP_ROOM) return map;
    return maps[maps.push(new Map()) - 1];
  }

  private queueOf({ side }: JoinEntry<Prediction, Truth>): Queue<JoinEntry<Prediction, Truth>> {
    if (side === "matched") return this.matched;
    return side === "label" ? this.labels : this.predictions;
  }
}
