import { MulticlassAccumulator } from "../accumulators/classes/multiclass.js";
import { PairedAccumulator } from "../accumulators/paired/paired.js";
import type { Report } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import type { Task } from "../accumulators/shared/types.js";
import { codeOf, messageOf, show } from "../base/errors.js";
import { nameOf } from "../files/bytes.js";
import { InputError } from "../files/input-error.js";
import type { Source } from "../files/options.js";
import { listLikeness } from "../input/lists.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import type { Evaluation } from "./evaluation.js";
import { inferTask } from "./infer-task.js";
import type { Job } from "./job.js";
import type { Observations } from "./observations.js";

/** How many of a pipe's labels are looked at before the work starts. */
const SAMPLE_ROWS = 100_000;

/** Where windows go as they close. */
export interface WindowSink {
  add(window: WindowReport<Report>): void;
  /** Takes back the windows so far. False when some have already been shown. */
  reset(): boolean;
}

/** Runs a job here, on threads or on a cluster. */
export type Runner = (job: Job, onWindow: (window: WindowReport<Report>) => void) => Promise<Evaluation>;

interface Result {
  job: Job;
  evaluation: Evaluation;
}

const isOfAnotherTask = (code: unknown): boolean => code === "not-binary" || code === "other-task";

/** What a finished run has met that may call for another task, in words. */
function doubtAbout({ accumulator, observed }: Evaluation): string | undefined {
  const skipped = observed.skipped.find(({ code }) => isOfAnotherTask(code));
  if (skipped) return skipped.problem;
  const overall: unknown = overallOf(accumulator);
  const model: unknown = overall instanceof PairedAccumulator ? overall.baseline() : overall;
  const list =
    model instanceof MulticlassAccumulator && model.classes.names.find((name) => listLikeness(name) === "surely");
  return list ? `The class ${show(list)} is a list.` : undefined;
}

/**
 * Runs a job for the task that is given, or else that the rows call for. A file may show a third class or a list only
 * near its end, so a run that meets one looks at every row and starts again. A pipe cannot, and says what to pass.
 */
export async function evaluateInferred(
  jobFor: (task: Task) => Job,
  given: Task | undefined,
  sources: readonly Source[],
  run: Runner,
  sink: WindowSink,
): Promise<Result> {
  const attempt = async (task: Task, isGuess = false): Promise<Result> => {
    const job = { ...jobFor(task), isGuess };
    return { job, evaluation: await run(job, (window) => sink.add(window)) };
  };
  if (given) return attempt(given);
  const isPiped = sources.some((source) => typeof source !== "string");
  // A file can be read again, so it needs no sample. Windows of a live pipe must not wait for one.
  const probe = jobFor("multilabel");
  const look = (rows: number): Promise<Task> => inferTask(probe, sources, rows);
  const guess = await look(isPiped ? (probe.windows ? 0 : SAMPLE_ROWS) : 1);

  const again = async (doubt: string): Promise<Result | undefined> => {
    const task = isPiped ? undefined : await look(Infinity);
    if (task === guess) return undefined;
    if (task && sink.reset()) return attempt(task);
    throw new Error(`${doubt} The first rows were of the ${guess} task, so say which is meant with the task option.`);
  };
  let result: Result;
  try {
    result = await attempt(guess, !isPiped);
  } catch (error) {
    const retried = isOfAnotherTask(codeOf(error)) && (await again(messageOf(error)));
    if (retried) return retried;
    throw error;
  }
  const doubt = doubtAbout(result.evaluation);
  return (doubt !== undefined && (await again(doubt))) || result;
}

/** Throws when no row counted, since a report of nothing looks like a report. A shard may have had none to count. */
export function checkNotEmpty(
  { count }: { count: number },
  { join, candidateJoin, skipped, ignored }: Observations,
  sources: readonly Source[],
  isShard = false,
): void {
  if (count > 0) return;
  const refuse = (problem: string): never => {
    throw new InputError(sources.map(nameOf).join(", "), problem);
  };
  if (skipped.length > 0 || (ignored.label + ignored.prediction > 0 && !isShard)) refuse("every row was skipped.");
  if (join?.unmatched)
    refuse("no id has a label in the label file. If its ids are in another column, name that with the labelId option.");
  if (candidateJoin?.unmatched) refuse("no id is in both files. To match them row by row, set the byRow option.");
  if (!isShard) refuse("there are no rows of data.");
}
