import type { TaskAccumulator } from "../accumulators/labelled.js";
import type { ScoreSummary } from "../accumulators/shared/score-summary.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { show, showList } from "../base/errors.js";
import { sum } from "../metrics/arithmetic.js";
import { mostPositivesInTop } from "../metrics/curves.js";
import type { ClassCounts } from "../metrics/ratios.js";
import { kishSize } from "../metrics/sample-size.js";
import { amount, type Circumstances, candidateOption, type Finding, found } from "./finding.js";

/** How far the mean sum of class scores may be from 1. Rounded scores stay within it. */
const SUM_TOLERANCE = 0.02;
/** Scores count as probabilities with some strays if at most `most` values lie outside [0, 1], and `others` inside. */
const STRAYS = { most: 2, others: 5 };
/** The fewest events that can show that their lists of scores are sorted. */
const LEAST_SORTED = 10;

const optionFor = (name: string, { isCandidate }: Pick<Circumstances, "isCandidate">): string =>
  `the ${isCandidate ? candidateOption(name) : name} option`;

type Bins = ReturnType<ScoreSummary["bins"]>;

/** One class against the rest: its scores, and what the predictions made of it. */
interface Ranked {
  name: string;
  scores: ScoreSummary;
  counts: ClassCounts;
  auc: number;
}

function rankedIn(model: TaskAccumulator, report: TaskReport): Ranked[] {
  if (model.kind === "binary" && report.kind === "binary")
    return [{ name: "", scores: model.outcomes().scores, counts: report.confusion, auc: report.auc.upper }];
  if (model.kind === "binary" || report.kind === "binary") return [];
  return report.classes.flatMap((name) => {
    const [scores, { confusion, auc }] = [model.classes.summaryOf(name), report.perClass[name]];
    return scores ? [{ name, scores, counts: confusion, auc: auc.upper }] : [];
  });
}

/** How many standard errors to put down to chance. With many classes, each is one more try at a false finding. */
const allowance = ({ kind }: TaskReport): number => (kind === "binary" ? 1 : 2);

/**
 * Whether the predictions find far more positives than as many of the highest scores do, so that they cannot have come
 * from these scores. Rules and thresholds by slice gain a little.
 */
function contradicts({ scores, counts: { tp, fp, fn } }: Ranked, report: TaskReport): boolean {
  const { count, weight, kind } = report;
  const [bins, flagged] = [scores.bins(), tp + fp];
  const unscoredPositives = tp + fn - scores.pairs()[2];
  const shortfall = tp - unscoredPositives - mostPositivesInTop(bins, flagged);
  const overChance = Math.abs(tp - (flagged * (tp + fn)) / weight);
  // A confidence in one of two classes is never below a half, and may rank them quite well by chance.
  const mayBeConfidence = kind === "binary" && bins[2] >= 0.5 && scores.probabilityWeight > 0;
  const least = mayBeConfidence
    ? overChance / 20
    : Math.max(overChance / 2, allowance(report) * Math.sqrt((Math.min(flagged, weight - flagged) * weight) / count));
  return shortfall > Math.max(least, weight * 1e-9);
}

/** Whether the scores rank the wrong way round, by more than chance would. */
function isBackwards({ scores, auc }: Ranked, report: TaskReport): boolean {
  const pairs = scores.pairs();
  const [negatives, positives] = [0, 2].map((at) => kishSize(pairs[at], pairs[at + 1]));
  const chanceError = Math.sqrt((positives + negatives + 1) / (12 * positives * negatives));
  return auc < Math.min(0.4, 0.5 - 2.5 * allowance(report) * chanceError);
}

/** How else to read scores that do not fit the way in which they were read. */
function otherReading(bins: Bins, hasPredictions: boolean, circumstances: Circumstances): string {
  const { scoreOf = "positive" } = circumstances;
  const option = optionFor("scoreOf", circumstances);
  const isAllOverHalf = scoreOf === "negative" ? bins[bins.length - 1] <= 0.5 : bins[2] >= 0.5;
  if (hasPredictions && isAllOverHalf && scoreOf !== "predicted")
    return `No score is under 0.5. If each is the confidence in its prediction, set ${option} to predicted.`;
  const other = scoreOf === "positive" ? "negative" : "positive";
  return `If a score is the probability of the ${other} class, set ${option} to ${other}.`;
}

function binaryContradiction(ranked: Ranked, report: TaskReport, circumstances: Circumstances): Finding | false {
  const { scores, counts, auc } = ranked;
  if (contradicts(ranked, report)) {
    const flagged = counts.tp + counts.fp;
    return {
      code: "scores-contradict",
      message: `The scores contradict the predictions: ${amount(counts.tp)} of the ${amount(flagged)} predicted positive are positive, but only ${amount(mostPositivesInTop(scores.bins(), flagged))} of the ${amount(flagged)} highest scores. ${otherReading(scores.bins(), true, circumstances)}`,
    };
  }
  return (
    isBackwards(ranked, report) && {
      code: "scores-backwards",
      message: `The negatives have the higher scores: AUC is ${amount(auc)}. ${otherReading(scores.bins(), false, circumstances)}`,
    }
  );
}

