import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf } from "../redis/connect.js";
import { type Connection, connectQueue } from "./connection.js";
import { Coordinator, type CoordinatorOptions } from "./coordinator.js";
import type { Flow } from "./flow.js";
import { Lead } from "./lead.js";
import { type JobResult, unpackAll } from "./protocol.js";

const BEAT = 1000;
/** After so many beats with no answer from Redis, people are told, and then the run is given up. */
const [BEATS_TO_TELL, BEATS_TO_STOP] = [5, 30];
const WAITING_POLL = 100;

/**
 * Keeps the lead, and calls `stop` once Redis has been silent for too long, with or without a connection. It counts
 * beats and not time, so that a process which was itself held up does not blame Redis.
 */
function heartbeat(
  { client, address }: Connection,
  lead: Lead,
  onNotice: CoordinatorOptions["onNotice"],
  stop: AbortController,
): NodeJS.Timeout {
  let silentBeats = 0;
  let hasTold = false;
  const tell = (message: string): void => {
    if (!hasTold) onNotice?.(message);
    hasTold = true;
  };
  const onAnswer = (): void => {
    [silentBeats, hasTold] = [0, false];
  };
  client.on("reconnecting", () => tell(`Lost Redis at ${address}. Reconnecting.`));
  return setInterval(() => {
    if (silentBeats === 0) lead.claim().then(onAnswer, onAnswer);
    if (++silentBeats === BEATS_TO_TELL) tell(`Redis at ${address} is not answering. Waiting for it.`);
    if (silentBeats >= BEATS_TO_STOP)
      stop.abort(
        new Error(
          `Redis at ${address} has been away for ${(BEATS_TO_STOP * BEAT) / 1000} seconds. Run this again to resume.`,
        ),
      );
  }, BEAT);
}

/** Leads a run, or waits for the result of whoever does. */
async function resultOf(
  lead: Lead,
  coordinate: () => Promise<JobResult | undefined>,
  { onNotice }: CoordinatorOptions,
  signal: AbortSignal,
): Promise<JobResult> {
  let result: JobResult | undefined;
  try {
    for (let hasTold = false; !result; ) {
      const claimed = await lead.claim();
      if (claimed !== false) result = claimed === true ? await coordinate() : claimed;
      else {
        if (!hasTold) onNotice?.("Another process has this run in hand. Waiting for its result.");
        hasTold = true;
        await sleep(WAITING_POLL, undefined, { signal });
      }
    }
    return result;
  } finally {
    await lead.leave(result).catch(() => {});
  }
}

/** The merged result of a run. `onShard` hears once of each finished shard. A partial result is never returned. */
export async function runFlow(
  flow: Flow,
  options: CoordinatorOptions,
  onShard: (index: number) => void,
): Promise<unknown> {
  const connection = await connectQueue(options.redis);
  const lead = new Lead(connection.client, flow);
  const stop = new AbortController();
  const abort = (): void => stop.abort(options.signal?.reason);
  const timer = heartbeat(connection, lead, options.onNotice, stop);
  const unfinished = new Set(flow.shards.keys());
  const finish = (index: number): void => void (unfinished.delete(index) && onShard(index));
  const coordinate = (): Promise<JobResult | undefined> =>
    new Coordinator(flow, connection, options, finish).run(lead, stop.signal);
  options.signal?.addEventListener("abort", abort);
  try {
    options.signal?.throwIfAborted();
    // Commands wait for as long as Redis is away, so giving up has to overtake them.
    const stopped = new Promise<never>((_, reject) =>
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason)),
    );
    const result = await Promise.race([stopped, resultOf(lead, coordinate, options, stop.signal)]);
    for (const index of unfinished) finish(index);
    return unpackAll([result], 0, flow.shards.length)[0];
  } catch (error) {
    const isReply = error instanceof Error && error.name === "ReplyError";
    throw isReply ? new Error(`Redis at ${connection.address} refused a command: ${reasonOf(error)}`) : error;
  } finally {
    options.signal?.removeEventListener("abort", abort);
    clearInterval(timer);
    connection.client.disconnect();
  }
}
