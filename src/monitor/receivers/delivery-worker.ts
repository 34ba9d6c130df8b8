import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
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
const PATIENCE = 24 * 3_600_000;
/** Alertmanager keeps no alert over its own restart, so it is reminded this often, and sooner after a failure. */
const REMINDERS = { every: 30_000, afterFailure: 2000 };

/** Where a worker finds what to send. */
export interface AlertSource {
  outbox: Outbox;
  /** All that people have been told fires. */
  firing(): Firing[];
}

/** Takes notifications to one receiver, in order. One leaves the outbox only when it is taken or given up, so a crash loses none. */
export class DeliveryWorker {
  private readonly stop = new AbortController();
  private readonly title: string;
  private isBusy = false;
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
    if (this.isBusy || this.stop.signal.aborted) return;
    this.isBusy = true;
    this.work()
      .catch((error: Error) => this.stop.signal.aborted || this.noteFailure(error))
      .finally(() => {
        this.isBusy = false;
      });
  }

  close(): void {
    this.stop.abort();
  }

  private get sender(): Sender {
    return { base: this.base, now: this.host.now(), labels: this.receiver.labels };
  }

  private async work(): Promise<void> {
    const { receiver, title } = this;
    const { outbox } = this.alerts;
    for (let [next] = outbox.owedTo(receiver.name); next; [next] = outbox.owedTo(receiver.name)) {
      // The config may have changed since it was queued.
      const failure = hears(receiver, next.model) ? await this.deliver(next) : undefined;
      if (failure) this.host.notice(`${title} did not take the alert ${show(next.alert.name)}: ${failure.message}`);
      outbox.finish(next.id, receiver.name, !failure);
    }
    await this.remind();
  }

  /** Tries until the notification is taken. Returns why it was given up, if it was. */
  private deliver(queued: Queued): Promise<DeliveryError | undefined> {
    const { host, stop } = this;
    const attempt = async (): Promise<DeliveryError | undefined> => {
      const body = RECEIVERS[this.receiver.type].body(queued, this.sender);
      const failure = body && (await this.send(body));
      if (!failure || failure.isFinal || host.now() > queued.time + PATIENCE) return failure;
      await this.backOff(failure);
      throw failure;
    };
    return pRetry(attempt, {
      ...BACKOFF,
      signal: stop.signal,
      shouldRetry: ({ error }) => error instanceof DeliveryError,
    });
  }

  private async remind(): Promise<void> {
    const { receiver, host } = this;
    const { reminder } = RECEIVERS[receiver.type];
    if (!reminder) return;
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
