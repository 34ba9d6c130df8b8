// The classes that a model's labels and predictions have used.

import type { TaskReport } from "../accumulators/report.js";
import type { TaskAccumulator } from "../accumulators/restore.js";
import { InvalidOptionError, showList } from "../base/errors.js";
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

/** Undefined where there is nothing to check: the user has named every class, or there are too many to remember. */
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
  if (report.kind === "binary" && Math.max(labels.length, predictions.length) >= MAX_VOCABULARY) return undefined;
  const [known, predicted] = [new Set(labels), new Set(predictions)];
  return {
    labels,
    predictions,
    strangers: predictions.filter((name) => !known.has(name)),
    unpredicted: labels.filter((name) => !predicted.has(name)),
    positive: model.kind === "binary" ? model.options.positive : undefined,
  };
}

/** The error for a positive class that no label is. */
export function unmatchedPositive(
  model: TaskAccumulator,
  report: TaskReport,
  labels: readonly string[],
): InvalidOptionError | undefined {
  if (model.kind !== "binary" || report.kind !== "binary") return undefined;
  const { positive, negative } = model.options;
  // With both classes named, every row has been checked, and a shard may well hold no positive.
  if (positive === undefined || negative !== undefined) return undefined;
  if (report.confusion.tp + report.confusion.fn > 0 || labels.includes(positive)) return undefined;
  const hint = "If this input has no positives, name the other class with the negative option.";
  const problem = `matches no label. The labels are ${showList(labels.toSorted())}. ${hint}`;
  return new InvalidOptionError("the positive option", positive, problem);
}

/** The error for predictions that cannot be right, because they are spelled in another way than the labels. */
export function misspelling(report: TaskReport, vocabulary: Vocabulary): InvalidOptionError | undefined {
  const { labels, predictions, strangers, unpredicted, positive } = vocabulary;
  if (report.kind === "binary" && positive === undefined) return undefined;
  const lowered = new Set(unpredicted.map((name) => name.toLowerCase()));
  const isRecased = strangers.some((name) => lowered.has(name.toLowerCase()));
  const areNumeric = (names: string[]): boolean => names.every((name) => /^(-?[\d.]+|true|false)$/.test(name));
  // One class on each side could be a model that got a small input all wrong.
  const isTelling = labels.length + predictions.length > 2 || areNumeric(labels) !== areNumeric(predictions);
  const isDisjoint =
    strangers.length > 0 &&
    strangers.length === predictions.length &&
    labels.length > 0 &&
    !predictions.includes(String(positive));
  if (!isRecased && !(isDisjoint && isTelling)) return undefined;
  const problem = `are not spelled like the labels, which are ${showList(labels)}. Make them agree, or use the threshold option on scores.`;
  return new InvalidOptionError(`the predictions ${showList(strangers)}`, undefined, problem);
}
