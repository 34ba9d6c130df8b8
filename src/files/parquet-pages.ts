// A Parquet row group's pages, as rows that stay in columns.

import { objectReader } from "../accumulators/shared/batch.js";
import type { Range } from "./options.js";
import { BATCH_ROWS, type Key, type Rows } from "./table.js";

/** Some of one column's cells. `start` is the first one's row in the file, from 0. */
export interface Page {
  start: number;
  cells: Cells;
}

type Cells = ArrayLike<unknown> & { slice(from: number, to: number): ArrayLike<unknown> };

function rowsOf(columns: Map<Key, ArrayLike<unknown>>, { start, end }: Range): Rows {
  const positions = new Array<number>(end - start);
  for (let i = 0; i < positions.length; i++) positions[i] = start + i + 1;
  let made: object[] | undefined;
  return {
    columns,
    positions,
    get rows() {
      const rowAt = objectReader<number>(Array.from(columns, ([name, cells]) => [String(name), (i) => cells[i]]));
      made ??= positions.map((_, i) => rowAt(i));
      return made;
    },
  };
}

/** The rows of a range, a few thousand at a time, from each column's pages in order. It uses the pages up. */
export function* rowsOfPages(columns: ReadonlyMap<string, Page[]>, range: Range): Generator<Rows> {
  for (let start = range.start, end = start; start < range.end; start = end) {
    end = Math.min(range.end, start + BATCH_ROWS);
    for (const [name, pages] of columns) {
      while (pages.length > 0 && pages[0].start + pages[0].cells.length <= start) pages.shift();
      if (pages.length === 0 || pages[0].start > start) throw new RangeError(`column ${name} has no row ${start + 1}`);
      end = Math.min(end, pages[0].start + pages[0].cells.length);
    }
    const cut = ([page]: Page[]): ArrayLike<unknown> => page.cells.slice(start - page.start, end - page.start);
    yield rowsOf(new Map(Array.from(columns, ([name, pages]) => [name, cut(pages)])), { start, end });
  }
}
