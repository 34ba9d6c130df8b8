import { open, stat } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import {
  type AsyncBuffer,
  type ColumnData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
} from "hyparquet";
import { isFlatColumn } from "hyparquet/src/schema.js";
import { compressors } from "hyparquet-compressors";
import { messageOf } from "../base/errors.js";
import { InputError } from "./input-error.js";
import type { Range, ReadOptions } from "./options.js";
import { bytesOfChunk, checkingPages } from "./parquet-checksums.js";
import { flatPages, isTimestamp, parsers } from "./parquet-flat.js";
import { spellingAt } from "./parquet-names.js";
import { type Page, type PagedColumn, rowsOfPages } from "./parquet-pages.js";
import { BATCH_ROWS, type Key, type Rows, type Table } from "./table.js";

/**
 * Stops the reader from rounding whole DECIMALs to doubles, since they are often ids. Returns the columns that then
 * come as bytes.
 */
function keepWholeDecimals(columns: readonly SchemaElement[]): string[] {
  const whole = columns.filter((element) => element.converted_type === "DECIMAL" && !element.scale);
  const exact = whole.filter(({ type }) => type === "INT64" || type === "FIXED_LEN_BYTE_ARRAY");
  for (const element of exact) Object.assign(element, { converted_type: undefined, logical_type: undefined });
  return exact.filter(({ type }) => type !== "INT64").map(({ name }) => name);
}

/** A file that is read straight into each slice. The library's own reader holds a slice twice over. */
async function slicesOf(path: string): Promise<AsyncBuffer> {
  const { size } = await stat(path);
  return {
    byteLength: size,
    async slice(start, end = size) {
      const bytes = new Uint8Array(Math.min(end, size) - start);
      const handle = await open(path);
      const { bytesRead } = await handle.read(bytes, 0, bytes.length, start).finally(() => handle.close());
      return bytesRead < bytes.length ? bytes.buffer.slice(0, bytesRead) : bytes.buffer;
    },
  };
}

const bigIntOf = (bytes: Uint8Array): bigint =>
  BigInt.asIntN(8 * bytes.length, BigInt(`0x${Buffer.from(bytes).toString("hex")}`));

const holdsText = ({ element, children }: SchemaTree): boolean =>
  children.length === 0 ? element.type === "BYTE_ARRAY" : children.length === 1 && holdsText(children[0]);

/** A Parquet file as a table. It is read one row group at a time, and only the columns that are used. */
export async function openParquet(path: string, { onProgress }: ReadOptions): Promise<Table> {
  const fail = (error: unknown): never => {
    throw new InputError(path, `the Parquet data is damaged or not supported: ${messageOf(error)}`);
  };
  const file = await slicesOf(path);
  const metadata = await parquetMetadataAsync(file).catch(fail);
  const schema = parquetSchema(metadata);
  const elements = schema.children.map((column) => column.element);
  const inBytes = keepWholeDecimals(elements);
  const bytesPerRow = file.byteLength / Number(metadata.num_rows);
  const groups: Range[] = [];
  for (const group of metadata.row_groups) {
    const start = groups.at(-1)?.end ?? 0;
    groups.push({ start, end: start + Number(group.num_rows) });
  }

  async function pagesIn(group: number, { start, end }: Range, column: SchemaTree): Promise<PagedColumn> {
    const { name } = column.element;
    const stored = metadata.row_groups[group].columns.filter(({ meta_data }) => meta_data?.path_in_schema[0] === name);
    const chunks = stored.flatMap(({ meta_data }) => meta_data ?? []);
    const checked = checkingPages(file, chunks);
    if (isFlatColumn([schema, column]) && !inBytes.includes(name) && !stored[0].file_path) {
      const { start: at, end: after } = bytesOfChunk(chunks[0]);
      const rows = { first: groups[group].start, from: start };
      const pages = flatPages(await checked.slice(at, after), chunks[0], [schema, column], rows);
      return { pages, isTimestamp: isTimestamp(column.element) };
    }
    const pages: Page[] = [];
    const onChunk = ({ columnData, rowStart }: ColumnData): void => {
      const cells = inBytes.includes(name)
        ? Array.from(columnData as Uint8Array[], (cell) => cell && bigIntOf(cell))
        : columnData;
      pages.push({ start: rowStart, cells });
    };
    await parquetRead({
      file: checked,
      metadata,
      compressors,
      parsers,
      columns: [name],
      rowStart: start,
      rowEnd: end,
      onChunk,
    });
    return { pages: pages.values(), isTimestamp: false };
  }

  async function* rowsIn(range: Range, keys: readonly Key[]): AsyncGenerator<Rows> {
    const wanted = schema.children.filter(({ element }) => keys.includes(element.name));
    for (const [number, group] of groups.entries()) {
      const part = { start: Math.max(group.start, range.start), end: Math.min(group.end, range.end) };
      if (part.start >= part.end) continue;
      try {
        const columns = new Map<string, PagedColumn>();
        for (const column of wanted) columns.set(column.element.name, await pagesIn(number, part, column));
        for (const rows of rowsOfPages(columns, part)) {
          yield rows;
          // The thread may have shards to hand out.
          await setImmediate();
        }
      } catch (error) {
        fail(error);
      }
      onProgress?.((part.end - part.start) * bytesPerRow);
    }
  }

  return {
    names: elements.map(({ name }) => name),
    unit: "row",
    textLists: schema.children
      .filter((each) => each.children.length > 0 && holdsText(each))
      .map(({ element }) => element.name),
    spelling: (at) => spellingAt(schema, at),
    async *rows(keys) {
      // Often only the first rows are wanted, and a group may have millions.
      const head = groups[0]?.end > BATCH_ROWS ? BATCH_ROWS : 0;
      yield* rowsIn({ start: 0, end: head }, keys);
      yield* rowsIn({ start: head, end: Infinity }, keys);
    },
    rowsIn,
    split(size) {
      const ranges: Range[] = [];
      for (const group of groups) {
        const last = ranges.at(-1);
        if (last && (last.end - last.start) * bytesPerRow < size) last.end = group.end;
        else ranges.push({ ...group });
      }
      return ranges;
    },
    close: async () => {},
  };
}
