import type { Snapshot } from "../../accumulators/shared/types.js";
import { messageOf, show } from "../../base/errors.js";
import { inParallel } from "../../base/in-parallel.js";
import { sum } from "../../metrics/arithmetic.js";
import type { Settings } from "../config/config.js";
import { allWarnings } from "../config/config.js";
import { hears } from "../config/receivers.js";
import { bodyDigest } from "../digest.js";
import type { Answer, Position, Post, Reply, Request, RequestBody } from "../ingest/commands.js";
import { payloadIn, START } from "../ingest/commands.js";
import { checkName, textOf } from "../ingest/records.js";
import { Lock } from "../lock.js";
import { newState } from "../model/model.js";
import type { Firing } from "../receivers/alertmanager.js";
import { Outbox } from "../receivers/outbox.js";
import { Refusal } from "../refusal.js";
import { isTold, withdrawals } from "../rules/alert-state.js";
import { CatalogFile } from "../storage/catalog-file.js";
import type { StateFolder } from "../storage/state-folder.js";
import { BackgroundTask } from "./background-task.js";
import { backupOf } from "./backup.js";
import type { Catalog, Listing } from "./catalog.js";
import { DurableModel } from "./durable-model.js";
import type { RunnerContext } from "./model-runner.js";
import { ModelRunner } from "./model-runner.js";
import { Scrubber } from "./scrubber.js";
import type { Start } from "./startup.js";
import { applyPlan, planStart } from "./startup.js";

/** Past this many bytes of changes in all models together, those with the most write a checkpoint. */
const MAX_UNSAVED = 32 * 2 ** 20;
/** How many models are opened, or closed, at a time. Much of that is a wait for the disk. */
const AT_ONCE = 4;

/** What a registry needs of the rest of the monitor. */
export interface RegistryContext extends Pick<RunnerContext, "host" | "sink" | "sources"> {
  folder: StateFolder;
}

/** All the models of a monitor. It makes and deletes them, hands each its requests, and keeps their catalog. */
export class ModelRegistry {
  readonly models = new Map<string, ModelRunner>();
  readonly outbox: Outbox;
  /** The models in the catalog. A new one is in `models` too once its first request has counted. */
  private readonly listed = new Set<ModelRunner>();
  private readonly file: CatalogFile;
  /** Held while a model is made or deleted. */
  private readonly lock = new Lock();
  private readonly scrubber = new Scrubber(() => this.storages);
  private readonly tasks: BackgroundTask[];
  private references = new Map<string, Snapshot | undefined>();
  private nextFolder: number;
  /** Why a model could not be made, or the catalog written; undefined once that has succeeded. */
  private fault: string | undefined;
  private isClosed = false;

  private constructor(
    readonly settings: Settings,
    private readonly hasConfig: boolean,
    stored: Catalog,
    private readonly context: RegistryContext,
  ) {
    this.nextFolder = stored.nextFolder;
    this.file = new CatalogFile(context.folder, () => this.catalog());
    this.outbox = new Outbox(() => this.file.noteChange(), stored.outbox);
    // A failure shows in `isStorageFailing`, or at the model's next request.
    this.tasks = [() => this.saveCatalog(), () => this.relieveMemory()].map(
      (job) => new BackgroundTask(context.host, job, () => {}),
    );
  }

  /** Brings back the models of a catalog under a config. Damage is thrown. */
  static async open(
    settings: Settings,
    start: Start,
    stored: Catalog,
    context: RegistryContext,
  ): Promise<ModelRegistry> {
    const { folder, host } = context;
    const registry = new ModelRegistry(settings, start.hasConfig, stored, context);
    const opened = new Map<Listing, DurableModel>();
    try {
      await inParallel(stored.models, AT_ONCE, async (listing) => {
        if (folder.isDeleted(listing.folder)) registry.file.noteDeleted(listing.folder);
        else opened.set(listing, await DurableModel.open(listing.name, folder.pathOf(listing.folder), host));
      });
      await registry.start(new Map([...opened].sort(([a], [b]) => a.folder - b.folder)), start, stored);
      return registry;
    } catch (error) {
      await registry.close(false);
      for (const durable of opened.values()) await durable.close(false);
      throw error;
    }
  }

  get now(): number {
    return this.context.host.now();
  }

