// The unit of a journal and of a backup: a checksum, two lengths, some JSON, and some bytes.

import type { FileHandle } from "node:fs/promises";
import { CHECKSUM_BYTES, checksum } from "./checksum.js";

const PREFIX = CHECKSUM_BYTES + 8;
export const NO_BYTES = Buffer.alloc(0);

/** A frame that has been read. */
export interface Frame<Head> {
  head: Head;
  body: Buffer;
  /** Where in the file the next one starts. */
  end: number;
}

/** The bytes of a frame. */
export function frame(head: object, body: Uint8Array = NO_BYTES): Buffer {
  const json = Buffer.from(JSON.stringify(head));
  const bytes = Buffer.concat([Buffer.alloc(PREFIX), json, body]);
  bytes.writeUInt32LE(json.length, CHECKSUM_BYTES);
  bytes.writeUInt32LE(body.length, CHECKSUM_BYTES + 4);
  bytes.set(checksum(bytes.subarray(CHECKSUM_BYTES)));
  return bytes;
}

/** Some bytes of a file; fewer at its end. */
export async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** A file's frames from a position on, up to the first that is not whole. */
export async function* framesOf<Head>(file: FileHandle, from: number): AsyncGenerator<Frame<Head>> {
  const { size } = await file.stat();
  for (let at = from; at + PREFIX <= size; ) {
    const prefix = await readAt(file, at, PREFIX);
    const headLength = prefix.readUInt32LE(CHECKSUM_BYTES);
    const end = at + PREFIX + headLength + prefix.readUInt32LE(CHECKSUM_BYTES + 4);
    if (end > size || end - at >= 2 ** 31) return;
    const rest = await readAt(file, at + PREFIX, end - at - PREFIX);
    if (!checksum(prefix.subarray(CHECKSUM_BYTES), rest).equals(prefix.subarray(0, CHECKSUM_BYTES))) return;
    yield { head: JSON.parse(rest.toString("utf8", 0, headLength)), body: rest.subarray(headLength), end };
    at = end;
  }
}
