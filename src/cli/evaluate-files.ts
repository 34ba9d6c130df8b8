// What `eval`, `compare` and `estimate` all do with their files.

import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";
import { normalize } from "node:path";
import { overallOf } from "../accumulators/restore.js";
import { withShards } from "../accumulators/shard-merger.js";
import { seal } from "../accumulators/shared/snapshot.js";
import type { Snapshot } from "../accumulators/shared/types.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { codeOf, showList } from "../base/errors.js";
import { checkNotEmpty, evaluateInferred, type Runner, type WindowSink } from "../evaluation/evaluate.js";
import { Evaluation } from "../evaluation/evaluation.js";
import { NEEDS_ORDER } from "../evaluation/id-join.js";
import { candidateRead, isOrdered, type Job } from "../evaluation/job.js";
import { TOO_MANY_WINDOWS } from "../evaluation/open-windows.js";
import { dealsRows, MAX_HELD_ROWS } from "../evaluation/row-order.js";
import { nameOf } from "../files/bytes.js";
import type { Source } from "../files/options.js";
import type { Finding } from "../input/finding.js";
import { findingsOf } from "../input/findings.js";
import { type EvalFlags, jobOf, taskOf } from "./eval-flags.js";
import { warningsOf } from "./eval-notes.js";
import { modelsIn, readingFindings, slicesFindings } from "./file-findings.js";
import { fileList, fileName } from "./file-names.js";
import { type LabelSupport, labelSupportOf } from "./label-support.js";
import type { SavedVocabulary } from "./merge-findings.js";
import type { Delivery } from "./output.js";
import { readOptionsOf } from "./reading-flags.js";
import { type Input, openSources } from "./sources.js";
import { progressBar, tell, UsageError } from "./terminal.js";

/** Below this many bytes, starting threads costs more than it saves. */
const LARGE_INPUT = 64 * 2 ** 20;

/** What stops threads, and not one reader, which holds each window once and knows the first row of each id. */
const FOR_ONE_READER: ReadonlySet<unknown> = new Set([TOO_MANY_WINDOWS, NEEDS_ORDER]);

/** What runs a job over an input, wherever the flags say. */
export function runner({ sources, size }: Input, { redis, jobs, shardSize }: EvalFlags): Runner {
  const files = sources.map(nameOf);
  if (redis !== undefined && size === undefined)
    throw new UsageError("--redis needs files that the workers can open, not a pipe.");
  const threads = jobs ?? ((size ?? 0) >= LARGE_INPUT ? availableParallelism() : 1);
  return async (job, onWindow) => {
    const onProgress = progressBar(size);
    const inOrder = async (): Promise<Evaluation> =>
      (
        await new Evaluation(job, onWindow).read(
          sources.map((source) => ({ source })),
          onProgress,
        )
      ).finish();
    if (sources.length === 0) return inOrder();
    const whole = isOrdered({ ...job, isOnThreads: redis === undefined }) || size === undefined;
    if (whole && (redis !== undefined || (jobs ?? 1) > 1))
      tell("One worker reads this job, since its pipe, ids, second file or windows depend on the order of the rows.");
    // Only one reader of all the rows can keep their order from mattering.
    const needsOneReader = ({ accumulator }: Evaluation): boolean =>
      !whole && dealsRows(job) && overallOf(accumulator).count <= MAX_HELD_ROWS;
    if (redis !== undefined) {
      const { evaluateOnRedis } = await import("../cluster/files.js");
      const merged = await evaluateOnRedis(job, files, { redis, shardSize, onWindow, onProgress, onNotice: tell });
      return needsOneReader(merged) ? inOrder() : merged.finish();
    }
    if (whole || threads === 1) return inOrder();
    const { readOnThreads } = await import("../evaluation/threads.js");
    const evaluation = await readOnThreads(
      new Evaluation(job, onWindow),
      files,
      { threads, shardSize },
      onProgress,
    ).catch((error: unknown) => (FOR_ONE_READER.has(codeOf(error)) ? undefined : Promise.reject(error)));
    return !evaluation || needsOneReader(evaluation) ? inOrder() : evaluation.finish();
  };
}

/** A comparison cannot be weighted afterwards, so under `by-prediction` a first run finds the weights. */
function weighingComparisons(run: Runner, { size }: Input): Runner {
  return async (job, onWindow) => {
    if (!job.recipe.paired || job.labelSampling !== "by-prediction") return run(job, onWindow);
    if (size === undefined)
      throw new UsageError("compare reads its input twice for --label-sampling by-prediction, so it needs a file.");
    const first = await run({ ...job, windows: undefined }, onWindow);
    const { classWeights = [], findings } = labelSupportOf(first, {});
    return findings.some(({ isNote }) => !isNote) ? first : run({ ...job, classWeights }, onWindow);
  };
}

