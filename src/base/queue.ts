/** A place in a `Queue`. */
export interface Queued<Value> {
  readonly key: string;
  value: Value;
  since: number;
  older: Queued<Value> | undefined;
  newer: Queued<Value> | undefined;
}

/** Entries by arrival, any of which can leave in constant time. Taking a plain Map's first key rescans deleted slots. */
export class Queue<Value> {
  size = 0;
  private oldest: Queued<Value> | undefined = undefined;
  private newest: Queued<Value> | undefined = undefined;

  /** When the oldest entry came; Infinity when there is none. */
  get since(): number {
    return this.oldest?.since ?? Infinity;
  }

  /** Adds an entry that is in no queue. */
  push(entry: Queued<Value>): void {
    entry.older = this.newest;
    entry.newer = undefined;
    if (this.newest) this.newest.newer = entry;
    else this.oldest = entry;
    this.newest = entry;
    this.size++;
  }

  remove({ older, newer }: Queued<Value>): void {
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
    this.size--;
  }

  /** Drops what has had its `ttl`, and the oldest of the rest past `maxSize`. */
  trim(now: number, ttl: number, maxSize: number, onDrop: (entry: Queued<Value>, expired: boolean) => void): void {
    while (this.oldest) {
      const entry = this.oldest;
      // The same sum that a timer is set by. `now - ttl` can round the other way, and the timer would then spin.
      const expired = now >= entry.since + ttl;
      if (!expired && this.size <= maxSize) return;
      this.remove(entry);
      onDrop(entry, expired);
    }
  }

  /** Each one's key, value and arrival time, oldest first. */
  state(): [string, Value, number][] {
    const state: [string, Value, number][] = [];
    for (let entry = this.oldest; entry; entry = entry.newer) state.push([entry.key, entry.value, entry.since]);
    return state;
  }
}

/** An entry that is in no queue yet. */
export const queued = <Value>(key: string, value: Value, since: number): Queued<Value> => ({
  key,
  value,
  since,
  older: undefined,
  newer: undefined,
});
