import type { Bins } from "../histogram/bins.js";
import type { PairSums } from "../histogram/pair-tree.js";
import { clamp, unitScale } from "./arithmetic.js";

/** A figure read from the score histogram. The exact figure lies between `lower` and `upper`. */
export interface Bounded {
  value: number;
  lower: number;
  upper: number;
}

/** The area under the ROC curve, with DeLong's standard error. */
export interface Auc extends Bounded {
  standardError: number;
}

/** How well scores put positives above negatives. */
export interface Ranking {
  auc: Auc;
  averagePrecision: Bounded;
}

/** Covers rounding, where the exact figure sits on a bound. */
const MARGIN = 1e-13;

/** `value` with room below and above it, kept inside [0, 1]. */
export function bounded(value: number, below: number, above: number): Bounded {
  const margin = below > 0 || above > 0 ? MARGIN : 0;
  return {
    value: clamp(value, 0, 1),
    lower: clamp(value - Math.max(below, 0) - margin, 0, 1),
    upper: clamp(value + Math.max(above, 0) + margin, 0, 1),
  };
}

/**
 * ln(1 + more / taken), held finite so that it can be multiplied by a `taken` of 0. Most bins are small beside what is
 * above them, and there a series is far cheaper than the logarithm and leaves out under 3e-15 of it.
 */
export function logGrowth(taken: number, more: number): number {
  const z = more / (taken + taken + more);
  if (!(z < 0.02)) return Math.min(1000, Math.log1p(more / taken));
  const zz = z * z;
  return z + z + z * zz * (2 / 3 + zz * (2 / 5) + zz * zz * (2 / 7));
}

/** The variance of values in [0, 1] from their first two moments, with what is only rounding read as 0. */
function variance(mean: number, meanSquare: number): number {
  const difference = meanSquare - mean * mean;
  return difference > 1e-13 * meanSquare ? difference : 0;
}

const NO_SUMS = {
  tp: 0,
  fp: 0,
  ordered: 0,
  orderedSquares: 0,
  misorderedSquares: 0,
  unknownPairs: 0,
  precisions: 0,
  roomBelow: 0,
  roomAbove: 0,
};
type Sums = typeof NO_SUMS;

/** Numbers in one call of `sweep`. V8 may compile a long loop while it runs, and then keep that slower code for good. */
const STRETCH = 4 * 256;

/** The sums after the bins from `to` down to `from`, with each weight times `unit`. */
function sweep(sums: Sums, bins: Bins, from: number, to: number, unit: number): Sums {
  let { tp, fp, ordered, orderedSquares, misorderedSquares, unknownPairs, precisions, roomBelow, roomAbove } = sums;
  for (let at = (to - 4) | 0; at >= from; at -= 4) {
    const n = bins[at] * unit;
    const p = bins[at + 1] * unit;
    // Twice the weight above the bin's middle. The halving is left for the end.
    const positivesAbove = tp + (tp + p);
    const pairs = n * positivesAbove;
    ordered += pairs;
    orderedSquares += pairs * positivesAbove;
    if (p > 0) {
      const negativesAbove = fp + (fp + n);
      misorderedSquares += p * negativesAbove * negativesAbove;
      const taken = tp + fp;
      if (bins[at + 2] < bins[at + 3]) {
        // The bin's positives may be evenly mixed, all last and apart, or all first and tied.
        const share = p / (p + n);
        const mixed = share * (p + (tp - share * taken) * logGrowth(taken, p + n));
        const last = p - (fp + n) * logGrowth(taken + n, p);
        const first = p * ((tp + p) / (taken + p));
        unknownPairs += p * n;
        precisions += mixed;
        roomBelow += mixed - last;
        roomAbove += first - mixed;
      } else {
        precisions += p * ((tp + p) / (taken + p + n));
      }
    }
    tp += p;
    fp += n;
  }
  return { tp, fp, ordered, orderedSquares, misorderedSquares, unknownPairs, precisions, roomBelow, roomAbove };
}

/**
 * AUC and step-wise average precision in one pass from the highest score down. Ties get half credit. AUC is NaN
 * without both labels, and average precision without positives. The sizes are each label's effective sample size.
 */
export function ranking(bins: Bins, weight: number, positiveSize: number, negativeSize: number): Ranking {
  const unit = unitScale(weight);
  let sums = NO_SUMS;
  for (let to = bins.length; to > 0; to -= STRETCH) sums = sweep(sums, bins, Math.max(0, to - STRETCH), to, unit);
  const { tp, precisions, roomBelow, roomAbove } = sums;
  return {
    auc: aucOf(sums, positiveSize, negativeSize),
    averagePrecision: bounded(precisions / tp, roomBelow / tp, roomAbove / tp),
  };
}

/** AUC from its sums. */
export function aucOf(sums: PairSums, positiveSize: number, negativeSize: number): Auc {
  const { tp, fp, ordered, orderedSquares, misorderedSquares, unknownPairs } = sums;
  const auc = ordered / 2 / (tp * fp);
  const halfWidth = unknownPairs / 2 / (tp * fp);
  const ofPositives = variance(1 - auc, misorderedSquares / 4 / tp / fp / fp) / (positiveSize - 1);
  const ofNegatives = variance(auc, orderedSquares / 4 / fp / tp / tp) / (negativeSize - 1);
  const judged = Math.min(positiveSize, negativeSize) > 1 + 1e-9 && !Number.isNaN(auc);
  const { value, lower, upper } = bounded(auc, halfWidth, halfWidth);
  return { value, lower, upper, standardError: judged ? Math.sqrt(ofPositives + ofNegatives) : NaN };
}
