// Runs whose shards are the user's own.

import { randomUUID } from "node:crypto";
import { pathToFileURL } from "node:url";
import type { Report } from "../accumulators/report.js";
import { restore } from "../accumulators/restore.js";
import { digest } from "../accumulators/shared/digest.js";
import { makeEmpty } from "../accumulators/shared/make.js";
import type { Accumulator, AnyAccumulator, RestoreOptions } from "../accumulators/shared/types.js";
import { checkNames, countOption } from "../base/checks.js";
import { InvalidOptionError, show } from "../base/errors.js";
import { startPool } from "../evaluation/pool.js";
import { perform, type ShardProgram } from "../evaluation/work.js";
import type { CoordinatorOptions } from "./coordinator.js";
import type { Flow } from "./flow.js";
import { queueName, VERSION } from "./protocol.js";
import { runFlow } from "./run-flow.js";
import { type ListenOptions, listen, type RunningWorker } from "./worker.js";

/** What to evaluate on a cluster. */
export interface EvaluateShardsOptions extends CoordinatorOptions, RestoreOptions {
  /** The workers' `name`. */
  name: string;
  /** JSON data, each handed to the workers' `events`. */
  shards: readonly unknown[];
  /** With the same `run` and shards, an interrupted evaluation resumes. Change it whenever the model changes. */
  run?: string;
  onProgress?: (done: number, total: number) => void;
}

/** A worker's name, and its program: in place, or as a module that exports `make` and `events`. */
export type WorkerOptions<Data> = ListenOptions & { name: string } & (ShardProgram<Data> | { module: string | URL });

function queueOf({ name }: { name: string }): string {
  if (typeof name !== "string") throw new InvalidOptionError("name", name, "must say which workers are meant.");
  return queueName(name);
}

/**
 * Has the workers fold every shard, and returns the merge. It rejects, naming the shard, rather than return a part.
 *
 * @example (await evaluateShards({ redis, name: "spam", shards: ["a.mbox", "b.mbox"] })).report()
 */
export async function evaluateShards<A extends AnyAccumulator = Accumulator<unknown, Report>>(
  options: EvaluateShardsOptions,
): Promise<A> {
  checkNames(options, ["redis", "name", "shards", "run", "restore", "onProgress", "onNotice", "signal"]);
  const { shards, run = randomUUID(), onProgress } = options;
  const flow: Flow = {
    id: `run-${digest([VERSION, run, JSON.stringify(shards)])}`,
    queue: queueOf(options),
    shards: shards.map((shard, i) => ({ name: `${i + 1}, ${show(shard)}`, work: { kind: "read own", shard } })),
    merge: { kind: "merge own", parts: [] },
  };
  let done = 0;
  return restore<A>(await runFlow(flow, options, () => onProgress?.(++done, shards.length)), options);
}

/**
 * Starts a worker for `evaluateShards`. Give a `module` if `events` computes for seconds without awaiting: that runs on
 * a thread, where it cannot make the worker look dead.
 *
 * @example await startWorker({ redis, name: "spam", make: () => new BinaryAccumulator(), events: classify })
 */
export async function startWorker<Data>(options: WorkerOptions<Data>): Promise<RunningWorker> {
  checkNames(options, [
    "redis",
    "name",
    "concurrency",
    "onNotice",
    ...("module" in options ? ["module"] : ["make", "events", "restore"]),
  ]);
  const queue = queueOf(options);
  const concurrency = countOption("concurrency", options.concurrency ?? 1);
  if (!("module" in options)) {
    makeEmpty(options.make);
    if (typeof options.events !== "function")
      throw new InvalidOptionError("events", undefined, "must be a function from a shard to its events.");
    return listen(queue, options, (work) => perform(work, options));
  }
  const module = String(options.module).startsWith("file:")
    ? String(options.module)
    : pathToFileURL(String(options.module)).href;
  const pool = startPool(concurrency, 0);
  return listen(
    queue,
    options,
    (work) => pool.run({ work, module }),
    () => pool.destroy(),
  );
}
