import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { DAY } from "../../base/calendar.js";
import { show } from "../../base/errors.js";
import type { Receiver } from "../config/receivers.js";
import { hears } from "../config/receivers.js";
import type { Host } from "../host.js";
import type { Firing } from "./alertmanager.js";
import type { Sender } from "./message.js";
import type { Outbox, Queued } from "./outbox.js";
import { DeliveryError, post } from "./post.js";
import { RECEIVERS } from "./types.js";

/** The pauses between tries are 0.5, 2 and 8 seconds, and then 30. */
const BACKOFF = { retries: Infinity, minTimeout: 500, factor: 4, maxTimeout: 30_000 };
/** A notification that fails is given up once it is this old. */
const PATIENCE = DAY;
/** Alertmanager keeps no alert over its own restart, so it is reminded this often, and sooner after a failure. */
const REMINDERS = { every: 30_000, afterFailure: 2000 };

/** Where a worker finds what to send. */
export interface AlertSource {
  outbox: Outbox;
  /** All that people have been told fires. */
  firing(): Firing[];
  /** Stores the outbox. It reports its own failure. */
  saveOutbox(): Promise<void>;
}

/** Takes notifications to one receiver, in order. One leaves the outbox only when it is taken or given up, so a crash loses none. */
export class DeliveryWorker {
  private readonly stop = new AbortController();
  private readonly title: string;
  private working: Promise<void> | undefined;
  /** Whether the log has said that the receiver is failing. */
  private isFailing = false;
  /** When the next reminder is due, and how many alerts the last had. */
  private reminder = { at: 0, count: 0 };

  /** `base` is the monitor's address, for links. */
  constructor(
    private readonly receiver: Receiver,
    private readonly alerts: AlertSource,
    private readonly base: string,
    private readonly host: Host,
  ) {
    this.title = `The receiver ${show(receiver.name)}`;
  }

  /** Starts on what is due, unless it is at work. */
  wake(): void {
    const { signal } = this.stop;
    if (signal.aborted) return;
    this.working ??= this.work()
      .catch((error: Error) => (signal.aborted ? undefined : this.noteFailure(error)))
      .finally(() => {
        this.working = undefined;
      });
  }

  /** Makes no more calls, and waits for the answer to the one under way. Without that answer, the next start would repeat the call. */
  async close(): Promise<void> {
    this.stop.abort();
    await this.working;
  }

  private get sender(): Sender {
    return { base: this.base, now: this.host.now(), labels: this.receiver.labels };
  }

  private async work(): Promise<void> {
    const owed = (): Queued | undefined => this.alerts.outbox.owedTo(this.receiver.name)[0];
    const shouldRetry = ({ error }: { error: Error }): boolean => error instanceof DeliveryError;
    if (owed())
      try {
        for (let next = owed(); next; next = owed())
          await pRetry(this.deliver.bind(this, next), { ...BACKOFF, signal: this.stop.signal, shouldRetry });
      } finally {
        // A crash repeats what has been delivered since the last save.
        await this.alerts.saveOutbox();
      }
    await this.remind();
  }

  /** Makes one try. Throws if there is to be another, and otherwise takes the notification out of the outbox. */
  private async deliver(queued: Queued): Promise<void> {
    const { host, receiver, title } = this;
    // The config may have changed since it was queued.
    const body = hears(receiver, queued.model) && RECEIVERS[receiver.type].body(queued, this.sender);
    const failure = body ? await this.send(body) : undefined;
    if (failure && !failure.isFinal && host.now() <= queued.time + PATIENCE) {
      await this.backOff(failure);
      throw failure;
    }
    if (failure) host.notice(`${title} did not take the alert ${show(queued.alert.name)}: ${failure.message}`);
    this.alerts.outbox.finish(queued.id, receiver.name, !failure);
  }

  private async remind(): Promise<void> {
    const { receiver, host } = this;
    const { reminder } = RECEIVERS[receiver.type];
    if (!reminder || this.stop.signal.aborted) return;
    const firing = this.alerts.firing().filter(({ model }) => hears(receiver, model));
    // The count grows with no notification when the monitor has started, and its first review finds what fired before.
    const isDue = host.uptime() >= this.reminder.at || firing.length > this.reminder.count;
    this.reminder.count = firing.length;
    if (!isDue || firing.length === 0) return;
    const failure = await this.send(reminder(firing, this.sender));
    this.reminder.at = host.uptime() + (failure && !failure.isFinal ? REMINDERS.afterFailure : REMINDERS.every);
    if (failure) await this.backOff(failure);
  }

  private async send(body: object): Promise<DeliveryError | undefined> {
    const failure = await post(this.receiver, body);
    if (!failure && this.isFailing) this.host.notice(`${this.title} takes alerts again.`);
    this.isFailing &&= failure !== undefined;
    return failure;
  }

  /** Logs a failure, and waits as long as the receiver has asked. */
  private backOff(failure: DeliveryError): Promise<void> {
    this.noteFailure(failure);
    return sleep(failure.retryAfter, undefined, { signal: this.stop.signal });
  }

  private noteFailure({ message }: Error): void {
    if (!this.isFailing) this.host.notice(`${this.title} is failing, and will be tried again: ${message}`);
    this.isFailing = true;
  }
}
