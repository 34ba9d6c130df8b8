// The hash table from a score to its bin, and the hot loops over it. The work is cut into short loops because the
// processor then has several events under way while one waits for memory. One long loop measured slower.
// `| 0` keeps V8 from checking for overflow.

import { type Bins, LAYOUT } from "./bins.js";
import * as key from "./key.js";

const { STRIDE, LEAST, GREATEST } = LAYOUT;
// V8 loads and checks an import at each use, but not a constant.
const { hashKey, separation } = key;
const EMPTY = -1;

/** Checked events: 0 or 1, a finite score, and a weight above 0. Without `weights`, each is 1. */
export interface Scored {
  labels: Uint8Array;
  scores: Float64Array;
  weights: Float64Array | undefined;
}

/** Open addressing, from `hashKey(score, shift) >>> slotShift` on. Each slot holds the offset of a bin. */
export interface HashTable {
  slots: Int32Array;
  slotShift: number;
  shift: number;
}

/** The most events that `addWithin` takes at a time. */
export const RUN = 256;
/** For each event of a run, what its first slot holds and, once it has been added, the offset of its bin. */
const places = new Int32Array(RUN);
const missed = new Int32Array(RUN);

/** Whether a table has room for so many bins. At a quarter full, nearly every bin is in the first slot tried. */
export function hasRoom({ slots }: HashTable, size: number): boolean {
  return size * 4 <= slots.length;
}

/** The table of the first `size` bins, with room for `room`. */
export function tableOf(bins: Bins, size: number, room: number, shift: number): HashTable {
  const slotShift = Math.clz32(room * 4);
  const slots = new Int32Array(2 ** (32 - slotShift)).fill(EMPTY);
  const table = { slots, slotShift, shift };
  for (let at = 0; at < size * STRIDE; at += STRIDE) {
    let slot = hashKey(bins[at + LEAST], shift) >>> slotShift;
    while (slots[slot] !== EMPTY) slot = (slot + 1) & (slots.length - 1);
    slots[slot] = at;
  }
  return table;
}

/** The slot of a score's bin, or else the empty one that it would have. */
function slotOf({ slots, slotShift, shift }: HashTable, bins: Bins, score: number): number {
  let slot = hashKey(score, shift) >>> slotShift;
  while (slots[slot] !== EMPTY && separation(bins[slots[slot] + LEAST], score) > shift) {
    slot = (slot + 1) & (slots.length - 1);
  }
  return slot;
}

/** The offset of a score's bin. It is below 0 if there is none yet. */
export function offsetOf(table: HashTable, bins: Bins, score: number): number {
  return table.slots[slotOf(table, bins, score)];
}

/**
 * Adds the events that lie within the bin in their first slot. Notes the rest for `addMissed`, and returns how many.
 * There must be at least one bin.
 */
export function addWithin(table: HashTable, bins: Bins, events: Scored, from: number, to: number): number {
  const { slots, slotShift, shift } = table;
  const { labels, scores, weights } = events;
  let misses = 0;
  for (let i = from | 0, k = 0; i < to; i++, k++) places[k] = slots[hashKey(scores[i], shift) >>> slotShift];
  for (let i = from | 0, k = 0; i < to; i++, k++) {
    const score = scores[i];
    // An empty slot stands for the first bin. Bins never overlap, so a score between any bin's ends belongs to it.
    const place = places[k];
    const at = place & ~(place >> 31);
    // Arithmetic, not a branch: in a young histogram this is a coin toss to the processor.
    const within = +(score >= bins[(at + LEAST) | 0]) & +(score <= bins[(at + GREATEST) | 0]);
    bins[(at + labels[i]) | 0] += weights === undefined ? within : within * weights[i];
    missed[misses] = i;
    misses = (misses + (within ^ 1)) | 0;
  }
  return misses;
}

/** Adds the noted events. New bins go behind the first `size`, where `bins` must hold zeros. Returns the new size. */
export function addMissed(
  table: HashTable,
  bins: Bins,
  size: number,
  events: Scored,
  from: number,
  misses: number,
): number {
  const { slots } = table;
  const { labels, scores, weights } = events;
  let grown = size | 0;
  for (let k = 0; k < misses; k++) {
    const i = missed[k];
    // Adding 0 turns -0 into 0.
    const score = scores[i] + 0;
    const slot = slotOf(table, bins, score);
    if (slots[slot] === EMPTY) {
      slots[slot] = grown++ * STRIDE;
      bins[slots[slot] + LEAST] = score;
      bins[slots[slot] + GREATEST] = score;
    }
    const at = slots[slot];
    places[(i - from) | 0] = at;
    bins[at + labels[i]] += weights === undefined ? 1 : weights[i];
    // Which end moves is a coin toss too.
    const above = +(score > bins[at + GREATEST]);
    if (above | +(score < bins[at + LEAST])) bins[at + LEAST + above] = score;
  }
  return grown;
}

/** Lists in `rows` those events of the run just added whose bins are marked, and returns how many. */
export function listMarked(marks: Uint8Array, from: number, to: number, rows: Int32Array): number {
  let count = 0;
  for (let i = from | 0, k = 0; i < to; i++, k++) {
    const bin = places[k] >> 2;
    rows[count] = i;
    if (bin < marks.length) count = (count + marks[bin]) | 0;
  }
  return count;
}
