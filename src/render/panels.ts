// The panels on labelled events that the HTML report and the dashboard share.

import { BinaryAccumulator } from "../accumulators/binary/binary.js";
import type { BinaryReport } from "../accumulators/binary/binary-report.js";
import type { ClassBreakdown } from "../accumulators/classes/class-figures.js";
import { MultilabelAccumulator } from "../accumulators/classes/multilabel.js";
import type { TaskAccumulator } from "../accumulators/labelled.js";
import { MATRIX_CELLS } from "../accumulators/shared/binary-classes.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { CLASS_COLOURS, MISTAKE, NEUTRAL } from "./colours.js";
import { calibrationChart, precisionRecallChart, rocChart } from "./curve-plots.js";
import { matrixTable, matrixWidth } from "./heat-map.js";
import { inNameOrder } from "./names.js";
import { CARD_WIDTH, type Panel, picturePanel, table, tablePanel } from "./panel.js";
import { bySide, scoreChart } from "./score-plot.js";
import { type ClassNames, headlines, mainFigures } from "./summary.js";
import {
  binaryNames,
  classTable,
  confusionTable,
  labelCountTable,
  MANY_CLASSES,
  type Matrix,
  matrixOf,
  weakestClasses,
} from "./tables.js";
import { thresholdInUse } from "./thresholds.js";

const MAX_MATRIX_CLASSES = 25;
const MAX_WEAKEST = 20;
const CHANCE = "A model with no skill would follow the dashed line.";

/** The classes that have a colour, in the order of their colours. */
export function largestClasses({ classes, perClass }: ClassBreakdown): string[] {
  const largest = classes.toSorted((a, b) => perClass[b].support - perClass[a].support);
  return inNameOrder(largest.slice(0, CLASS_COLOURS.length));
}

/** A matrix spans the page unless all of it fits a card. */
export function matrixPanel(
  title: string,
  matrix: Matrix,
  note?: string,
  eventsOf?: Parameters<typeof matrixTable>[1],
): Panel {
  const isWide = matrix.classes.length > 5 || matrixWidth(matrix) > 0.6 * CARD_WIDTH;
  return tablePanel(title, matrixTable(matrix, eventsOf), { note, isWide });
}

/** The confusion matrix, or what stands for it. With `listsEvents`, its cells are buttons. */
export function mistakePanels(report: TaskReport, names: ClassNames, most: number, listsEvents = false): Panel[] {
  if (report.kind === "multilabel") {
    const labels = inNameOrder(report.classes).slice(0, most);
    return [tablePanel("Counts for each label", labelCountTable(report, labels), { note: cutNote(report, most) })];
  }
  const matrix = matrixOf(report, names, MAX_MATRIX_CLASSES);
  const mistakes = confusionTable(report);
  const which = matrix?.cut ? `These are the ${MAX_MATRIX_CLASSES} classes that are confused most. ` : "";
  const note = `${which}Mistakes are brown, and the shade is the share of the row.${listsEvents ? " Click a count to list its events." : ""}`;
  const eventsOf = (a: number, p: number): string => {
    const [label, prediction] = [a, p].map((k) => matrix?.classes[k] ?? "");
    return String(
      new URLSearchParams(report.kind === "binary" ? { cell: MATRIX_CELLS[2 * a + p] } : { label, prediction }),
    );
  };
  return [
    ...(matrix ? [matrixPanel("Confusion matrix", matrix, note, listsEvents ? eventsOf : undefined)] : []),
    ...(mistakes.length > 1 && (matrix?.classes.length ?? Infinity) > 2
      ? [tablePanel("Commonest mistakes", mistakes)]
      : []),
  ];
}

function binaryCurves(accumulator: BinaryAccumulator, report: BinaryReport): Panel[] {
  if (Number.isNaN(report.auc.value)) return [];
  const threshold = thresholdInUse(accumulator, report);
  const text = threshold === undefined ? "given predictions" : `threshold ${threshold}`;
  const { falsePositiveRate, recall, precision } = report;
  const note = `The ring marks the decisions in use. ${CHANCE}`;
  return [
    picturePanel("ROC curve", rocChart(accumulator.rocCurve(), { x: falsePositiveRate, y: recall, text }), { note }),
    picturePanel(
      "Precision and recall",
      precisionRecallChart(accumulator.precisionRecallCurve(), { x: recall, y: precision, text }),
      { note },
    ),
  ];
}

