import { sum } from "../../metrics/arithmetic.js";
import type { ClassTally } from "../../metrics/confusion.js";
import { samplingIntervals } from "../../metrics/intervals.js";
import { kishSize, proportionSize } from "../../metrics/sample-size.js";
import type { LabelledBasics, ReportOptions } from "../shared/types.js";
import { type ClassBreakdown, type CoreState, classBreakdown } from "./class-figures.js";

type Judged = "accuracy" | "subsetAccuracy" | "hammingLoss";

/** The figures of a model that picks any number of classes. As in scikit-learn, `accuracy` is `subsetAccuracy`. */
export interface MultilabelReport extends LabelledBasics, ClassBreakdown, Record<Judged, number> {
  kind: "multilabel";
  /** The mean over classes of the two-class log loss. */
  logLoss: number;
  /** The mean over classes of the two-class Brier score. */
  brier: number;
  effectiveSampleSize: Record<Judged, number>;
}

interface MultilabelState extends CoreState {
  tallies: ClassTally[];
  seen: boolean[];
  /** A weight and a sum of squares for events with a mistake, then for those without. */
  subsets: Float64Array;
}

/** `state` has its classes in report order. */
export function multilabelReport(
  state: MultilabelState,
  options: ReportOptions & { zeroDivision: number },
): MultilabelReport {
  const { classes, tallies, summaries } = state;
  const [wrong, wrongSquares, right, rightSquares] = state.subsets;
  const weight = right + wrong;
  const eventSize = kishSize(weight, rightSquares + wrongSquares);
  const subsetSize = proportionSize(right, rightSquares, wrong, wrongSquares);
  const report: MultilabelReport = {
    kind: "multilabel",
    count: state.count,
    scoredCount: state.scoredCount,
    weight,
    accuracy: right / weight,
    subsetAccuracy: right / weight,
    hammingLoss: Math.min(1, sum(tallies, ({ fp, fn }) => fp + fn) / weight / (classes.length - +state.hasOther)),
    ...classBreakdown({ ...state, eventSize }, options.zeroDivision, options.beta),
    logLoss: sum(summaries, (summary) => summary.logLoss) / summaries.length,
    brier: sum(summaries, (summary) => summary.brier) / summaries.length,
    // An event's mistakes may all come together, so it counts as one trial however many classes there are.
    effectiveSampleSize: { accuracy: subsetSize, subsetAccuracy: subsetSize, hammingLoss: eventSize },
  };
  if (options.confidence !== undefined) report.intervals = samplingIntervals(report, options.confidence);
  return report;
}
