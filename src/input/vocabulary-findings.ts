import type { BinaryReport } from "../accumulators/binary/binary-report.js";
import type { TaskAccumulator } from "../accumulators/labelled.js";
import { isPlainBinary } from "../accumulators/shared/binary-classes.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { show, showList } from "../base/errors.js";
import { sum } from "../metrics/arithmetic.js";
import { isMissing } from "./classes.js";
import { type Circumstances, type Finding, found } from "./finding.js";
import { DECLARE, letterCase, misspelling, scoresAsPredictions, unmatchedPositive } from "./spelling-findings.js";
import { type Vocabulary, vocabularyOf } from "./vocabulary.js";

type ClassReport = Exclude<TaskReport, BinaryReport>;

const PLACEHOLDER =
  /^[[<]?(pad(ding)?|ignored?|unlabell?ed|unknown|undefined|pending|abstain(ed)?|none|error|(grand )?total|[?.-])[\]>]?$/i;

/** Those of some names that stand for no class: by their words, or as numbers far from the whole numbers of `all`. */
function placeholders(names: readonly string[], all: readonly string[]): string[] {
  const isCode = (name: string): boolean => /^\d+$/.test(name) && !/^(9{2,}|255|65535)$/.test(name);
  const codes = all.filter(isCode);
  const isStray = (name: string): boolean =>
    codes.length >= 2 &&
    codes.length >= all.length - 2 &&
    !isCode(name) &&
    (/^\d+$/.test(name) ? codes.every((code) => +code < +name / 2) : Number.isFinite(+name));
  return names.filter((name) => PLACEHOLDER.test(name) || isMissing(name) || isStray(name));
}

const padding = (names: readonly string[], evidence: string, isAboutAbsence: boolean): Finding | false =>
  names.length > 0 && {
    code: "padding",
    message: `The labels ${showList(names)} look like padding, or rows with no outcome: ${evidence} To leave such rows out, name them with the ignore option.`,
    isAboutAbsence,
  };

const abstentions = (names: readonly string[], rest: string): Finding | false =>
  names.length > 0 && {
    code: "abstentions",
    message: `The predictions ${showList(names)} are never a label, so they look like abstentions or junk. To leave such rows out, name them with the ignore option. ${rest}`,
    isAboutAbsence: true,
  };

const otherVocabulary = (strangers: readonly string[], unpredicted: readonly string[]): Finding => ({
  code: "other-vocabulary",
  message: `The predictions ${showList(strangers)} are never a label, and the labels ${showList(unpredicted)} are never predicted. Are the two spelled, or numbered, in the same way?`,
  isAboutAbsence: true,
});

function binaryFindings(report: BinaryReport, vocabulary: Vocabulary): Finding[] {
  const { positive = "1" } = vocabulary;
  const negativesIn = (names: string[]): string[] => names.filter((name) => name !== positive);
  const { labels, predictions, strangers, unpredicted } = vocabulary;
  const [actual, predicted, strange] = [labels, predictions, strangers].map(negativesIn);
  const isShared = strange.length < predicted.length;
  // A model that names one negative class has not been taught the others.
  const untaught = isShared && predicted.length === 1 ? negativesIn(unpredicted) : [];
  const pads = placeholders(actual, [...new Set([positive, ...labels])]);
  const suspects = [...new Set([...untaught, ...pads])];
  const threeClasses =
    vocabulary.positive === undefined ? " If -1 is a third class, set the task option to multiclass." : "";
  return found(
    actual.length > 1 &&
      padding(suspects, `they count as negative, as all of ${showList(actual)} do.${threeClasses}`, pads.length === 0),
    isShared && abstentions(strange, "As it is, they count as negative."),
    !isShared &&
      actual.length > 0 &&
      strange.length > 0 &&
      (strange.length > 1 || !(report.mcc > 0)) &&
      otherVocabulary(strange, actual),
  );
}

