// The tables that the text report, the HTML report and the dashboard share, as plain strings.

import type { ClassBreakdown } from "../accumulators/classes/class-figures.js";
import type { SlicedReport } from "../accumulators/shared/types.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { figureAt } from "../metrics/figure-at.js";
import { f1, precision, recall } from "../metrics/ratios.js";
import { countText, differenceText, figureText, intervalText, nameText } from "./format.js";
import { distinctNames, inNameOrder, sliceName } from "./names.js";
import { type ClassNames, figureName, valueAt } from "./summary.js";

/** A table of text: its header, then its rows. A cell's second line, such as an interval, is a lesser one. */
export type TextTable = string[][];

/** The head of a column of verdicts, which pages colour. Anywhere else, "better" and "worse" are a user's names. */
export const VERDICT_HEADER = "the candidate is";

/** The longest name in a table. */
const MAX_NAME = 60;

/** A confusion matrix, by actual class and then predicted. It is `cut` if some classes are left out. */
export interface Matrix {
  classes: string[];
  rows: number[][];
  totals: number[];
  cut: boolean;
  /** Whether the report's figures are withheld. A cell's share of its row would be one of them. */
  isWithheld: boolean;
}

/** What a binary report's two classes are called, the negative first. */
export function binaryNames({ positive, negative }: ClassNames): string[] {
  return [negative ?? (positive === undefined ? "negative" : `not ${positive}`), positive ?? "positive"];
}

/** The confusion matrix, cut down to the `most` classes that are confused most. */
export function matrixOf(report: TaskReport, names: ClassNames, most: number): Matrix | undefined {
  const isWithheld = report.withheld !== undefined;
  if (report.kind === "binary") {
    const { tn, fp, fn, tp } = report.confusion;
    const rows = [
      [tn, fp],
      [fn, tp],
    ];
    return { classes: binaryNames(names), rows, totals: [tn + fp, fn + tp], cut: false, isWithheld };
  }
  if (report.kind === "multilabel" || report.confusion === null || report.classes.length === 0) return undefined;
  const { confusion, perClass } = report;
  const cut = report.classes.length > most;
  const confused = report.topConfusions.flatMap(({ actual, predicted }) => [actual, predicted]);
  const classes = cut ? [...new Set([...confused, ...report.classes])].slice(0, most) : report.classes;
  const indexes = classes.map((name) => report.classes.indexOf(name));
  return {
    classes,
    rows: indexes.map((a) => indexes.map((p) => confusion[a][p])),
    totals: classes.map((name) => perClass[name].support),
    cut,
    isWithheld,
  };
}

const CLASS_HEADER = ["", "precision", "recall", "F1", "support"];

/** Past this many classes, the worst are picked out. */
export const MANY_CLASSES = 40;

function classRow(name: string, figures: Record<"precision" | "recall" | "f1", number>, support: number): string[] {
  return [name, ...[figures.precision, figures.recall, figures.f1].map(figureText), countText(support)];
}

/** A report's classes, or the `most` of them with the lowest F1. */
export function weakestClasses({ classes, perClass }: ClassBreakdown, most: number): string[] {
  const rank = (name: string): number => (Number.isFinite(perClass[name].f1) ? perClass[name].f1 : 2);
  return classes.toSorted((a, b) => rank(a) - rank(b)).slice(0, most);
}

/** A row for each of some classes, by default all; and apart from those, the rows of the averages. */
export function classTable(
  report: TaskReport,
  names: ClassNames,
  chosen?: readonly string[],
): { table: TextTable; averages: TextTable } {
  if (report.kind === "binary") {
    const { tn, fp, fn, tp } = report.confusion;
    const [negative, positive] = distinctNames(binaryNames(names), MAX_NAME);
    const mirrored = { tp: report.withheld ? NaN : tn, fp: fn, fn: fp };
    const other = { precision: precision(mirrored), recall: recall(mirrored), f1: f1(mirrored) };
    return {
      table: [CLASS_HEADER, classRow(negative, other, tn + fp), classRow(positive, report, tp + fn)],
      averages: [],
    };
  }
  const { perClass } = report;
  const classes = chosen ?? report.classes;
  const support = report.classes.reduce((sum, name) => sum + perClass[name].support, 0);
  const scored = !Number.isNaN(valueAt(report, "micro.auc"));
  const auc = (figures: { auc: { value: number } }): string[] => (scored ? [figureText(figures.auc.value)] : []);
  return {
    table: [
      [...CLASS_HEADER, ...(scored ? ["AUC"] : [])],
      ...distinctNames(classes, MAX_NAME).map((name, k) => {
        const figures = perClass[classes[k]];
        return [...classRow(name, figures, figures.support), ...auc(figures)];
      }),
    ],
    averages: (["micro", "macro", "weighted"] as const).map((kind) => [
      ...classRow(`${kind} avg`, report[kind], support),
      ...auc(report[kind]),
    ]),
  };
}

