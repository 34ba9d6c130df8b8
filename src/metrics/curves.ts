import type { Bins } from "../histogram/bins.js";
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

/** What a threshold is chosen for: F1, Youden's J, or the most recall within a limit. */
export type ThresholdGoal = "f1" | "youden" | { maxFalsePositiveRate: number } | { minPrecision: number };

/** A threshold with the exact figures that it gives on the scored events. */
export interface OperatingPoint {
  threshold: number;
  confusion: BinaryCounts;
  precision: number;
  recall: number;
  f1: number;
  falsePositiveRate: number;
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
    const confusion = { tp, fp, fn, tn };
    return {
      threshold: bins[at + 2],
      confusion,
      precision: precision(confusion),
      recall: recall(confusion),
      f1: f1(confusion),
      falsePositiveRate: falsePositiveRate(confusion),
    };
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
      counts.unplaced += bins[at] + bins[at + 1];
    }
  }
  return counts;
}

function merit(point: OperatingPoint, goal: ThresholdGoal): number {
  if (goal === "f1") return Number.isNaN(point.recall) ? NaN : point.f1;
  if (goal === "youden") return point.recall - point.falsePositiveRate;
  const allowed =
    "minPrecision" in goal
      ? point.precision >= goal.minPrecision
      : point.falsePositiveRate <= goal.maxFalsePositiveRate;
  return allowed ? point.recall : NaN;
}

/** The point that serves the goal best; of equals, the highest threshold. Undefined when none meets it. */
export function bestThreshold(bins: Bins, goal: ThresholdGoal): OperatingPoint | undefined {
  let best: OperatingPoint | undefined;
  let most = -Infinity;
  for (const point of operatingPoints(bins)) {
    const value = merit(point, goal);
    if (value > most) [best, most] = [point, value];
  }
  return best;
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
