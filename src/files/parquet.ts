import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { messageOf } from "../base/errors.js";
import { InputError } from "./input-error.js";
import type { Range, ReadOptions } from "./options.js";
import { inBatches, type Key, type Rows, type Table } from "./table.js";

/** A Parquet file as a table. It is read one row group at a time, and only the columns that are used. */
export async function openParquet(path: string, { onProgress }: ReadOptions): Promise<Table> {
  const fail = (error: unknown): never => {
    throw new InputError(path, `the Parquet data is damaged or not supported: ${messageOf(error)}`);
  };
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch(fail);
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
      yield* inBatches(
        await parquetReadObjects({ file, metadata, compressors, columns, rowStart: start, rowEnd: end }).catch(fail),
        start,
      );
      onProgress?.((end - start) * bytesPerRow);
    }
  }

  return {
    names: parquetSchema(metadata).children.map((column) => column.element.name),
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
