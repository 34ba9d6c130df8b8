import { setTimeout as sleep } from "node:timers/promises";
import { Observable, type OperatorFunction } from "rxjs";
import { checkNames, countOption, delayOption } from "../../base/checks.js";
import type { Duration } from "../../base/duration.js";
import { InvalidOptionError, messageOf } from "../../base/errors.js";
import { counted } from "../../render/format.js";
import type { Reply } from "../ingest/commands.js";
import { checkAddress, MonitorError } from "./connection.js";
import type { Batch } from "./record-queue.js";
import { RecordQueue } from "./record-queue.js";
import { SendingLoop } from "./sending-loop.js";

/** The most characters of JSON that wait, whatever `maxBuffer` is. */
const MAX_CHARACTERS = 128 * 2 ** 20;
/** How long a record waits for others to join its batch. */
const LINGER = 200;
/** Without `onProblem`, a problem of one kind is logged this often at most. */
const LOG_EVERY = 10_000;
/** With these, the monitor would refuse the same batch again. Any other, such as a wrong token, may yet be mended. */
const FINAL = [400, 409, 413, 415];

/** Where to post records. */
export interface PostOptions {
  /** The monitor, such as `http://127.0.0.1:8080`. */
  url: string | URL;
  model: string;
  /** `"events"` for predictions, with a label or not, and `"labels"` for `{ id, label }` records. */
  kind: "events" | "labels";
  token?: string;
  /** A label that differs replaces the one that its id has, and `null` withdraws it. */
  replace?: boolean;
  /** The most records that wait. A further one is dropped. Default 1,000,000. */
  maxBuffer?: number;
  /** How long to keep trying once the source has ended. Default 30 seconds. */
  drainTimeout?: Duration;
  /** Takes a sentence on each record or batch that is rejected or dropped, and each failed try. By default it is logged. */
  onProblem?: (problem: "rejected" | "dropped" | "retry", message: string) => void;
}

/** What has become of the records so far. */
export interface PostTotals {
  accepted: number;
  /** The monitor has refused these as bad records. */
  rejected: number;
  /** These have not been seen to reach it. */
  dropped: number;
  waiting: number;
}

function logSometimes(): NonNullable<PostOptions["onProblem"]> {
  const next = new Map<string, number>();
  return (problem, message) => {
    if (performance.now() < (next.get(problem) ?? 0)) return;
    next.set(problem, performance.now() + LOG_EVERY);
    console.warn(`metricfold: ${message}`);
  };
}

/** JSON has no bigint, and would write a typed array as an object. */
function plain(_: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return Array.from(value as Float64Array);
  return typeof value === "bigint" ? String(value) : value;
}

/**
 * Posts predictions or labels to a monitor in batches, so that each counts once, and emits the totals after each batch
 * and at the end.
 * The monitor joins them by id, so a label may come to any replica. Nothing that goes wrong with a record or the monitor
 * errors the stream. It ends when its source has and nothing is left to send.
 *
 * @example predictions$.pipe(postToMonitor({ url, model: "fraud", kind: "events" })).subscribe()
 */
export function postToMonitor(options: PostOptions): OperatorFunction<object, PostTotals> {
  checkNames(options, ["url", "model", "kind", "token", "replace", "maxBuffer", "drainTimeout", "onProblem"]);
  checkAddress(options);
  const { kind, maxBuffer = 1_000_000 } = options;
  if (kind !== "events" && kind !== "labels")
    throw new InvalidOptionError("kind", kind, 'must be "events" or "labels".');
  countOption("maxBuffer", maxBuffer);
  const drainTimeout = delayOption("drainTimeout", options.drainTimeout ?? 30_000);

  return (source) =>
    new Observable<PostTotals>((out) => {
      const { onProblem = logSometimes() } = options;
      const queue = new RecordQueue();
      const totals = { accepted: 0, rejected: 0, dropped: 0 };
      const lose = (how: "rejected" | "dropped", count: number, why: string): void => {
        totals[how] += count;
        onProblem(how, `${counted(totals[how], "record")} ${how} so far. ${why}`);
      };
      const send = async ({ lines, key }: Batch): Promise<void> => {
        const question = {
          route: `${kind}?fields=standard${options.replace ? "&replace=true" : ""}`,
          method: "POST",
          body: `[${lines.join()}]`,
          key,
          answerHas: "accepted",
        } as const;
        const reply = await loop.ask<Reply>(
          () => question,
          ({ status = 0, message }) => {
            if (!FINAL.includes(status)) onProblem("retry", `${message} It will be tried again.`);
            return !FINAL.includes(status);
          },
        );
        if (reply instanceof MonitorError && reply.status === 413 && lines.length > 1) return queue.split();
        queue.shift();
        if (!(reply instanceof MonitorError)) {
          totals.accepted += reply.accepted;
          for (let k = 0; k < reply.rejected; k++) lose("rejected", 1, reply.errors[k]?.message ?? "");
        } else if (FINAL.includes(reply.status ?? 0)) lose("dropped", lines.length, reply.message);
        else {
          lose("dropped", lines.length + queue.size, reply.message);
          while (queue.first()) queue.shift();
        }
      };
      const loop = new SendingLoop(options, out, drainTimeout, async (hasEnded) => {
        if (!hasEnded) await sleep(LINGER);
        for (let batch = queue.first(); batch && !out.closed; batch = queue.first()) {
          await send(batch);
          out.next({ ...totals, waiting: queue.size });
        }
        if (hasEnded) out.next({ ...totals, waiting: 0 });
      });
      out.add(() => {
        if (queue.size > 0)
          lose("dropped", queue.size, "The subscription ended. Complete the source to send all that waits.");
      });
      return loop.follow(source, (record) => {
        try {
          if (queue.size >= maxBuffer || queue.characters >= MAX_CHARACTERS) throw new Error("The buffer is full.");
          if (typeof record !== "object" || record === null) throw new Error("A record must be an object.");
          // An event that has to wait for the monitor still counts at the time that it was made.
          const defaultTime = kind === "events" ? Date.now() : undefined;
          queue.add(JSON.stringify({ defaultTime, ...record }, plain));
        } catch (error) {
          lose("dropped", 1, messageOf(error));
        }
      });
    });
}
