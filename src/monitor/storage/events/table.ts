// A chunk is some rows in one blob: the length of a JSON header, that header, and each column as a typed array.
// A row starts with plain numbers, and the rest of it are places in the header's list of values. Place 0 is no value.

import { LRUCache } from "lru-cache";
import { sum } from "../../../metrics/arithmetic.js";
import type { BlobId, Store } from "../store.js";

const DOUBLE = Float64Array.BYTES_PER_ELEMENT;
const LENGTH_BYTES = 4;
/** About what a value costs in memory, beyond its text. */
const VALUE_OVERHEAD = 60;
/** A column takes the first of these that holds all its numbers exactly. */
const TYPES = [Uint8Array, Uint16Array, Float32Array, Float64Array];

export interface Chunk {
  columns: readonly (ArrayLike<number> & Iterable<number>)[];
  values: readonly unknown[];
}

type Header = [rows: number, types: number[], values: unknown[]];

/** The chunks that were read last, of all models together. */
const cache = new LRUCache<string, Chunk>({ maxSize: 12 * 2 ** 20 });

const aligned = (length: number): number => Math.ceil(length / DOUBLE) * DOUBLE;

function typeOf(column: readonly number[]): number {
  let type = 0;
  for (let i = 0; i < column.length && type < 3; i++) {
    const number = column[i];
    if (Object.is(number, number & 0xffff)) type = Math.max(type, +(number > 0xff));
    else type = Object.is(number, Math.fround(number)) ? 2 : 3;
  }
  return type;
}

function encode({ columns, values }: NewChunk): Buffer {
  const [rows, types] = [columns[0].length, columns.map(typeOf)];
  const header = JSON.stringify([rows, types, values] satisfies Header);
  const length = Buffer.byteLength(header);
  const sizes = types.map((type) => aligned(rows * TYPES[type].BYTES_PER_ELEMENT));
  let at = aligned(LENGTH_BYTES + length);
  const bytes = Buffer.alloc(at + sum(sizes, (size) => size));
  bytes.write(header, bytes.writeUInt32LE(length));
  for (const [k, column] of columns.entries()) {
    new TYPES[types[k]](bytes.buffer, bytes.byteOffset + at, rows).set(column);
    at += sizes[k];
  }
  return bytes;
}

function decode(bytes: Buffer): Chunk {
  const end = LENGTH_BYTES + bytes.readUInt32LE(0);
  const [rows, types, values]: Header = JSON.parse(bytes.toString("utf8", LENGTH_BYTES, end));
  values[0] = undefined;
  let at = aligned(end);
  const columns = types.map((type) => {
    const column = new TYPES[type](bytes.buffer as ArrayBuffer, bytes.byteOffset + at, rows);
    at += aligned(column.byteLength);
    return column;
  });
  return { columns, values };
}

/** Rows of one width that have yet to be stored. */
class NewChunk implements Chunk {
  readonly columns: number[][];
  readonly values: unknown[] = [undefined];
  /** About how many bytes of memory it takes. */
  size = 0;
  private readonly places = new Map<unknown, number>();

  constructor(width: number) {
    this.columns = Array.from({ length: width }, () => []);
  }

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
    if (this.waiting.at(-1)?.columns.length !== width) this.waiting.push(new NewChunk(width));
    const chunk = this.waiting[this.waiting.length - 1];
    const { columns, size: before } = chunk;
    let k = 0;
    for (const number of numbers) columns[k++].push(number);
    for (const value of values) columns[k++].push(chunk.placeOf(value, this.valuesRepeat));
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
    for (const chunk of this.waiting.splice(0)) this.blobs.push(this.store.putBlob(encode(chunk)));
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
