import { closeSync, openSync, readSync } from "node:fs";
import type { Place } from "./input-error.js";
import type { Range } from "./options.js";

const [QUOTE, NEWLINE, RETURN] = [0x22, 0x0a, 0x0d];
const BLOCK = 2 ** 17;

/**
 * A file's bytes in blocks, each with its offset. One buffer is used for all of them. Reading it on this thread keeps it
 * in this core's cache, which makes a scan faster.
 */
function* blocks(path: string, from: number, to: number): Generator<[Buffer, number]> {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(BLOCK);
    for (let offset = from; offset < to; ) {
      const length = readSync(file, buffer, 0, Math.min(BLOCK, to - offset), offset);
      if (length === 0) return;
      yield [buffer.subarray(0, length), offset];
      offset += length;
    }
  } finally {
    closeSync(file);
  }
}

const between = (cuts: number[], length: number): Range[] =>
  cuts.filter((cut) => cut < length).map((start, i, starts) => ({ start, end: starts[i + 1] ?? length }));

/** Cuts a file after the first newline past every `size` bytes. */
export function splitLines(path: string, length: number, size: number): Range[] {
  const cuts = [0];
  for (let from = size; from < length; from = cuts[cuts.length - 1] + size) {
    let cut = length;
    for (const [block, offset] of blocks(path, from, length)) {
      if (!block.includes(NEWLINE)) continue;
      cut = offset + block.indexOf(NEWLINE) + 1;
      break;
    }
    cuts.push(cut);
  }
  return between(cuts, length);
}

/**
 * Cuts delimited text only at newlines outside quotes. Nothing near a newline says whether it is quoted, so the file is
 * scanned from its start; a block with no quote costs one native search. After a quote that the parser might read
 * another way, the rest stays in one range.
 */
export function splitRows(path: string, length: number, size: number, delimiter: string): Range[] {
  const scan: Scan = { cuts: [0], state: "plain", previous: NEWLINE };
  for (const [block, offset] of blocks(path, 0, length)) {
    const start = offset === 0 && block.toString("utf8", 0, 3) === "\ufeff" ? 3 : 0;
    if (!scanBlock(scan, block.subarray(start), offset + start, size, delimiter.charCodeAt(0))) break;
  }
  return between(scan.cuts, length);
}

interface Scan {
  cuts: number[];
  /** "closed" is just after a closing quote. */
  state: "plain" | "quoted" | "closed";
  previous: number;
}

/** Adds the cuts in one block. False at a quote that the parser might read another way. */
function scanBlock(scan: Scan, block: Buffer, offset: number, size: number, separator: number): boolean {
  const { cuts } = scan;
  let { state, previous } = scan;
  let due = cuts[cuts.length - 1] + size - offset;
  const quiet = state === "plain" && !block.includes(QUOTE);
  for (let at = 0; at < block.length; at++) {
    if (quiet && at < due) at = due;
    if (at >= block.length) break;
    const byte = block[at];
    if (state === "quoted") {
      if (byte === QUOTE) state = "closed";
    } else if (byte === NEWLINE) {
      state = "plain";
      if (at >= due) due = cuts[cuts.push(offset + at + 1) - 1] + size - offset;
    } else if (byte === QUOTE) {
      // A quote opens a cell only at its start. Right after a closing quote, it is the second of an escaped pair.
      if (state === "closed" && previous !== QUOTE) return false;
      if (state === "closed" || previous === separator || previous === NEWLINE) state = "quoted";
    } else if (state === "closed") {
      if (byte === separator) state = "plain";
      else if (byte !== RETURN) return false;
    }
    previous = byte;
  }
  Object.assign(scan, { state, previous: block[block.length - 1] });
  return true;
}

/** A place in a range, as a place in the whole file. Lines before the range are counted only when one is named. */
export function inWholeFile({ offset = 0, ...place }: Place): Place {
  if (offset === 0) return place;
  for (const [block] of blocks(place.file, 0, offset)) {
    for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, at + 1)) place.position++;
  }
  return place;
}
