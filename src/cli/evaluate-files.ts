// What `eval`, `compare` and `estimate` all do with their files.

import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";
import { basename, normalize } from "node:path";
import { PairedAccumulator } from "../accumulators/paired.js";
import type { TaskReport } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import { withShards } from "../accumulators/shard-merger.js";
import type { AnyAccumulator } from "../accumulators/types.js";
import { showList } from "../base/errors.js";
import { checkNotEmpty, evaluateInferred, type Runner, type WindowSink } from "../evaluation/evaluate.js";
import { Evaluation } from "../evaluation/evaluation.js";
import { isOrdered, type Job } from "../evaluation/job.js";
import { nameOf } from "../files/bytes.js";
import type { Source } from "../files/options.js";
import type { Finding } from "../input/finding.js";
import { type EvalFlags, jobOf, taskOf } from "./eval-flags.js";
import { warningsOf } from "./eval-notes.js";
import { modelFindings, readingFindings } from "./file-findings.js";
import type { Delivery } from "./output.js";
import type { Input } from "./sources.js";
import { progressBar, tell, UsageError } from "./terminal.js";

/** Below this many bytes, starting threads costs more than it saves. */
const LARGE_INPUT = 64 * 2 ** 20;

/** What runs a job over an input, wherever the flags say. */
export function runner({ sources, size }: Input, { redis, jobs, shardSize }: EvalFlags): Runner {
  const files = sources.map(nameOf);
  if (redis !== undefined && size === undefined)
    throw new UsageError("--redis needs files that the workers can open, not a pipe.");
  const threads = jobs ?? ((size ?? 0) >= LARGE_INPUT ? availableParallelism() : 1);
  return async (job, onWindow) => {
    const onProgress = progressBar(size);
    const evaluation = new Evaluation(job, onWindow);
    const whole = isOrdered(job) || size === undefined;
    if (whole && (redis !== undefined || (jobs ?? 1) > 1))
      tell("Pipes, --labels, two files compared, --lateness and windows of rows are read in order, by one worker.");
    if (redis !== undefined) {
      const { evaluateOnRedis } = await import("../cluster/files.js");
      return evaluateOnRedis(job, files, { redis, shardSize, onWindow, onProgress, onNotice: tell });
    }
    if (whole || threads === 1) {
      const pieces = sources.map((source) => ({ source }));
      return (await evaluation.read(pieces, onProgress)).finish();
    }
    const { readOnThreads } = await import("../evaluation/threads.js");
    return (await readOnThreads(evaluation, files, { threads, shardSize }, onProgress)).finish();
  };
}

/** Some labelled rows, evaluated. */
export interface Evaluated {
  job: Job;
  evaluation: Evaluation;
  /** One for each model. */
  reports: TaskReport[];
  warnings: string[];
  findings: Finding[];
  /** What a binary model's negative class is called, if it has just one name. */
  negative: string | undefined;
}

/** Runs a check that may end the command. The warnings so far are then told first, since they may be the cause. */
export function checked(warnings: readonly string[], check: () => Finding[]): Finding[] {
  try {
    return check();
  } catch (error) {
    for (const warning of warnings) tell(warning);
    throw error;
  }
}

/** The findings of one model, or of two. One that only the baseline or only the candidate has says so. */
function bySide(each: readonly Finding[][]): Finding[] {
  const [baseline, candidate = baseline] = each;
  const isShared = ({ message }: Finding): boolean =>
    each.every((own) => own.some((other) => other.message === message));
  const own = (findings: Finding[], side: string): Finding[] =>
    findings
      .filter((finding) => !isShared(finding))
      .map(({ code, message }) => ({ code, message: `For the ${side}: ${message}` }));
  return [...baseline.filter(isShared), ...own(baseline, "baseline"), ...own(candidate, "candidate")];
}

/** Evaluates labelled rows, for the task that the flags or the labels call for. `adapt` may change the job. */
export async function evaluateLabelled(
  input: Input,
  flags: EvalFlags,
  windows: WindowSink,
  adapt = (job: Job): Job => job,
): Promise<Evaluated> {
  const { sources } = input;
  const { job, evaluation } = await evaluateInferred(
    (task) => adapt(jobOf(flags, task)),
    taskOf(flags),
    sources,
    runner(input, flags),
    windows,
  );
  const { accumulator, observed } = evaluation;
  const overall: unknown = overallOf(accumulator);
  const models =
    overall instanceof PairedAccumulator ? [overall.baseline(), overall.candidate()] : [overallOf(accumulator)];
  const reports: TaskReport[] = models.map((model) => model.report());
  const negatives =
    job.recipe.options.positive === undefined
      ? []
      : observed.labels.filter((name) => name !== job.recipe.options.positive);
  const warnings = warningsOf(observed);
  const findings = checked(warnings, () => {
    checkNotEmpty(reports[0], observed, sources);
    const byScore = [observed.withoutPrediction, !observed.withCandidatePrediction];
    const each = models.map((model, k) => modelFindings(model, reports[k], observed, job, byScore[k]));
    return [...bySide(each), ...readingFindings(observed)];
  });
  if (negatives.length > 1)
    warnings.push(
      `These all count as negative: ${showList(negatives.toSorted())}. To refuse any but one, name it with --negative.`,
    );
  return { job, evaluation, reports, warnings, findings, negative: negatives.length === 1 ? negatives[0] : undefined };
}

/** What some sources came to, with a title and the snapshot that `--save` writes. */
export function resultOf(
  accumulator: AnyAccumulator,
  { sources, named }: Input,
  { shard }: EvalFlags,
): Pick<Delivery, "accumulator" | "snapshot" | "title"> {
  const names = named.map((path) => (path === "-" ? "standard input" : basename(path)));
  const shardOf = (source: Source): string => (typeof source === "string" ? normalize(source) : `pipe-${randomUUID()}`);
  return {
    accumulator,
    snapshot: () => withShards(accumulator.toJSON(), shard === undefined ? sources.map(shardOf) : [shard]),
    title: names.length === 1 ? names[0] : showList(names, 3),
  };
}
