import { Piscina } from "piscina";
import type { Evaluation, Part } from "../evaluation/evaluation.js";
import type { Job } from "../evaluation/job.js";
import type { Shard } from "../evaluation/plan.js";
import type { Outcome, Task } from "./task.js";

/** Worker threads that do tasks. */
export type Pool = Piscina<{ task: Task; module?: string }, Outcome>;

/** A pool of this many threads. */
export function startPool(threads: number): Pool {
  return new Piscina({
    filename: new URL("./thread.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    // Rows die young. A small nursery collects them as fast, and each thread has its own.
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
}

/** Reads shards on threads, and merges them in file order, so that the first bad row is the one that is named. */
export async function readOnThreads(
  evaluation: Evaluation,
  job: Job,
  shards: readonly Shard[],
  threads: number,
  onProgress: (bytes: number) => void,
): Promise<Evaluation> {
  const pool = startPool(Math.min(threads, shards.length));
  const running: Promise<Outcome>[] = [];
  const start = (shard: Shard): Promise<Outcome> =>
    pool
      .run({ task: { kind: "read files", job, shard } })
      .catch((error: Error) => ({ failure: `${shard.name}: ${error.message}`, permanent: true }));
  try {
    for (let next = 0, merged = 0; merged < shards.length; merged++) {
      // Only a few results may wait on a slow one.
      while (next < shards.length && running.length < 4 * threads) running.push(start(shards[next++]));
      const outcome = await (running.shift() as Promise<Outcome>);
      if ("failure" in outcome) throw new Error(outcome.failure);
      evaluation.merge(outcome.result as Part);
      onProgress(shards[merged].bytes);
    }
    return evaluation;
  } finally {
    await pool.destroy();
  }
}
