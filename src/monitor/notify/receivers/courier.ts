import { setTimeout as sleep } from "node:timers/promises";
import { show } from "../../../base/errors.js";
import { hears, PLAIN_WEBHOOK, type Receiver } from "../../config/receivers.js";
import type { Call, Outbox } from "../outbox.js";
import { type Firing, firingAlerts, RESEND_EVERY } from "./alertmanager.js";
import { bodyFor } from "./bodies.js";
import { type Failure, post } from "./post.js";

/** The pauses between the tries of one call. The last repeats. */
const PAUSES = [500, 2000, 8000, 30_000];
/** A call that fails is given up once it is this old. */
const PATIENCE = 24 * 3_600_000;

/** What a courier needs of the monitor. */
export interface Sender {
  outbox: Outbox;
  /** The monitor's address, for links. */
  url: string;
  /** All that fires now. */
  firing(): Firing[];
  notice(message: string): void;
}

/** Takes calls to one receiver, in order. A call leaves the outbox only when it is taken or given up, so a crash loses none. */
export class Courier {
  private readonly stop = new AbortController();
  private isBusy = false;
  /** Whether people have been told that the receiver is failing. */
  private isFailing = false;
  /** When Alertmanager is next to be sent all that fires, and how many it was sent last. */
  private resend = { at: 0, count: 0 };

  constructor(
    private readonly receiver: Receiver,
    private readonly sender: Sender,
  ) {}

  /** Starts on what is due, unless it is at work. */
  wake(): void {
    if (this.isBusy || this.stop.signal.aborted) return;
    this.isBusy = true;
    this.work()
      .catch((error: Error) => this.stop.signal.aborted || this.complain({ why: error.message, isFinal: false }))
      .finally(() => {
        this.isBusy = false;
      });
  }

  close(): void {
    this.stop.abort();
  }

  private async work(): Promise<void> {
    const { receiver, sender } = this;
    for (let [call] = sender.outbox.owedTo(receiver.name); call; [call] = sender.outbox.owedTo(receiver.name)) {
      // The config may have changed since the call was queued.
      const failure = hears(receiver, call.model) ? await this.deliver(call) : undefined;
      this.stop.signal.throwIfAborted();
      if (failure) sender.notice(`The ${this.title} did not take the alert ${show(call.alert.name)}: ${failure.why}`);
      sender.outbox.finish(call.id, receiver.name, !failure);
    }
    if (receiver.type === "alertmanager") await this.resendFiring();
  }

  /** Tries a call until it is taken or given up. The setting `webhook` gets five tries, whatever it answers. */
  private async deliver(call: Call): Promise<Failure | undefined> {
    const isPlain = this.receiver.name === PLAIN_WEBHOOK;
    for (let tries = 0; ; tries++) {
      const failure = await this.send(bodyFor(this.receiver, call, this.sender.url));
      if (!failure) return undefined;
      if (isPlain ? tries === PAUSES.length : failure.isFinal || Date.now() > call.time + PATIENCE) return failure;
      if (!isPlain) this.complain(failure);
      await this.pause(Math.max(failure.retryAfter ?? 0, PAUSES[Math.min(tries, PAUSES.length - 1)]));
    }
  }

  private async resendFiring(): Promise<void> {
    const firing = this.sender.firing().filter(({ model }) => hears(this.receiver, model));
    // The count changes without a call when the monitor has started, and its first review finds what fired before.
    const isDue = performance.now() >= this.resend.at || firing.length > this.resend.count;
    this.resend.count = firing.length;
    if (!isDue || firing.length === 0) return;
    const failure = await this.send(firingAlerts(firing, this.sender.url));
    this.resend.at = performance.now() + (failure && !failure.isFinal ? PAUSES[1] : RESEND_EVERY);
    if (!failure) return;
    this.complain(failure);
    await this.pause(failure.retryAfter ?? 0);
  }

  private async send(body: object): Promise<Failure | undefined> {
    const failure = await post(this.receiver, body);
    if (!failure && this.isFailing) this.sender.notice(`The ${this.title} takes alerts again.`);
    this.isFailing &&= failure !== undefined;
    return failure;
  }

  private complain({ why }: Failure): void {
    if (!this.isFailing) this.sender.notice(`The ${this.title} is failing, and will be tried again: ${why}`);
    this.isFailing = true;
  }

  private pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.stop.signal });
  }

  private get title(): string {
    return this.receiver.name === PLAIN_WEBHOOK ? "webhook" : `receiver ${show(this.receiver.name)}`;
  }
}
