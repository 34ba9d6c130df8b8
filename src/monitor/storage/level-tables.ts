// LevelDB does not check a table's CRCs when it compacts it, and aborts the process if the damage puts keys out of order.
// A compaction may start as soon as it is opened, so the tables that it would take are checked before that. Their format
// is in LevelDB's doc/table_format.md.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import CRC32C from "crc-32/crc32c.js";
import { snappyUncompress } from "hyparquet/src/snappy.js";

/** The newest tables are the first to be compacted. To check all of a large store would hold up the start. */
const CHECKED_BYTES = 64 * 2 ** 20;
const FOOTER = 48;
const SNAPPY = 1;

/** Reads numbers of seven bits a byte, one after another. */
class Varints {
  constructor(
    private readonly bytes: Buffer,
    public at = 0,
  ) {}

  next(): number {
    for (let [value, unit] = [0, 1]; ; unit *= 128) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 127) * unit;
      if (byte < 128) return value;
    }
  }
}

/** The block that the next offset and size name. After it come its compression and its masked CRC. */
function blockAt(table: Buffer, handle: Varints): { bytes: Buffer; isCompressed: boolean } {
  const start = handle.next();
  const end = start + handle.next();
  const crc = CRC32C.buf(table.subarray(start, end + 1));
  if ((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0 !== table.readUInt32LE(end + 1))
    throw new RangeError("A block does not match its CRC.");
  return { bytes: table.subarray(start, end), isCompressed: table[end] === SNAPPY };
}

/** Throws a `RangeError` unless a table's index, and every block that it names, is whole. */
function checkBlocks(table: Buffer): void {
  const footer = new Varints(table, table.length - FOOTER);
  blockAt(table, footer);
  const { bytes, isCompressed } = blockAt(table, footer);
  const index = isCompressed ? Buffer.alloc(new Varints(bytes).next()) : bytes;
  if (isCompressed) snappyUncompress(bytes, index);
  const end = index.length - 4 * (1 + index.readUInt32LE(index.length - 4));
  for (const entries = new Varints(index); entries.at < end; ) {
    const [, keyLength] = [entries.next(), entries.next(), entries.next()];
    entries.at += keyLength;
    blockAt(table, entries);
  }
}

/** The paths of those of a LevelDB's newest tables that are not whole. It may have left some unfinished, and unused. */
export async function brokenTables(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => name.endsWith(".ldb"));
  const broken: string[] = [];
  let checked = 0;
  for (const name of names.sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10))) {
    const table = await readFile(join(folder, name));
    try {
      checkBlocks(table);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      broken.push(join(folder, name));
    }
    checked += table.length;
    if (checked >= CHECKED_BYTES) break;
  }
  return broken;
}
