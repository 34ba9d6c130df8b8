import { show } from "../../base/errors.js";
import { counted } from "../../render/format.js";
import { hears, type Receiver } from "../config/receivers.js";
import type { Notification } from "../rules/alert-state.js";
import { isNumbered, type KnownReceiver, knownAs, namesOf, predecessorsOf } from "./names.js";

/** The most notifications that wait. Past it the oldest is dropped, and counted. */
const MAX_QUEUED = 1000;
/** The most keys that a notification lists as failing. Those that have just fired or cleared are all in it. */
const MAX_FAILING = 100;

/** A notification in the outbox. */
export interface Queued extends Notification {
  id: number;
  /** The names of the receivers that have yet to take it. */
  owedTo: string[];
}

/** An `Outbox` as JSON data. */
export interface OutboxState {
  calls: Queued[];
  nextId: number;
  /** For each receiver, how many notifications it never took. */
  undelivered: Record<string, number>;
  /** The receivers of the last start. */
  receivers: KnownReceiver[];
}

/** The notifications that have yet to be delivered. */
export class Outbox {
  constructor(
    private readonly onChange: () => void,
    readonly state: OutboxState = { calls: [], nextId: 1, undelivered: {}, receivers: [] },
  ) {}

  /** Gives a start's receivers the names, and the notifications, that they had before. Returns sentences on notifications that nobody is left to take. */
  adopt(receivers: readonly Receiver[]): string[] {
    const { state } = this;
    const after = receivers.map(knownAs);
    const before = state.receivers;
    const predecessors = predecessorsOf(before, after);
    const names = namesOf(before, after, predecessors);
    const renamed = new Map(predecessors.flatMap((old, k) => (old ? [[old.name, names[k]] as const] : [])));
    // A number may go to another receiver one day. Notifications for a name that was given wait for it to come back.
    const gone = [...new Set(state.calls.flatMap(({ owedTo }) => owedTo))].filter(
      (name) => !renamed.has(name) && isNumbered(name),
    );
    const notices = gone.map(
      (name) =>
        `The receiver ${show(name)} is no longer in the config, so it will not get its ${counted(this.owedTo(name).length, "waiting alert")}.`,
    );
    state.calls = state.calls
      .map((queued) => ({
        ...queued,
        owedTo: queued.owedTo.filter((name) => !gone.includes(name)).map((name) => renamed.get(name) ?? name),
      }))
      .filter(({ owedTo }) => owedTo.length > 0);
    state.undelivered = Object.fromEntries(Array.from(renamed, ([old, name]) => [name, this.undeliveredTo(old)]));
    for (const [k, receiver] of receivers.entries()) receiver.name = names[k];
    state.receivers = receivers.map(knownAs);
    this.onChange();
    return notices;
  }

  /** How many notifications a receiver never took. */
  undeliveredTo(receiver: string): number {
    return Object.hasOwn(this.state.undelivered, receiver) ? this.state.undelivered[receiver] : 0;
  }

  /** Queues a notification for those of some receivers that it concerns, unless only a status has changed. */
  add(notification: Notification, receivers: readonly Pick<Receiver, "name" | "models">[]): void {
    const owedTo = receivers.filter((receiver) => hears(receiver, notification.model)).map(({ name }) => name);
    if (owedTo.length === 0 || (notification.fired.length + notification.cleared.length === 0 && !notification.notice))
      return;
    const { state } = this;
    const alert = { ...notification.alert, failing: notification.alert.failing?.slice(0, MAX_FAILING) };
    state.calls.push({ ...notification, alert, id: state.nextId++, owedTo });
    for (const dropped of state.calls.splice(0, state.calls.length - MAX_QUEUED))
      for (const name of dropped.owedTo) this.countUndelivered(name);
    this.onChange();
  }

  /** The notifications that a receiver has yet to take, in order. */
  owedTo(receiver: string): Queued[] {
    return this.state.calls.filter(({ owedTo }) => owedTo.includes(receiver));
  }

  /** Notes that a receiver has taken a notification, or that it has been given up. */
  finish(id: number, receiver: string, delivered: boolean): void {
    const queued = this.owedTo(receiver).find((each) => each.id === id);
    if (!queued) return;
    queued.owedTo = queued.owedTo.filter((name) => name !== receiver);
    this.state.calls = this.state.calls.filter(({ owedTo }) => owedTo.length > 0);
    if (!delivered) this.countUndelivered(receiver);
    this.onChange();
  }

  private countUndelivered(receiver: string): void {
    this.state.undelivered = { ...this.state.undelivered, [receiver]: this.undeliveredTo(receiver) + 1 };
  }
}
