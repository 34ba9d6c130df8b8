// What is known about each figure, apart from its formula. A new figure needs a line here and a field in its report.

import { parsePath } from "../base/path.js";

/** What is known about one figure. */
export interface FigureFacts {
  /** What people see it called. */
  label: string;
  /** By default, higher is better. */
  lowerIsBetter?: true;
  /** Whether it comes from scores, and not from the decisions alone. */
  needsScores?: true;
  /** Whether it comes from one count over another, so that the figures of some hours add up to that of their day. */
  isRatioOfCounts?: true;
  /** Whether it runs from -1 to 1. */
  isSigned?: true;
  /** Whether it can lie outside 0 to 1 in any other way, so that it is no ratio. */
  isLoss?: true;
  /** Whether a report lists it after its task's main figures. */
  isListed?: true;
  /** Whether it is left out of that list when undefined, since most inputs have nothing for it. */
  isOptional?: true;
  /** Whether it can be estimated without labels: for a binary model, or for any. */
  estimated?: "binary" | "any";
  /** The exporters publish a figure that has a description. */
  description?: string;
}

/** The `metric` of the two figures that are no share of trials: a distance, and a number of predictions. */
export const DISTANCE = "drift.distance";
export const VOLUME = "volume";

/** The figures by their names in a report, in the order in which they are shown. */
export const FIGURES: ReadonlyMap<string, FigureFacts> = new Map(
  Object.entries<FigureFacts>({
    accuracy: {
      label: "accuracy",
      isRatioOfCounts: true,
      estimated: "any",
      description: "Share of events predicted right.",
    },
    precision: {
      label: "precision",
      isRatioOfCounts: true,
      estimated: "binary",
      description: "Share of predicted positives that are right.",
    },
    recall: {
      label: "recall",
      isRatioOfCounts: true,
      estimated: "binary",
      description: "Share of positives that were found.",
    },
    f1: {
      label: "F1",
      isRatioOfCounts: true,
      estimated: "binary",
      description: "Harmonic mean of precision and recall.",
    },
    auc: { label: "AUC", needsScores: true, estimated: "binary", description: "Area under the ROC curve." },
    subsetAccuracy: { label: "subset accuracy" },
    hammingLoss: {
      label: "Hamming loss",
      lowerIsBetter: true,
      description: "Share of class decisions that are wrong.",
    },
    fBeta: { label: "F-beta", isListed: true },
    averagePrecision: {
      label: "average precision",
      needsScores: true,
      isListed: true,
      description: "Step-wise area under the precision-recall curve.",
    },
    balancedAccuracy: { label: "balanced accuracy", isListed: true },
    specificity: { label: "specificity", isRatioOfCounts: true, isListed: true },
    falsePositiveRate: { label: "false positive rate", isRatioOfCounts: true, lowerIsBetter: true },
    mcc: { label: "MCC", isSigned: true, isListed: true, description: "Matthews correlation coefficient." },
    kappa: { label: "kappa", isSigned: true, isListed: true },
    topKAccuracy: { label: "top-k accuracy", needsScores: true, isListed: true, isOptional: true },
    confidenceAuc: { label: "confidence AUC", needsScores: true, isListed: true, isOptional: true },
    logLoss: {
      label: "log loss",
      lowerIsBetter: true,
      needsScores: true,
      isLoss: true,
      isListed: true,
      isOptional: true,
      description: "Mean log loss.",
    },
    brier: {
      label: "Brier score",
      lowerIsBetter: true,
      needsScores: true,
      isLoss: true,
      isListed: true,
      isOptional: true,
      description: "Brier score.",
    },
    expectedCalibrationError: {
      label: "calibration error",
      lowerIsBetter: true,
      needsScores: true,
      isListed: true,
      isOptional: true,
      description: "Mean gap between score and observed rate.",
    },
    "macro.precision": { label: "macro precision", description: "Mean precision over classes." },
    "macro.recall": { label: "macro recall", description: "Mean recall over classes." },
    "macro.f1": { label: "macro F1", description: "Mean F1 over classes." },
    "micro.f1": { label: "micro F1" },
    "macro.auc": {
      label: "macro AUC",
      needsScores: true,
      isOptional: true,
      description: "Mean one-against-the-rest AUC over classes.",
    },
    "predicted.positive": { label: "predicted positive" },
    [DISTANCE]: { label: "drift", lowerIsBetter: true },
  }),
);

/** The figures that come first for each task. */
export const MAIN_FIGURES = {
  binary: ["accuracy", "precision", "recall", "f1", "auc"],
  multiclass: ["accuracy", "macro.precision", "macro.recall", "macro.f1", "macro.auc"],
  multilabel: ["subsetAccuracy", "hammingLoss", "micro.f1", "macro.f1", "macro.auc"],
};

/** The names of the figures that pass a test. */
export function figuresWhere(test: (facts: FigureFacts) => unknown): string[] {
  return [...FIGURES].flatMap(([name, facts]) => (test(facts) ? [name] : []));
}

/** Whether a smaller value of this figure is the better one. */
export const lowerIsBetter = (metric: string): boolean => FIGURES.get(metric)?.lowerIsBetter ?? false;

/** Whether a figure cannot be worked out from the decisions alone. */
export const needsScores = (metric: string): boolean => FIGURES.get(metric)?.needsScores ?? false;

const OF_TRAFFIC: readonly unknown[] = ["predicted", "drift", "estimated", VOLUME];

/** Whether the figures under a field of a report come from predictions alone. */
export const isOfTraffic = (field: unknown): boolean => OF_TRAFFIC.includes(field);

/** Whether the figure at a path in one slice's report needs labels. */
export const needsLabels = (path: string): boolean => !isOfTraffic(parsePath(path)?.[0]);

/** The figures that can be estimated for a model of two classes, or of many. */
export const estimatedFigures = (isBinary: boolean): string[] =>
  figuresWhere(({ estimated }) => estimated === "any" || (isBinary && estimated));
