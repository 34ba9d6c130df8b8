// The format of state.log. Each line is 16 hex digits of a checksum, a space, and some JSON.

import { createReadStream } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { CHECKSUM_BYTES, checksum, DamageError } from "./checksum.js";

const PREFIX = 2 * CHECKSUM_BYTES + 1;
const NEWLINE = 0x0a;

/** A line that has been read. */
export interface Line {
  value: object;
  /** From 1. */
  number: number;
  /** Where in the file the next one starts. */
  end: number;
}

/** The bytes of a line. */
export function line(value: object): Buffer {
  const json = JSON.stringify(value);
  return Buffer.from(`${checksum(json).toString("hex")} ${json}\n`);
}

/** A line's value, or undefined when it does not match its checksum. */
function valueIn(bytes: Buffer): object | undefined {
  const json = bytes.subarray(PREFIX);
  if (bytes.toString("latin1", 0, PREFIX) !== `${checksum(json).toString("hex")} `) return undefined;
  // In pieces, since Node decodes no more bytes at once than a string can have characters.
  const decoder = new StringDecoder();
  let text = "";
  for (let at = 0; at < json.length; at += 2 ** 26) text += decoder.write(json.subarray(at, at + 2 ** 26));
  return JSON.parse(text);
}

/** A file's lines. A last one with no newline was never acknowledged, and is left out. */
export async function* linesOf(path: string): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let [number, end] = [1, 0];
  for await (let block of createReadStream(path, { highWaterMark: 2 ** 20 }) as AsyncIterable<Buffer>) {
    for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE)) {
      const bytes = Buffer.concat([...pieces, block.subarray(0, at)]);
      [pieces, block, end] = [[], block.subarray(at + 1), end + bytes.length + 1];
      const value = valueIn(bytes);
      if (!value) throw new DamageError(`${path} line ${number}`, "it does not match its checksum");
      yield { value, number: number++, end };
    }
    pieces.push(block);
  }
  // A crash cuts a line short. It does not turn its newline into something else.
  if (valueIn(Buffer.concat(pieces).subarray(0, -1)))
    throw new DamageError(`${path} line ${number}`, "it does not end as it should");
}
