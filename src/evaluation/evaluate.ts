import type { Report } from "../accumulators/report.js";
import type { Task } from "../accumulators/types.js";
import { codeOf, messageOf } from "../base/errors.js";
import { nameOf } from "../files/bytes.js";
import { InputError } from "../files/input-error.js";
import type { Source } from "../files/options.js";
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

/**
 * Runs a job for the task that is given, or else that the labels call for. A file may show a third class only near its
 * end, so a run that began as binary starts again if it meets one. A pipe cannot, and the refusal says what to pass.
 */
export async function evaluateInferred(
  jobFor: (task: Task) => Job,
  given: Task | undefined,
  sources: readonly Source[],
  run: Runner,
  sink: WindowSink,
): Promise<Result> {
  const attempt = async (task: Task): Promise<Result> => {
    const job = jobFor(task);
    return { job, evaluation: await run(job, (window) => sink.add(window)) };
  };
  if (given) return attempt(given);
  const piped = sources.some((source) => typeof source !== "string");
  const probe = jobFor("binary");
  // A file can be read again, so it needs no sample. Windows of a live pipe must not wait for one.
  const { task, tentative } = await inferTask(probe, sources, piped && !probe.windows ? SAMPLE_ROWS : 1);
  if (!tentative) return attempt(task);

  const again = async (refusal: string): Promise<Result | undefined> => {
    if (!piped && (await inferTask(probe, sources, Infinity)).task !== "multiclass") return undefined;
    if (!piped && sink.reset()) return attempt("multiclass");
    throw new Error(`${refusal} The first labels were all 0 or 1, so say which task is meant with the task option.`);
  };
  let result: Result;
  try {
    result = await attempt(task);
  } catch (error) {
    const retried = codeOf(error) === "not-binary" && (await again(messageOf(error)));
    if (retried) return retried;
    throw error;
  }
  const skipped = result.evaluation.observed.skipped.find(({ code }) => code === "not-binary");
  return (skipped && (await again(skipped.problem))) ?? result;
}

/** Throws when no row counted, since a report of nothing looks like a report. */
export function checkNotEmpty({ count }: { count: number }, observed: Observations, sources: readonly Source[]): void {
  if (count > 0) return;
  const unmatched = observed.join?.unmatched
    ? "no id has a label in the label file."
    : observed.candidateJoin?.unmatched
      ? "no id is in both files."
      : "there are no rows of data.";
  throw new InputError(
    sources.map(nameOf).join(", "),
    observed.skipped.length > 0 ? "every row was skipped." : unmatched,
  );
}
