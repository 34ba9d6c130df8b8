import type { TaskReport } from "../accumulators/report.js";
import type { Recipe } from "../accumulators/tasks.js";
import { InvalidOptionError, show, showList } from "../base/errors.js";
import type { Finding } from "../input/findings.js";
import { MAX_VOCABULARY, type Observations } from "./observations.js";

/** The classes that occurred as labels and as predictions, as far as they are known. */
function vocabularies(report: TaskReport, observed: Observations): [string[], string[]] {
  if (report.kind === "binary") return [observed.labels, observed.predictions];
  const having = (cell: "fn" | "fp"): string[] =>
    report.classes.filter((name) => report.perClass[name].confusion.tp + report.perClass[name].confusion[cell] > 0);
  return [having("fn"), having("fp")];
}

/** Throws when the figures are only bad because classes are spelled in two ways. Returns findings of the same kind. */
export function checkSpelling(
  report: TaskReport,
  observed: Observations,
  { options: { positive, negative } }: Recipe,
): Finding[] {
  const [labels, predictions] = vocabularies(report, observed);
  const known = new Set(labels);
  const binary = report.kind === "binary";
  // With both classes named, every row has been checked, and a shard may well hold no positive.
  if (binary && (positive === undefined || negative !== undefined)) return [];
  if (binary && report.confusion.tp + report.confusion.fn === 0 && !known.has(String(positive))) {
    const hint = "If this input has no positives, name the other class with the negative option.";
    throw new InvalidOptionError(
      "--positive",
      positive,
      `matches no label. The labels are ${showList(labels.toSorted())}. ${hint}`,
    );
  }
  if (binary && Math.max(labels.length, predictions.length) >= MAX_VOCABULARY) return [];

  const byCase = new Map(labels.map((name) => [name.toLowerCase(), name]));
  const predicted = new Set(predictions);
  const strangers = predictions.filter((name) => !known.has(name));
  const recased = strangers.some((name) => !predicted.has(byCase.get(name.toLowerCase()) ?? name));
  const numeric = (names: string[]): boolean => names.every((name) => /^(-?[\d.]+|true|false)$/.test(name));
  // One class on each side could be a model that got a small input all wrong.
  const telling = labels.length + predictions.length > 2 || numeric(labels) !== numeric(predictions);
  const disjoint =
    strangers.length > 0 &&
    strangers.length === predictions.length &&
    labels.length > 0 &&
    !predicted.has(String(positive));
  if (recased || (disjoint && telling)) {
    const problem = `are not spelled like the labels, which are ${showList(labels.toSorted())}. Make them agree, or use the threshold option on scores.`;
    throw new InvalidOptionError(`the predictions ${showList(strangers.toSorted())}`, undefined, problem);
  }
  const negatives = binary ? [...labels, ...strangers].filter((name) => name !== positive) : [];
  const twin = labels.find((name) => byCase.get(name.toLowerCase()) !== name);
  return [
    negatives.length > 1 && {
      code: "many-negatives",
      message: `These all count as negative: ${showList(negatives.toSorted())}. To refuse any but one, name it with --negative.`,
    },
    twin !== undefined && {
      code: "letter-case",
      message: `The labels ${show(twin)} and ${show(byCase.get(twin.toLowerCase()))} differ only in case, and count as two classes.`,
    },
  ].filter((finding) => finding !== false);
}