  /** Whether some state is damaged, or could not be written. */
  get isStorageFailing(): boolean {
    return this.fault !== undefined || this.storages.some(({ fault }) => fault !== undefined);
  }

  /** Whether some write has failed, and none has succeeded since. A damaged model does not count: the rest still work. */
  get areWritesFailing(): boolean {
    return this.fault !== undefined || this.storages.some(({ fault, halted }) => fault !== undefined && !halted);
  }

  /** All that people have been told fires. */
  firing(): Firing[] {
    return [...this.models].flatMap(([model, { rules }]) =>
      rules.alerts.flatMap(({ name: rule, labels, firing }) =>
        firing.filter(isTold).map((item) => ({ model, rule, labels, item })),
      ),
    );
  }

  /** A model that exists. */
  model(name: string): ModelRunner {
    const model = this.models.get(name);
    if (!model) throw new Refusal("not-found", `There is no model ${show(name)}.`);
    return model;
  }

  positionOf(model: string, source: string): Position {
    return this.models.get(model)?.positionOf(source) ?? START;
  }

  async post(name: string, post: Post, body: Uint8Array, idempotencyKey = ""): Promise<Reply> {
    checkName("An Idempotency-Key", idempotencyKey);
    const request: Post = {
      ...post,
      key: idempotencyKey ? [`${post.type} ${idempotencyKey}`, bodyDigest(textOf(body))] : undefined,
    };
    return (await this.submit(name, request, body)) as Reply;
  }

  /** False for an update that was already in, or is out of date. */
  async putShard(name: string, shard: string, body: Uint8Array): Promise<boolean> {
    checkName("A shard's name", shard);
    const outcome = await this.submit(name, { type: "shard", shard }, body);
    if (outcome === "late") throw new Refusal("gone", "This window is no longer kept open to replicas.");
    return outcome === "counted";
  }

  /** Hands a request to its model, which is made if it is not there. */
  async submit(name: string, request: Request, body: RequestBody): Promise<Answer> {
    const toExisting = (): Promise<Answer> | undefined => this.models.get(name)?.submit(request, body);
    return toExisting() ?? this.lock.run(() => toExisting() ?? this.submitToNew(name, request, body));
  }

  delete(name: string): Promise<void> {
    return this.lock.run(async () => {
      const runner = this.model(name);
      await this.remove(runner);
      for (const each of withdrawals(name, runner.listing.standings, this.now))
        this.outbox.add(each, this.settings.receivers);
      await this.saveOutbox();
    });
  }

  /** A failure shows in `isStorageFailing`, and the save is tried again. */
  saveOutbox(): Promise<void> {
    return this.saveCatalog().catch(() => {});
  }

  /** The bytes of a backup. */
  backup(): AsyncGenerator<Buffer> {
    const damage = this.storages.find(({ halted }) => halted)?.halted;
    if (damage) throw damage;
    return backupOf(this.catalog(), [...this.models.values()]);
  }

  /** Starts the work that no request asks for: closing windows, expiring records, judging, and saving. */
  startTasks(): void {
    for (const task of this.tasks) task.startIfDue();
    for (const model of this.models.values()) model.startTasks();
  }

  /** With `save`, the next start has nothing to replay. */
  async close(save: boolean): Promise<void> {
    this.isClosed = true;
    this.scrubber.close();
    await this.lock.run(async () => {
      await inParallel(this.listed, AT_ONCE, (runner) => runner.close(save));
      await (save ? this.saveOutbox() : this.file.idle());
    });
  }

  private get storages(): ModelRunner["storage"][] {
    return Array.from(this.models.values(), ({ storage }) => storage);
  }

  private catalog(): Catalog {
    const models = Array.from(this.listed, ({ listing }) => listing);
    return { models, nextFolder: this.nextFolder, outbox: this.outbox.state, hadConfig: this.hasConfig };
  }