/** Some labelled rows, evaluated. */
export interface Evaluated extends Pick<LabelSupport, "sampling" | "supported"> {
  job: Job;
  evaluation: Evaluation;
  /** One for each model. */
  reports: TaskReport[];
  warnings: string[];
  /** What is suspect about each model, and about the rows that they share. */
  byModel: Finding[][];
  findings: Finding[];
  /** What a binary model's negative class is called, if it has just one name. */
  negative: string | undefined;
}

/** Runs a check that may end the command. The warnings so far are then told first, since they may be the cause. */
export function checkRows(warnings: readonly string[], check: () => void): void {
  try {
    check();
  } catch (error) {
    for (const warning of warnings) tell(warning);
    throw error;
  }
}

/** The input of a command. Under `--save` it is a shard. */
export const openInput = (paths: readonly string[], flags: EvalFlags): Promise<Input> =>
  openSources(paths, flags.save === undefined ? undefined : readOptionsOf(flags));

/** What is suspect about each model's events. */
function modelFindings({ job, observed, accumulator }: Evaluation, reports: readonly TaskReport[]): Finding[][] {
  return modelsIn(accumulator).map((model, side) => {
    const { scoreOf, threshold } = side === 0 ? job.read : candidateRead(job);
    const isByScore = side === 0 ? observed.withoutPrediction : !observed.withCandidatePrediction;
    const usesDefaultThreshold = isByScore && threshold === undefined;
    return findingsOf(model, reports[side], { ...observed, usesDefaultThreshold, scoreOf, isCandidate: side > 0 });
  });
}

/** Evaluates labelled rows, for the task that the flags or the labels call for. `adapt` may change the job. */
export async function evaluateLabelled(
  input: Input,
  flags: EvalFlags,
  windows: WindowSink,
  adapt = (job: Job): Job => job,
): Promise<Evaluated> {
  const { sources } = input;
  const run = weighingComparisons(runner(input, flags), input);
  const { job, evaluation } = await evaluateInferred(
    (task) => adapt(jobOf(flags, task)),
    taskOf(flags),
    sources,
    run,
    windows,
  );
  const { sampling, supported, findings: ofLabels } = labelSupportOf(evaluation, flags);
  const { accumulator, observed } = evaluation;
  const reports: TaskReport[] = modelsIn(accumulator).map((model) => model.report());
  const negatives =
    job.recipe.options.positive === undefined
      ? []
      : observed.labels.filter((name) => name !== job.recipe.options.positive);
  const warnings = warningsOf(observed);
  const counted = job.withTraffic === "whole" && evaluation.traffic ? overallOf(evaluation.traffic) : reports[0];
  checkRows(warnings, () => checkNotEmpty(counted, observed, sources, flags.save !== undefined));
  const findings = [
    ...input.findings,
    ...slicesFindings(accumulator, evaluation.traffic),
    ...readingFindings(observed),
    ...ofLabels,
  ];
  if (negatives.length > 1)
    warnings.push(
      `These all count as negative: ${showList(negatives.toSorted())}. To refuse any but one, name it with --negative.`,
    );
  const byModel = modelFindings(evaluation, reports);
  return {
    job,
    evaluation,
    sampling,
    supported,
    reports,
    warnings,
    byModel,
    findings,
    negative: negatives.length === 1 ? negatives[0] : undefined,
  };
}

/** What some sources came to, with a title and the snapshot that `--save` writes. */
export function resultOf(
  { accumulator, finest, observed }: Evaluation,
  { sources, empty, named }: Input,
  { shard, save }: EvalFlags,
  { sampling, supported }: Partial<LabelSupport> = {},
): Pick<Delivery, "accumulator" | "supported" | "reportOptions" | "snapshot" | "title" | "isShard"> {
  const shardOf = (source: Source): string => (typeof source === "string" ? normalize(source) : `pipe-${randomUUID()}`);
  const snapshot = (): Snapshot => {
    const shards = shard === undefined ? [...sources, ...empty].map(shardOf) : [shard];
    const saved = withShards((supported ?? accumulator).toJSON(), shards, overallOf(accumulator).count > 0);
    const vocabulary: SavedVocabulary = {
      labels: observed.labels.toSorted(),
      predictions: observed.predictions.toSorted(),
    };
    return seal(saved.kind, { ...saved, vocabulary });
  };
  return {
    accumulator: finest ?? accumulator,
    supported,
    reportOptions: sampling,
    snapshot,
    title: named.length === 1 ? fileName(named[0], named) : fileList(named, named, 3),
    isShard: save !== undefined,
  };
}
