import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "../../accumulators/shared/types.js";
import { messageOf, show } from "../../base/errors.js";
import { sum } from "../../metrics/arithmetic.js";
import { allWarnings, type Settings } from "../config/config.js";
import { type Answer, type Payload, type Post, payloadOf, type Reply, type Request } from "../ingest/commands.js";
import { checkName, textOf } from "../ingest/records.js";
import type { Outbox } from "../notify/outbox.js";
import type { Firing } from "../notify/receivers/alertmanager.js";
import { withdrawals } from "../notify/standing.js";
import { ModelReference } from "../query/reference.js";
import { readReference } from "../query/reference-file.js";
import { Refusal } from "../refusal.js";
import { StateFolder } from "../storage/state-folder.js";
import { Chore, Lock } from "../turns.js";
import { backupOf, restoreBackup } from "./backup.js";
import { Catalog, type CatalogState } from "./catalog.js";
import { type Feed, newFeed } from "./feed.js";
import { Hosted } from "./hosted.js";
import type { Keeper } from "./keeper.js";
import { isWatched, lossesUnder, NO_CONFIG, refuseLosses } from "./losses.js";
import { checkCompatible, hasHadThreshold, unwatched } from "./reconfigure.js";
import type { Audience } from "./reviewer.js";
import { Scrubber } from "./scrubber.js";
import { newState, Shelf, type Shelved } from "./shelf.js";
import { migrate } from "./version-1/migrate.js";

/** Past this many bytes of changes in all models together, those with the most write a checkpoint. */
const MAX_UNSAVED = 32 * 2 ** 20;

/** Who hears the news of all models. */
export type Listeners = Omit<Audience, "page">;

/** How a monitor is started, beyond its config's content. */
export interface Start {
  /** The state folder. Without one, a temporary folder is used. */
  path: string | undefined;
  hasConfig: boolean;
  /** Whether it may drop what is stored. */
  dropHistory: boolean;
}

/** The catalog of a state folder, once whatever it holds has been brought to the current version. */
async function catalogOf(folder: StateFolder, settings: Settings, notice: Listeners["notice"]): Promise<Catalog> {
  const holding = await folder.holding();
  if (holding.kind === "nothing") await folder.import(() => folder.writeCatalog(new Catalog(folder).state()));
  if (holding.kind === "backup") await folder.import(() => restoreBackup(folder, holding.start));
  if (holding.kind === "version 1") {
    await folder.import(async () => {
      await migrate(folder, settings, notice);
      const copy = await folder.keepLog("state-version-1.log");
      notice(
        `The state has been upgraded to version 2, which earlier releases cannot open. The old one is kept as ${copy}.`,
      );
    });
  }
  return new Catalog(folder, await folder.readCatalog<CatalogState>());
}

/** All the models of a monitor. It hands each request to its model, and makes and deletes them. */
export class Service {
  readonly models = new Map<string, Hosted>();
  readonly outbox: Outbox;
  readonly feeds: readonly Feed[];
  /** Why a model could not be made, or the catalog written; undefined once that has succeeded. */
  private fault: string | undefined;
  private isClosed = false;
  private readonly audience: Audience;
  /** Held while a model is made or deleted. */
  private readonly lock = new Lock();
  private readonly scrubber = new Scrubber(() => this.keepers);
  private readonly chores: Chore[];
  /** The snapshots that are models' references. */
  private readonly references = new Map<string, Snapshot | undefined>();

  private constructor(
    readonly settings: Settings,
    private readonly folder: StateFolder,
    /** Whether the folder goes at the end, so that nothing need be saved then. */
    private readonly isTemporary: boolean,
    private readonly shelf: Shelf,
    listeners: Listeners,
  ) {
    this.feeds = settings.sources.map(newFeed);
    this.outbox = shelf.catalog.outbox;
    this.audience = {
      ...listeners,
      page: (model, change) => this.outbox.add(model, change, settings.receivers, Date.now()),
    };
    // A failure shows in `isStorageFailing`, or at the model's next request.
    this.chores = [() => this.saveCatalog(), () => this.relieveMemory()].map((job) => new Chore(job, () => {}));
  }

