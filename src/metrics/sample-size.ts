// Every figure that can be judged is treated as a share of some number of trials: its effective sample size.
// For an unweighted proportion that is its denominator. For the rest it is the size that gives the same variance.

import { FIGURES } from "./figures.js";
import type { ClassCounts } from "./ratios.js";

/** A rising map between a figure and a share in [0, 1]. */
export interface ShareScale {
  toShare(value: number): number;
  fromShare(share: number): number;
  slope(value: number): number;
}

const PLAIN: ShareScale = { toShare: (value) => value, fromShare: (share) => share, slope: () => 1 };
const SIGNED: ShareScale = {
  toShare: (value) => (value + 1) / 2,
  fromShare: (share) => 2 * share - 1,
  slope: () => 0.5,
};
// F1 is a rising function of tp / (tp + fp + fn), which is a true proportion.
const JACCARD: ShareScale = {
  toShare: (value) => value / (2 - value),
  fromShare: (share) => (2 * share) / (1 + share),
  slope: (value) => 2 / (2 - value) ** 2,
};

/** How the figure of this name maps to a share. */
export function shareScale(metric: string): ShareScale {
  if (metric === "f1") return JACCARD;
  return FIGURES.get(metric)?.isSigned ? SIGNED : PLAIN;
}

/** Kish's effective size of a group of events, from its weight and its sum of squared weights. 0 when unknown. */
export function kishSize(weight: number, squares: number): number {
  return squares > 0 ? weight * (weight / squares) : 0;
}

/** The size behind `hits / (hits + misses)`. Unlike Kish's, it holds when hits and misses are weighted differently. */
export function proportionSize(hits: number, hitSquares: number, misses: number, missSquares: number): number {
  const total = hits + misses;
  if (hits === hitSquares && misses === missSquares) return total;
  if (hits === 0 || misses === 0) return kishSize(total, hitSquares + missSquares);
  return kishSize(total, hitSquares * (misses / hits) + missSquares * (hits / misses));
}

/** The sizes behind one class's three ratios. */
export function classSizes(
  { tp, fp, fn }: ClassCounts,
  squares: ClassCounts,
): { precision: number; recall: number; f1: number } {
  return {
    precision: proportionSize(tp, squares.tp, fp, squares.fp),
    recall: proportionSize(tp, squares.tp, fn, squares.fn),
    f1: proportionSize(tp, squares.tp, fp + fn, squares.fp + squares.fn),
  };
}

/** The size that has this standard error. A perfect score shows no spread, so there it is `fallback`. */
export function sizeFromError(metric: string, value: number, standardError: number, fallback: number): number {
  if (Number.isNaN(value)) return 0;
  const scale = shareScale(metric);
  const share = scale.toShare(value);
  const variance = (standardError * scale.slope(value)) ** 2;
  return variance * fallback ** 2 > 1e-12 && share > 0 && share < 1 ? (share * (1 - share)) / variance : fallback;
}
