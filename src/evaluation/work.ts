// The work that a thread or a worker is handed. Tasks and results are plain JSON.

import { type Report, restore } from "../accumulators/restore.js";
import type { AnyAccumulator, RestoreOptions, SnapshotHeader } from "../accumulators/types.js";
import { messageOf } from "../base/errors.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import { Evaluation, type Part } from "./evaluation.js";
import { isOrdered, type Job } from "./job.js";
import type { Shard } from "./plan.js";

/** The most windows that one worker sends back, for a job that cannot be split. */
const MAX_WINDOWS = 100_000;
/** How long a fold may hold the event loop before it lets the job's lock be renewed. */
const BREATH = 50;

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

export type Task =
  | { kind: "read files"; job: Job; shard: Shard }
  | { kind: "merge files"; job: Job; parts: FileResult[] }
  | { kind: "read own"; shard: unknown }
  | { kind: "merge own"; parts: SnapshotHeader[] };

/** A task's result, or why there is none. A thrown error would lose its class on the way. */
export type Outcome = { result: unknown } | { failure: string; permanent: boolean };

async function readFiles(job: Job, shard: Shard): Promise<FileResult> {
  const windows: FileResult["windows"] = [];
  const evaluation = new Evaluation(job, (window) => {
    if (windows.push(window) > MAX_WINDOWS)
      throw new RangeError(`A worker returns ${MAX_WINDOWS} windows at most. Run this locally.`);
  });
  await evaluation.read(shard.pieces);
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

async function resultOf(task: Task, program: ShardProgram | undefined): Promise<unknown> {
  if (task.kind === "read files") return readFiles(task.job, task.shard);
  if (task.kind === "merge files") {
    const merged = task.parts.reduce((evaluation, part) => evaluation.merge(part), new Evaluation(task.job));
    return { ...merged.part(), windows: task.parts.flatMap((part) => part.windows) };
  }
  if (!program) throw new RangeError("This worker reads files, and has no program for other shards.");
  if (task.kind === "read own") return readOwn(program, task.shard);
  return task.parts
    .map((part) => restore<AnyAccumulator>(part, program))
    .reduce((sum, part) => sum.merge(part))
    .toJSON();
}

/** Does a task. A failure is permanent when the data is at fault, so that another try would meet it again. */
export async function perform(task: Task, program?: ShardProgram): Promise<Outcome> {
  try {
    return { result: await resultOf(task, program) };
  } catch (error) {
    const { name, place } = (error ?? {}) as { name?: string; place?: unknown };
    return {
      failure: messageOf(error),
      permanent: place !== undefined || /^(Invalid|Incompatible)\w+Error$/.test(name ?? ""),
    };
  }
}