  /** Takes a state folder, and brings back what is in it. Damage is thrown. */
  static async open(settings: Settings, start: Start, listeners: Listeners): Promise<Service> {
    const { path } = start;
    const folder = await (path === undefined ? StateFolder.temporary() : StateFolder.lock(path));
    let service: Service | undefined;
    try {
      const catalog = await catalogOf(folder, settings, listeners.notice);
      service = new Service(
        settings,
        folder,
        path === undefined,
        new Shelf(folder, catalog, listeners.notice),
        listeners,
      );
      await service.start(start);
      return service;
    } catch (error) {
      await (service ? service.close(false) : folder.unlock());
      throw error;
    }
  }

  /** Whether some state is damaged, or could not be written. */
  get isStorageFailing(): boolean {
    return this.fault !== undefined || this.keepers.some(({ fault }) => fault !== undefined);
  }

  /** All that people have been told fires. */
  firing(): Firing[] {
    return [...this.models].flatMap(([model, { judge }]) =>
      [...judge.incidents].flatMap(([rule, incidents]) => incidents.map((incident) => ({ model, rule, incident }))),
    );
  }

  /** A model that exists. */
  model(name: string): Hosted {
    const model = this.models.get(name);
    if (!model) throw new Refusal("not-found", `There is no model ${show(name)}.`);
    return model;
  }

  async post(name: string, post: Post, body: Uint8Array, idempotencyKey = ""): Promise<Reply> {
    checkName("An Idempotency-Key", idempotencyKey);
    const digest = (): string => createHash("sha256").update(textOf(body)).digest("base64").slice(0, 22);
    const request: Post = { ...post, key: idempotencyKey ? [`${post.type} ${idempotencyKey}`, digest()] : undefined };
    return (await this.submit(name, request, body)) as Reply;
  }

  /** Hands a request to its model, which is made if it is not there. `parsed` saves parsing the body again. */
  async submit(name: string, request: Request, body: Uint8Array, parsed?: Payload): Promise<Answer> {
    const toExisting = (): Promise<Answer> | undefined => this.models.get(name)?.submit(request, body, parsed);
    return toExisting() ?? this.lock.run(() => toExisting() ?? this.submitToNew(name, request, body));
  }

  /** False for an update that was already in, or is out of date. */
  async putShard(name: string, shard: string, body: Uint8Array): Promise<boolean> {
    checkName("A shard's name", shard);
    const outcome = await this.submit(name, { type: "shard", shard }, body);
    if (outcome === "late") throw new Refusal("gone", "This window is no longer kept open to replicas.");
    return outcome === "counted";
  }

  delete(name: string): Promise<void> {
    return this.lock.run(async () => {
      const hosted = this.model(name);
      await this.shelf.delete(hosted);
      this.models.delete(name);
      for (const change of withdrawals(hosted.listing.standings, Date.now())) this.audience.page(name, change);
      await this.saveCatalog().catch(() => {});
    });
  }

  /** The bytes of a backup. */
  backup(): AsyncGenerator<Buffer> {
    const damage = this.keepers.find(({ halted }) => halted)?.halted;
    if (damage) throw damage;
    return backupOf(this.shelf.catalog.state(), [...this.models.values()]);
  }

  /** Starts the work that no request asks for: closing windows, expiring records, judging, and saving. */
  doChores(): void {
    for (const chore of this.chores) chore.offerTurn();
    for (const model of this.models.values()) model.doChores();
  }

  async close(save = !this.isTemporary): Promise<void> {
    this.isClosed = true;
    this.scrubber.close();
    await this.lock.run(async () => {
      for (const keeper of this.keepers) await keeper.close(save);
      if (save) await this.saveCatalog().catch(() => {});
    });
    await this.folder.unlock();
  }

  private get keepers(): Keeper[] {
    return Array.from(this.models.values(), ({ keeper }) => keeper);
  }

  private host(shelved: Shelved): Hosted {
    const hosted = this.hostedOf(shelved);
    this.models.set(shelved.listing.name, hosted);
    return hosted;
  }

  private hostedOf({ keeper, listing }: Shelved): Hosted {
    const reference = ModelReference.of(keeper.model, this.references.get(listing.name));
    keeper.feeds = this.feeds.filter(({ source }) => source.model === listing.name);
    return new Hosted(keeper, listing, reference, this.shelf.catalog, this.audience);
  }

