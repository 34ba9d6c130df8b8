import type { Bins } from "../histogram/bins.js";
import { weightAt } from "./drift.js";
import { narrowCopiesBelow } from "./narrow-floats.js";
import { type BinaryCounts, f1, falsePositiveRate, precision, recall } from "./ratios.js";

/** The rates when every score from `threshold` up is called positive. */
export interface RocPoint {
  threshold: number;
  falsePositiveRate: number;
  truePositiveRate: number;
}

/** Precision and recall when every score from `threshold` up is called positive. */
export interface PrecisionRecallPoint {
  threshold: number;
  precision: number;
  recall: number;
}

/** The counts at a threshold, and the weight that is in none of them. */
export interface ConfusionAt extends BinaryCounts {
  unplaced: number;
}

/**
 * What a threshold is chosen for: F1, Youden's J, the most recall within a limit, the most precision at some recall, or
 * the least cost, given that of a false positive and of a false negative.
 */
export type ThresholdGoal =
  | "f1"
  | "youden"
  | { maxFalsePositiveRate: number }
  | { minPrecision: number }
  | { minRecall: number }
  | { cost: { fp: number; fn: number } };

/** A threshold with the figures that it gives on the scored events. Inside a crowd of scores it may do a little better. */
export interface OperatingPoint {
  threshold: number;
  confusion: BinaryCounts;
  precision: number;
  recall: number;
  f1: number;
  falsePositiveRate: number;
}

function pointAt(threshold: number, confusion: BinaryCounts): OperatingPoint {
  return {
    threshold,
    confusion,
    precision: precision(confusion),
    recall: recall(confusion),
    f1: f1(confusion),
    falsePositiveRate: falsePositiveRate(confusion),
  };
}

/** One exact point for each bin, from the highest threshold down. A bin's least score cuts no bin in two. */
function operatingPoints(bins: Bins): OperatingPoint[] {
  const below: [number, number][] = [];
  for (let at = 0, tn = 0, fn = 0; at < bins.length; tn += bins[at], fn += bins[at + 1], at += 4) below.push([tn, fn]);
  let tp = 0;
  let fp = 0;
  return below.reverse().map(([tn, fn], index) => {
    const at = bins.length - 4 * (index + 1);
    fp += bins[at];
    tp += bins[at + 1];
    return pointAt(bins[at + 2], { tp, fp, fn, tn });
  });
}

/** The ROC curve from threshold Infinity down. Empty when there are no bins. */
export function rocCurve(bins: Bins): RocPoint[] {
  const curve = operatingPoints(bins).map((point) => ({
    threshold: point.threshold,
    falsePositiveRate: point.falsePositiveRate,
    truePositiveRate: point.recall,
  }));
  if (curve.length === 0) return curve;
  // Times 0, so that a rate which is undefined stays NaN.
  const origin = { falsePositiveRate: curve[0].falsePositiveRate * 0, truePositiveRate: curve[0].truePositiveRate * 0 };
  return [{ threshold: Infinity, ...origin }, ...curve];
}

/** The precision-recall curve from the highest threshold down. */
export function precisionRecallCurve(bins: Bins): PrecisionRecallPoint[] {
  return operatingPoints(bins).map((point) => ({
    threshold: point.threshold,
    precision: point.precision,
    recall: point.recall,
  }));
}

/** The counts at any threshold. A bin with scores on both sides of it is `unplaced`. */
export function confusionAt(bins: Bins, threshold: number): ConfusionAt {
  const counts = { tp: 0, fp: 0, fn: 0, tn: 0, unplaced: 0 };
  for (let at = 0; at < bins.length; at += 4) {
    if (bins[at + 2] >= threshold) {
      counts.fp += bins[at];
      counts.tp += bins[at + 1];
    } else if (bins[at + 3] < threshold) {
      counts.tn += bins[at];
      counts.fn += bins[at + 1];
    } else {
      counts.unplaced += weightAt(bins, at);
    }
  }
  return counts;
}

function merit(point: OperatingPoint, goal: ThresholdGoal): number {
  if (goal === "f1") return Number.isNaN(point.recall) ? NaN : point.f1;
  if (goal === "youden") return point.recall - point.falsePositiveRate;
  if ("cost" in goal) return -(goal.cost.fp * point.confusion.fp + goal.cost.fn * point.confusion.fn);
  if ("minRecall" in goal) return point.recall >= goal.minRecall ? point.precision : NaN;
  const allowed =
    "minPrecision" in goal
      ? point.precision >= goal.minPrecision
      : point.falsePositiveRate <= goal.maxFalsePositiveRate;
  return allowed ? point.recall : NaN;
}

/**
 * The point that serves the goal best; undefined when none meets it. Of equals it is the highest threshold, but for
 * `minRecall` the one with most recall. Where it is cheapest to flag nothing, the threshold is Infinity.
 */
export function bestThreshold(bins: Bins, goal: ThresholdGoal): OperatingPoint | undefined {
  const points = operatingPoints(bins);
  if (typeof goal === "object" && "minRecall" in goal) points.reverse();
  if (typeof goal === "object" && "cost" in goal && points.length > 0) {
    const { tp, fp } = points[points.length - 1].confusion;
    points.unshift(pointAt(Infinity, { tp: 0, fp: 0, fn: tp, tn: fp }));
  }
  let best: OperatingPoint | undefined;
  let most = -Infinity;
  for (const point of points) {
    const value = merit(point, goal);
    if (value > most) [best, most] = [point, value];
  }
  return best;
}

/** The number with the fewest digits that parts the scores as a point's threshold does. */
export function plainestThreshold(bins: Bins, threshold: number): number {
  let below = -Infinity;
  for (let at = 0; at < bins.length && bins[at + 2] < threshold; at += 4) below = bins[at + 3];
  const inside = below > -Infinity ? below / 2 + threshold / 2 : threshold;
  for (let digits = 1; digits < 17; digits++)
    for (const near of [threshold, inside]) {
      const rounded = Number(near.toPrecision(digits));
      if (rounded > below && rounded <= threshold && !narrowCopiesBelow(rounded).includes(below)) return rounded;
    }
  return threshold;
}

/** Whether some decisions can be those of a threshold: each cell then has all that the threshold surely puts in it. */
export function followsThreshold(decisions: BinaryCounts, at: BinaryCounts): boolean {
  return (["tp", "fp", "fn", "tn"] as const).every((cell) => decisions[cell] >= at[cell] * (1 - 1e-9));
}

/** A stretch of scores, with the weight of each label in it. */
export interface ScoreBin {
  least: number;
  greatest: number;
  negative: number;
  positive: number;
}

/** The bins as plain objects, by rising score. */
export function scoreBins(bins: Bins): ScoreBin[] {
  return Array.from({ length: bins.length / 4 }, (_, index) => {
    const [negative, positive, least, greatest] = bins.subarray(index * 4, index * 4 + 4);
    return { least, greatest, negative, positive };
  });
}

/** The most positive weight that there can be among so much of the highest scores. */
export function mostPositivesInTop(bins: Bins, weight: number): number {
  let positives = 0;
  for (let at = bins.length - 4, left = weight; at >= 0 && left > 0; left -= weightAt(bins, at), at -= 4)
    positives += Math.min(left, bins[at + 1]);
  return positives;
}
