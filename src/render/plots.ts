// The plots as standalone SVG text, for library users.

import { overallReport, type Report } from "../accumulators/report.js";
import { pathOption } from "../base/checks.js";
import { InvalidOptionError } from "../base/errors.js";
import type { ReliabilityPoint } from "../metrics/calibration.js";
import type { PrecisionRecallPoint, RocPoint, ScoreBin } from "../metrics/curves.js";
import { type Curves, calibrationChart, precisionRecallChart, rocChart } from "./curve-plots.js";
import { heatMap } from "./heat-map.js";
import type { HtmlOptions } from "./html-report.js";
import { bySide, scoreChart } from "./score-plot.js";
import type { ClassNames } from "./summary.js";
import { matrixOf } from "./tables.js";
import { timeChart } from "./time-plot.js";
import { latestWindows, type PlottedWindow, pointOf } from "./windows.js";

const MAX_HEAT_CLASSES = 16;

/** One ROC curve, or a Map of up to eight by name: `rocPlot(accumulator.rocCurve())`. */
export function rocPlot(curves: Curves<RocPoint>): string {
  return rocChart(curves).text;
}

/** One precision-recall curve, or a Map of up to eight: `precisionRecallPlot(accumulator.precisionRecallCurve())`. */
export function precisionRecallPlot(curves: Curves<PrecisionRecallPoint>): string {
  return precisionRecallChart(curves).text;
}

/** A reliability curve: `calibrationPlot(accumulator.reliabilityCurve())`. */
export function calibrationPlot(curve: readonly ReliabilityPoint[]): string {
  return calibrationChart(curve).text;
}

/** The spread of scores for each label: `scorePlot(accumulator.scoreBins())`. */
export function scorePlot(
  bins: readonly ScoreBin[],
  { negative = "negative", positive = "positive" }: ClassNames = {},
): string {
  return scoreChart(bySide(bins, [negative, positive])).text;
}

/** The confusion matrix as a heat map, of the 16 most confused classes if there are more: `confusionPlot(report)`. */
export function confusionPlot(report: Report, names: ClassNames = {}): string {
  const matrix = matrixOf(overallReport(report), names, MAX_HEAT_CLASSES);
  if (!matrix) throw new InvalidOptionError("report", undefined, "has no confusion matrix to plot.");
  return heatMap(matrix).text;
}

/** Figures between 0 and 1 over windows: `timePlot(windows, ["recall", "auc"])`. */
export function timePlot(
  windows: readonly PlottedWindow[],
  metrics: readonly string[],
  { axis }: Pick<HtmlOptions, "axis"> = {},
): string {
  for (const metric of metrics) pathOption("metrics", metric);
  const points = latestWindows(windows).map((window) => pointOf(window, metrics));
  return timeChart(points, { title: "Over time", paths: metrics, axis: { timed: axis !== "events" }, width: 800 }).text;
}
