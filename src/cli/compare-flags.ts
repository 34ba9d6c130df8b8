// The flags of `compare`, and the job that they make of `eval`'s.

import { type Command, Option } from "commander";
import { SIDES } from "../accumulators/paired/pair.js";
import { show } from "../base/errors.js";
import { headerOf } from "../evaluation/header.js";
import type { Job } from "../evaluation/job.js";
import { sizeOf } from "../evaluation/plan.js";
import { sliceField } from "../files/columns.js";
import type { ModelColumns, Source } from "../files/options.js";
import { candidateOption } from "../input/finding.js";
import { SCORE_MEANINGS, type ScoreMeaning } from "../input/options.js";
import { list, number } from "./arguments.js";
import { addEvalFlags, type EvalFlags } from "./eval-flags.js";
import { choice, readOptionsOf, scoresOf } from "./reading-flags.js";
import { UsageError } from "./terminal.js";

/** The flags of `metricfold compare`, parsed. */
export interface CompareFlags extends EvalFlags {
  candidateScore?: string;
  candidatePrediction?: string;
  candidateScores?: string[];
  candidateScoreClasses?: string;
  candidateScoreOf?: ScoreMeaning;
  candidateThreshold?: number;
  cluster?: string;
  byRow?: boolean;
}

/** How two files' rows meet: by `id`, or else by row, with a column that may show them to be in another order. */
export interface Matching {
  id?: string[];
  orderColumn?: string;
}

const OPTION_NAMES = Object.fromEntries(
  ["prediction", "score", "scores", "scoreClasses"].map((field) => [field, candidateOption(field)]),
);
const ID_LIKE = /(^|[\s_.-])(id|uuid|guid|key|idx|index)$|^unnamed: 0$/i;

/** Adds the flags of `metricfold compare`. */
export function addCompareFlags(command: Command): Command {
  command
    .optionsGroup("The candidate (in a second file, its columns are named as the baseline's by default):")
    .option("--candidate-score <column>", "its score")
    .addOption(new Option("--candidate-prediction <column>", "its predicted class").conflicts("candidateThreshold"))
    .option("--candidate-scores <class=column,...>", "its score for each class", list)
    .option("--candidate-score-classes <column>", "the classes of its list of scores")
    .addOption(choice("--candidate-score-of <class>", "its --score-of (default: the baseline's)", SCORE_MEANINGS))
    .option("--candidate-threshold <score>", "its --threshold (default: the baseline's)", number)
    .addOption(new Option("--by-row", "match two files row by row, though they have ids").conflicts(["id", "labels"]))
    .option("--cluster <column>", "rows with the same value here, such as a user's, are not independent");
  return addEvalFlags(command);
}

/** The candidate's columns, as far as the flags name any. */
function namedColumns({
  candidatePrediction,
  candidateScore,
  candidateScores,
}: CompareFlags): ModelColumns | undefined {
  const scores = candidateScores && scoresOf(candidateScores, "--candidate-scores");
  const isNamed = (candidatePrediction ?? candidateScore ?? scores) !== undefined;
  return isNamed ? { prediction: candidatePrediction, score: candidateScore, scores } : undefined;
}

/** Throws for flags that do not go together. */
export async function checkCompareFlags(flags: CompareFlags, candidate: string | undefined): Promise<void> {
  if (candidate === undefined && !namedColumns(flags))
    throw new UsageError(
      "Give a second file, or name the candidate with --candidate-score, --candidate-prediction or --candidate-scores.",
    );
  if (candidate !== undefined && (candidate === "-" || (await sizeOf(candidate)) === undefined))
    throw new UsageError("The candidate must be a file, not a pipe.");
  const clash = [...(flags.by ?? []), flags.cluster].find((column) => SIDES.some((side) => side === column));
  if (clash)
    throw new UsageError(
      `A column called ${show(clash)} must be given by its position, such as '#3', to slice or cluster by it.`,
    );
}

/** Two files are matched by a column called `id` when both have one. */
export async function matchingOf(
  baseline: Source | undefined,
  candidate: string | undefined,
  flags: CompareFlags,
): Promise<Matching> {
  if (candidate === undefined || flags.byRow || (flags.id ?? flags.labels) !== undefined) return { id: flags.id };
  const options = { ...readOptionsOf(flags), id: "id" };
  const [first, second] = [
    await headerOf(baseline, options),
    await headerOf(candidate, { ...options, ...namedColumns(flags) }),
  ];
  if (first.has("id") && second.has("id")) return { id: ["id"] };
  const isIdLike = (name: string): boolean => ID_LIKE.test(name.replace(/([a-z])([A-Z])/g, "$1 $2"));
  return { orderColumn: first.names.find((name) => isIdLike(name) && second.names.includes(name)) };
}

/** How the candidate's scores are read: as the baseline's, but for its own flags. A threshold turns predictions off. */
function candidateMeanings({ recipe, read }: Job, flags: CompareFlags): ModelColumns {
  const { candidateScoreOf: scoreOf = read.scoreOf, candidateThreshold: threshold = read.threshold } = flags;
  const dropsPredictions = threshold !== undefined && flags.candidatePrediction === undefined;
  if (recipe.task === "multiclass" && (flags.candidateThreshold ?? flags.candidateScoreOf) !== undefined)
    throw new UsageError(
      "--candidate-threshold and --candidate-score-of are not for many classes. For two, add --positive.",
    );
  return {
    scoreOf: recipe.task === "binary" ? scoreOf : undefined,
    threshold,
    dropsPredictions,
    optionNames: OPTION_NAMES,
  };
}

/** The job of `eval`, for two models. */
export function pairedJob(job: Job, flags: CompareFlags, file: string | undefined, { orderColumn }: Matching): Job {
  const { cluster, candidateScoreClasses: scoreClasses } = flags;
  const [named, meanings] = [namedColumns(flags), candidateMeanings(job, flags)];
  const recipe = { ...job.recipe, paired: { cluster: cluster === undefined ? undefined : sliceField(cluster) } };
  const read = {
    ...job.read,
    by: [...(job.read.by ?? []), cluster, orderColumn].filter((column) => column !== undefined),
  };
  if (file === undefined) {
    const { prediction = false, score = false, scores = false } = named ?? {};
    return { ...job, recipe, read: { ...read, candidate: { prediction, score, scores, scoreClasses, ...meanings } } };
  }
  const isOff = meanings.dropsPredictions && meanings.scoreOf !== "predicted";
  const theirs = {
    ...read,
    ...named,
    ...meanings,
    prediction: isOff ? (false as const) : (named ?? flags).prediction,
    scoreClasses: scoreClasses ?? read.scoreClasses,
    ...{ weight: undefined, time: undefined, by: orderColumn === undefined ? [] : [orderColumn], mayLackLabels: true },
  };
  return {
    ...job,
    recipe,
    read,
    candidate: { file, read: theirs, orderField: orderColumn && sliceField(orderColumn) },
  };
}
