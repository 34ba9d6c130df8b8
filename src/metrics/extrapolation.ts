// Traffic of which a calibration knows too little to estimate anything.

import type { Bins } from "../histogram/bins.js";
import { weightAt, weightIn } from "./drift.js";
import type { Calibration, Step } from "./isotonic.js";

/** Some scores of the traffic, with their share of it. */
export interface ScoreRange {
  from: number;
  to: number;
  share: number;
}

/** The fewest events that show anything. */
const LEAST_EVENTS = 20;
/** Scores that differ by less than this share of their size count as one. */
const SAME_SCORE = 1e-4;
/** A gap in the labels matters once it holds this share of a decision's events, whose rate is open by as much. */
const MATERIAL = 0.1;
/** A gap under this share of the range of all scores is bridged by its neighbours, as between a tree's leaves. */
const NARROW = 0.05;

function shareTouching(bins: Bins, { from, to }: ScoreRange): number {
  let weight = 0;
  for (let at = 0; at < bins.length; at += 4)
    if (bins[at + 3] >= from && bins[at + 2] <= to) weight += weightAt(bins, at);
  return weight / weightIn(bins);
}

/** The one score that half of some traffic has, if the calibration's events have it far less often. */
export function stuckScores(traffic: Bins, size: number, { bins }: Calibration): ScoreRange | undefined {
  const total = weightIn(traffic);
  for (let first = 0, last = 0, weight = 0; last < traffic.length; last += 4) {
    const to = traffic[last + 3];
    weight += weightAt(traffic, last);
    for (; first <= last && to - traffic[first + 2] > SAME_SCORE * Math.abs(to); first += 4)
      weight -= weightAt(traffic, first);
    const range = { from: traffic[first + 2], to, share: weight / total };
    if (range.share >= 0.5 && range.share * size >= LEAST_EVENTS)
      return shareTouching(bins, range) < range.share / 10 ? range : undefined;
  }
  return undefined;
}

/** How far apart the rates may be just below and just above the gap before the bin that starts at `at`. */
function rateGap({ bins, steps, stepOfBin }: Calibration, at: number): number {
  const bound = ({ rate, variance }: Step, sign: number): number => rate + sign * 2 * Math.sqrt(variance);
  const below = at === 0 ? 0 : bound(steps[stepOfBin[at / 4 - 1]], -1);
  return Math.min(1, at === bins.length ? 1 : bound(steps[stepOfBin[at / 4]], 1)) - Math.max(0, below);
}

/**
 * Scores that lie between two of a calibration's, or past its ends, in numbers that chance does not explain. Of n
 * labelled scores drawn as the traffic's are, the widest gap holds under (ln n + 7) / n of it but one time in 1,000.
 */
export function unlabelledScores(
  traffic: Bins,
  size: number,
  calibration: Calibration,
  labelledSize: number,
): ScoreRange | undefined {
  const { bins } = calibration;
  const gaps = new Map<number, { from: number; to: number; weights: number[] }>();
  const totals = [0, 0];
  for (let at = 0, next = 0; at < traffic.length; at += 4) {
    const [from, to] = [traffic[at + 2], traffic[at + 3]];
    while (bins[next + 3] < from) next += 4;
    for (const side of [0, 1]) totals[side] += traffic[at + side];
    if (bins[next + 2] <= to) continue;
    const gap = gaps.get(next) ?? { from, to, weights: [0, 0] };
    gaps.set(next, { ...gap, to, weights: gap.weights.map((weight, side) => weight + traffic[at + side]) });
  }
  const range = Math.max(bins[bins.length - 1], traffic[traffic.length - 1]) - Math.min(bins[2], traffic[2]);
  const least = Math.max((2 * (Math.log(labelledSize) + 7)) / labelledSize, LEAST_EVENTS / size);
  for (const [at, { from, to, weights }] of gaps) {
    const share = (weights[0] + weights[1]) / (totals[0] + totals[1]);
    const isMaterial = weights.some((weight, side) => weight / totals[side] >= MATERIAL);
    const isWide = (bins[at + 2] ?? to) - (bins[at - 1] ?? from) >= NARROW * range;
    if (share >= least && isMaterial && isWide && rateGap(calibration, at) > MATERIAL) return { from, to, share };
  }
  return undefined;
}
