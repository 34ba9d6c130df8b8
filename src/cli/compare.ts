import { basename } from "node:path";
import { type Command, Option } from "commander";
import { SIDES } from "../accumulators/pair.js";
import { show } from "../base/errors.js";
import type { Job } from "../evaluation/job.js";
import { sizeOf } from "../evaluation/plan.js";
import { sliceField } from "../files/columns.js";
import type { ModelColumns } from "../files/options.js";
import { list } from "./arguments.js";
import { candidateMethod, comparisonFindings, comparisonNotes } from "./compare-notes.js";
import { addEvalFlags, type EvalFlags, taskOf } from "./eval-flags.js";
import { methodOf } from "./eval-notes.js";
import { evaluateLabelled, resultOf } from "./evaluate-files.js";
import { keepRowsYoung } from "./heap.js";
import { checkOutputs, deliver } from "./output.js";
import { scoresOf } from "./reading-flags.js";
import { labelFileSize, openSources } from "./sources.js";
import { UsageError } from "./terminal.js";
import { WindowOutput } from "./window-output.js";

interface CompareFlags extends EvalFlags {
  candidateScore?: string;
  candidatePrediction?: string;
  candidateScores?: string[];
  cluster?: string;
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

/** The job of `eval`, for two models. */
function pairedJob(job: Job, flags: CompareFlags, file: string | undefined): Job {
  const { cluster } = flags;
  const named = namedColumns(flags);
  const recipe = { ...job.recipe, paired: { cluster: cluster === undefined ? undefined : sliceField(cluster) } };
  const read = {
    ...job.read,
    id: flags.id ?? job.read.id,
    by: [...(job.read.by ?? []), ...(cluster === undefined ? [] : [cluster])],
  };
  if (file === undefined) {
    const { prediction = false, score = false, scores = false } = named ?? {};
    return { ...job, recipe, read: { ...read, candidate: { prediction, score, scores } } };
  }
  const own = named && {
    ...named,
    prediction: named.prediction ?? (read.prediction === false ? false : undefined),
  };
  const theirs = { ...read, ...own, weight: undefined, time: undefined, by: [], mayLackLabels: true };
  return { ...job, recipe, read, candidate: { file, read: theirs } };
}

async function checkFlags(flags: CompareFlags, candidate: string | undefined): Promise<void> {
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

async function run(baseline: string, candidate: string | undefined, flags: CompareFlags): Promise<void> {
  keepRowsYoung();
  // Here an id is of use without a label file too.
  const own = { ...flags, id: flags.labels === undefined ? undefined : flags.id };
  taskOf(own);
  const inputs = [baseline, candidate, flags.labels].filter((path) => path !== undefined);
  await checkFlags(flags, candidate);
  await checkOutputs(flags, inputs);
  await labelFileSize(flags.labels);
  const input = await openSources([baseline]);
  const windows = new WindowOutput(flags, flags.window?.timed ?? false, input.size === undefined);
  const evaluated = await evaluateLabelled(input, own, windows, (job) => pairedJob(job, flags, candidate));
  const { job, evaluation, reports, warnings, findings, negative } = evaluated;
  const result = resultOf(evaluation.accumulator, input, flags);
  await deliver(
    {
      ...result,
      title: candidate === undefined ? result.title : `${basename(candidate)} against ${result.title}`,
      warnings,
      findings: [...findings, ...comparisonFindings(evaluated)],
      notes: comparisonNotes(evaluated),
      method: [...methodOf([baseline], job, evaluation.observed, reports[0].scoredCount), candidateMethod(job)],
      inputs,
      negative,
      windows: flags.window && windows,
    },
    flags,
  );
}

/** `metricfold compare`: two models' predictions for the same events in, their differences out. */
export function defineCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("tell whether a candidate model is better than a baseline, on the same events")
    .argument("<baseline>", "a file of labels and predictions, as eval takes")
    .argument("[candidate]", "the candidate's file, matched by --id or else by row")
    .optionsGroup("The candidate (in a second file, its columns are named as the baseline's by default):")
    .option("--candidate-score <column>", "its score")
    .addOption(new Option("--candidate-prediction <column>", "its predicted class").conflicts("threshold"))
    .option("--candidate-scores <class=column,...>", "its score for each class", list)
    .option("--cluster <column>", "rows with the same value here, such as a user's, are not independent");
  addEvalFlags(command)
    .addHelpText(
      "after",
      `
Examples:
  metricfold compare scores.csv --score old --candidate-score new --by country
  metricfold compare main.csv branch.csv --id id --strict --require 'difference.auc.lower>=-0.005' --markdown -`,
    )
    .action(run);
}