  private async start(opened: ReadonlyMap<Listing, DurableModel>, start: Start, catalog: Catalog): Promise<void> {
    const { hadConfig } = catalog;
    const { settings } = this;
    const stored = [...opened.values()];
    await this.scrubber.start(stored);
    const plan = await planStart(stored, settings, { ...start, hadConfig, now: this.now });
    // A marker is saved before the change that it tells of, since after a crash the change could not be seen again.
    for (const [k, listing] of [...opened.keys()].entries())
      if (plan.markers[k])
        listing.markers = [...(listing.markers ?? []), plan.markers[k]].sort((a, b) => a.time - b.time);
    if (plan.markers.some(Boolean)) await this.context.folder.writeCatalog({ ...catalog, models: [...opened.keys()] });
    await applyPlan(stored, plan);
    this.references = plan.references;
    for (const [listing, durable] of opened) this.models.set(listing.name, this.list(durable, listing));
    for (const name of [...settings.models.keys(), ...settings.sources.map(({ model }) => model)])
      if (!this.models.has(name)) this.models.set(name, await this.create(name));
    const givenUp = this.outbox.adopt(settings.receivers);
    await this.file.save();
    for (const notice of [...plan.notices, ...givenUp, ...allWarnings(settings)]) this.context.host.notice(notice);
  }

  private list(durable: DurableModel, listing: Listing): ModelRunner {
    const runner = new ModelRunner(durable, listing, {
      ...this.context,
      catalog: this.file,
      notify: (notification) => this.outbox.add(notification, this.settings.receivers),
      isHeard: this.settings.receivers.some((receiver) => hears(receiver, listing.name)),
      sources: this.context.sources.filter(({ settings }) => settings.model === listing.name),
      reference: this.references.get(listing.name),
    });
    this.listed.add(runner);
    this.file.noteChange();
    return runner;
  }

  /** Makes a model, and lists it. It is durable once the catalog has been saved. */
  private async create(name: string): Promise<ModelRunner> {
    const { folder, host } = this.context;
    const state = newState(this.settings.models.get(name) ?? this.settings.fallback, this.now);
    // A model that failed to be made may have left its mark under this number.
    await folder.forgetModel(this.nextFolder);
    const durable = await DurableModel.create(name, folder.pathOf(this.nextFolder), state, host);
    return this.list(durable, { name, folder: this.nextFolder++, standings: [] });
  }

  /** Deletes a model for good. That needs no write, so the catalog may be saved later. */
  private async remove(runner: ModelRunner): Promise<void> {
    const { name, folder } = runner.listing;
    await runner.close(false);
    await this.context.folder.deleteModel(folder);
    this.listed.delete(runner);
    this.models.delete(name);
    this.file.noteDeleted(folder);
  }

  /** Makes the model for a first request. If that is refused, there is no model. */
  private async submitToNew(name: string, request: Request, body: RequestBody): Promise<Answer> {
    const { models, limits } = this.settings;
    const parsed = payloadIn(request, body);
    if (this.isClosed) throw new Error("The monitor is stopping.");
    checkName("A model's name", name);
    if (!models.has(name) && this.models.size >= limits.models)
      throw new Refusal(
        "too-many",
        `The monitor holds ${limits.models} models at most. Delete one, or raise limits.models.`,
      );
    const noRoom = (error: unknown): never => {
      this.noteFault(error);
      throw new Refusal("no-room", `The state cannot be written, so nothing was counted: ${messageOf(error)}`);
    };
    const runner = await this.create(name).catch(noRoom);
    try {
      await this.saveCatalog().catch(noRoom);
      const answer = await runner.submit(request, { parsed, length: body.length });
      this.models.set(name, runner);
      return answer;
    } catch (error) {
      await this.remove(runner);
      throw error;
    }
  }

  private async saveCatalog(): Promise<void> {
    try {
      await this.file.save();
      this.fault = undefined;
    } catch (error) {
      this.noteFault(error);
      throw error;
    }
  }

  /** The catalog counts as changed, so that the fault clears as soon as it can be written. */
  private noteFault(error: unknown): void {
    if (!this.fault) this.context.host.notice(`The state cannot be written: ${messageOf(error)}`);
    this.fault = messageOf(error);
    this.file.noteChange();
  }

  private async relieveMemory(): Promise<void> {
    const runners = [...this.models.values()].filter(({ storage }) => storage.isWritable);
    const total = (): number => sum(runners, ({ storage }) => storage.unsaved);
    for (const runner of runners.toSorted((a, b) => b.storage.unsaved - a.storage.unsaved))
      if (total() > MAX_UNSAVED) await runner.checkpoint();
  }
}
