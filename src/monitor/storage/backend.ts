/** A key with its new value; undefined deletes it. */
export type Change = readonly [key: string, value: string | Buffer | undefined];

/** Where a `Store` keeps what it has written. */
export interface Backend {
  /** What an error calls it. */
  readonly name: string;
  text(key: string): string | undefined;
  /** Many at once, on another thread. A backend with nothing to gain by that has none. */
  texts?(keys: string[]): Promise<(string | undefined)[]>;
  bytes(key: string): Buffer | undefined;
  /** Makes all of the changes, or none. */
  write(changes: Iterable<Change>): Promise<void>;
}

/** The backend of a monitor with no state folder. */
export class MemoryBackend implements Backend {
  readonly name = "The state in memory";
  /** The bytes held, text aside. */
  size = 0;
  private readonly values = new Map<string, string | Buffer>();

  text(key: string): string | undefined {
    return this.values.get(key) as string | undefined;
  }

  bytes(key: string): Buffer | undefined {
    return this.values.get(key) as Buffer | undefined;
  }

  async write(changes: Iterable<Change>): Promise<void> {
    const sizeOf = (value: Change[1]): number => (typeof value === "object" ? value.length : 0);
    for (const [key, value] of changes) {
      this.size += sizeOf(value) - sizeOf(this.values.get(key));
      if (value === undefined) this.values.delete(key);
      else this.values.set(key, value);
    }
  }
}
