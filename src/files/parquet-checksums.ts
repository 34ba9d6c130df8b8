// A Parquet page may have a CRC, as Spark's have by default. The library reads past it.

import crc32 from "crc-32";
import type { AsyncBuffer, ColumnMetaData } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import type { Range } from "./options.js";

/** Throws unless each page of a column chunk matches its CRC, if it has one. */
function checkPages(view: DataView, column: string): void {
  for (const reader = { view, offset: 0 }; reader.offset < view.byteLength - 1; ) {
    const { crc, compressed_page_size: size } = parquetHeader(reader);
    // A writer gives every page of a chunk one, or none.
    if (crc === undefined) return;
    const fits = size >= 0 && reader.offset + size <= view.byteLength;
    if (!fits || crc32.buf(new Uint8Array(view.buffer, view.byteOffset + reader.offset, size)) !== crc)
      throw new RangeError(`a page of the column ${column} does not match its checksum.`);
    reader.offset += size;
  }
}

/** Where a column chunk is in its file. */
export function bytesOfChunk({
  dictionary_page_offset,
  data_page_offset,
  total_compressed_size,
}: ColumnMetaData): Range {
  const start = Number(dictionary_page_offset || data_page_offset);
  return { start, end: start + Number(total_compressed_size) };
}

/** A file that checks the pages of some column chunks as they are read from it. */
export function checkingPages(file: AsyncBuffer, chunks: readonly ColumnMetaData[]): AsyncBuffer {
  return {
    byteLength: file.byteLength,
    async slice(start, end) {
      const buffer = await file.slice(start, end);
      for (const chunk of chunks) {
        const own = bytesOfChunk(chunk);
        if (own.start < start || own.end > start + buffer.byteLength) continue;
        checkPages(new DataView(buffer, own.start - start, own.end - own.start), chunk.path_in_schema[0]);
      }
      return buffer;
    },
  };
}
