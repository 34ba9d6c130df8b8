interface Entry<Value> {
  key: string;
  value: Value;
  since: number;
  older: Entry<Value> | undefined;
  newer: Entry<Value> | undefined;
}

/** An `ExpiringMap` as JSON data: key, value and arrival time, oldest first. */
export type ExpiringMapState<Value> = [string, Value, number][];

/** A map that gives up its oldest entries in constant time. Taking a plain Map's first key rescans deleted slots. */
export class ExpiringMap<Value> {
  private readonly entries = new Map<string, Entry<Value>>();
  private oldest: Entry<Value> | undefined = undefined;
  private newest: Entry<Value> | undefined = undefined;

  get size(): number {
    return this.entries.size;
  }

  /** When the oldest entry came; Infinity when there is none. */
  get since(): number {
    return this.oldest?.since ?? Infinity;
  }

  get(key: string): Value | undefined {
    return this.entries.get(key)?.value;
  }

  /** Adds a key that is not there. */
  add(key: string, value: Value, now: number): void {
    const entry: Entry<Value> = { key, value, since: now, older: this.newest, newer: undefined };
    if (this.newest) this.newest.newer = entry;
    else this.oldest = entry;
    this.newest = entry;
    this.entries.set(key, entry);
  }

  delete(key: string): void {
    const entry = this.entries.get(key);
    if (entry === undefined) return;
    if (entry.older) entry.older.newer = entry.newer;
    else this.oldest = entry.newer;
    if (entry.newer) entry.newer.older = entry.older;
    else this.newest = entry.older;
    this.entries.delete(key);
  }

  /** Drops what has had its `ttl`, and the oldest of the rest past `maxSize`. */
  trim(now: number, ttl: number, maxSize: number, onDrop?: (value: Value, expired: boolean) => void): void {
    while (this.oldest) {
      const { key, value, since } = this.oldest;
      // The same sum that a timer is set by. `now - ttl` can round the other way, and the timer would then spin.
      const expired = now >= since + ttl;
      if (!expired && this.size <= maxSize) return;
      this.delete(key);
      onDrop?.(value, expired);
    }
  }

  state(): ExpiringMapState<Value> {
    const state: ExpiringMapState<Value> = [];
    for (let entry = this.oldest; entry; entry = entry.newer) state.push([entry.key, entry.value, entry.since]);
    return state;
  }

  load(state: ExpiringMapState<Value>): void {
    for (const entry of state) this.add(...entry);
  }
}
