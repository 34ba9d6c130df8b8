// What unlabelled traffic is compared with.

import { InvalidOptionError, show } from "../base/errors.js";
import type { Bins } from "../histogram/bins.js";
import { sum } from "../metrics/arithmetic.js";
import { type Calibration, calibrate } from "../metrics/isotonic.js";
import type { TaskAccumulator } from "./restore.js";
import type { ScoreSummary } from "./score-summary.js";
import { sizeOfPairs } from "./sums.js";
import type { TrafficSettings } from "./traffic-options.js";
import type { AnyAccumulator } from "./types.js";

/** What a labelled accumulator knows that traffic can use. */
export interface Outcomes {
  /** The weight of each predicted class. */
  predicted: [string, number][];
  size: number;
  /** Against the label or, for many classes, against whether the prediction was right. */
  scores: ScoreSummary;
  /** The weight of each of those two outcomes, with the events that have no score. */
  weights: number[];
}

/** How some predictions are spread, whatever their labels. */
export interface Spread {
  /** The share of each predicted class. */
  shares: Map<string, number>;
  size: number;
  bins: Bins;
  scoredSize: number;
}

/** A healthy time, ready to compare traffic with. A part that it lacks leaves the figures that need it undefined. */
export interface Reference {
  task: "binary" | "multiclass";
  /** For drift. */
  spread?: Spread;
  /** For estimates. */
  calibration?: Calibration;
  /** What it lacks, as the end of a sentence that starts with "the reference". */
  problem?: string;
  /** True when it is empty or has one class. Only a slice of a reference may be so. */
  isTooSmall?: boolean;
}

/** What one event weighs in each of some pairs of a weight and a sum of squares. */
export function unitsOf(pairs: Float64Array): number[] {
  return [0, 2].map((at) => (pairs[at] > 0 ? pairs[at + 1] / pairs[at] : 0));
}

/** The reference that some labelled events make. */
export function referenceOf(labelled: TaskAccumulator): Reference {
  if (labelled.kind !== "binary" && labelled.kind !== "multiclass")
    throw new InvalidOptionError(
      "reference",
      undefined,
      `must be a labelled binary or multiclass accumulator, and its kind is ${show(labelled.kind)}.`,
    );
  const { kind: task } = labelled;
  const { predicted, size, scores, weights } = labelled.outcomes();
  const total = sum(weights, (weight) => weight);
  if (total === 0) return { task, problem: "has no labelled events", isTooSmall: true };
  const [bins, pairs] = [scores.bins(), scores.pairs()];
  const shares = new Map(predicted.map(([name, weight]) => [name, weight / total]));
  const spread = { shares, size, bins, scoredSize: sizeOfPairs(pairs) };
  const lacking = (bins.length > 0 ? [pairs[0], pairs[2]] : weights).indexOf(0);
  if (lacking >= 0) {
    const only =
      task === "binary" ? ["positive labels", "negative labels"] : ["right predictions", "wrong predictions"];
    return { task, spread, problem: `has one class, only ${only[lacking]}`, isTooSmall: true };
  }
  if (bins.length === 0) return { task, spread, problem: "has no scores" };
  return { task, spread, calibration: calibrate(bins, unitsOf(pairs)) };
}

/** Throws unless a labelled accumulator reads events as some traffic does. */
function checkSameReading(labelled: TaskAccumulator, traffic: TrafficSettings): void {
  const theirs: Record<string, unknown> = { task: labelled.kind, ...labelled.options };
  const ours: Record<string, unknown> = { ...traffic, task: traffic.task ?? labelled.kind };
  const names = labelled.kind === "binary" ? ["task", "positive", "threshold"] : ["task"];
  const name = names.find((each) => theirs[each] !== ours[each]);
  if (name === undefined) return;
  const [there, here] = [theirs[name], ours[name]].map((value) => (value === undefined ? "not set" : show(value)));
  throw new InvalidOptionError(
    "reference",
    undefined,
    `has other options: ${name} is ${there} in it, and ${here} here.`,
  );
}

/** The reference that a user has given for some traffic. Only a slice of one may be empty, or have one class. */
export function givenReference(given: AnyAccumulator, traffic: TrafficSettings, isSlice = false): Reference {
  const labelled = ((given as { overall?: unknown }).overall ?? given) as TaskAccumulator;
  const reference = referenceOf(labelled);
  checkSameReading(labelled, traffic);
  if (!isSlice && reference.isTooSmall)
    throw new InvalidOptionError("reference", undefined, `${reference.problem}. Take it from a longer healthy time.`);
  return reference;
}
