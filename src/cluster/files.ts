// `metricfold eval --redis` and `metricfold worker`.

import { resolve } from "node:path";
import type { Report } from "../accumulators/report.js";
import { digest } from "../accumulators/shared/digest.js";
import { Evaluation } from "../evaluation/evaluation.js";
import type { Job } from "../evaluation/job.js";
import { plan } from "../evaluation/plan.js";
import type { FileResult } from "../evaluation/work.js";
import { filesAt } from "../files/data-files.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import type { CoordinatorOptions } from "./coordinator.js";
import { changeIn, fingerprints } from "./fingerprint.js";
import type { Flow } from "./flow.js";
import { queueName, VERSION } from "./protocol.js";
import { runFlow } from "./run-flow.js";
import { type ListenOptions, listen, type RunningWorker } from "./worker.js";

interface RedisRunOptions extends CoordinatorOptions {
  shardSize: number | undefined;
  onWindow(window: WindowReport<Report>): void;
  onProgress(bytes: number): void;
}

/** Runs a job on the workers, which must find the files at the same absolute paths. The caller finishes the result. */
export async function evaluateOnRedis(
  local: Job,
  relative: readonly string[],
  options: RedisRunOptions,
): Promise<Evaluation> {
  const job = {
    ...local,
    labels: local.labels && { ...local.labels, file: resolve(local.labels.file) },
    candidate: local.candidate && { ...local.candidate, file: resolve(local.candidate.file) },
  };
  const paths = relative.map((path) => resolve(path));
  const named = [job.labels?.file, job.candidate?.file].filter((path) => path !== undefined);
  const others = (await Promise.all(named.map(filesAt))).flat();
  const files = await fingerprints([...paths, ...others]);
  const shards = await plan(job, paths, options.shardSize);
  const flow: Flow = {
    id: `run-${digest([VERSION, job, paths, options.shardSize])}`,
    queue: queueName(undefined),
    shards: shards.map((shard) => ({
      name: shard.name,
      work: { kind: "read files", job, shard },
      files: Object.fromEntries(
        [...shard.pieces.map(({ source }) => source), ...others].map((path) => [path, files[path]]),
      ),
    })),
    merge: { kind: "merge files", job, parts: [] },
    files,
  };
  const result = (await runFlow(flow, options, (index) => options.onProgress(shards[index].bytes))) as FileResult;
  const change = await changeIn(files);
  if (change) throw new Error(change);
  for (const window of result.windows) options.onWindow(window);
  return new Evaluation(job, options.onWindow).merge(result);
}

/** Listens for file shards. They are read on threads, since a job that holds the event loop loses its lock. */
export async function startFileWorker(options: ListenOptions): Promise<RunningWorker> {
  const { startPool } = await import("../evaluation/pool.js");
  const pool = startPool(options.concurrency ?? 1, 0);
  return listen(
    queueName(undefined),
    options,
    (work) => pool.run({ work }),
    () => pool.destroy(),
  );
}