/** The four counts of each of some labels, which is what a multilabel model has for a matrix. */
export function labelCountTable(
  { perClass, weight }: ClassBreakdown & { weight: number },
  labels: string[],
): TextTable {
  const rows = distinctNames(labels, MAX_NAME).map((name, k) => {
    const { tp, fp, fn } = perClass[labels[k]].confusion;
    return [name, ...[tp, fn, fp, Math.max(0, weight - tp - fp - fn)].map(countText)];
  });
  return [["label", "found", "missed", "wrongly given", "rightly left out"], ...rows];
}

/** The heaviest mistakes of a multiclass report. */
export function confusionTable(report: TaskReport): TextTable {
  const mistakes = report.kind === "multiclass" ? report.topConfusions.slice(0, 10) : [];
  const names = distinctNames(
    mistakes.flatMap(({ actual, predicted }) => [actual, predicted]),
    MAX_NAME,
  );
  return [
    ["actual", "predicted", "events"],
    ...mistakes.map(({ weight }, k) => [names[2 * k], names[2 * k + 1], countText(weight)]),
  ];
}

/** As much of any report as a row of figures needs. */
export type Counted = Pick<TaskReport, "count" | "intervals">;

/** The header of rows of figures. */
export const figureHeader = (first: string, paths: readonly string[]): string[] => [
  first,
  "events",
  ...paths.map(figureName),
];

/** A report's count and some of its figures, each over its interval if it has one. */
export function figureRow(name: string, report: Counted, paths: readonly string[]): string[] {
  const cell = (path: string): string => {
    if (path.startsWith("difference.")) {
      const { value, lower, upper } = figureAt(report, path.split(".")) ?? {};
      return (
        differenceText(value) +
        (Number.isFinite(lower) ? `\n(${differenceText(lower)} to ${differenceText(upper)})` : "")
      );
    }
    const interval = intervalText(report.intervals?.[path]).replace(" to ", "–");
    return figureText(valueAt(report, path)) + (interval && `\n(${interval})`);
  };
  return [name, countText(report.count), ...paths.map(cell)];
}

export const OVERFLOW = "(slices past the limit)";

/** What some of a report's slices are called. */
export function sliceNames(
  { by, slices }: SlicedReport<Counted>,
  keys: readonly string[],
  longest = MAX_NAME * by.length,
): string[] {
  return distinctNames(
    keys.map((key) => sliceName(key, by) + (slices[key].partial ? " (partial)" : "")),
    longest,
  );
}

/** A row for each slice, and one for the overflow if it has events. */
export function sliceRows(report: SlicedReport<Counted>, paths: readonly string[], longest?: number): TextTable {
  const { slices, overflow } = report;
  const keys = inNameOrder(Object.keys(slices));
  const rows = sliceNames(report, keys, longest).map((name, k) => figureRow(name, slices[keys[k]], paths));
  return overflow.count > 0 ? [...rows, figureRow(OVERFLOW, overflow, paths)] : rows;
}

export const sliceHeader = (by: readonly string[], paths: readonly string[]): string[] =>
  figureHeader(by.length > 1 ? "slice" : nameText(by[0]), paths);

/** Those rows under their header. */
export function sliceTable(report: SlicedReport<Counted>, paths: readonly string[]): TextTable {
  return [sliceHeader(report.by, paths), ...sliceRows(report, paths)];
}
