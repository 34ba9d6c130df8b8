// Two compressions that producers use, and the Kafka client cannot read by itself.

import type * as Kafka from "@platformatic/kafka";
import { decompressZstd } from "hyparquet-compressors";

/** Java's producers, and brokers, write snappy as this, two version numbers, and then blocks with their lengths. */
const BLOCKS = Buffer.from("\x82SNAPPY\0", "latin1");

function* snappyBlocks(bytes: Buffer): Generator<Buffer> {
  for (let at = BLOCKS.length + 8; at < bytes.length; at += 4 + bytes.readUInt32BE(at))
    yield bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at));
}

const completed = new WeakSet<object>();

/** Adds them to the client's table. */
export function completeCodecs({ compressionsAlgorithms: codecs }: typeof Kafka): void {
  if (completed.has(codecs)) return;
  completed.add(codecs);
  const block = codecs.snappy.decompressSync;
  Object.assign(codecs.snappy, {
    decompressSync: (bytes: Buffer) =>
      bytes.subarray(0, BLOCKS.length).equals(BLOCKS)
        ? Buffer.concat(Array.from(snappyBlocks(bytes), (each) => block(each)))
        : block(bytes),
  });
  // The client takes zstd from Node, which has it from version 22.15.
  if (!codecs.zstd.available)
    Object.assign(codecs.zstd, { decompressSync: (bytes: Buffer) => Buffer.from(decompressZstd(bytes)) });
}
