// The ways in which predictions do not look like those of the reference's model.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import { overallOf } from "../accumulators/restore.js";
import { DEFAULT_THRESHOLD } from "../accumulators/shared/options.js";
import type { TrafficAccumulator } from "../accumulators/traffic/traffic.js";
import type { TrafficReport } from "../accumulators/traffic/traffic-report.js";
import { show, showList } from "../base/errors.js";
import type { Evaluation } from "../evaluation/evaluation.js";
import { type Finding, found, prefixed } from "../input/finding.js";
import { missingScores, notProbabilities, strayScores } from "../input/score-findings.js";
import { scoresAsPredictions } from "../input/spelling-findings.js";
import { readingFindings, slicesFindings } from "./file-findings.js";
import type { OpenReference } from "./reference.js";

type Unsliced = TaskAccumulator | TrafficAccumulator;
type Bins = Parameters<typeof strayScores>[0];

const binsOf = (each: Unsliced): Bins =>
  each.kind === "traffic"
    ? each.summary().bins
    : each.kind === "multilabel"
      ? new Float64Array()
      : each.outcomes().scores.bins();

function classesIn(each: Unsliced): readonly string[] {
  if (each.kind === "traffic") return [...each.summary().shares.keys()];
  return each.kind === "binary" ? [] : each.classes.names;
}

function vocabularyFinding(
  traffic: TrafficReport,
  { job, observed }: Evaluation,
  opened: OpenReference,
): Finding | false {
  const { positive, negative } = job.recipe.options;
  const isBinary = opened.task === "binary";
  if (isBinary && (positive === undefined || negative !== undefined)) return false;
  const predicted = isBinary ? observed.predictions : Object.keys(traffic.predicted);
  const stored = [opened.reference, opened.referenceTraffic ?? opened.reference].flatMap((each) =>
    classesIn(overallOf(each)),
  );
  const known = new Set(isBinary ? [String(positive), ...opened.labels, ...opened.predictions] : stored);
  const strangers = predicted.filter((name) => !known.has(name));
  // A reference that does not say what its negative class is called can vouch only for the positive one.
  if (isBinary && known.size === 1 && !scoresAsPredictions(strangers))
    return (
      predicted.length > 0 &&
      !predicted.includes(String(positive)) && {
        code: "other-vocabulary",
        message: `No prediction is the positive class, ${show(positive)}. They are ${showList(predicted.toSorted())}.`,
        isAboutAbsence: true,
      }
    );
  return (
    scoresAsPredictions(strangers) ||
    (strangers.length > 0 && {
      code: "other-vocabulary",
      message: `The reference never had the classes ${showList(strangers)}. Are they spelled as its are?`,
    })
  );
}

/** Scores outside [0, 1] are strays, or of another kind than the reference's, or cut at a threshold that is not for them. */
function rangeFindings({ job, observed, accumulator }: Evaluation, { reference, task }: OpenReference): Finding[] {
  const [own, theirs] = [accumulator, reference].map((each) => binsOf(overallOf(each)));
  const outside = notProbabilities(own);
  const isCutByDefault =
    task === "binary" &&
    observed.withoutPrediction &&
    job.read.threshold === undefined &&
    job.recipe.options.threshold === DEFAULT_THRESHOLD;
  const isOfOtherKind = outside && theirs.length > 0 && !notProbabilities(theirs);
  const otherKind: Finding = {
    code: "not-probabilities",
    message: `The scores run from ${own[2]} to ${own[own.length - 1]}, and the reference's are all from 0 to 1. If a row holds totals, take it out. Otherwise give both the same kind of score.`,
  };
  const isUnlabelled = (overallOf(reference) as Unsliced).kind === "traffic";
  return [
    ...found(strayScores(own) || (isOfOtherKind ? otherKind : isCutByDefault && outside)),
    // A labelled one has been checked as `eval` would check it.
    ...prefixed("In the reference", found(isUnlabelled && strayScores(theirs))),
  ];
}

/** What is suspect about some predictions, beside their reference. `traffic` is the report of all of them. */
export function trafficFindings(traffic: TrafficReport, evaluation: Evaluation, opened: OpenReference): Finding[] {
  const { observed, accumulator } = evaluation;
  const ranges = rangeFindings(evaluation, opened);
  return [
    ...ranges,
    ...found(
      ranges.length === 0 && traffic.withheld,
      missingScores(traffic, observed.excused),
      traffic.count > 0 &&
        traffic.scoredCount === 0 &&
        binsOf(overallOf(opened.reference)).length > 0 && {
          code: "no-scores",
          message: "No row has a score, so nothing can be estimated. Name their column with --score.",
          isNote: true,
        },
      vocabularyFinding(traffic, evaluation, opened),
    ),
    ...slicesFindings(accumulator, opened.reference),
    ...readingFindings(observed),
  ];
}