function classContradiction(all: readonly Ranked[], report: TaskReport, circumstances: Circumstances): Finding | false {
  const names = all.filter((each) => contradicts(each, report) || isBackwards(each, report)).map(({ name }) => name);
  return (
    names.length > 0 && {
      code: "scores-contradict",
      message: `The scores for ${showList(names)} contradict the labels or the predictions, as if they were another class's. Check which score is whose in ${optionFor("scores", circumstances)}, or their order in the classes option.`,
    }
  );
}

/** The finding for probabilities among which one or two values lie far outside, as a row of totals or a -999 does. */
export function strayScores(bins: Bins): Finding | false {
  const strays: number[] = [];
  for (let at = 0; at < bins.length; at += 4) {
    const [least, greatest] = [bins[at + 2], bins[at + 3]];
    if (least >= 0 && greatest <= 1) continue;
    if (least < greatest || Math.abs(least - 0.5) < 1.5 || strays.push(least) > STRAYS.most) return false;
  }
  return (
    strays.length > 0 &&
    bins.length / 4 - strays.length >= STRAYS.others && {
      code: "stray-scores",
      message: `Every score is from 0 to 1, but for ${showList(strays)}. If that is a row of totals, take it out. If it stands for no score, name it with the missing option.`,
    }
  );
}

/** The finding for scores outside [0, 1] that are cut at the default threshold. `name` is their class, of many. */
export function notProbabilities(
  bins: Bins,
  name = "",
  circumstances: Pick<Circumstances, "isCandidate"> = {},
): Finding | false {
  const [least, greatest] = [bins[2], bins[bins.length - 1]];
  const usual = least < 0 ? "0 for margins and logits" : "the score from which the model flags, such as 50 for percent";
  return (
    (least < 0 || greatest > 1) && {
      code: "not-probabilities",
      message: `The scores${name && ` for ${show(name)}`} run from ${amount(least)} to ${amount(greatest)}, but are cut at 0.5, which is for probabilities. Set ${optionFor("threshold", circumstances)}: to ${usual}.`,
    }
  );
}

function outsideRange(all: readonly Ranked[], circumstances: Circumstances): Finding | false {
  const outside = all.find(({ scores }) => Number.isNaN(scores.probabilityWeight));
  if (!outside) return false;
  const bins = outside.scores.bins();
  return (
    (all.length === 1 && strayScores(bins)) ||
    (circumstances.usesDefaultThreshold && notProbabilities(bins, outside.name, circumstances))
  );
}

/** Lists that are sorted best first, and are read in the order of the classes, make the first class always win. */
function sortedScores(all: readonly Ranked[], { count, weight }: TaskReport): Finding | false {
  const [first, ...rest] = all;
  return (
    rest.length > 1 &&
    count >= LEAST_SORTED &&
    rest.every(({ counts }) => counts.tp + counts.fp === 0) &&
    first.counts.tp < 0.75 * weight && {
      code: "sorted-scores",
      message: `The first class, ${show(first.name)}, has the highest score of every event. If each list of scores is sorted best first, it needs a list of its classes beside it: name that with the scoreClasses option.`,
      isAboutAbsence: true,
    }
  );
}

function wrongSum(all: readonly Ranked[], isSparse: boolean): Finding | false {
  const meanOf = ({ scores }: Ranked): number =>
    sum(scores.reliabilityCurve(), ({ weight, meanScore }) => weight * meanScore) / scores.probabilityWeight;
  const total = all.length > 0 ? sum(all, meanOf) : NaN;
  return (
    (isSparse ? total - 1 : Math.abs(total - 1)) > SUM_TOLERANCE && {
      code: "scores-do-not-sum",
      message: `An event's scores sum to ${amount(total)} on average, not to 1, so log loss, Brier score and calibration mean little. Divide them by their sum or, if several classes can apply at once, set the task option to multilabel.`,
    }
  );
}

/** The finding for events of which only some have a score. */
export function missingScores(
  { count, scoredCount }: Pick<TaskReport, "count" | "scoredCount">,
  excused: number,
): Finding | false {
  return (
    scoredCount > 0 &&
    count - scoredCount > excused && {
      code: "missing-scores",
      message: `Of ${count} events, only ${scoredCount} have a score, so the figures that need one leave out the rest. If that is meant, give the missing option the word that stands for no score, or an empty value.`,
    }
  );
}

/** What is suspect about a model's scores. */
export function scoreFindings(model: TaskAccumulator, report: TaskReport, circumstances: Circumstances): Finding[] {
  if (report.scoredCount === 0) return [];
  const all = rankedIn(model, report);
  return found(
    model.kind === "binary"
      ? binaryContradiction(all[0], report, circumstances)
      : classContradiction(all, report, circumstances),
    model.kind !== "multiclass" && outsideRange(all, circumstances),
    model.kind === "multiclass" && model.options.classes && sortedScores(all, report),
    model.kind === "multiclass" && wrongSum(all, model.options.sparseScores ?? false),
    missingScores(report, circumstances.excused),
  );
}
