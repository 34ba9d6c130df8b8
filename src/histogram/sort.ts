import { type Bins, copyBin, LAYOUT } from "./bins.js";
import * as key from "./key.js";
import type { HashTable, Scored } from "./table.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;
const { hashKey } = key;

/** Sorts in place. As integers the bits sort faster, and only the negative scores end up reversed. */
function sortScores(scores: Float64Array): Float64Array {
  new BigInt64Array(scores.buffer, scores.byteOffset, scores.length).sort();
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

/** The most events that `binsOfEvents` takes. */
export const MOST_SORTED = 8192;
const byLabel = new Float64Array(MOST_SORTED);
const exact = new Float64Array(MOST_SORTED * STRIDE);

/** A bin for each score of the first `count` events, which have no weights, in space that the next call reuses. */
export function binsOfEvents({ labels, scores }: Scored, count: number): Bins {
  let negatives = 0;
  for (let i = 0; i < count; i++) {
    // Negatives fill it from the front and positives from the back. Adding 0 turns -0 into 0.
    byLabel[negatives + labels[i] * (count - 1 - i)] = scores[i] + 0;
    negatives += 1 - labels[i];
  }
  sortScores(byLabel.subarray(0, negatives));
  sortScores(byLabel.subarray(negatives, count));
  let at = -STRIDE;
  for (let n = 0, p = negatives; n < negatives || p < count; ) {
    const label = n === negatives ? 1 : p === count ? 0 : +(byLabel[p] < byLabel[n]);
    const score = byLabel[n + label * (p - n)];
    n += 1 - label;
    p += label;
    if (at < 0 || exact[at + LEAST] !== score) {
      at += STRIDE;
      exact[at + NEGATIVE] = 0;
      exact[at + POSITIVE] = 0;
      exact[at + LEAST] = score;
      exact[at + GREATEST] = score;
    }
    exact[at + label]++;
  }
  return exact.subarray(0, at + STRIDE);
}
