import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { maker } from "../accumulators/tasks.js";
import { messageOf, show } from "../base/errors.js";
import type { MergeUpdate } from "../operators/merged-metrics.js";
import { MAX_NAME, type ModelSettings, type Settings } from "./config.js";
import { Model, type Reply } from "./ingest/model.js";
import { parseRecords } from "./ingest/records.js";
import { type Command, Store } from "./ingest/store.js";
import { Refusal } from "./refusal.js";
import { Journal } from "./storage/journal.js";

function checkName(kind: string, name: string): void {
  if (name.length > MAX_NAME) throw new Refusal(400, `${kind} may have ${MAX_NAME} characters at most.`);
}

/** Throws when stored counts would no longer mean what the config says. */
function checkCompatible(name: string, stored: ModelSettings, wanted: ModelSettings): void {
  const refuse = (what: string): never => {
    throw new Error(
      `The config changes the stored model ${show(name)}: ${what} Put the setting back, and then DELETE the model or use a new name.`,
    );
  };
  try {
    maker(stored.recipe)().merge(maker(wanted.recipe)());
  } catch (error) {
    refuse(
      messageOf(error)
        .replace("Cannot merge: ", "")
        .replace(" in one", " in the state")
        .replace("the other", "the config"),
    );
  }
  for (const field of ["duration", "step"] as const) {
    if (stored.window[field] !== wanted.window[field])
      refuse(
        `window.${field} is ${stored.window[field]} ms in the state and ${wanted.window[field]} ms in the config.`,
      );
  }
}

/** Turns requests into commands: each is checked, then made durable, then applied. */
export class Service {
  readonly store = new Store();
  /** Why the last write failed; undefined once one has succeeded. */
  storageFault: string | undefined;
  private journal: Journal | undefined;

  private constructor(readonly settings: Settings) {}

  static async open(
    settings: Settings,
    folder: string | undefined,
    notice: (message: string) => void,
  ): Promise<Service> {
    const service = new Service(settings);
    const { store } = service;
    const replay = (command: object): void => {
      try {
        store.apply(command as Command);
      } catch (error) {
        // A shard that was refused the first time is refused again.
        if ((command as Command).type !== "shard") throw error;
      }
    };
    if (folder !== undefined)
      service.journal = await Journal.open(
        folder,
        { checkpoint: () => store.checkpoint(), load: (piece) => store.load(piece), replay },
        notice,
      );
    try {
      service.configure();
    } catch (error) {
      await service.journal?.close(false);
      throw error;
    }
    return service;
  }

  get now(): number {
    return Math.max(Date.now(), this.store.shared.now);
  }

  /** A model that exists. */
  model(name: string): Model {
    const model = this.store.models.get(name);
    if (!model) throw new Refusal(404, `There is no model ${show(name)}.`);
    return model;
  }

  post(name: string, type: "events" | "labels", body: string, idempotencyKey: string | undefined): Reply {
    const { now } = this;
    const { model, settings } = this.modelOrNew(name);
    checkName("An Idempotency-Key", idempotencyKey ?? "");
    const key: [string, string] | undefined = idempotencyKey
      ? [`${type} ${idempotencyKey}`, createHash("sha256").update(body).digest("base64").slice(0, 22)]
      : undefined;
    const earlier = key && model.recall(...key, now);
    if (earlier) return earlier;
    const records = parseRecords(body);
    model.checkRoom(type, records, now);
    return this.commit({ type, now, model: name, settings, key, body }, records) as Reply;
  }

  /** False for an update that was already in, or is out of date. */
  putShard(name: string, update: MergeUpdate): boolean {
    const { now } = this;
    const { model, settings } = this.modelOrNew(name);
    checkName("A shard's name", update.shard);
    checkName("A run", String(update.run));
    model.checkShard(update, now);
    const outcome = this.commit({ type: "shard", now, model: name, settings, update });
    if (outcome === "late")
      throw new Refusal(410, `The window from ${update.start} to ${update.end} is no longer kept.`);
    return outcome === "counted";
  }

  delete(name: string): void {
    this.model(name);
    this.commit({ type: "delete", now: this.now, model: name });
  }

  /** Lets time pass. When that cannot be made durable it waits for the next call. */
  tick(): void {
    const { now } = this;
    for (const [name, model] of this.store.models) {
      model.join.expire(now);
      if (model.windows.isDue(now)) this.tryCommit({ type: "tick", now, model: name });
    }
  }

  /** Commits a command that nobody is waiting on. False when it could not be written. */
  tryCommit(command: Command): boolean {
    try {
      this.commit(command);
      return true;
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.journal?.close(true);
  }

  private commit(command: Command, records?: readonly unknown[]): ReturnType<Store["apply"]> {
    try {
      this.journal?.append(command);
      this.storageFault = undefined;
    } catch (error) {
      if (!this.storageFault) this.store.listener?.notice(`The state cannot be written: ${messageOf(error)}`);
      this.storageFault = messageOf(error);
      throw new Refusal(507, `The state cannot be written, so nothing was counted: ${this.storageFault}`);
    }
    return this.store.apply(command, records);
  }

  /** A model to check a request against. One that is new comes with the settings to make it by. */
  private modelOrNew(name: string): { model: Model; settings?: ModelSettings } {
    const { models, fallback, limits } = this.settings;
    const model = this.store.models.get(name);
    if (model) return { model };
    checkName("A model's name", name);
    if (!models.has(name) && this.store.models.size >= limits.models)
      throw new Refusal(429, `The monitor holds ${limits.models} models at most. Delete one, or raise limits.models.`);
    const settings = models.get(name) ?? fallback;
    return { model: new Model(settings), settings };
  }

  /** Brings the stored models in line with the config. One that it does not name keeps all but its alerts. */
  private configure(): void {
    const { models, webhook } = this.settings;
    const changes: Command[] = [];
    for (const name of new Set([...this.store.models.keys(), ...models.keys()])) {
      const stored = this.store.models.get(name)?.settings;
      const settings = models.get(name) ?? { ...(stored as ModelSettings), alerts: [], webhook: webhook !== undefined };
      if (stored) checkCompatible(name, stored, settings);
      if (!isDeepStrictEqual(stored, settings))
        changes.push({ type: "configure", now: this.now, model: name, settings });
    }
    for (const command of changes) this.commit(command);
  }
}
