import { Observable, type OperatorFunction } from "rxjs";
import { checkNames, countOption, delayOption } from "../../base/checks.js";
import type { Duration } from "../../base/duration.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import { isFinalStatus } from "../retry.js";
import type { Question } from "./connection.js";
import { checkAddress, MonitorError } from "./connection.js";
import { SendingLoop } from "./sending-loop.js";

/** Where to send snapshots. */
export interface SendOptions<Update> {
  /** The monitor, such as `http://127.0.0.1:8080`. */
  url: string | URL;
  model: string;
  token?: string;
  /** The most updates that wait. A newer total, or a revision of a window, takes the older one's place. Default 1000. */
  maxBuffer?: number;
  /** How long to keep trying once the source has ended. Default 30 seconds. */
  drainTimeout?: Duration;
  /** Takes each update that is given up: refused, pushed out of the buffer, or out of time. Without it the stream errors. */
  onDrop?: (update: Update, error: Error) => void;
  /** Hears of each failure that will be tried again. */
  onRetry?: (update: Update, error: Error) => void;
}

/** Whether the monitor would refuse the same update again. */
const isFinal = ({ status }: MonitorError): boolean => status !== undefined && isFinalStatus(status);

function questionOf({ shard, run, sequence, snapshot, start, end }: MergeUpdate): Question {
  const body = JSON.stringify({ run, sequence, snapshot, start, end });
  return { route: `shards/${encodeURIComponent(shard)}`, method: "PUT", body, answerHas: "counted" };
}

/**
 * Sends `runningSnapshots` or `windowedSnapshots` to a monitor, one at a time and with retries, and emits each once it
 * is acknowledged. It ends when its source has and nothing is left to send.
 *
 * @example events$.pipe(runningSnapshots(make, { shard, interval: "5s" }), sendToMonitor({ url, model })).subscribe()
 */
export function sendToMonitor<Update extends MergeUpdate>(
  options: SendOptions<Update>,
): OperatorFunction<Update, Update> {
  checkNames(options, ["url", "model", "token", "maxBuffer", "drainTimeout", "onDrop", "onRetry"]);
  const { maxBuffer = 1000, onDrop, onRetry } = options;
  checkAddress(options);
  countOption("maxBuffer", maxBuffer);
  const drainTimeout = delayOption("drainTimeout", options.drainTimeout ?? 30_000);

  return (source) =>
    new Observable<Update>((out) => {
      const waiting = new Map<string, Update>();
      const drop = (key: string, update: Update, error: Error): void => {
        if (waiting.get(key) !== update) return;
        waiting.delete(key);
        if (!onDrop) throw error;
        onDrop(update, error);
      };
      /** Sends the first update that waits. Each try takes the newest version of it. */
      const sendFirst = async (): Promise<void> => {
        let [[key, update]] = waiting;
        const question = (): Question => {
          [[key, update]] = waiting;
          return questionOf(update);
        };
        const answer = await loop.ask(question, (error) => {
          if (!isFinal(error)) onRetry?.(update, error);
          return !isFinal(error);
        });
        if (answer instanceof MonitorError) {
          for (const entry of isFinal(answer) ? [[key, update] as const] : [...waiting])
            drop(entry[0], entry[1], answer);
          return;
        }
        // A newer one that came meanwhile goes to the back, so that a busy total cannot starve the windows.
        const newer = waiting.get(key);
        waiting.delete(key);
        if (newer && newer !== update) waiting.set(key, newer);
        out.next(update);
      };
      const loop = new SendingLoop(options, out, drainTimeout, async () => {
        while (waiting.size > 0 && !out.closed) await sendFirst();
      });
      return loop.follow(source, (update) => {
        const key = JSON.stringify([update.shard, update.run, update.start, update.end]);
        if ((update.sequence ?? 0) >= (waiting.get(key)?.sequence ?? 0)) waiting.set(key, update);
        if (waiting.size <= maxBuffer) return;
        // A total holds all that came before it, so a window goes first.
        const oldest = [...waiting].find(([, each]) => each.start !== undefined) ?? [...waiting][0];
        drop(...oldest, new Error(`More than maxBuffer, ${maxBuffer}, updates are waiting for the monitor.`));
      });
    });
}
