import {
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
  type SchemaElement,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { messageOf } from "../base/errors.js";
import { InputError } from "./input-error.js";
import type { Range, ReadOptions } from "./options.js";
import { inBatches, type Key, type Rows, type Table } from "./table.js";

/** A DATE is named as in CSV, with no time of day. */
const parsers = { dateFromDays: (days: number): string => new Date(days * 86_400_000).toISOString().slice(0, -14) };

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

const bigIntOf = (bytes: Uint8Array): bigint =>
  BigInt.asIntN(8 * bytes.length, BigInt(`0x${Buffer.from(bytes).toString("hex")}`));

/** A Parquet file as a table. It is read one row group at a time, and only the columns that are used. */
export async function openParquet(path: string, { onProgress }: ReadOptions): Promise<Table> {
  const fail = (error: unknown): never => {
    throw new InputError(path, `the Parquet data is damaged or not supported: ${messageOf(error)}`);
  };
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch(fail);
  const elements = parquetSchema(metadata).children.map((column) => column.element);
  const inBytes = keepWholeDecimals(elements);
  const bytesPerRow = file.byteLength / Number(metadata.num_rows);
  const groups: Range[] = [];
  for (const group of metadata.row_groups) {
    const start = groups.at(-1)?.end ?? 0;
    groups.push({ start, end: start + Number(group.num_rows) });
  }

  async function* rowsIn(range: Range, keys: readonly Key[]): AsyncGenerator<Rows> {
    const columns = [...new Set(keys.map(String))];
    for (const { start, end } of groups) {
      if (start < range.start || end > range.end || start === end) continue;
      const reading = { file, metadata, compressors, parsers, columns, rowStart: start, rowEnd: end };
      const rows = await parquetReadObjects(reading).catch(fail);
      for (const name of inBytes.filter((each) => columns.includes(each)))
        for (const row of rows) row[name] &&= bigIntOf(row[name]);
      yield* inBatches(rows, start);
      onProgress?.((end - start) * bytesPerRow);
    }
  }

  return {
    names: elements.map(({ name }) => name),
    unit: "row",
    rows: (keys) => rowsIn({ start: 0, end: Infinity }, keys),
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
