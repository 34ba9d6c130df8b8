// The figures and sentences that the text report, the HTML report and the dashboard share, as plain strings.

import type { TaskReport } from "../accumulators/task-report.js";
import { parsePath } from "../base/path.js";
import { figureAt } from "../metrics/figure-at.js";
import { FIGURES, figuresWhere, MAIN_FIGURES } from "../metrics/figures.js";
import { intervalsAt } from "../metrics/intervals.js";
import { boundsText, counted, countText, figureText, intervalText, nameText, timeText } from "./format.js";

/** What to call the two classes of a binary report. */
export interface ClassNames {
  positive?: string;
  negative?: string;
}

/** A figure of a report, ready to show. */
export interface Headline {
  name: string;
  value: string;
  /** The histogram's error, or "". */
  bounds: string;
  /** The sampling interval, or "". */
  interval: string;
}

/** What stands before the label of a figure in these parts of a report. */
const PREFIXES = new Map([
  ["difference", "Δ"],
  ["estimated", "est."],
]);

/** The figures that are listed after the main ones. */
export const MORE_FIGURES = figuresWhere(({ isListed }) => isListed);
const OPTIONAL = figuresWhere(({ isOptional }) => isOptional);

/** What a figure is called. */
export function figureName(path: string): string {
  const [part, ...rest] = path.split(".");
  return PREFIXES.has(part)
    ? `${PREFIXES.get(part)} ${figureName(rest.join("."))}`
    : (FIGURES.get(path)?.label ?? path);
}

/** The figure at a path; NaN when there is none. */
export const valueAt = (report: object, path: string): number =>
  figureAt(report, parsePath(path) ?? [""])?.value ?? NaN;

/** The main figures that this report has anything to say on. */
export function mainFigures(report: TaskReport): string[] {
  return MAIN_FIGURES[report.kind].filter((path) => !(OPTIONAL.includes(path) && Number.isNaN(valueAt(report, path))));
}

/** One figure of a report; undefined when it has nothing to say on it. */
export function headline(report: Pick<TaskReport, "intervals">, path: string): Headline | undefined {
  const figure = figureAt(report, path.split("."));
  if (!figure || (OPTIONAL.includes(path) && Number.isNaN(figure.value))) return undefined;
  const interval = intervalText(report.intervals?.[path]);
  return { name: figureName(path), value: figureText(figure.value), bounds: boundsText(figure), interval };
}

/** The main figures, and then the rest. */
export function headlines(report: TaskReport): Headline[] {
  return [...MAIN_FIGURES[report.kind], ...MORE_FIGURES].flatMap((path) => headline(report, path) ?? []);
}

/** The task and the size of the data, in a line. */
export function description(report: TaskReport, { positive }: ClassNames): string {
  const classes =
    report.kind === "binary"
      ? positive !== undefined && `positive class ${nameText(positive)}`
      : counted(report.classes.length, "class", "classes");
  const weight = report.weight !== report.count && `total weight ${countText(report.weight)}`;
  return [`Task: ${report.kind}`, classes, counted(report.count, "event"), weight].filter(Boolean).join(", ");
}

/** A remark on accuracy that guessing would reach. Scores that rank well are not to blame for that. */
function guessingRemark(report: TaskReport): string[] {
  if (
    report.kind === "multilabel" ||
    report.withheld ||
    !(report.weight > 0) ||
    report.accuracy > report.baselineAccuracy + 1e-12
  )
    return [];
  const baseline = figureText(report.baselineAccuracy);
  const auc = figureAt(report, report.kind === "binary" ? ["auc"] : ["macro", "auc"]);
  if (!auc || !(intervalsAt(0.95)(auc).lower > 0.5))
    return [`The model does no better than always guessing the commonest class, which has accuracy ${baseline}.`];
  const where = report.kind === "binary" ? "At this threshold" : "With these predictions";
  return [
    `${where}, accuracy is no higher than the commonest class's share, ${baseline}. The scores still rank better than chance, with AUC ${figureText(auc.value)}.`,
  ];
}

/** Sentences on how far the labels support a report. */
function labelRemarks({ withheld, classWeights, provisional, count }: TaskReport): string[] {
  const remarks = withheld ? [`Figures are withheld. ${withheld.message}`] : [];
  if (classWeights && withheld === undefined)
    remarks.push(
      `Each predicted class's labelled events are weighted up to all its predictions, by up to ${+Object.values(
        classWeights,
      )
        .reduce((a, b) => Math.max(a, b))
        .toPrecision(3)}.`,
    );
  if (!provisional || withheld?.code === "not-settled" || count === 0) return remarks;
  const { from, predictions, recall } = provisional;
  const soFar =
    typeof recall === "number" && !Number.isNaN(recall) ? ` Their recall so far is ${figureText(recall)}.` : "";
  return [
    ...remarks,
    `The figures leave out ${counted(predictions, "prediction")} from ${timeText(from)} UTC on, since the default label is still to come.${soFar}`,
  ];
}

/** What a reader should be told in words. */
export function cautions(report: TaskReport): string[] {
  const notes = [...labelRemarks(report), ...guessingRemark(report)];
  if (report.scoredCount > 0 && report.scoredCount < report.count) {
    notes.push(
      `Only ${report.scoredCount} of ${report.count} events have a score. AUC and the losses cover those alone.`,
    );
  }
  const { lower, upper } = report.kind === "binary" ? report.auc : report.macro.auc;
  if (upper - lower > 0.01) notes.push("Many scores share a bin, so AUC has wide bounds. More bins will narrow them.");
  return notes;
}
