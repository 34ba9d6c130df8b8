import { sum } from "../../metrics/arithmetic.js";
import { type Cell, matrixFigures, tallyClasses } from "../../metrics/confusion.js";
import { samplingIntervals } from "../../metrics/intervals.js";
import type { Auc } from "../../metrics/ranking.js";
import { kishSize, proportionSize } from "../../metrics/sample-size.js";
import type { ScoreSummary } from "../shared/score-summary.js";
import type { LabelledBasics, ReportOptions } from "../shared/types.js";
import { type ClassBreakdown, type CoreState, classBreakdown } from "./class-figures.js";

/** A dense matrix of more classes than this would be over a million numbers. */
const MAX_DENSE_CLASSES = 1000;
const TOP_CONFUSIONS = 20;

/** One mistake, and the weight of the events that made it. */
export interface Confusion {
  actual: string;
  predicted: string;
  weight: number;
}

type Judged = "accuracy" | "balancedAccuracy" | "mcc" | "kappa" | "topKAccuracy";

/** The figures of a model that picks one of many classes. docs/reference/metrics.md gives the meaning of each. */
export interface MulticlassReport extends LabelledBasics, ClassBreakdown, Record<Judged, number> {
  kind: "multiclass";
  /** `[actual][predicted]`, in `classes` order. Null above 1,000 classes, or fewer in one of many slices. */
  confusion: number[][] | null;
  /** The 20 heaviest mistakes, heaviest first. */
  topConfusions: Confusion[];
  baselineAccuracy: number;
  logLoss: number;
  /** The squared error summed over classes, from 0 to 2. */
  brier: number;
  /** How well the confidence tells right predictions from wrong ones. */
  confidenceAuc: Auc;
  expectedCalibrationError: number;
  effectiveSampleSize: Record<Judged | "confidenceAuc", number>;
}

interface MulticlassState extends CoreState {
  cells: Cell[];
  confidence: ScoreSummary;
  logLossSum: number;
  /** A weight and a sum of squares for misses, then for hits. */
  topK: Float64Array;
}

function dense(cells: readonly Cell[], size: number): number[][] {
  const rows = Array.from({ length: size }, () => new Array<number>(size).fill(0));
  for (const { actual, predicted, weight } of cells) rows[actual][predicted] = weight;
  return rows;
}

/** `state` has its classes and cells in report order. */
export function multiclassReport(
  state: MulticlassState,
  options: ReportOptions & { zeroDivision: number },
): MulticlassReport {
  const { classes, cells, summaries, confidence } = state;
  const tallies = tallyClasses(cells, classes.length);
  const { sizes, ...whole } = matrixFigures(cells, tallies);
  const seen = classes.map(() => false);
  for (const { actual, predicted } of cells) seen[actual] = seen[predicted] = true;
  const eventSize = kishSize(
    whole.weight,
    sum(cells, (cell) => cell.squares),
  );
  const brier = summaries.length > 0 ? sum(summaries, (summary) => summary.brier) : NaN;
  const [misses, missSquares, hits, hitSquares] = state.topK;
  const ranked = confidence.ranking();
  const report: MulticlassReport = {
    kind: "multiclass",
    count: state.count,
    scoredCount: state.scoredCount,
    ...whole,
    confusion:
      classes.length > Math.min(MAX_DENSE_CLASSES, options.maxMatrix ?? Infinity) ? null : dense(cells, classes.length),
    topConfusions: cells
      .filter((cell) => cell.actual !== cell.predicted && cell.weight > 0)
      // Rounded, so that the last bit of a sum, which depends on the order of events, breaks no tie.
      .sort((a, b) => Math.fround(b.weight / whole.weight) - Math.fround(a.weight / whole.weight))
      .slice(0, TOP_CONFUSIONS)
      .map(({ actual, predicted, weight }) => ({ actual: classes[actual], predicted: classes[predicted], weight })),
    ...classBreakdown({ ...state, tallies, seen, eventSize }, options.zeroDivision, options.beta),
    // Brier is NaN exactly when some class's scores are not probabilities.
    logLoss: Number.isNaN(brier) ? NaN : state.logLossSum / summaries[0].weight,
    brier,
    topKAccuracy: hits / (hits + misses),
    confidenceAuc: ranked.auc,
    expectedCalibrationError: confidence.expectedCalibrationError,
    effectiveSampleSize: {
      ...sizes,
      topKAccuracy: proportionSize(hits, hitSquares, misses, missSquares),
      confidenceAuc: ranked.size,
    },
  };
  if (options.confidence !== undefined) report.intervals = samplingIntervals(report, options.confidence);
  return report;
}