/** Most of the names with some mark in them are other classes joined by it. */
function joinedLists({ classes, kind }: ClassReport): Finding | undefined {
  const known = new Set(classes);
  const words = classes.filter((name) => Number.isNaN(+name));
  for (const mark of new Set(words.flatMap((name) => name.match(/[^\p{L}\p{N}\p{M}]/gu) ?? []))) {
    const marked = words.filter((name) => name.includes(mark));
    const joined = marked.filter((name) =>
      name.split(mark).every((part) => part.trim() === "" || known.has(part.trim())),
    );
    const isList = (name: string): boolean => name.split(mark).filter((part) => part.trim() !== "").length > 1;
    const lists = joined.filter(isList);
    if (lists.length < Math.max(mark === " " ? 2 : 1, marked.length / 2)) continue;
    const task = kind === "multilabel" ? "" : "the task option to multilabel and ";
    return {
      code: "joined-lists",
      message: `Classes such as ${showList(lists, 3)} look like lists of other classes. If so, set ${task}the listSeparator option to ${show(mark)}. ${DECLARE}`,
    };
  }
  return undefined;
}

function vectors({ classes, kind }: ClassReport): Finding | false {
  return (
    kind === "multilabel" &&
    classes.length === 2 &&
    classes.every(isPlainBinary) && {
      code: "indicator-vectors",
      message: `Every list holds only ${showList(classes)}, so each looks like a vector of 0s and 1s, but is read as names of classes. Take one place of the vectors, as label[1] and prediction[1] do. ${DECLARE}`,
    }
  );
}

/** A spreadsheet's row of totals has a label that is the sum of all others. A small sum could be chance. */
function rowOfTotals({ classes, perClass }: ClassReport): Finding | false {
  const total = sum(classes, (name) => Number(name) * perClass[name].support);
  const name = classes.find((each) => perClass[each].support === 1 && Number(each) >= 5 && 2 * Number(each) === total);
  return (
    name !== undefined && {
      code: "padding",
      message: `The label ${show(name)} is the sum of all the other labels, so its row looks like a row of totals. Take that row out, or name the label with the ignore option.`,
    }
  );
}

function oneSidedClasses(
  report: ClassReport,
  { labels, strangers, unpredicted }: Vocabulary,
  areScored: boolean,
): Finding[] {
  const rowsOf = (name: string, cell: "fp" | "fn"): number =>
    (report.perClass[name].confusion[cell] * report.count) / report.weight;
  // Where many labels have been seen only once, more are yet to come (Good and Turing).
  const seenOnce = labels.filter((name) => report.perClass[name].support * report.count < 1.5 * report.weight).length;
  const strange = sum(strangers, (name) => rowsOf(name, "fp"));
  const areMany = !areScored && labels.length > 1 && strange >= 3 + 2 * seenOnce;
  const pads = placeholders(unpredicted, report.classes);
  const lost = unpredicted.filter((name) => !pads.includes(name));
  const areRenamed = areMany && sum(lost, (name) => rowsOf(name, "fn")) > strange / 2;
  const asWrong =
    "To count them as wrong but keep them out of the averages, set the classes option and the other option.";
  return found(
    padding(pads, "they are never predicted.", true),
    areRenamed
      ? otherVocabulary(strangers, lost)
      : abstentions(areMany ? strangers : placeholders(strangers, report.classes), asWrong),
  );
}

/** What is suspect about the names of a model's classes. */
export function vocabularyFindings(
  model: TaskAccumulator,
  report: TaskReport,
  circumstances: Circumstances,
): Finding[] {
  const vocabulary = vocabularyOf(model, report, circumstances);
  if (!vocabulary) return [];
  const fault =
    scoresAsPredictions(vocabulary.strangers) ||
    (vocabulary.labels.length > (circumstances.isLive ? 1 : 0) && unmatchedPositive(report, vocabulary)) ||
    misspelling(report, vocabulary);
  if (fault) return [fault];
  if (report.kind === "binary") return found(letterCase(vocabulary), ...binaryFindings(report, vocabulary));
  // Scores for every class say which classes there are.
  const areScored =
    model.kind !== "binary" && !model.options.sparseScores && model.classes.summaryOf(report.classes[0]) !== undefined;
  const shape = vectors(report) || rowOfTotals(report) || joinedLists(report);
  return found(letterCase(vocabulary), ...(shape ? [shape] : oneSidedClasses(report, vocabulary, areScored)));
}
