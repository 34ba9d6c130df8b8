// `metricfold eval --jobs`.

import { withCode } from "../base/errors.js";
import type { Evaluation, Part } from "./evaluation.js";
import { taperedPlan } from "./plan.js";
import { startPool } from "./pool.js";
import { type Outcome, perform, type Work } from "./work.js";

/** How many shards each thread may run ahead of the first that is unfinished. */
const LEAD = 4;

type FileWork = Extract<Work, { kind: "read files" }>;

/** Somewhere to read one shard at a time. */
type Lane = (work: FileWork) => Promise<Outcome>;

/** The outcome of each shard, in order. Each goes to the first lane that is free. */
async function* outcomesOf(shards: readonly FileWork[], lanes: readonly Lane[]): AsyncGenerator<Outcome> {
  const free = [...lanes];
  const running: Promise<Outcome>[] = [];
  let next = 0;
  const fill = (): void => {
    while (next < shards.length && free.length > 0 && running.length < LEAD * lanes.length) {
      const lane = free.shift() as Lane;
      const outcome = lane(shards[next++]).finally(() => {
        free.push(lane);
        fill();
      });
      running.push(outcome);
    }
  };
  try {
    for (fill(); running.length > 0; fill()) yield await (running.shift() as Promise<Outcome>);
  } finally {
    next = shards.length;
  }
}

/** Reads files on up to so many threads, this one among them. The first bad row in file order is the one named. */
export async function readOnThreads(
  evaluation: Evaluation,
  files: readonly string[],
  { threads, shardSize }: { threads: number; shardSize: number | undefined },
  onProgress: (bytes: number) => void,
): Promise<Evaluation> {
  const job = { ...evaluation.job, isOnThreads: true };
  // One thread loads its code while the files are scanned. More start once there are shards for them.
  const pool = startPool(threads - 1, 1);
  const pooled: Lane = (work) =>
    pool.run({ work }).catch((error: Error) => ({ failure: `${work.shard.name}: ${error.message}`, permanent: true }));
  try {
    const shards = await taperedPlan(job, files, threads, shardSize);
    if (shards.length === 1) return await evaluation.read(shards[0].pieces, onProgress);
    const file = await evaluation.readLabels();
    const work = shards.map(
      (shard, k): FileWork => ({ kind: "read files", job, shard, labels: file && { file, shard: k } }),
    );
    let merged = 0;
    // This thread also hands out the shards. Reading leaves it free for that every few milliseconds.
    for await (const outcome of outcomesOf(work, [perform, ...new Array<Lane>(threads - 1).fill(pooled)])) {
      if ("failure" in outcome) throw withCode(outcome.failure, outcome.code);
      evaluation.merge(outcome.result as Part);
      onProgress(shards[merged++].bytes);
    }
    return evaluation;
  } finally {
    await pool.destroy();
  }
}
