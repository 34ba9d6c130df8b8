// When bins hold so much of the weight that they need detail. Each limit is a share, times `maxBins`.

import { type Bins, LAYOUT } from "./bins.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;

/** The half-width of AUC past which reports use the detail. Smooth scores stay under 3. */
export const WIDE = 4;
/** The chance that two events share a bin of several scores, past which snapshots keep it. Smooth scores stay under 10. */
const CROWDED = 12;
/** A bin with this load always has detail. Those of smooth scores stay under 27. */
export const HEAVY = 32;
/** The load of one part of the detail. In a crowded histogram, every bin with more has detail. */
export const PART = 4;
/** A label counts as at least this share of all weight, or each of its first few events would make a bin heavy. */
const RAREST = 1 / 64;

/** What a unit of each label's weight adds to a bin's load, which is the mean of its shares of the two labels. */
export type Scales = readonly [negative: number, positive: number];

/** The scales for these totals, in loads times `maxBins`. */
export function scalesOf(negatives: number, positives: number, maxBins: number): Scales {
  const least = Math.max((negatives + positives) * RAREST, 1e-290);
  return [maxBins / 2 / Math.max(negatives, least), maxBins / 2 / Math.max(positives, least)];
}

export function loadOf(bins: Bins, at: number, scales: Scales): number {
  return bins[at + NEGATIVE] * scales[0] + bins[at + POSITIVE] * scales[1];
}

/** How the weight lies in some bins. */
export interface Survey {
  scales: Scales;
  /** Whether they leave AUC unsure. */
  isWide: boolean;
  /** Whether they do, or could once they are merged with the other label's. */
  isCrowded: boolean;
}

/** The bins may be in any order. */
export function survey(bins: Bins, maxBins: number): Survey {
  let negatives = 0;
  let positives = 0;
  for (let at = 0; at < bins.length; at += STRIDE) {
    negatives += bins[at + NEGATIVE];
    positives += bins[at + POSITIVE];
  }
  const unit = 1 / (negatives + positives);
  let unsurePairs = 0;
  let sharing = 0;
  for (let at = 0; at < bins.length; at += STRIDE) {
    const mixedUnit = unit * +(bins[at + LEAST] < bins[at + GREATEST]);
    const n = bins[at + NEGATIVE] * mixedUnit;
    const p = bins[at + POSITIVE] * mixedUnit;
    unsurePairs += n * p;
    sharing += (n + p) * (n + p);
  }
  const isWide = (unsurePairs / 2 / (negatives * unit) / (positives * unit)) * maxBins > WIDE;
  return { scales: scalesOf(negatives, positives, maxBins), isWide, isCrowded: isWide || sharing * maxBins > CROWDED };
}
