// A binary model's scores, with those over its threshold weighted otherwise than those under it.

import { type Bins, LAYOUT } from "../../histogram/bins.js";

const { STRIDE, LEAST, GREATEST } = LAYOUT;

/** Sums that differ by this share differ only by their rounding. */
const ROUNDING = 1e-9;

/**
 * A copy of some bins, with their weights times `under` or `over`. The bins that the threshold cuts are split so that each
 * label has its `flagged` weight. Undefined if no split does that, since the decisions do not follow from the threshold.
 */
export function weighedBySide(
  bins: Bins,
  threshold: number,
  flagged: readonly number[],
  [under, over]: readonly number[],
): Bins | undefined {
  const sideOf = (at: number): number => (bins[at + LEAST] >= threshold ? 2 : +(bins[at + GREATEST] >= threshold));
  const sums = [0, 1].map(() => [0, 0, 0]);
  for (let at = 0; at < bins.length; at += STRIDE)
    for (const label of [0, 1]) sums[label][sideOf(at)] += bins[at + label];
  const factors: number[][] = [];
  for (const [label, [, cut, above]] of sums.entries()) {
    const [rest, slack] = [flagged[label] - above, ROUNDING * flagged[label]];
    if (rest < -slack || rest > cut + slack) return undefined;
    const share = Math.min(1, Math.max(0, rest / cut || 0));
    factors.push([under, share * over + (1 - share) * under, over]);
  }
  return bins.map((number, k) =>
    k % STRIDE < LEAST ? number * factors[k % STRIDE][sideOf(k - (k % STRIDE))] : number,
  );
}
