import { clamp, sum } from "./arithmetic.js";
import { type Cell, type ClassTally, deltaError } from "./confusion.js";
import { type Bounded, bounded } from "./ranking.js";
import { type ClassCounts, f1, precision, recall } from "./ratios.js";

/** A class ratio in the form `tp / (tp + a·fp + b·fn)`, which gives its slopes. */
export interface Ratio {
  of(counts: ClassCounts): number;
  fp: number;
  fn: number;
}

export const RATIOS = {
  precision: { of: precision, fp: 1, fn: 0 },
  recall: { of: recall, fp: 0, fn: 1 },
  f1: { of: f1, fp: 0.5, fn: 0.5 },
} satisfies Record<string, Ratio>;

/** The weighted mean of `values`. An undefined one counts as `zeroDivision`, and is left out when that is NaN too. */
export function average(values: readonly number[], weights: readonly number[], zeroDivision: number): number {
  const filled = values.map((value) => (Number.isNaN(value) ? zeroDivision : value));
  const total = sum(filled, (value, k) => (Number.isNaN(value) ? 0 : weights[k]));
  return clamp(sum(filled, (value, k) => (value || 0) * weights[k]) / total, 0, 1);
}

/** The weighted mean of the figures that are defined, and of their bounds. */
export function averageBounded(figures: readonly Bounded[], weights: readonly number[]): Bounded {
  const mean = (read: (figure: Bounded) => number): number => average(figures.map(read), weights, NaN);
  return bounded(
    mean((figure) => figure.value),
    mean((figure) => figure.value - figure.lower),
    mean((figure) => figure.upper - figure.value),
  );
}

/**
 * The standard error of a ratio's average over classes, by the delta method. With `cells`, one event moves two
 * classes in a known way. Without them the classes may move together in any way, and this is the upper limit.
 */
export function averageError(
  ratio: Ratio,
  tallies: readonly ClassTally[],
  { weights, bySupport, mean }: { weights: readonly number[]; bySupport: boolean; mean: number },
  cells?: readonly Cell[],
): number {
  const total = sum(weights, (weight) => weight);
  const slopes = tallies.map((tally, k): ClassCounts => {
    const value = ratio.of(tally) || 0;
    const denominator = tally.tp + ratio.fp * tally.fp + ratio.fn * tally.fn;
    const share = denominator > 0 ? weights[k] / total / denominator : 0;
    const ofSupport = bySupport ? (value - mean) / total : 0;
    return {
      tp: share * (1 - value) + ofSupport,
      fp: -share * value * ratio.fp,
      fn: -share * value * ratio.fn + ofSupport,
    };
  });
  if (cells) return deltaError(cells, (a, p) => (a === p ? slopes[a].tp : slopes[a].fn + slopes[p].fp));
  return sum(slopes, ({ tp, fp, fn }, k) => {
    const { squares } = tallies[k];
    return Math.sqrt(squares.tp * tp * tp + squares.fp * fp * fp + squares.fn * fn * fn);
  });
}
