// What a thread or a worker is handed. The work and its result are plain JSON, but for the labels that threads share.

import type { Report } from "../accumulators/report.js";
import { restore } from "../accumulators/restore.js";
import type { AnyAccumulator, RestoreOptions, SnapshotHeader } from "../accumulators/shared/types.js";
import { codeOf, type ErrorCode, messageOf } from "../base/errors.js";
import type { InputError } from "../files/input-error.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import { Evaluation, type Part, type SharedLabels } from "./evaluation.js";
import { isOrdered, type Job } from "./job.js";
import { TOO_MANY_WINDOWS } from "./open-windows.js";
import type { Shard } from "./plan.js";

/** The most windows that one worker sends back, for a job that cannot be split. */
const MAX_WINDOWS = 100_000;
/** How long a fold may hold the event loop before it lets the job's lock be renewed. */
const BREATH = 50;
const DATA_FAULTS: ReadonlySet<unknown> = new Set<ErrorCode | typeof TOO_MANY_WINDOWS>([
  TOO_MANY_WINDOWS,
  "invalid-event",
  "not-binary",
  "other-task",
  "invalid-option",
  "invalid-snapshot",
  "incompatible-merge",
]);

/** What a worker does with shards of the user's own. */
export interface ShardProgram<Data = never> extends RestoreOptions {
  make(): AnyAccumulator;
  /** The events of one shard. It may be called again for the same shard, after a failure. */
  events(shard: Data): Iterable<unknown> | AsyncIterable<unknown> | Promise<Iterable<unknown> | AsyncIterable<unknown>>;
}

/** What some files came to. `windows` are those that closed while reading. */
export interface FileResult extends Part {
  windows: WindowReport<Report>[];
}

/** One piece of a job. */
export type Work =
  | { kind: "read files"; job: Job; shard: Shard; labels?: SharedLabels }
  | { kind: "merge files"; job: Job; parts: FileResult[] }
  | { kind: "read own"; shard: unknown }
  | { kind: "merge own"; parts: SnapshotHeader[] };

/** The result of some work, or why there is none. A thrown error would lose its class on the way. */
export type Outcome = { result: unknown } | { failure: string; code?: string; permanent: boolean };

async function readFiles(job: Job, shard: Shard, labels: SharedLabels | undefined): Promise<FileResult> {
  const windows: FileResult["windows"] = [];
  const evaluation = new Evaluation(job, (window) => {
    if (windows.push(window) > MAX_WINDOWS)
      throw new RangeError(`A worker returns ${MAX_WINDOWS} windows at most. Run this locally.`);
  });
  await evaluation.read(shard.pieces, undefined, labels);
  if (isOrdered(job)) evaluation.finish();
  return { ...evaluation.part(), windows };
}

async function readOwn(program: ShardProgram, shard: unknown): Promise<SnapshotHeader> {
  const accumulator = program.make();
  let count = 0;
  let rested = performance.now();
  for await (const event of await program.events(shard as never)) {
    accumulator.add(event);
    if (++count % 64 !== 0 || performance.now() - rested < BREATH) continue;
    await new Promise(setImmediate);
    rested = performance.now();
  }
  return accumulator.toJSON();
}

async function resultOf(work: Work, program: ShardProgram | undefined): Promise<unknown> {
  if (work.kind === "read files") return readFiles(work.job, work.shard, work.labels);
  if (work.kind === "merge files") {
    const merged = work.parts.reduce((evaluation, part) => evaluation.merge(part), new Evaluation(work.job));
    return { ...merged.part(), windows: work.parts.flatMap((part) => part.windows) };
  }
  if (!program) throw new RangeError("This worker reads files, and has no program for other shards.");
  if (work.kind === "read own") return readOwn(program, work.shard);
  return work.parts
    .map((part) => restore<AnyAccumulator>(part, program))
    .reduce((sum, part) => sum.merge(part))
    .toJSON();
}

/** Does some work. A failure is permanent when the data is at fault, so that another try would meet it again. */
export async function perform(work: Work, program?: ShardProgram): Promise<Outcome> {
  try {
    return { result: await resultOf(work, program) };
  } catch (error) {
    const code = codeOf(error);
    // A file that cannot be opened may be there on another try. A bad row will be bad again.
    const permanent = (error as Partial<InputError> | undefined)?.place !== undefined || DATA_FAULTS.has(code);
    return { failure: messageOf(error), code, permanent };
  }
}
