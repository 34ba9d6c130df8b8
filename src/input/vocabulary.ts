// The classes that a model's labels and predictions have used.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { type Circumstances, MAX_VOCABULARY } from "./finding.js";

export interface Vocabulary {
  labels: string[];
  predictions: string[];
  /** The predictions that are never a label, and the labels that are never predicted. */
  strangers: string[];
  unpredicted: string[];
  positive: string | undefined;
}

/** The two spellings of the negative class that may, side by side, mean two things. */
const PLAIN_NEGATIVES = ["0", "-1"];

/** Adds some of a binary model's labels or predictions to those that are `known`. */
export function noteVocabulary(known: Set<string>, names: readonly unknown[], hasPositive: boolean): void {
  if (hasPositive) {
    for (const name of names) if (typeof name === "string" && known.size < MAX_VOCABULARY) known.add(name);
  } else for (const name of PLAIN_NEGATIVES) if (!known.has(name) && names.includes(name)) known.add(name);
}

/** Undefined where there is nothing to check: the user has named every class, or there are too many labels to remember. */
export function vocabularyOf(
  model: TaskAccumulator,
  report: TaskReport,
  observed: Pick<Circumstances, "labels" | "predictions">,
): Vocabulary | undefined {
  if (model.kind === "binary" ? model.options.negative !== undefined : model.options.classes) return undefined;
  const having = (cell: "fn" | "fp"): readonly string[] => {
    if (report.kind === "binary") return cell === "fn" ? observed.labels : observed.predictions;
    return report.classes.filter(
      (name) => report.perClass[name].confusion.tp + report.perClass[name].confusion[cell] > 0,
    );
  };
  const [labels, predictions] = [having("fn").toSorted(), having("fp").toSorted()];
  if (report.kind === "binary" && labels.length >= MAX_VOCABULARY) return undefined;
  const [known, predicted] = [new Set(labels), new Set(predictions)];
  return {
    labels,
    predictions,
    strangers: predictions.filter((name) => !known.has(name)),
    unpredicted: labels.filter((name) => !predicted.has(name)),
    positive: model.kind === "binary" ? model.options.positive : undefined,
  };
}
