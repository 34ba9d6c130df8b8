// A Parquet row group's pages, as rows that stay in columns.

import { objectReader } from "../accumulators/shared/batch.js";
import type { Range } from "./options.js";
import type { Key, Rows } from "./table.js";

/** The most rows at a time. V8 is slower to make an array that is any longer. */
const MOST_ROWS = 16_000;

/** Some of one column's cells. `start` is the first one's row in the file, from 0. */
export interface Page {
  start: number;
  cells: Cells;
}

type Cells = ArrayLike<unknown> & { slice(from: number, to: number): ArrayLike<unknown> };

/** One column's pages, in order. */
export interface PagedColumn {
  pages: Iterator<Page, undefined>;
  /** Whether its cells are epoch milliseconds that stand for dates. */
  isTimestamp: boolean;
}

/** A class, since V8 puts an object literal's getter in the old heap, from where it would keep every cell alive. */
class RowsInColumns implements Rows {
  readonly positions: number[];
  private made: object[] | undefined;

  constructor(
    readonly columns: Map<Key, ArrayLike<unknown>>,
    readonly timestamps: ReadonlySet<Key>,
    { start, end }: Range,
  ) {
    const positions = new Array<number>(end - start);
    for (let i = 0; i < positions.length; i++) positions[i] = start + i + 1;
    this.positions = positions;
  }

  get rows(): object[] {
    if (this.made) return this.made;
    const cellReader = (name: Key, cells: ArrayLike<unknown>): ((i: number) => unknown) =>
      this.timestamps.has(name) ? (i) => (cells[i] === null ? null : new Date(Number(cells[i]))) : (i) => cells[i];
    const rowAt = objectReader(Array.from(this.columns, ([name, cells]) => [String(name), cellReader(name, cells)]));
    this.made = this.positions.map((_, i) => rowAt(i));
    return this.made;
  }
}

/** The rows of a range. */
export function* rowsOfPages(columns: ReadonlyMap<string, PagedColumn>, range: Range): Generator<Rows> {
  const timestamps = new Set([...columns.keys()].filter((name) => columns.get(name)?.isTimestamp));
  const current = new Map<string, Page>();
  for (let start = range.start, end = start; start < range.end; start = end) {
    end = Math.min(range.end, start + MOST_ROWS);
    for (const [name, { pages }] of columns) {
      let page = current.get(name) ?? pages.next().value;
      while (page && page.start + page.cells.length <= start) page = pages.next().value;
      if (!page || page.start > start) throw new RangeError(`column ${name} has no row ${start + 1}`);
      current.set(name, page);
      end = Math.min(end, page.start + page.cells.length);
    }
    const cut = (page: Page): ArrayLike<unknown> => {
      const [from, to] = [start - page.start, end - page.start];
      return page.cells instanceof Float64Array ? page.cells.subarray(from, to) : page.cells.slice(from, to);
    };
    yield new RowsInColumns(new Map(Array.from(current, ([name, page]) => [name, cut(page)])), timestamps, {
      start,
      end,
    });
  }
}
