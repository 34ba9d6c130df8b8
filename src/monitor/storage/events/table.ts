// A chunk is some rows in one blob: their width, the length of a JSON list of values, that list, and the rows as doubles.
// A row starts with plain numbers, and the rest of it are places in the list. Place 0 is no value.

import { LRUCache } from "lru-cache";
import type { BlobId, Store } from "../store.js";

const DOUBLE = Float64Array.BYTES_PER_ELEMENT;
const HEADER = 8;
/** About what a value costs in memory, beyond its text. */
const VALUE_OVERHEAD = 60;

export interface Chunk {
  width: number;
  numbers: ArrayLike<number>;
  values: readonly unknown[];
}

/** The chunks that were read last, of all models together. */
const cache = new LRUCache<string, Chunk>({ maxSize: 24 * 2 ** 20 });

const numbersStart = (listLength: number): number => Math.ceil((HEADER + listLength) / DOUBLE) * DOUBLE;

function decode(bytes: Buffer): Chunk {
  const [width, listLength] = [bytes.readUInt32LE(0), bytes.readUInt32LE(4)];
  const values: unknown[] = JSON.parse(bytes.toString("utf8", HEADER, HEADER + listLength));
  values[0] = undefined;
  const start = numbersStart(listLength);
  return {
    width,
    values,
    numbers: new Float64Array(bytes.buffer, bytes.byteOffset + start, (bytes.length - start) / DOUBLE),
  };
}

/** Rows of one width that have yet to be stored. */
class NewChunk implements Chunk {
  readonly numbers: number[] = [];
  readonly values: unknown[] = [undefined];
  /** About how many bytes of memory it takes. */
  size = 0;
  private readonly places = new Map<unknown, number>();

  constructor(readonly width: number) {}

  placeOf(value: unknown, mayRepeat: boolean): number {
    if (value === undefined || value === null) return 0;
    const isShared = mayRepeat && typeof value !== "object";
    const known = isShared ? this.places.get(value) : undefined;
    if (known !== undefined) return known;
    if (isShared) this.places.set(value, this.values.length);
    // An id's text is in memory anyway, as the key of its record.
    this.size += mayRepeat
      ? VALUE_OVERHEAD + 2 * (typeof value === "string" ? value : JSON.stringify(value)).length
      : DOUBLE;
    return this.values.push(value) - 1;
  }

  encode(): Buffer {
    const list = JSON.stringify(this.values);
    const listLength = Buffer.byteLength(list);
    const bytes = Buffer.alloc(numbersStart(listLength) + this.numbers.length * DOUBLE);
    bytes.write(list, bytes.writeUInt32LE(listLength, bytes.writeUInt32LE(this.width)));
    new Float64Array(bytes.buffer, bytes.byteOffset + numbersStart(listLength), this.numbers.length).set(this.numbers);
    return bytes;
  }
}

/** Rows that are only added to, or written anew as a whole. They wait in memory until `flush`, and reads see them there too. */
export class Table {
  private waiting: NewChunk[] = [];

  /** `blobs` is its part of the model's state, and it keeps that up to date. */
  constructor(
    private readonly store: Store,
    private readonly blobs: BlobId[],
    private readonly valuesRepeat = true,
  ) {}

  /** Returns about how many bytes of memory the row takes. */
  add(numbers: readonly number[], values: readonly unknown[]): number {
    const width = numbers.length + values.length;
    if (this.waiting.at(-1)?.width !== width) this.waiting.push(new NewChunk(width));
    const chunk = this.waiting[this.waiting.length - 1];
    const before = chunk.size;
    for (const number of numbers) chunk.numbers.push(number);
    for (const value of values) chunk.numbers.push(chunk.placeOf(value, this.valuesRepeat));
    chunk.size += width * DOUBLE;
    return chunk.size - before;
  }

  /** All rows, in order. */
  chunks(): Chunk[] {
    return [...this.blobs.map((id) => this.read(id)), ...this.waiting];
  }

  /** Takes out every row. */
  clear(): void {
    for (const id of this.blobs.splice(0)) this.store.free(id);
    this.waiting = [];
  }

  flush(): void {
    for (const chunk of this.waiting.splice(0)) this.blobs.push(this.store.putBlob(chunk.encode()));
  }

  private read(id: BlobId): Chunk {
    const key = `${this.store.serial}/${id}`;
    const known = cache.get(key);
    if (known) return known;
    const bytes = this.store.blob(id);
    const chunk = decode(bytes);
    cache.set(key, chunk, { size: bytes.length + VALUE_OVERHEAD * chunk.values.length });
    return chunk;
  }
}
