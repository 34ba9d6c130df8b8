// How sure a figure is when each predicted class was sampled at a rate of its own. Its variance misleads there: a class
// of few, heavy events may show no spread at all. So each class gets an interval of its own, the figure is worked out at
// the ends of each, and those margins are combined (MOVER). The result is stated as the sample size with that interval.

import { sum } from "./arithmetic.js";
import { wilsonUpper } from "./binomial.js";
import type { BinaryCounts } from "./ratios.js";
import { proportionSize, shareScale } from "./sample-size.js";

const Z = 1.96;

/** Some weighted events of two kinds, with the sums of their squared weights, and the most that a further one may weigh. */
export interface Stratum {
  hits: number;
  hitSquares: number;
  misses: number;
  missSquares: number;
  heaviest: number;
}

/** How far below and above its value a figure may lie. */
export type Margins = [below: number, above: number];

/** The size behind a stratum's share of hits, allowing for one more of its heaviest events on each side. */
export function cautiousSize({ hits, hitSquares, misses, missSquares, heaviest }: Stratum): number {
  const [total, square] = [hits + misses, heaviest ** 2];
  const padded = proportionSize(hits + heaviest, hitSquares + square, misses + heaviest, missSquares + square);
  return total > 0 ? (padded * total) / (total + 2 * heaviest) : 0;
}

const shareOf = ({ hits, misses }: Stratum): number => hits / (hits + misses) || 0;

/** Nearly the exact interval: Wilson's with a continuity correction or, where a small count needs it, Byar's. */
function endsOf(share: number, size: number): number[] {
  const upper = (own: number): number => {
    const rest = (1 - own) * size;
    const least = rest * Math.max(0, 1 - 1 / (9 * rest) - (Z * Math.sqrt(own / rest)) / 3) ** 3;
    return Math.max(wilsonUpper(Math.min(1, own + 0.5 / size), size, Z), 1 - least / size || 0);
  };
  return [1 - upper(1 - share), upper(share)];
}

/** The margins of a figure of some size. */
export function marginsOf(metric: string, value: number, size: number): Margins {
  const { toShare, fromShare } = shareScale(metric);
  const [lower, upper] = endsOf(toShare(value), size).map(fromShare);
  return [value - lower, upper - value];
}

/** The size whose interval reaches as far as some independent margins do together, on the wider side. */
export function sizeWithin(metric: string, value: number, margins: readonly Margins[]): number {
  const { toShare } = shareScale(metric);
  const share = toShare(value);
  const perTrial = (margin: number): number => {
    const end = toShare(value + margin);
    const spread = Z * Z * Math.max(0, end * (1 - end));
    return (Math.sqrt(spread + 2 * Math.abs(end - share)) - Math.sqrt(spread)) ** 2;
  };
  return (
    1 /
    Math.max(
      sum(margins, ([below]) => perTrial(-below)),
      sum(margins, ([, above]) => perTrial(above)),
    )
  );
}

/**
 * The sizes behind some figures of one class against the rest. The hits of `flagged` and `unflagged` are that class's
 * events, and those of `mix` are the flagged ones. A size is Infinity where nothing bounds it.
 */
export function stratifiedSizes(
  strata: [flagged: Stratum, unflagged: Stratum, mix: Stratum],
  figuresOf: (counts: BinaryCounts) => Record<string, number>,
): Record<string, number> {
  const figuresAt = ([right, missed, flagged]: readonly number[]): Record<string, number> =>
    figuresOf({
      tp: flagged * right,
      fp: flagged * (1 - right),
      fn: (1 - flagged) * missed,
      tn: (1 - flagged) * (1 - missed),
    });
  const shares = strata.map(shareOf);
  const atEnds = strata.map((stratum, k) =>
    endsOf(shares[k], cautiousSize(stratum)).map((end) => figuresAt(shares.with(k, end))),
  );
  const sizes = Object.entries(figuresAt(shares)).map(([metric, value]) => {
    const margins = atEnds.map((ends): Margins => {
      const moves = ends.map((figures) => figures[metric] - value || 0);
      return [-Math.min(0, ...moves), Math.max(0, ...moves)];
    });
    return [metric, sizeWithin(metric, value, margins)];
  });
  return Object.fromEntries(sizes);
}
