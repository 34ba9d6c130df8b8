// What unlabelled traffic is compared with.

import { InvalidOptionError, show } from "../../base/errors.js";
import type { Bins } from "../../histogram/bins.js";
import { sum } from "../../metrics/arithmetic.js";
import { type Calibration, calibrate } from "../../metrics/isotonic.js";
import type { TaskAccumulator } from "../labelled.js";
import { sizeOfPairs } from "../shared/sums.js";
import type { AnyAccumulator, ReportOptions, Task } from "../shared/types.js";
import type { TaskReport } from "../task-report.js";
import type { TrafficSettings } from "./traffic-options.js";

/** What the figures would be if scores meant what they did in the reference. Many classes have only `accuracy`. */
export interface Estimated {
  accuracy: number;
  precision: number;
  recall: number;
  f1: number;
  auc: number;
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
  /** For estimates, with the effective number of the labelled scores that it rests on. */
  calibration?: Calibration & { size: number };
  /** What its labelled events came to. */
  figures?: Estimated;
  /** The same in full, for a rule to compare with. */
  report?: () => TaskReport;
  /** True when it has predictions alone, and so gives only drift. */
  isUnlabelled?: boolean;
  /** Whether to estimate even from scores that are stuck, or lie where it has no labels. */
  extrapolates?: boolean;
  /** What it lacks, as the end of a sentence that starts with "the reference". */
  problem?: string;
  /** True when it is empty or has one class. Only a slice of a reference may be so. */
  isTooSmall?: boolean;
}

/** What one event weighs in each of some pairs of a weight and a sum of squares. */
export function unitsOf(pairs: Float64Array): number[] {
  return [0, 2].map((at) => (pairs[at] > 0 ? pairs[at + 1] / pairs[at] : 0));
}

function figuresOf(labelled: TaskAccumulator, [wrong, right]: readonly number[]): Estimated {
  if (labelled.kind !== "binary")
    return { accuracy: right / (wrong + right), precision: NaN, recall: NaN, f1: NaN, auc: NaN };
  const { accuracy, precision, recall, f1, auc } = labelled.report();
  return { accuracy, precision, recall, f1, auc: auc.value };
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
  const known: Reference = {
    task,
    spread,
    figures: figuresOf(labelled, weights),
    report: () => labelled.report({ maxMatrix: 0 }),
  };
  const lacking = (bins.length > 0 ? [pairs[0], pairs[2]] : weights).indexOf(0);
  if (lacking >= 0) {
    const only =
      task === "binary" ? ["positive labels", "negative labels"] : ["right predictions", "wrong predictions"];
    return { ...known, problem: `has one class, only ${only[lacking]}`, isTooSmall: true };
  }
  if (bins.length === 0) return { ...known, problem: "has no scores" };
  return { ...known, calibration: { ...calibrate(bins, unitsOf(pairs)), size: spread.scoredSize } };
}

/** What a reference needs of a traffic accumulator. */
interface Unlabelled {
  kind: "traffic";
  options: object;
  summary(): Spread & { task: Task; weight: number };
}

/** The reference that predictions with no labels make. */
export function unlabelledReference(traffic: Unlabelled): Reference {
  const spread = traffic.summary();
  const { task } = spread;
  if (task === "multilabel") throw new InvalidOptionError("reference", undefined, "must be binary or multiclass.");
  const reference = { task, isUnlabelled: true };
  return spread.weight > 0 ? { ...reference, spread } : { ...reference, problem: "has no events", isTooSmall: true };
}

/** Throws unless a reference's accumulator reads events as some traffic does. */
function checkSameReading(options: object, task: Reference["task"], traffic: TrafficSettings): void {
  const theirs: Record<string, unknown> = { ...options, task };
  const ours: Record<string, unknown> = { ...traffic, task: traffic.task ?? task };
  const names = task === "binary" ? ["task", "positive", "threshold"] : ["task"];
  const name = names.find((each) => theirs[each] !== ours[each]);
  if (name === undefined) return;
  const [there, here] = [theirs[name], ours[name]].map((value) => (value === undefined ? "not set" : show(value)));
  throw new InvalidOptionError(
    "reference",
    undefined,
    `has other options: ${name} is ${there} in it, and ${here} here.`,
  );
}

/** @internal The reference that a user has given for some traffic. Only a slice of one may be empty, or have one class. */
export function givenReference(
  given: AnyAccumulator,
  traffic: TrafficSettings,
  { referenceTraffic, isReferenceSlice: isSlice }: ReportOptions,
): Reference {
  const wholeOf = (each: AnyAccumulator): unknown => (each as { overall?: unknown }).overall ?? each;
  const whole = wholeOf(given) as TaskAccumulator | Unlabelled;
  const reference = whole.kind === "traffic" ? unlabelledReference(whole) : referenceOf(whole);
  checkSameReading(whole.options, reference.task, traffic);
  if (referenceTraffic) reference.spread = unlabelledReference(wholeOf(referenceTraffic) as Unlabelled).spread;
  if (!isSlice && reference.isTooSmall)
    throw new InvalidOptionError("reference", undefined, `${reference.problem}. Take it from a longer healthy time.`);
  return reference;
}
