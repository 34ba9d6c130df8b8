// A q-digest over the bits of the scores. A stretch becomes one part once it is light, and is cut in two otherwise.
// What was joined earlier and now lies across a cut cannot be placed on either side, and stays loose.

import { type Bins, copyBin, type Detailed, LAYOUT } from "./bins.js";
import { loadOf, PART, type Scales } from "./crowding.js";
import { cutBetween, separation } from "./key.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;

const one = new Float64Array(STRIDE);
const swapped = new Float64Array(STRIDE);

/** The bins from `from` up to `to` as one, in space that the next call reuses. */
function joined(bins: Bins, from: number, to: number): Bins {
  let negatives = 0;
  let positives = 0;
  let least = Infinity;
  let greatest = -Infinity;
  for (let at = from; at < to; at += STRIDE) {
    negatives += bins[at + NEGATIVE];
    positives += bins[at + POSITIVE];
    if (bins[at + LEAST] < least) least = bins[at + LEAST];
    if (bins[at + GREATEST] > greatest) greatest = bins[at + GREATEST];
  }
  one[NEGATIVE] = negatives;
  one[POSITIVE] = positives;
  one[LEAST] = least;
  one[GREATEST] = greatest;
  return one;
}

/** Moves the bins whose `end` is at most `cut` to the front of a stretch, and returns where the rest start. */
function partition(bins: Bins, from: number, to: number, end: number, cut: number): number {
  let rest = from;
  for (let at = from; at < to; at += STRIDE) {
    if (bins[at + end] > cut) continue;
    if (rest < at) {
      copyBin(bins, at, swapped, 0);
      copyBin(bins, rest, bins, at);
      copyBin(swapped, 0, bins, rest);
    }
    rest += STRIDE;
  }
  return rest;
}

function group(pieces: Bins, shift: number, scales: Scales, mostLoad: number): Detailed {
  const [parts, loose]: number[][] = [[], []];
  const keep = (list: number[], bin: Bins): number => list.push(bin[0], bin[1], bin[2], bin[3]);
  const visit = (from: number, to: number): unknown => {
    if (from === to) return;
    const all = joined(pieces, from, to);
    const level = separation(all[LEAST], all[GREATEST]);
    if (level === 0 || (level <= shift && loadOf(all, 0, scales) <= mostLoad)) return keep(parts, all);
    const cut = cutBetween(all[LEAST], all[GREATEST]);
    const above = partition(pieces, from, to, LEAST, cut);
    const across = partition(pieces, from, above, GREATEST, cut);
    if (across < above) keep(across === from && above === to ? parts : loose, joined(pieces, across, above));
    visit(from, across);
    return visit(above, to);
  };
  visit(0, pieces.length);
  return { bins: Float64Array.from(parts), loose: Float64Array.from(loose) };
}

/**
 * Pieces in any order, each within one key at `shift`, joined into at most `limit`. None is joined across keys, so there
 * must be no more keys than that. The pieces are reordered.
 */
export function regroup(pieces: Bins, shift: number, scales: Scales, limit: number): Detailed {
  for (let mostLoad = PART; ; mostLoad *= 1.5) {
    const grouped = group(pieces, shift, scales, mostLoad);
    if (grouped.bins.length + grouped.loose.length <= limit * STRIDE) return grouped;
  }
}
