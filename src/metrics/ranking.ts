import type { Bins } from "../histogram/bins.js";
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

/** `meanPrecision` where the weight is not small beside what is taken. */
function meanPrecisionByLog(tp: number, fp: number, hits: number, weight: number): number {
  const x = weight / (tp + fp);
  const share = hits / weight;
  return x < 1e100 ? share + ((tp / (tp + fp) - share) * Math.log1p(x)) / x : share;
}

/** The mean precision while `weight` more is taken in evenly, `hits` of it positive, after `tp` and `fp`. */
function meanPrecision(tp: number, fp: number, hits: number, weight: number): number {
  const taken = tp + fp;
  const perEnds = 1 / (taken + taken + weight);
  const z = weight * perEnds;
  if (!(z < 0.02)) return meanPrecisionByLog(tp, fp, hits, weight);
  // The precision halfway through, and the series of the logarithm about that point. What it leaves out is under 3e-15.
  const halfway = (tp + (tp + hits)) * perEnds;
  const zz = z * z;
  return halfway + (halfway * zz - hits * perEnds * z) * (1 / 3 + zz * (1 / 5) + zz * zz * (1 / 7));
}

/** The variance of values in [0, 1] from their first two moments, with what is only rounding read as 0. */
function variance(mean: number, meanSquare: number): number {
  const difference = meanSquare - mean * mean;
  return difference > 1e-13 * meanSquare ? difference : 0;
}

/**
 * AUC and step-wise average precision in one pass from the highest score down. Ties get half credit. AUC is NaN
 * without both labels, and average precision without positives. The sizes are each label's effective sample size.
 */
export function ranking(bins: Bins, weight: number, positiveSize: number, negativeSize: number): Ranking {
  const unit = unitScale(weight);
  let tp = 0;
  let fp = 0;
  let ordered = 0;
  let orderedSquares = 0;
  let misorderedSquares = 0;
  let unknownPairs = 0;
  let precisions = 0;
  let roomBelow = 0;
  let roomAbove = 0;
  for (let at = bins.length - 4; at >= 0; at -= 4) {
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
      if (bins[at + 2] < bins[at + 3]) {
        const mixed = meanPrecision(tp, fp, p, p + n);
        unknownPairs += p * n;
        precisions += p * mixed;
        roomBelow += p * (mixed - meanPrecision(tp, fp + n, p, p));
        roomAbove += p * ((tp + p) / (tp + fp + p) - mixed);
      } else {
        precisions += p * ((tp + p) / (tp + fp + p + n));
      }
    }
    tp += p;
    fp += n;
  }

  const auc = ordered / 2 / (tp * fp);
  const halfWidth = unknownPairs / 2 / (tp * fp);
  const ofPositives = variance(1 - auc, misorderedSquares / 4 / tp / fp / fp) / (positiveSize - 1);
  const ofNegatives = variance(auc, orderedSquares / 4 / fp / tp / tp) / (negativeSize - 1);
  const judged = Math.min(positiveSize, negativeSize) > 1 + 1e-9 && !Number.isNaN(auc);
  const { value, lower, upper } = bounded(auc, halfWidth, halfWidth);
  return {
    auc: { value, lower, upper, standardError: judged ? Math.sqrt(ofPositives + ofNegatives) : NaN },
    averagePrecision: bounded(precisions / tp, roomBelow / tp, roomAbove / tp),
  };
}
