import { type Cell, matrixFigures, tallyClasses } from "../../metrics/confusion.js";
import { samplingIntervals } from "../../metrics/intervals.js";
import type { Auc, Bounded } from "../../metrics/ranking.js";
import {
  type BinaryCounts,
  f1,
  falsePositiveRate,
  fBeta,
  precision,
  recall,
  specificity,
} from "../../metrics/ratios.js";
import { classSizes } from "../../metrics/sample-size.js";
import type { ScoreSummary } from "../shared/score-summary.js";
import type { LabelledBasics, ReportOptions } from "../shared/types.js";

type Ratios = "accuracy" | "balancedAccuracy" | "precision" | "recall" | "f1" | "specificity" | "falsePositiveRate";

/** The figures of a two-class model. docs/reference/metrics.md gives the meaning of each. */
export interface BinaryReport extends LabelledBasics, Record<Ratios | "mcc" | "kappa", number> {
  kind: "binary";
  confusion: BinaryCounts;
  /** The accuracy of always guessing the commonest label. */
  baselineAccuracy: number;
  /** Present when `beta` was asked for. */
  fBeta?: number;
  auc: Auc;
  averagePrecision: Bounded;
  logLoss: number;
  brier: number;
  expectedCalibrationError: number;
  /** How many unweighted trials each figure is worth. Intervals and alerts rest on it. */
  effectiveSampleSize: Record<Ratios | "mcc" | "kappa" | "auc", number>;
}

/** What a report is made from. `cells` holds a weight and a sum of squares for each of tn, fp, fn and tp. */
export interface BinaryState {
  count: number;
  scoredCount: number;
  cells: Float64Array;
}

type ScoreFigures = Pick<ScoreSummary, "ranking" | "logLoss" | "brier" | "expectedCalibrationError">;

/** The cells of a `BinaryState`, one by one. */
export function matrixOf(cells: Float64Array): Cell[] {
  return [0, 1, 2, 3].map((cell) => ({
    actual: cell >> 1,
    predicted: cell & 1,
    weight: cells[cell * 2],
    squares: cells[cell * 2 + 1],
  }));
}

export function binaryReport(
  { count, scoredCount, cells }: BinaryState,
  scores: ScoreFigures,
  options: ReportOptions,
): BinaryReport {
  const matrix = matrixOf(cells);
  const tallies = tallyClasses(matrix, 2);
  const [negative, positive] = tallies;
  const whole = matrixFigures(matrix, tallies);
  const confusion = { tp: positive.tp, fp: positive.fp, fn: positive.fn, tn: negative.tp };
  const sizes = classSizes(positive, positive.squares);
  const negatives = classSizes(negative, negative.squares).recall;
  const { auc, averagePrecision, size } = scores.ranking();
  const report: BinaryReport = {
    kind: "binary",
    count,
    scoredCount,
    weight: whole.weight,
    confusion,
    accuracy: whole.accuracy,
    baselineAccuracy: whole.baselineAccuracy,
    // With one label absent, half of the mean is undefined.
    balancedAccuracy: Number.isNaN(recall(positive) + recall(negative)) ? NaN : whole.balancedAccuracy,
    precision: precision(confusion),
    recall: recall(confusion),
    f1: f1(confusion),
    specificity: specificity(confusion),
    falsePositiveRate: falsePositiveRate(confusion),
    mcc: whole.mcc,
    kappa: whole.kappa,
    auc,
    averagePrecision,
    logLoss: scores.logLoss,
    brier: scores.brier,
    expectedCalibrationError: scores.expectedCalibrationError,
    effectiveSampleSize: {
      accuracy: whole.sizes.accuracy,
      balancedAccuracy: whole.sizes.balancedAccuracy,
      precision: sizes.precision,
      recall: sizes.recall,
      f1: sizes.f1,
      specificity: negatives,
      falsePositiveRate: negatives,
      mcc: whole.sizes.mcc,
      kappa: whole.sizes.kappa,
      auc: size,
    },
  };
  if (options.beta !== undefined) report.fBeta = fBeta(confusion, options.beta);
  if (options.confidence !== undefined) report.intervals = samplingIntervals(report, options.confidence);
  return report;
}
