import { type Bins, copyBin, LAYOUT } from "./bins.js";
import * as key from "./key.js";
import type { HashTable } from "./table.js";

const { STRIDE, LEAST } = LAYOUT;
const { hashKey } = key;

/** Sorts in place. As integers the bits sort faster, and only the negative scores end up reversed. */
function sortScores(scores: Float64Array): Float64Array {
  new BigInt64Array(scores.buffer).sort();
  let negatives = 0;
  while (negatives < scores.length && scores[negatives] < 0) negatives++;
  scores.subarray(0, negatives).reverse();
  return scores;
}

function leastScores(bins: Bins, from: number, to: number): Float64Array {
  const scores = new Float64Array(to - from);
  for (let k = 0; k < scores.length; k++) scores[k] = bins[(from + k) * STRIDE + LEAST];
  return scores;
}

function binsAt({ slots, slotShift, shift }: HashTable, bins: Bins, scores: Float64Array): Bins {
  const found = new Float64Array(scores.length * STRIDE);
  for (let k = 0; k < scores.length; k++) {
    let slot = hashKey(scores[k], shift) >>> slotShift;
    while (bins[slots[slot] + LEAST] !== scores[k]) slot = (slot + 1) & (slots.length - 1);
    copyBin(bins, slots[slot], found, k * STRIDE);
  }
  return found;
}

/** A copy of some of a table's bins, in order. A typed array sorts bare numbers, and the table leads back to the bins. */
export function sortBins(table: HashTable, bins: Bins, from: number, to: number): Bins {
  return binsAt(table, bins, sortScores(leastScores(bins, from, to)));
}
