// Findings that one thing is called by two names, or that a name is that of nothing.

import { looksLikeScore } from "../accumulators/shared/binary-classes.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { show, showList } from "../base/errors.js";
import { valuesOfKey } from "../base/keys.js";
import type { Finding } from "./finding.js";
import { looseName } from "./names.js";
import type { Vocabulary } from "./vocabulary.js";

export const DECLARE = "If they are classes, list all of those in the classes option.";

/** A name without its case, its width, its Latin accents and the marks between its letters. `A-` stays apart from `A`. */
const looseValue = (value: string): string =>
  value
    .trim()
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?<=[a-z])[\u0300-\u036f]+/g, "")
    .replace(/(?<=\p{L})(?:[\s_.'’-]+(?=\p{L})|\.$)/gu, "");

/** The first two of some names that look like spellings of one. */
function twinsIn(names: Iterable<string>): [string, string] | undefined {
  const seen = new Map<string, string>();
  for (const name of names) {
    const loose = looseName(looseValue(name));
    const twin = seen.get(loose) ?? name;
    if (twin !== name) return [twin, name];
    seen.set(loose, name);
  }
  return undefined;
}

/** The finding for two classes that differ only in case, spacing or punctuation. */
export function letterCase({ labels, predictions, positive }: Vocabulary): Finding | undefined {
  const twins = twinsIn([...(positive === undefined ? [] : [positive]), ...labels, ...predictions]);
  if (!twins) return undefined;
  const message = `The classes ${twins.map(show).join(" and ")} differ only in case, spacing or punctuation, and count as two. Spell them alike.`;
  return { code: "letter-case", message: positive === undefined ? `${message} ${DECLARE}` : message };
}

/** A finding for each of the fields `by` that has one value under two spellings, among some slices' keys. */
export function sliceFindings(by: readonly string[], keys: Iterable<string>): Finding[] {
  const slices = Array.from(keys, (key) => valuesOfKey(key, by));
  return by.flatMap((field, k): Finding[] => {
    const twins = twinsIn(slices.map((values) => values[k]).sort());
    if (!twins) return [];
    const message = `The values ${twins.map(show).join(" and ")} of ${show(field)} look like one slice, but count as two. Spell them alike.`;
    return [{ code: "slice-spelling", message }];
  });
}

/** The finding for probabilities that were read as predicted classes. */
export function scoresAsPredictions(strangers: readonly string[]): Finding | false {
  const scores = strangers.filter(looksLikeScore);
  return (
    scores.length > Math.max(1, strangers.length / 2) && {
      code: "scores-as-predictions",
      message: `Predictions such as ${showList(scores.slice(0, 3))} look like scores, and are read as classes. Name their column with the score option.`,
    }
  );
}

/** The finding for a positive class that no label is. */
export function unmatchedPositive(report: TaskReport, { labels, positive }: Vocabulary): Finding | false {
  if (report.kind !== "binary" || positive === undefined || labels.includes(positive)) return false;
  return (
    report.confusion.tp + report.confusion.fn === 0 && {
      code: "other-vocabulary",
      message: `The figures would be wrong: the positive option ${show(positive)} matches no label. The labels are ${showList(labels)}. If this input has no positives, name the other class with the negative option.`,
      isAboutAbsence: !labels.some((label) => looseName(label) === looseName(positive)),
    }
  );
}

/** The finding for predictions that cannot be right, because they are spelled in another way than the labels. */
export function misspelling(report: TaskReport, vocabulary: Vocabulary): Finding | false {
  const { labels, predictions, strangers, unpredicted, positive } = vocabulary;
  if (report.kind === "binary" && positive === undefined) return false;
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
  return (
    (isRecased || (isDisjoint && isTelling)) && {
      code: "other-vocabulary",
      message: `The figures would be wrong: the predictions ${showList(strangers)} are not spelled like the labels, which are ${showList(labels)}. Make them agree, or use the threshold option on scores.`,
      isAboutAbsence: !isRecased,
    }
  );
}
