import { messageOf, show } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import {
  type Answer,
  type Command,
  loggedPayloadOf,
  type Moment,
  type Payload,
  type Request,
} from "../ingest/commands.js";
import { Model, type ModelState } from "../ingest/model.js";
import { textOf } from "../ingest/records.js";
import { Refusal } from "../refusal.js";
import { DamageError } from "../storage/checksum.js";
import { ModelFolder } from "../storage/model-folder.js";
import { Lock } from "../turns.js";
import { areLabelsBehind, type Feed } from "./feed.js";
import { reconfigured } from "./reconfigure.js";

/** A checkpoint is due once a model's changes take about this much memory. */
const MAX_UNSAVED = 20 * 2 ** 20;
/** How long after a checkpoint has failed the next is tried. */
const RETRY_AFTER = 2000;

/** Keeps one model: each request is checked, then made durable, then applied, and they take turns with the reads. */
export class Keeper {
  /** Why its last write failed; undefined once one has succeeded. */
  fault: string | undefined;
  /** Why it answers no more: it is damaged, or has been closed. */
  halted: Error | undefined;
  /** Change it or read its cells only during a `turn`. */
  model: Model;
  /** The streams that are read into it. */
  feeds: readonly Feed[] = [];
  private readonly lock = new Lock();
  /** What makes `performance.now()` the model's uptime. */
  private uptimeOffset = 0;
  private retryAt = 0;

  constructor(
    readonly name: string,
    readonly folder: ModelFolder,
    state: ModelState,
    private readonly notice: (message: string) => void,
  ) {
    this.model = new Model(folder.store, state);
    this.resumeUptime();
  }

  /** Brings back the model in a folder, with all that it has acknowledged. */
  static async open(name: string, path: string, notice: (message: string) => void): Promise<Keeper> {
    const { folder, state, replay } = await ModelFolder.open<ModelState, Command>(path);
    try {
      const keeper = new Keeper(name, folder, state, notice);
      await replay((command, body) => keeper.replay(command, textOf(body)));
      return keeper;
    } catch (error) {
      await folder.close();
      throw error;
    }
  }

  /** About how many bytes of memory wait for a checkpoint. */
  get unsaved(): number {
    return this.folder.store.unsaved + this.model.history.unsaved;
  }

  /** 1 when a checkpoint is due. */
  get fullness(): number {
    return Math.max(this.folder.fullness, this.unsaved / MAX_UNSAVED);
  }

  get moment(): Moment {
    return {
      now: Date.now(),
      uptime: Math.max(this.model.clock.uptime, Math.floor(performance.now() + this.uptimeOffset)),
      areLabelsBehind: areLabelsBehind(this.feeds) || undefined,
    };
  }

  /** Runs a job when no other has the model. Damage that it meets halts the model. */
  turn<T>(job: () => Promise<T>): Promise<T> {
    return this.lock.run(async () => {
      if (this.halted) throw this.halted;
      try {
        return await job();
      } catch (error) {
        if (error instanceof DamageError) this.halt(error);
        throw error;
      }
    });
  }

  halt(damage: DamageError): void {
    if (this.halted) return;
    [this.halted, this.fault] = [damage, damage.message];
    this.notice(`The model ${show(this.name)} has stopped. ${damage.message}`);
  }

  /** Carries out a request, during a turn. */
  async submit(
    request: Request,
    payload?: Payload,
    body?: Uint8Array,
    prefetched?: () => Promise<void>,
  ): Promise<Answer> {
    // Records whose time is up must not take the room of new ones.
    if (request.type !== "tick" && this.model.isCapped) await this.catchUp();
    await this.writing(() => this.makeRoom());
    const isPost = request.type === "events" || request.type === "labels";
    const command: Command = { ...request, ...(isPost && { checksRange: true }), ...this.moment };
    const earlier = await this.model.check(command, payload);
    if (earlier) return earlier;
    await this.writing(() => this.folder.log(command, body));
    this.fault = undefined;
    await prefetched?.();
    return this.model.apply(command, payload);
  }

  /** Closes the windows that have ended and expires records past their ttl, during a turn. On a full disk, they wait. */
  async catchUp(): Promise<boolean> {
    if (!this.model.isDue(this.moment)) return false;
    try {
      await this.submit({ type: "tick" });
      return true;
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  /** Applies a command that is already on the disk. One that failed the first time fails again, and stops nothing. */
  async replay(command: Command, body: string | Payload): Promise<void> {
    try {
      await this.model.apply(command, typeof body === "string" ? loggedPayloadOf(command, body) : body);
    } catch (error) {
      if (error instanceof DamageError) throw error;
      if (command.type !== "shard") this.notice(`A logged request of ${show(this.name)} failed: ${messageOf(error)}`);
    }
    this.resumeUptime();
  }

  /** Writes all changes to the store, during a turn. */
  async checkpoint(): Promise<void> {
    await this.folder.save(await this.model.flush());
  }

  /** Takes on new settings. They are durable after the next checkpoint. */
  async configure(settings: ModelSettings): Promise<void> {
    const state = reconfigured(await this.model.flush(), settings);
    this.model = new Model(this.folder.store, state);
  }

  /** Lets go of the model's files. With `save`, the next start, perhaps of a later release, has nothing to replay. */
  close(save: boolean): Promise<void> {
    return this.lock.run(async () => {
      try {
        if (save && !this.halted) {
          this.model.setClock(this.moment);
          await this.checkpoint();
        }
      } catch (error) {
        this.notice(`No checkpoint could be written, so the next start will replay the journal: ${messageOf(error)}`);
      }
      this.halted = new Refusal("not-found", `There is no model ${show(this.name)}.`);
      await this.folder.close();
    });
  }

  /** Time spent down, or replaying, does not count. */
  private resumeUptime(): void {
    this.uptimeOffset = this.model.clock.uptime - performance.now();
  }

  private async writing(write: () => Promise<void>): Promise<void> {
    try {
      await write();
    } catch (error) {
      if (error instanceof DamageError) throw error;
      if (!this.fault) this.notice(`The state of ${show(this.name)} cannot be written: ${messageOf(error)}`);
      this.fault = messageOf(error);
      throw new Refusal("no-room", `The state cannot be written, so nothing was counted: ${this.fault}`);
    }
  }

  /** Writes a checkpoint if one is due. While that fails, the journal goes on up to twice its usual length. */
  private async makeRoom(): Promise<void> {
    const mustSave = this.fullness >= 2 || !this.folder.isOpen;
    if (!mustSave && (this.fullness < 1 || performance.now() < this.retryAt)) return;
    if (performance.now() < this.retryAt) throw this.folder.store.failure ?? new Error("its last checkpoint failed.");
    try {
      await this.checkpoint();
    } catch (error) {
      this.retryAt = performance.now() + RETRY_AFTER;
      if (mustSave || !this.folder.isOpen || error instanceof DamageError) throw error;
      this.notice(`A checkpoint of ${show(this.name)} could not be written: ${messageOf(error)}`);
    }
  }
}
