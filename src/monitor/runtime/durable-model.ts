import { messageOf, show } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import type { Host } from "../host.js";
import { canonicalRecords } from "../ingest/canonical.js";
import type { Command, CommandContent, Moment, Payload, Request } from "../ingest/commands.js";
import { isPost } from "../ingest/commands.js";
import type { Applied } from "../model/apply.js";
import { apply } from "../model/apply.js";
import { earlierReply } from "../model/batch.js";
import { Model, type ModelState } from "../model/model.js";
import { rebuildStep } from "../model/rebuild.js";
import { reconfigured } from "../model/reconfigure.js";
import { checkCommand } from "../model/refusals.js";
import { Refusal } from "../refusal.js";
import { DamageError } from "../storage/checksum.js";
import { ReadError } from "../storage/level-backend.js";
import { ModelFolder } from "../storage/model-folder.js";
import { scrub } from "../storage/scrub.js";
import { SharedBudget } from "../storage/shared-budget.js";
import { outcomeOf } from "./request-groups.js";
import { SteadyClock } from "./steady-clock.js";

/** A checkpoint is due once a model's changes take about this much memory. */
const MAX_UNSAVED = 20 * 2 ** 20;
/** It is due sooner while all models together have this much. That also bounds what a start has to replay. */
const unsavedOfAll = new SharedBudget(48 * 2 ** 20);
/** How long after a write has failed the next is tried. */
const RETRY_AFTER = 2000;
/** The most milliseconds that a request gives way to a sort. */
const MAX_SLOWDOWN = 500;

/** A request, with its body as it was parsed, and what `Model.prefetch` returned for it. */
export interface Submission {
  request: Request & Pick<Moment, "readUntil">;
  payload?: Payload;
  prefetched?: () => Promise<void>;
}

const settled = async <T>(work: Promise<T>): Promise<PromiseSettledResult<T>> => (await Promise.allSettled([work]))[0];

/** A model on disk: each command is checked, then journalled, then applied. It takes one call at a time. */
export class DurableModel {
  /** Why its last write failed; undefined once one has succeeded. */
  fault: string | undefined;
  /** Why it answers no more: it is damaged, or has been closed. */
  halted: Error | undefined;
  model: Model;
  /** Set when a failed read or sync has left a change that the disk does not have. Only `reload` may be called then. */
  needsReload = false;
  /** The size of the last body, which is the one that could not be written while there is a `fault`. */
  private lastBytes = 0;
  /** Set while the journal holds records that have been undone, which no backup may have. */
  holdsUndone = false;
  private clock: SteadyClock;
  /** How many milliseconds the last requests took. */
  private lastTook = 0;
  private retryAt = 0;
  private probeAt = 0;

  constructor(
    readonly name: string,
    public folder: ModelFolder,
    state: ModelState,
    private readonly host: Host,
  ) {
    this.model = new Model(folder.store, state);
    this.clock = new SteadyClock(host, state.clock.steady);
    this.folder.sort = this.model.history.startSort();
  }

  /** Makes a model in a folder, with its first checkpoint. */
  static async create(name: string, path: string, state: ModelState, host: Host): Promise<DurableModel> {
    const folder = await ModelFolder.create(path);
    try {
      const durable = new DurableModel(name, folder, state, host);
      await durable.checkpoint();
      return durable;
    } catch (error) {
      await folder.close();
      throw error;
    }
  }

  /** Brings back the model in a folder, with all that it has acknowledged. */
  static async open(name: string, path: string, host: Host): Promise<DurableModel> {
    const { folder, state, replay } = await ModelFolder.open<ModelState, Command>(path);
    try {
      const durable = new DurableModel(name, folder, state, host);
      await replay(async (command, body) => {
        const content = command.type === "tick" || body.length === 0 ? undefined : JSON.parse(body.toString());
        await durable.replay(command, (model) => apply(model, command, content));
      });
      return durable;
    } catch (error) {
      await folder.close();
      throw error;
    }
  }

  /** About how many bytes of memory wait for a checkpoint. */
  get unsaved(): number {
    return this.folder.store.unsaved + this.model.history.unsaved;
  }

  /** False from a failed write until the store has been opened again. */
  get isWritable(): boolean {
    return !this.halted && this.folder.store.failure === undefined;
  }

