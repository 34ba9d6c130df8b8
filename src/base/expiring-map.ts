import { Queue, type Queued, queued } from "./queue.js";

/** An `ExpiringMap` as JSON data: key, value and arrival time, oldest first. */
export type ExpiringMapState<Value> = [string, Value, number][];

/** A map that gives up its oldest entries in constant time. */
export class ExpiringMap<Value> {
  private readonly entries = new Map<string, Queued<Value>>();
  private readonly queue = new Queue<Value>();

  get(key: string): Value | undefined {
    return this.entries.get(key)?.value;
  }

  /** Adds a key that is not there. */
  add(key: string, value: Value, now: number): void {
    const entry = queued(key, value, now);
    this.queue.push(entry);
    this.entries.set(key, entry);
  }

  /** Drops what has had its `ttl`, and the oldest of the rest past `maxSize`. */
  trim(now: number, ttl: number, maxSize: number, onDrop?: (value: Value, expired: boolean) => void): void {
    this.queue.trim(now, ttl, maxSize, ({ key, value }, expired) => {
      this.entries.delete(key);
      onDrop?.(value, expired);
    });
  }

  state(): ExpiringMapState<Value> {
    return this.queue.state();
  }

  load(state: ExpiringMapState<Value>): void {
    for (const entry of state) this.add(...entry);
  }
}
