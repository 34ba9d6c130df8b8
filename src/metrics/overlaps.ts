// Figures from bins that may overlap. The order of two events is sure only when their bins do not.

import { type Bins, concat, type Detailed, keepWhere, LAYOUT, lastFrom } from "../histogram/bins.js";
import { clamp, unitScale } from "./arithmetic.js";
import { type Bounded, bounded, logGrowth, type Ranking } from "./ranking.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;
/** In what `weightsAbove` gives: the positive weight that is strictly above. */
const BEYOND = 2;

/** Every bin's least or greatest score. */
interface Ends {
  place: number;
  /** The bins' offsets, from the highest such score down. */
  order: Int32Array;
}

/** `all` is the bins and then, from `looseFrom`, the loose ones. Only those need sorting. */
function endsOf(all: Bins, looseFrom: number, place: number): Ends {
  const loose = Array.from({ length: (all.length - looseFrom) / STRIDE }, (_, k) => looseFrom + k * STRIDE);
  loose.sort((a, b) => all[a + place] - all[b + place]);
  const order = new Int32Array(all.length / STRIDE);
  for (let k = 0, at = looseFrom - STRIDE, next = loose.length - 1; k < order.length; k++) {
    if (next >= 0 && (at < 0 || all[loose[next] + place] > all[at + place])) order[k] = loose[next--];
    else {
      order[k] = at;
      at -= STRIDE;
    }
  }
  return { place, order };
}

/** For each bin, at its offset: the weight by label of the bins whose `theirs` is at or above its `own`. */
function weightsAbove(all: Bins, theirs: Ends, own: Ends, unit: number): Float64Array {
  const above = new Float64Array(all.length);
  const { order, place } = theirs;
  let [next, negatives, positives, beyond, last] = [0, 0, 0, 0, NaN];
  for (let k = 0; k < order.length; k++) {
    const at = own.order[k];
    const score = all[at + own.place];
    if (score !== last) beyond = positives;
    for (last = score; next < order.length && all[order[next] + place] >= score; next++) {
      negatives += all[order[next] + NEGATIVE] * unit;
      positives += all[order[next] + POSITIVE] * unit;
      if (all[order[next] + place] > score) beyond = positives;
    }
    above[at + NEGATIVE] = negatives;
    above[at + POSITIVE] = positives;
    above[at + BEYOND] = beyond;
  }
  return above;
}

type Range = [lower: number, upper: number];

function boundsOf({ bins, loose }: Detailed, unit: number): Record<keyof Ranking, Range> {
  const all = concat([bins, loose]);
  const [least, greatest] = [endsOf(all, bins.length, LEAST), endsOf(all, bins.length, GREATEST)];
  const [surely, maybe] = [weightsAbove(all, least, greatest, unit), weightsAbove(all, greatest, least, unit)];
  let [negatives, positives, fewestPairs, mostPairs, worst, best] = [0, 0, 0, 0, 0, 0];
  for (let at = 0; at < all.length; at += STRIDE) {
    const n = all[at + NEGATIVE] * unit;
    const p = all[at + POSITIVE] * unit;
    negatives += n;
    positives += p;
    fewestPairs += (n * (surely[at + POSITIVE] + surely[at + BEYOND])) / 2;
    mostPairs += (n * (maybe[at + POSITIVE] + maybe[at + BEYOND])) / 2;
    if (p === 0) continue;
    const taken = surely[at + POSITIVE] + maybe[at + NEGATIVE];
    const isTie = all[at + LEAST] === all[at + GREATEST];
    worst += isTie ? p * (surely[at + POSITIVE] / taken) : p - maybe[at + NEGATIVE] * logGrowth(taken, p);
    best += p * (maybe[at + POSITIVE] / (maybe[at + POSITIVE] + surely[at + NEGATIVE]));
  }
  const pairs = negatives * positives;
  return { auc: [fewestPairs / pairs, mostPairs / pairs], averagePrecision: [worst / positives, best / positives] };
}

/** The bins with each loose one shared out among those that it overlaps, as their own weight of that label lies. */
export function likeliestBins({ bins, loose }: Detailed): Bins {
  const shared = bins.slice();
  for (let at = 0; at < loose.length; at += STRIDE) {
    const last = Math.max(0, lastFrom(bins, loose[at + GREATEST]));
    const before = lastFrom(bins, loose[at + LEAST]);
    const first = Math.min(
      last,
      before >= 0 && bins[before + GREATEST] >= loose[at + LEAST] ? before : before + STRIDE,
    );
    for (let label = NEGATIVE as number; label <= POSITIVE; label++) {
      let own = 0;
      for (let k = first; k <= last; k += STRIDE) own += bins[k + label];
      const even = STRIDE / (last - first + STRIDE);
      for (let k = first; k <= last; k += STRIDE)
        shared[k + label] += loose[at + label] * (own > 0 ? bins[k + label] / own : even);
    }
  }
  return shared;
}

/** `likeliest`, the ranking of `likeliestBins`, with the tighter of the detail's bounds and those of the `coarse` bins. */
export function withBounds(likeliest: Ranking, coarse: Ranking, detailed: Detailed, weight: number): Ranking {
  const ranges = boundsOf(detailed, unitScale(weight));
  const figure = (name: keyof Ranking): Bounded => {
    const lower = Math.max(ranges[name][0], coarse[name].lower);
    const upper = Math.min(ranges[name][1], coarse[name].upper);
    const value = clamp(likeliest[name].value, lower, upper);
    return bounded(value, value - lower, upper - value);
  };
  return { auc: { ...likeliest.auc, ...figure("auc") }, averagePrecision: figure("averagePrecision") };
}

/**
 * Bins that do not overlap, for choosing thresholds. Positives lie as low as they can and negatives as high, so a
 * threshold does at least as well as it seems to.
 */
export function cautiousBins({ bins, loose }: Detailed): Bins {
  if (loose.length === 0) return bins;
  const all = concat([bins, loose]);
  const cuts = new Float64Array(all.length);
  let size = 0;
  for (const at of endsOf(all, bins.length, LEAST).order.reverse()) {
    if (size === 0 || all[at + LEAST] > cuts[(size - 1) * STRIDE + LEAST])
      cuts.fill(all[at + LEAST], size * STRIDE + LEAST, ++size * STRIDE);
  }
  for (let at = 0; at < all.length; at += STRIDE) {
    const top = lastFrom(cuts, all[at + GREATEST], size);
    cuts[lastFrom(cuts, all[at + LEAST], size) + POSITIVE] += all[at + POSITIVE];
    cuts[top + NEGATIVE] += all[at + NEGATIVE];
    cuts[top + GREATEST] = Math.max(cuts[top + GREATEST], all[at + GREATEST]);
  }
  return keepWhere(cuts, (at) => cuts[at + NEGATIVE] + cuts[at + POSITIVE] > 0);
}