  /** 1 when a checkpoint is due. */
  get fullness(): number {
    return Math.max(this.folder.fullness, this.unsaved / MAX_UNSAVED);
  }

  /** Whether some cells are to be rebuilt. */
  get isStale(): boolean {
    return this.model.history.index.staleCount > 0;
  }

  get moment(): Moment {
    return this.clock.read();
  }

  halt(damage: DamageError): void {
    if (this.halted) return;
    [this.halted, this.fault] = [damage, damage.message];
    this.host.notice(`The model ${show(this.name)} has stopped. ${damage.message}`);
  }

  /** Carries out a command that has no body. */
  async submit(request: Submission["request"]): Promise<Applied> {
    return outcomeOf((await this.submitAll([() => ({ request })]))[0]);
  }

  /**
   * Carries out some requests in turn, with one sync for all. Each is made only when its turn comes, and may be refused
   * alone. If the sync or a read fails, this throws and none has counted.
   */
  async submitAll(group: readonly (() => Submission)[]): Promise<PromiseSettledResult<Applied>[]> {
    await this.writing(() => this.makeRoom());
    const began = performance.now();
    const [{ hasWritten, sync, takeBack }, hadFault] = [this.folder.begin(), this.fault !== undefined];
    let synced: Promise<PromiseSettledResult<void>> | undefined;
    const startSync = (): Promise<PromiseSettledResult<void>> => (synced ??= settled(this.writing(sync)));
    const results: PromiseSettledResult<Applied>[] = [];
    for (const [k, submission] of group.entries()) {
      // The disk works while the last command is applied. Nobody sees a result until both are done.
      const onLogged = k === group.length - 1 ? startSync : undefined;
      results.push(await settled(this.carryOut(submission, onLogged)));
      if (this.needsReload) break;
    }
    const outcome = await startSync();
    if (outcome.status === "rejected" || this.needsReload) {
      this.needsReload = true;
      await this.writing(takeBack);
      outcomeOf(outcome);
      outcomeOf(results[results.length - 1]);
    }
    if (hadFault && hasWritten()) this.fault = undefined;
    this.lastTook = performance.now() - began;
    return results;
  }

  /** Rebuilds stale cells for about so many milliseconds. */
  async rebuild(milliseconds: number): Promise<void> {
    await this.writing(() => this.makeRoom());
    const deadline = performance.now() + milliseconds;
    while (this.isStale && this.isWritable && performance.now() < deadline) await rebuildStep(this.model);
  }

  /** Reads the model from the disk again, with all that it has acknowledged. */
  async reload(): Promise<void> {
    await this.folder.close();
    const { folder, model, holdsUndone } = await DurableModel.open(this.name, this.folder.path, this.host).catch(
      (error: unknown) => {
        throw error instanceof DamageError || error instanceof ReadError
          ? error
          : new ReadError(this.name, messageOf(error));
      },
    );
    [this.folder, this.model, this.holdsUndone, this.needsReload] = [folder, model, holdsUndone, false];
  }

  /** Whether a tick should find out if writes work again. A load balancer sends no request while they fail. */
  get isProbeDue(): boolean {
    return this.fault !== undefined && this.host.uptime() >= this.probeAt;
  }

  /** Applies a request that is already on the disk. One that failed the first time fails again, and stops nothing. */
  async replay<T>({ type }: Pick<Request, "type">, work: (model: Model) => Promise<T>): Promise<T | undefined> {
    try {
      return await work(this.model);
    } catch (error) {
      if (error instanceof DamageError || error instanceof ReadError) throw error;
      if (type !== "shard") this.host.notice(`A logged request of ${show(this.name)} failed: ${messageOf(error)}`);
      return undefined;
    } finally {
      this.holdsUndone ||= type === "undo";
      this.clock = new SteadyClock(this.host, this.model.clock.steady);
    }
  }

  /** Checks every stored value of the last checkpoint, and yields after each batch. It may run beside other calls. */
  async *scrub(): AsyncGenerator<void> {
    try {
      if (!this.halted) yield* scrub(this.folder.backend);
    } catch (error) {
      // Anything else means that the store was closed meanwhile, and it is left for the next pass.
      if (error instanceof DamageError) this.halt(error);
    }
  }

