// A Parquet column that is not nested, decoded a page at a time. Its cells then die young, where a whole row group's
// would be copied by the garbage collector.

import type { ColumnMetaData, DecodedArray, SchemaElement, SchemaTree } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { compressors } from "hyparquet-compressors";
import { DAY } from "../base/calendar.js";
import type { Page } from "./parquet-pages.js";

/** A DATE is named as in CSV, with no time of day. */
export const parsers = {
  ...DEFAULT_PARSERS,
  dateFromDays: (days: number): string => new Date(days * DAY).toISOString().slice(0, -14),
};

const TICKS_IN_A_MILLISECOND = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };
const WORD = 2 ** 32;
/** Only an unsigned integer is this large. */
const UNSIGNED = 2n ** 63n;

/** For a timestamp, how many of its ticks make a millisecond. */
function ticksOf({ type, converted_type, logical_type }: SchemaElement): number | undefined {
  if (type !== "INT64") return undefined;
  if (converted_type === "TIMESTAMP_MILLIS") return TICKS_IN_A_MILLISECOND.MILLIS;
  if (converted_type === "TIMESTAMP_MICROS") return TICKS_IN_A_MILLISECOND.MICROS;
  return logical_type?.type === "TIMESTAMP" ? TICKS_IN_A_MILLISECOND[logical_type.unit] : undefined;
}

/** Whether a column is of epoch times. Its pages then have milliseconds. */
export const isTimestamp = (element: SchemaElement): boolean => ticksOf(element) !== undefined;

/** 64-bit integers, given as their halves, if each fits in its low half. */
function lowHalves(words: Int32Array): Int32Array | undefined {
  const numbers = new Int32Array(words.length / 2);
  for (let i = 0; i < numbers.length; i++) {
    if (words[2 * i + 1] !== words[2 * i] >> 31) return undefined;
    numbers[i] = words[2 * i];
  }
  return numbers;
}

/** The same divided by `unit` and rounded down, with no bigint for each. Undefined if a double cannot hold one. */
function quotients(words: Int32Array, unit: number): Float64Array | undefined {
  const numbers = new Float64Array(words.length / 2);
  for (let i = 0; i < numbers.length; i++) {
    const low = words[2 * i] >>> 0;
    const high = words[2 * i + 1];
    const whole = Math.floor(high / unit);
    numbers[i] = whole * WORD + Math.floor(((high - whole * unit) * WORD + low) / unit);
    if (Math.abs(numbers[i]) > Number.MAX_SAFE_INTEGER) return undefined;
  }
  return numbers;
}

function fromInt64(cells: BigInt64Array, unit: number): Float64Array | Int32Array | undefined {
  const words = new Int32Array(cells.buffer, cells.byteOffset, 2 * cells.length);
  return (unit === 1 && lowHalves(words)) || quotients(words, unit);
}

/** A page of 64-bit integers as numbers, if they all fit. */
function narrowed(cells: DecodedArray, unit: number): DecodedArray {
  if (cells instanceof BigInt64Array) return fromInt64(cells, unit) ?? cells;
  if (!Array.isArray(cells) || typeof cells.find((cell) => cell !== null) !== "bigint") return cells;
  if (cells.some((cell) => cell >= UNSIGNED)) return cells;
  const numbers = fromInt64(
    BigInt64Array.from(cells, (cell) => cell ?? 0n),
    unit,
  );
  return numbers ? cells.map((cell, i) => (cell === null ? null : numbers[i])) : cells;
}

/** The pages of a column chunk. `first` is its first row in the file, and pages that end before `from` are left out. */
export function* flatPages(
  bytes: ArrayBuffer,
  chunk: ColumnMetaData,
  schemaPath: [root: SchemaTree, column: SchemaTree],
  { first, from }: { first: number; from: number },
): Generator<Page> {
  const stored = schemaPath[1].element;
  const unit = ticksOf(stored);
  const element = unit ? { ...stored, converted_type: undefined, logical_type: undefined } : stored;
  const decoder = { ...chunk, pathInSchema: chunk.path_in_schema, element, schemaPath, parsers, compressors };
  const reader = { view: new DataView(bytes), offset: 0 };
  let dictionary: DecodedArray | undefined;
  for (let start = first; reader.offset < bytes.byteLength - 1; ) {
    const header = parquetHeader(reader);
    const { data = [], skipped } = readPage(reader, header, decoder, dictionary, from - start);
    if (header.type === "DICTIONARY_PAGE") dictionary = narrowed(convert(data, decoder), unit ?? 1);
    else {
      yield { start: start + skipped, cells: narrowed(data, unit ?? 1) };
      start += skipped + data.length;
    }
  }
}
