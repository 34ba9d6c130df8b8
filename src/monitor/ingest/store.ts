import { messageOf, show } from "../../base/errors.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import type { Alert } from "../../stream/alerts/alert.js";
import type { ModelSettings } from "../config.js";
import { Model, type ModelState, type Reply } from "./model.js";
import { parseRecords } from "./records.js";
import type { AlertState, WindowRecord } from "./window-log.js";

/** The most webhook calls that wait. Past it the oldest is dropped, and counted. */
const MAX_OUTBOX = 1000;

/** Every change to the state. One that makes a model carries its settings, so that a replay needs no config. */
export type Command = { now: number } & (
  | {
      type: "events" | "labels";
      model: string;
      settings?: ModelSettings;
      body: string;
      key?: [key: string, digest: string];
    }
  | { type: "shard"; model: string; settings?: ModelSettings; update: MergeUpdate }
  | { type: "configure"; model: string; settings: ModelSettings }
  | { type: "tick" | "delete"; model: string }
  | { type: "posted"; id: number; delivered: boolean }
);

/** An alert's change of status. */
export interface AlertChange extends AlertState {
  model: string;
  previous: Alert["status"];
}

/** Who hears of what commands bring about. */
export interface Listener {
  changed(model: string): void;
  window(model: string, record: WindowRecord): void;
  alert(change: AlertChange): void;
  notice(message: string): void;
}

/** What is not any one model's. */
export interface Shared {
  /** The time of the latest command. Time never runs back from it. */
  now: number;
  outbox: (AlertChange & { id: number })[];
  nextId: number;
  undelivered: number;
}

/** The monitor's whole state, and the only code that changes it. The same commands always give the same state. */
export class Store {
  readonly models = new Map<string, Model>();
  shared: Shared = { now: 0, outbox: [], nextId: 1, undelivered: 0 };
  /** Unset during a replay, whose news is old. */
  listener: Listener | undefined;

  /** Applies a command. `records` saves parsing its body again. Only a shard's can throw, and then it changes nothing. */
  apply(command: Command, records?: readonly unknown[]): Reply | string | undefined {
    const { now } = command;
    this.shared.now = now;
    if (command.type === "posted") {
      this.shared.outbox = this.shared.outbox.filter(({ id }) => id !== command.id);
      this.shared.undelivered += +!command.delivered;
      return undefined;
    }
    const name = command.model;
    if (command.type === "delete") return String(this.models.delete(name));

    const known = this.models.get(name);
    const model = "settings" in command && command.settings ? new Model(command.settings, known?.state()) : known;
    if (!model) throw new Error(`There is no model ${show(name)}.`);
    let result: Reply | string | undefined;
    if (command.type === "shard") result = model.putShard(command.update, now);
    if (command.type === "events" || command.type === "labels") {
      result = model.ingest(command.type, records ?? parseRecords(command.body), now);
      if (command.key) model.remember(...command.key, result, now);
    }
    this.models.set(name, model);
    this.settle(name, model, command, model !== known);
    return result;
  }

  /** The state as JSON data, one piece at a time. */
  *checkpoint(): Generator<object> {
    yield this.shared;
    for (const [name, model] of this.models) yield { name, state: model.state() };
  }

  /** Takes in one piece of a checkpoint. */
  load(piece: object): void {
    if (!("state" in piece)) {
      this.shared = piece as Shared;
      return;
    }
    const { name, state } = piece as { name: string; state: ModelState };
    this.models.set(name, new Model(state.settings, state));
  }

  private settle(name: string, model: Model, { type, now }: Command, isNew: boolean): void {
    const { listener, shared } = this;
    listener?.changed(name);
    try {
      const records = model.windows.settle(now, type === "tick");
      for (const record of records) listener?.window(name, record);
      for (const { alert, previous } of records.length > 0 || isNew ? model.windows.log.judge(now) : []) {
        const change = { model: name, ...alert, previous };
        if (model.settings.webhook && [alert.status, previous].includes("firing"))
          shared.outbox.push({ id: shared.nextId++, ...change });
        shared.undelivered += shared.outbox.splice(0, shared.outbox.length - MAX_OUTBOX).length;
        listener?.alert(change);
      }
    } catch (error) {
      // The events are in. Failing the request now would have them sent, and counted, again.
      listener?.notice(`A window of ${show(name)} could not be reported: ${messageOf(error)}`);
    }
  }
}
