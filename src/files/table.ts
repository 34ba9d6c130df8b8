import type { Place } from "./input-error.js";
import type { Range } from "./options.js";

/** The longest row or line, in characters. */
export const MAX_ROW = 8 * 2 ** 20;

/** The most rows at a time, of those that are already in memory. */
export const BATCH_ROWS = 4096;

/** A row that could not be cut into cells. */
export class BadRow {
  constructor(
    readonly reason: string,
    readonly problem: string,
  ) {}
}

/** A column's index in a row of cells, or its name in a record. */
export type Key = number | string;

/** A row of cells, or a record. */
export type Row = Readonly<Record<Key, unknown>>;

/** Some rows, and where each is. */
export interface Rows {
  rows: (object | BadRow)[];
  positions: number[];
  /** The same cells by column, from a table that stores them so. Its `rows` are then made only if they are asked for. */
  columns?: ReadonlyMap<Key, ArrayLike<unknown>>;
  /** The columns that have epoch milliseconds where `rows` have dates. */
  timestamps?: ReadonlySet<Key>;
  /** The lines at which a quoted cell seems to hold rows. */
  swallowed?: number[];
}

/** A file of any format, as rows. */
export interface Table {
  names: string[];
  unit: Place["unit"];
  /** Set for delimited text, whose rows are arrays of strings. Other tables have records. */
  delimiter?: string;
  /** Whether later records may have fields that `names` lacks. */
  open?: boolean;
  /** The columns that may hold lists of text, in a table whose rows have only the columns that are asked for. */
  textLists?: string[];
  /** What gives the text that CSV would have for the cells at a path, where their values would print otherwise. */
  spelling?(path: readonly string[]): ((cell: unknown) => unknown) | undefined;
  /** All rows. It can be called once. `keys` are the columns that will be read. */
  rows(keys: readonly Key[]): AsyncGenerator<Rows>;
  /** The rows of one range. Absent where ranges cannot be read. */
  rowsIn?(range: Range, keys: readonly Key[]): AsyncGenerator<Rows>;
  /** Ranges of about `size` bytes that hold every row once. */
  split?(size: number): Range[];
  close(): Promise<unknown>;
}

/** `first`, and then the rest. */
export async function* resume<T>(first: readonly T[], rest: AsyncGenerator<T>): AsyncGenerator<T> {
  try {
    yield* first;
    yield* rest;
  } finally {
    await rest.return(undefined);
  }
}

/** Draws items until there are `enough`, or no more. */
export async function draw<T>(items: AsyncGenerator<T>, enough: (drawn: readonly T[]) => boolean): Promise<T[]> {
  const drawn: T[] = [];
  for (let next = await items.next(); !next.done; next = await items.next()) {
    drawn.push(next.value);
    if (enough(drawn)) break;
  }
  return drawn;
}

/** Rows that are already in memory, a few thousand at a time. */
export async function* inBatches(all: readonly object[]): AsyncGenerator<Rows> {
  for (let from = 0; from < all.length; from += BATCH_ROWS) {
    const rows = all.slice(from, from + BATCH_ROWS);
    yield { rows, positions: rows.map((_, i) => from + i + 1) };
  }
}
