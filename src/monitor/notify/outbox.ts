import type { AlertChange } from "./judge.js";

/** The most webhook calls that wait. Past it the oldest is dropped, and counted. */
const MAX_CALLS = 1000;

/** An `Outbox` as JSON data. */
export interface OutboxState {
  calls: (AlertChange & { id: number; model: string })[];
  nextId: number;
  undelivered: number;
}

/** The webhook calls that have yet to be made. */
export class Outbox {
  constructor(
    private readonly onChange: () => void,
    readonly state: OutboxState = { calls: [], nextId: 1, undelivered: 0 },
  ) {}

  /** Queues a call, if the change is into or out of `firing`. */
  add(model: string, change: AlertChange): void {
    if (change.status !== "firing" && change.previous !== "firing") return;
    const { state } = this;
    state.calls.push({ id: state.nextId++, model, ...change });
    state.undelivered += state.calls.splice(0, state.calls.length - MAX_CALLS).length;
    this.onChange();
  }

  /** Takes out a call that has been answered or given up. */
  finish(id: number, delivered: boolean): void {
    this.state.calls = this.state.calls.filter((call) => call.id !== id);
    this.state.undelivered += +!delivered;
    this.onChange();
  }
}
