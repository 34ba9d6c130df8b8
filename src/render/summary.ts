// What the text report, the HTML report and the dashboard all say, as plain strings.

import type { TaskReport } from "../accumulators/report.js";
import type { SlicedReport } from "../accumulators/sliced-report.js";
import { parsePath } from "../base/path.js";
import { figureAt } from "../metrics/figure.js";
import { f1, precision, recall } from "../metrics/ratios.js";
import { boundsText, counted, countText, figureText, nameText } from "./format.js";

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

/** A table of text: its header, then its rows. */
export type TextTable = string[][];

const NAMES: Record<string, string> = {
  accuracy: "accuracy",
  precision: "precision",
  recall: "recall",
  f1: "F1",
  fBeta: "F-beta",
  auc: "AUC",
  averagePrecision: "average precision",
  balancedAccuracy: "balanced accuracy",
  specificity: "specificity",
  mcc: "MCC",
  kappa: "kappa",
  logLoss: "log loss",
  brier: "Brier score",
  expectedCalibrationError: "calibration error",
  subsetAccuracy: "subset accuracy",
  hammingLoss: "Hamming loss",
  topKAccuracy: "top-k accuracy",
  confidenceAuc: "confidence AUC",
  "macro.precision": "macro precision",
  "macro.recall": "macro recall",
  "macro.f1": "macro F1",
  "micro.f1": "micro F1",
  "macro.auc": "macro AUC",
  "predicted.positive": "predicted positive",
  "drift.distance": "drift",
  "estimated.accuracy": "est. accuracy",
  "estimated.precision": "est. precision",
  "estimated.recall": "est. recall",
  "estimated.f1": "est. F1",
  "estimated.auc": "est. AUC",
};

/** The figures that come first for each task. */
export const MAIN_FIGURES = {
  binary: ["accuracy", "precision", "recall", "f1", "auc"],
  multiclass: ["accuracy", "macro.precision", "macro.recall", "macro.f1", "macro.auc"],
  multilabel: ["subsetAccuracy", "hammingLoss", "micro.f1", "macro.f1", "macro.auc"],
};

const MORE_FIGURES = [
  "fBeta",
  "averagePrecision",
  "balancedAccuracy",
  "specificity",
  "mcc",
  "kappa",
  "topKAccuracy",
  "confidenceAuc",
  "logLoss",
  "brier",
  "expectedCalibrationError",
];
/** Figures that are left out when undefined, since most inputs have nothing for them. */
const OPTIONAL = ["macro.auc", "topKAccuracy", "confidenceAuc", "logLoss", "brier", "expectedCalibrationError"];

/** What a figure is called. */
export const figureName = (path: string): string => (Object.hasOwn(NAMES, path) ? NAMES[path] : path);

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
  const ends = Number.isNaN(figure.value) ? undefined : report.intervals?.[path];
  const interval = ends ? `${figureText(ends.lower)} to ${figureText(ends.upper)}` : "";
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

/** What a reader should be told in words. */
export function cautions(report: TaskReport): string[] {
  const notes: string[] = [];
  if (report.kind !== "multilabel" && report.weight > 0 && report.accuracy <= report.baselineAccuracy + 1e-12) {
    notes.push(
      `The model does no better than always guessing the commonest class, which has accuracy ${figureText(report.baselineAccuracy)}.`,
    );
  }
  if (report.scoredCount > 0 && report.scoredCount < report.count) {
    notes.push(
      `Only ${report.scoredCount} of ${report.count} events have a score. AUC and the losses cover those alone.`,
    );
  }
  const { lower, upper } = report.kind === "binary" ? report.auc : report.macro.auc;
  if (upper - lower > 0.01) notes.push("Many scores share a bin, so AUC has wide bounds. More bins will narrow them.");
  return notes;
}