  /** Brings the stored models in line with the config. One that it does not name keeps all but its alerts and reference. */
  private async start({ hasConfig, dropHistory }: Start): Promise<void> {
    const { models, sources, fallback, receivers } = this.settings;
    const { catalog } = this.shelf;
    const stored = (await this.shelf.openAll()).map((shelved) => this.host(shelved));
    await this.scrubber.start();
    const wanted = stored.map(({ keeper }) => models.get(keeper.name) ?? unwatched(keeper.model.settings));
    for (const [i, { keeper }] of stored.entries()) checkCompatible(keeper.name, keeper.model, wanted[i]);
    const watched = stored.filter(({ keeper }) => isWatched(keeper.model.settings)).map(({ keeper }) => keeper.name);
    if (!dropHistory) {
      const losses = !hasConfig && (catalog.hadConfig ?? watched.length > 0) ? [NO_CONFIG] : [];
      for (const [i, { keeper }] of stored.entries())
        losses.push(...(await lossesUnder(keeper.name, keeper.model, wanted[i])));
      refuseLosses(losses);
    }
    for (const [name, settings] of models) {
      const hasHad = (threshold: number): boolean => hasHadThreshold(this.models.get(name)?.keeper.model, threshold);
      this.references.set(name, await readReference(name, settings, hasHad));
    }
    for (const [i, shelved] of stored.entries()) {
      if (!isDeepStrictEqual(shelved.keeper.model.settings, wanted[i])) {
        await shelved.keeper.configure(wanted[i]);
        await shelved.keeper.checkpoint();
      }
      this.host(shelved);
    }
    for (const name of [...models.keys(), ...sources.map(({ model }) => model)])
      if (!this.models.has(name)) this.host(await this.shelf.create(name, newState(models.get(name) ?? fallback)));
    const unnamed = watched
      .filter((name) => !models.has(name))
      .map((name) => `The config no longer names the model ${show(name)}, so it has no rules or reference.`);
    const givenUp = this.outbox.adopt(receivers);
    catalog.hadConfig = hasConfig;
    await catalog.save();
    for (const warning of [...unnamed, ...givenUp, ...allWarnings(this.settings)]) this.audience.notice(warning);
  }

  /** Makes the model for a first request. If that is refused, there is no model. */
  private async submitToNew(name: string, request: Request, body: Uint8Array): Promise<Answer> {
    const payload = payloadOf(request, textOf(body));
    const hosted = this.hostedOf(await this.create(name));
    try {
      const answer = await hosted.submit(request, body, payload);
      this.models.set(name, hosted);
      return answer;
    } catch (error) {
      await this.shelf.delete(hosted);
      throw error;
    }
  }

  private async create(name: string): Promise<Shelved> {
    const { models, fallback, limits } = this.settings;
    if (this.isClosed) throw new Error("The monitor is stopping.");
    checkName("A model's name", name);
    if (!models.has(name) && this.models.size >= limits.models)
      throw new Refusal(
        "too-many",
        `The monitor holds ${limits.models} models at most. Delete one, or raise limits.models.`,
      );
    const settings = models.get(name) ?? fallback;
    let shelved: Shelved | undefined;
    try {
      shelved = await this.shelf.create(name, newState(settings));
      await this.saveCatalog();
      return shelved;
    } catch (error) {
      if (shelved) await this.shelf.delete(shelved);
      this.noteFault(error);
      throw new Refusal("no-room", `The state cannot be written, so nothing was counted: ${messageOf(error)}`);
    }
  }

  private async saveCatalog(): Promise<void> {
    try {
      await this.shelf.catalog.save();
      this.fault = undefined;
    } catch (error) {
      this.noteFault(error);
      throw error;
    }
  }

  /** The catalog counts as changed, so that the fault clears as soon as it can be written. */
  private noteFault(error: unknown): void {
    if (!this.fault) this.audience.notice(`The state cannot be written: ${messageOf(error)}`);
    this.fault = messageOf(error);
    this.shelf.catalog.noteChange();
  }

  private async relieveMemory(): Promise<void> {
    const keepers = this.keepers.filter(({ halted, folder }) => !halted && folder.store.failure === undefined);
    const total = (): number => sum(keepers, ({ unsaved }) => unsaved);
    for (const keeper of keepers.toSorted((a, b) => b.unsaved - a.unsaved))
      if (total() > MAX_UNSAVED) await keeper.turn(() => keeper.checkpoint());
  }
}