function curvePanels(accumulator: TaskAccumulator, report: TaskReport): Panel[] {
  if (accumulator instanceof BinaryAccumulator) return binaryCurves(accumulator, report as BinaryReport);
  if (report.kind === "binary" || Number.isNaN(report.macro.auc.value)) return [];
  const shown = largestClasses(report);
  const each = `Each class against the rest${shown.length < report.classes.length ? `, for the ${shown.length} largest` : ""}.`;
  const curves = <Point>(curveOf: (name: string) => Point[]): Map<string, Point[]> =>
    new Map(shown.map((name) => [name, curveOf(name)]));
  return [
    picturePanel("ROC curve", rocChart(curves((name) => accumulator.rocCurve(name))), { note: `${each} ${CHANCE}` }),
    picturePanel(
      "Precision and recall",
      precisionRecallChart(curves((name) => accumulator.precisionRecallCurve(name))),
      {
        note: each,
      },
    ),
  ];
}

function scorePanels(accumulator: TaskAccumulator, report: TaskReport, names: ClassNames): Panel[] {
  const bins = accumulator instanceof MultilabelAccumulator ? [] : accumulator.scoreBins();
  if (accumulator instanceof MultilabelAccumulator || bins.length === 0) return [];
  const isBinary = accumulator instanceof BinaryAccumulator;
  const curve = accumulator.reliabilityCurve();
  const note = `On the dashed line, ${isBinary ? "a score of 0.8 is positive" : "a confidence of 0.8 is right"} 80% of the time. A larger dot is more events.`;
  const spread = isBinary
    ? scoreChart(bySide(bins, binaryNames(names)), thresholdInUse(accumulator, report as BinaryReport))
    : scoreChart(bySide(bins, ["wrong predictions", "right predictions"], [MISTAKE, NEUTRAL]));
  return [
    ...(curve.length > 0 ? [picturePanel("Calibration", calibrationChart(curve), { note })] : []),
    picturePanel(isBinary ? "Scores by class" : "Confidence by outcome", spread),
  ];
}

function cutNote({ classes }: ClassBreakdown, most: number): string | undefined {
  return classes.length > most
    ? `These are the first ${most} of ${classes.length} classes. The report as JSON has all.`
    : undefined;
}

function classPanels(report: TaskReport, names: ClassNames, most: number): Panel[] {
  if (report.kind === "binary") return [tablePanel("Classes", classTable(report, names).table)];
  const all = classTable(report, names, inNameOrder(report.classes).slice(0, most));
  const weakest = report.classes.length > MANY_CLASSES ? [weakestClasses(report, MAX_WEAKEST)] : [];
  return [
    ...weakest.map((classes) =>
      tablePanel(`The ${MAX_WEAKEST} classes with the lowest F1`, classTable(report, names, classes).table, {
        isWide: true,
      }),
    ),
    tablePanel("Classes", table(all.table, all.averages), { isWide: true, note: cutNote(report, most) }),
  ];
}

/** The curves and tables of one accumulator, as far as its events allow. A table lists `most` classes. */
export function detailPanels(
  accumulator: TaskAccumulator,
  report: TaskReport,
  names: ClassNames,
  most: number,
): Panel[] {
  const rest = headlines(report)
    .slice(mainFigures(report).length)
    .map(({ name, value, bounds, interval }) => [name, value, interval || bounds]);
  return [
    ...curvePanels(accumulator, report),
    ...scorePanels(accumulator, report, names),
    ...(rest.length > 0 ? [tablePanel("More figures", [["", "value", ""], ...rest])] : []),
    ...classPanels(report, names, most),
  ];
}

/** Sentences on the panels that a reader may miss. */
export function absences(accumulator: TaskAccumulator, report: TaskReport): string[] {
  if (report.count === 0 || report.withheld) return [];
  const notes: string[] = [];
  if (report.kind === "multiclass" && report.confusion === null)
    notes.push("There is no confusion matrix, since there are more than 1,000 classes.");
  const hasScore = !(accumulator instanceof MultilabelAccumulator) && accumulator.scoreBins().length > 0;
  if (report.classWeights && report.scoredCount === 0)
    return [
      ...notes,
      "There are no curves, and no AUC. Scores can be weighted only when a threshold on them gives the predictions.",
    ];
  if (report.scoredCount === 0 && !hasScore)
    return [...notes, "There are no curves, and no AUC, since no labelled event has a score."];
  if (Number.isNaN((report.kind === "binary" ? report : report.macro).auc.value))
    notes.push(
      report.kind === "binary"
        ? "There are no curves, and no AUC, since the scored events all have one label."
        : "There are no curves, and no AUC. They need a score for each class, and events with and without that label.",
    );
  if (hasScore && accumulator.reliabilityCurve().length === 0)
    notes.push("There is no calibration, log loss or Brier score, since some scores lie outside 0 to 1.");
  return notes;
}
