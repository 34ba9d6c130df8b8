import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/errors.js";
import type { Outcome, Work } from "../evaluation/work.js";
import { connectQueue } from "./connection.js";
import { changeIn } from "./fingerprint.js";
import { type JobData, type JobResult, pack, permanentReason, readReason, unpackAll, VERSION } from "./protocol.js";

/** A worker that is closing gives up on a Redis that is silent for this long. */
const SILENCE = 5000;

/** Where a worker listens. */
export interface ListenOptions {
  /** Such as `redis://localhost:6379`. */
  redis: string;
  /** Shards at a time. Default 1. */
  concurrency?: number;
  /** Takes a sentence on each thing that happens. */
  onNotice?: (message: string) => void;
}

/** A worker that is listening. */
export interface RunningWorker {
  /** Finishes the shards in hand, and disconnects. */
  close(): Promise<void>;
}

/** Takes jobs from a queue and has `perform` do them. `onClose` frees whatever that uses. */
export async function listen(
  queue: string,
  { redis, concurrency = 1, onNotice }: ListenOptions,
  perform: (work: Work) => Promise<Outcome>,
  onClose?: () => Promise<void>,
): Promise<RunningWorker> {
  const { bullmq, client, address } = await connectQueue(redis).catch(async (error: unknown) => {
    await onClose?.();
    throw error;
  });
  const giveUp = (reason: string, code?: string): Error => new bullmq.UnrecoverableError(permanentReason(reason, code));
  const checkFiles = async ({ work, files }: JobData): Promise<void> => {
    const change = work.kind === "read files" && files && (await changeIn(files));
    if (change) throw giveUp(`on a worker, ${change}`);
  };

  const worker = new bullmq.Worker<JobData, JobResult>(
    queue,
    async (job) => {
      const { version, from, to, work } = job.data;
      if (version !== VERSION)
        throw giveUp(`a worker has ${VERSION}, but the run has ${version}. Use one release everywhere.`);
      await checkFiles(job.data);
      const parts = "parts" in work && unpackAll(Object.values(await job.getChildrenValues<JobResult>()), from, to);
      const outcome = await perform(parts ? ({ ...work, parts } as Work) : work);
      // A change explains a bad row better than the row does, so it is looked for first.
      await checkFiles(job.data);
      if ("failure" in outcome)
        throw outcome.permanent ? giveUp(outcome.failure, outcome.code) : new Error(outcome.failure);
      return { from, to, packed: pack(outcome.result) };
    },
    // With BullMQ's defaults a killed worker would cost a minute, and a second one the whole run.
    {
      connection: client,
      concurrency,
      lockDuration: 6000,
      lockRenewTime: 1500,
      stalledInterval: 1500,
      maxStalledCount: 10,
    },
  );
  let lastError = "";
  worker.on("error", (error) => {
    if (messageOf(error) !== lastError) onNotice?.(`Redis at ${address}: ${messageOf(error)}`);
    lastError = messageOf(error);
  });
  worker.on("completed", (job) => onNotice?.(`Finished ${job.name}.`));
  worker.on("failed", (job, error) => onNotice?.(`Failed ${job?.name}: ${readReason(error.message).message}`));
  await worker.waitUntilReady();
  onNotice?.(`Listening at ${address}.`);
  return {
    async close() {
      const closed = worker.close(client.status !== "ready");
      const isAnswering = (): Promise<boolean> =>
        Promise.race([
          client.ping().then(
            () => true,
            () => false,
          ),
          sleep(SILENCE, false, { ref: false }),
        ]);
      const isClosed = closed.then(() => true);
      // A shard in hand may take long. So there is no time limit, but for the time that Redis takes to answer.
      while (!(await Promise.race([isClosed, sleep(500, false, { ref: false })]))) {
        if (await isAnswering()) continue;
        onNotice?.(`Redis at ${address} does not answer, so another worker will redo any shard in hand.`);
        worker.disconnect().catch(() => {});
        break;
      }
      client.disconnect();
      await onClose?.();
    },
  };
}
