// A page is some cells in one blob: the length of a JSON list of them, that list, and then all their numbers as doubles.

import { sum } from "../../../metrics/arithmetic.js";
import type { Entry } from "./sheet.js";
import { sizeOf } from "./tally.js";

type Listed = [slice: string | null, partial: 0 | 1, rows: number, data?: object, numbers?: number];

const DOUBLE = Float64Array.BYTES_PER_ELEMENT;
const numbersStart = (listLength: number): number => Math.ceil((4 + listLength) / DOUBLE) * DOUBLE;

/** The bytes of a page. */
export function encodePage(entries: readonly Entry[]): Buffer {
  const list = JSON.stringify(
    entries.map(({ slice, partial, rows, packed }): Listed => {
      const flag = partial ? 1 : 0;
      return packed ? [slice, flag, rows.length, packed.data, packed.numbers.length] : [slice, flag, rows.length];
    }),
  );
  const listLength = Buffer.byteLength(list);
  const size = sum(entries, sizeOf);
  const page = Buffer.alloc(numbersStart(listLength) + size * DOUBLE);
  page.write(list, page.writeUInt32LE(listLength));
  const numbers = new Float64Array(page.buffer, page.byteOffset + numbersStart(listLength), size);
  let at = 0;
  for (const entry of entries) {
    numbers.set(entry.rows, at);
    if (entry.packed) numbers.set(entry.packed.numbers, at + entry.rows.length);
    at += sizeOf(entry);
  }
  return page;
}

/** The cells of a page. Their numbers are views of its bytes. */
export function decodePage(page: Buffer): Entry[] {
  const listLength = page.readUInt32LE();
  const list: Listed[] = JSON.parse(page.toString("utf8", 4, 4 + listLength));
  let at = page.byteOffset + numbersStart(listLength);
  const take = (length: number): Float64Array => {
    at += length * DOUBLE;
    return new Float64Array(page.buffer, at - length * DOUBLE, length);
  };
  return list.map(([slice, partial, rows, data, numbers = 0]) => ({
    slice,
    partial: partial === 1,
    rows: take(rows),
    packed: data && { data, numbers: take(numbers) },
  }));
}
