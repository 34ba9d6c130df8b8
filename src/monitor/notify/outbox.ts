import { show } from "../../base/errors.js";
import { counted } from "../../render/format.js";
import { hears, PLAIN_WEBHOOK, type Receiver } from "../config/receivers.js";
import { byPlace, isNumbered, type KnownReceiver, knownAs, namesOf, predecessorsOf } from "./receiver-names.js";
import type { AlertChange } from "./standing.js";

/** The most calls that wait. Past it the oldest is dropped, and counted. */
const MAX_CALLS = 1000;
/** The most keys that a call lists as failing. Those that have just fired or cleared are all in it. */
const MAX_FAILING = 100;

/** A change that receivers are to be told of. */
export interface Call extends AlertChange {
  id: number;
  model: string;
  /** When it happened. */
  time: number;
  /** The names of the receivers that have yet to take it. */
  owedTo: string[];
}

/** An `Outbox` as JSON data. */
export interface OutboxState {
  calls: Call[];
  nextId: number;
  /** For each receiver, how many calls it never took. */
  undelivered: Record<string, number>;
  /** The receivers of the last start. A state that lacks them named each by its place in the config. */
  receivers?: KnownReceiver[];
}

/** The setting `webhook` hears of a rule's way into or out of `firing`, and of the keys of one with a `*`. */
function isForPlainWebhook({ alert, isWithdrawn }: AlertChange): boolean {
  return !isWithdrawn && (alert.status !== alert.previous || alert.failing !== undefined);
}

/** The calls that have yet to be made. */
export class Outbox {
  constructor(
    private readonly onChange: () => void,
    readonly state: OutboxState = { calls: [], nextId: 1, undelivered: {} },
  ) {}

  /** Gives a start's receivers the names, and the calls, that they had before. Returns sentences on calls that nobody is left to take. */
  adopt(receivers: readonly Receiver[]): string[] {
    const { state } = this;
    const after = receivers.map(knownAs);
    const before = state.receivers ?? byPlace(after);
    const predecessors = predecessorsOf(before, after);
    const names = namesOf(before, after, predecessors);
    const renamed = new Map(predecessors.flatMap((old, k) => (old ? [[old.name, names[k]] as const] : [])));
    // A number may go to another receiver one day. Calls for a name that was given wait for it to come back.
    const gone = [...new Set(state.calls.flatMap(({ owedTo }) => owedTo))].filter(
      (name) => !renamed.has(name) && isNumbered(name),
    );
    const notices = gone.map(
      (name) =>
        `The receiver ${show(name)} is no longer in the config, so it will not get its ${counted(this.owedTo(name).length, "waiting alert")}.`,
    );
    state.calls = state.calls
      .map((call) => ({
        ...call,
        owedTo: call.owedTo.filter((name) => !gone.includes(name)).map((name) => renamed.get(name) ?? name),
      }))
      .filter(({ owedTo }) => owedTo.length > 0);
    state.undelivered = Object.fromEntries(Array.from(renamed, ([old, name]) => [name, this.undeliveredTo(old)]));
    for (const [k, receiver] of receivers.entries()) receiver.name = names[k];
    state.receivers = receivers.map(knownAs);
    this.onChange();
    return notices;
  }

  /** How many calls a receiver never took. */
  undeliveredTo(receiver: string): number {
    return Object.hasOwn(this.state.undelivered, receiver) ? this.state.undelivered[receiver] : 0;
  }

  /** Queues a call for those of some receivers that it concerns, if anything has fired or cleared. */
  add(model: string, change: AlertChange, receivers: readonly Pick<Receiver, "name" | "models">[], time: number): void {
    const owedTo = receivers
      .filter((receiver) => hears(receiver, model) && (receiver.name !== PLAIN_WEBHOOK || isForPlainWebhook(change)))
      .map(({ name }) => name);
    if (owedTo.length === 0 || change.fired.length + change.cleared.length === 0) return;
    const { state } = this;
    const alert = { ...change.alert, failing: change.alert.failing?.slice(0, MAX_FAILING) };
    state.calls.push({ ...change, alert, id: state.nextId++, model, time, owedTo });
    for (const dropped of state.calls.splice(0, state.calls.length - MAX_CALLS))
      for (const name of dropped.owedTo) this.countUndelivered(name);
    this.onChange();
  }

  /** The calls that a receiver has yet to take, in order. */
  owedTo(receiver: string): Call[] {
    return this.state.calls.filter(({ owedTo }) => owedTo.includes(receiver));
  }

  /** Notes that a receiver has taken a call, or that it has been given up. */
  finish(id: number, receiver: string, delivered: boolean): void {
    const call = this.owedTo(receiver).find((each) => each.id === id);
    if (!call) return;
    call.owedTo = call.owedTo.filter((name) => name !== receiver);
    this.state.calls = this.state.calls.filter(({ owedTo }) => owedTo.length > 0);
    if (!delivered) this.countUndelivered(receiver);
    this.onChange();
  }

  private countUndelivered(receiver: string): void {
    this.state.undelivered = { ...this.state.undelivered, [receiver]: this.undeliveredTo(receiver) + 1 };
  }
}