/** The confusion matrix with its class names, cut down to the `most` classes that are confused most. */
export function matrixOf(
  report: TaskReport,
  names: ClassNames,
  most: number,
): { classes: string[]; rows: number[][]; totals: number[]; cut: boolean } | undefined {
  if (report.kind === "binary") {
    const { tn, fp, fn, tp } = report.confusion;
    const classes = [
      names.negative ?? (names.positive === undefined ? "negative" : `not ${names.positive}`),
      names.positive ?? "positive",
    ];
    return {
      classes,
      rows: [
        [tn, fp],
        [fn, tp],
      ],
      totals: [tn + fp, fn + tp],
      cut: false,
    };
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
  };
}

/** Past this many classes, a table lists the worst first. */
const MAX_UNRANKED = 40;

/** A row for each class or, of many, for the `most` with the lowest F1; and then the averages. */
export function classTable(
  report: TaskReport,
  names: ClassNames,
  most: number,
): { table: TextTable; averages: TextTable; ranked: boolean } {
  const header = ["", "precision", "recall", "F1", "support"];
  const row = (name: string, figures: { precision: number; recall: number; f1: number }, support: number): string[] => [
    name,
    ...[figures.precision, figures.recall, figures.f1].map(figureText),
    countText(support),
  ];
  if (report.kind === "binary") {
    const { tn, fp, fn, tp } = report.confusion;
    const [negative, positive] = (matrixOf(report, names, 2)?.classes ?? []).map((name) => nameText(name));
    const mirrored = { tp: tn, fp: fn, fn: fp };
    const other = { precision: precision(mirrored), recall: recall(mirrored), f1: f1(mirrored) };
    return {
      table: [header, row(negative, other, tn + fp), row(positive, report, tp + fn)],
      averages: [],
      ranked: false,
    };
  }
  const { perClass } = report;
  const ranked = report.classes.length > MAX_UNRANKED;
  const rank = (name: string): number => (Number.isFinite(perClass[name].f1) ? perClass[name].f1 : 2);
  const classes = ranked ? report.classes.toSorted((a, b) => rank(a) - rank(b)).slice(0, most) : report.classes;
  const support = report.classes.reduce((sum, name) => sum + perClass[name].support, 0);
  const scored = !Number.isNaN(valueAt(report, "micro.auc"));
  const auc = (figures: { auc: { value: number } }): string[] => (scored ? [figureText(figures.auc.value)] : []);
  return {
    table: [
      [...header, ...(scored ? ["AUC"] : [])],
      ...classes.map((name) => [
        ...row(nameText(name), perClass[name], perClass[name].support),
        ...auc(perClass[name]),
      ]),
    ],
    averages: (["micro", "macro", "weighted"] as const).map((kind) => [
      ...row(`${kind} avg`, report[kind], support),
      ...auc(report[kind]),
    ]),
    ranked,
  };
}

/** The heaviest mistakes of a multiclass report. */
export function confusionTable(report: TaskReport): TextTable {
  const mistakes = report.kind === "multiclass" ? report.topConfusions.slice(0, 10) : [];
  return [
    ["actual", "predicted", "events"],
    ...mistakes.map(({ actual, predicted, weight }) => [nameText(actual), nameText(predicted), countText(weight)]),
  ];
}

type Counted = Pick<TaskReport, "count">;

/** A table of some reports' main figures, such as those of slices or windows. */
function figureTable(
  heading: string,
  paths: readonly string[],
  reports: Iterable<readonly [string, Counted]>,
): TextTable {
  const rows = Array.from(reports, ([name, report]) => [
    name,
    countText(report.count),
    ...paths.map((path) => figureText(valueAt(report, path))),
  ]);
  return [[heading, "events", ...paths.map(figureName)], ...rows];
}

/** A row for each of `keys`, by default every slice, and one for the overflow if it has events. */
export function sliceTable(
  { by, slices, overflow }: SlicedReport<Counted>,
  paths: readonly string[],
  keys = Object.keys(slices),
): TextTable {
  const rows = keys.map((key): [string, Counted] => [
    `${nameText(key)}${slices[key].partial ? " (partial)" : ""}`,
    slices[key],
  ]);
  if (overflow.count > 0) rows.push(["(slices past the limit)", overflow]);
  return figureTable(nameText(by.join(", ")), paths, rows);
}