  /** Writes all changes to the store. */
  async checkpoint(): Promise<void> {
    try {
      await this.folder.save(() => this.model.flush());
      this.folder.sort = this.model.history.startSort();
      this.holdsUndone = false;
      unsavedOfAll.release(this);
    } catch (error) {
      this.needsReload ||= error instanceof ReadError;
      throw error;
    }
  }

  /** Takes on new settings. They are durable after the next checkpoint. */
  async configure(settings: ModelSettings): Promise<void> {
    await this.folder.sort.stop();
    await this.folder.sort.finish();
    this.model = await reconfigured(this.folder.store, this.model, settings);
  }

  /** Lets go of the model's files. With `save`, the next start, perhaps of a later release, has nothing to replay. */
  async close(save: boolean): Promise<void> {
    try {
      if (save && !this.halted && !this.needsReload) {
        this.model.setClock({ ...this.moment, readUntil: this.model.clock.readUntil });
        await this.folder.sort.stop();
        await this.folder.save(() => this.model.flush());
      }
    } catch (error) {
      this.host.notice(
        `No checkpoint could be written, so the next start will replay the journal: ${messageOf(error)}`,
      );
    }
    unsavedOfAll.forget(this);
    this.halted = new Refusal("not-found", `There is no model ${show(this.name)}.`);
    await this.folder.close();
  }

  private async carryOut(submission: () => Submission, onLogged?: () => unknown): Promise<Applied> {
    let isLogged = false;
    try {
      if (this.halted) throw this.halted;
      const { request, payload, prefetched } = submission();
      const command: Command = { ...request, ...this.moment };
      const earlier = isPost(command) && earlierReply(this.model, command);
      if (earlier) return { answer: earlier, closed: [], corrections: 0 };
      const content = isPost(command)
        ? await canonicalRecords(this.model.parser, payload as unknown[], command, command.now)
        : (payload as CommandContent);
      await checkCommand(this.model, command, content);
      // A tick that finds out if writes work again is as large as the body that could not be written.
      const body = content
        ? Buffer.from(JSON.stringify(content))
        : Buffer.alloc(this.isProbeDue && command.type === "tick" ? this.lastBytes : 0);
      if (content) this.lastBytes = body.length;
      await this.writing(() => this.folder.log(command, body));
      isLogged = true;
      this.holdsUndone ||= command.type === "undo";
      onLogged?.();
      await prefetched?.();
      return await apply(this.model, command, content);
    } catch (error) {
      if (error instanceof DamageError) this.halt(error);
      this.needsReload ||= isLogged && error instanceof ReadError;
      throw error;
    }
  }

  private async writing<T>(write: () => Promise<T>): Promise<T> {
    try {
      return await write();
    } catch (error) {
      if (error instanceof DamageError || error instanceof ReadError) throw error;
      this.probeAt = this.host.uptime() + RETRY_AFTER;
      if (!this.fault) this.host.notice(`The state of ${show(this.name)} cannot be written: ${messageOf(error)}`);
      this.fault = messageOf(error);
      throw new Refusal("no-room", `The state cannot be written, so nothing was counted: ${this.fault}`);
    }
  }

  /**
   * Writes a checkpoint if one is due, or the last write to the store failed. While that fails, or spans are being sorted,
   * the journal goes on up to twice its usual length.
   */
  private async makeRoom(): Promise<void> {
    const mustSave = this.fullness >= 2 || !this.folder.isOpen;
    const isDue = unsavedOfAll.isOverShare(this, this.unsaved) || this.fullness >= 1 || !this.isWritable;
    // Each request gives way to a sort that is behind, so that none has to wait for all of it.
    if (isDue) await this.folder.sort.hurry(Math.min(MAX_SLOWDOWN, this.lastTook));
    if (!mustSave && (!isDue || this.folder.sort.isRunning || this.host.uptime() < this.retryAt)) return;
    if (this.host.uptime() < this.retryAt) throw this.folder.store.failure ?? new Error("its last checkpoint failed.");
    try {
      await this.checkpoint();
    } catch (error) {
      this.retryAt = this.host.uptime() + RETRY_AFTER;
      if (mustSave || !this.folder.isOpen || this.needsReload || error instanceof DamageError) throw error;
      this.host.notice(`A checkpoint of ${show(this.name)} could not be written: ${messageOf(error)}`);
    }
  }
}
