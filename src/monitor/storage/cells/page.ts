// A page is some cells in one blob: the length of a JSON list of them, that list, and then all their numbers.
// Those are doubles unless the length has `NARROW` added. Scores from a network need only half as many bytes.

import { sum } from "../../../metrics/arithmetic.js";
import type { Entry } from "./sheet.js";
import { sizeOf } from "./tally.js";

type Listed = [slice: string | null, partial: 0 | 1, rows: number, data?: object, numbers?: number];

const DOUBLE = Float64Array.BYTES_PER_ELEMENT;
const NARROW = 2 ** 31;
const numbersStart = (listLength: number): number => Math.ceil((4 + listLength) / DOUBLE) * DOUBLE;

function areNarrow(numbers: Float64Array): boolean {
  for (let i = 0; i < numbers.length; i++) if (!Object.is(Math.fround(numbers[i]), numbers[i])) return false;
  return true;
}

/** The bytes of a page. */
export function encodePage(entries: readonly Entry[]): Buffer {
  const list = JSON.stringify(
    entries.map(({ slice, partial, rows, packed }): Listed => {
      const flag = partial ? 1 : 0;
      return packed ? [slice, flag, rows.length, packed.data, packed.numbers.length] : [slice, flag, rows.length];
    }),
  );
  const listLength = Buffer.byteLength(list);
  const numbers = new Float64Array(sum(entries, sizeOf));
  let at = 0;
  for (const entry of entries) {
    numbers.set(entry.rows, at);
    if (entry.packed) numbers.set(entry.packed.numbers, at + entry.rows.length);
    at += sizeOf(entry);
  }
  const isNarrow = areNarrow(numbers);
  const { buffer } = isNarrow ? new Float32Array(numbers) : numbers;
  const head = Buffer.alloc(numbersStart(listLength));
  head.write(list, head.writeUInt32LE(listLength + (isNarrow ? NARROW : 0)));
  return Buffer.concat([head, new Uint8Array(buffer)]);
}

/** The cells of a page. */
export function decodePage(page: Buffer): Entry[] {
  const listLength = page.readUInt32LE() % NARROW;
  const list: Listed[] = JSON.parse(page.toString("utf8", 4, 4 + listLength));
  const Stored = page.readUInt32LE() >= NARROW ? Float32Array : Float64Array;
  const start = numbersStart(listLength);
  const stored = new Stored(
    page.buffer as ArrayBuffer,
    page.byteOffset + start,
    (page.length - start) / Stored.BYTES_PER_ELEMENT,
  );
  const all = stored instanceof Float64Array ? stored : new Float64Array(stored);
  let at = 0;
  const take = (length: number): Float64Array => {
    at += length;
    return all.subarray(at - length, at);
  };
  return list.map(([slice, partial, rows, data, numbers = 0]) => ({
    slice,
    partial: partial === 1,
    rows: take(rows),
    packed: data && { data, numbers: take(numbers) },
  }));
}
