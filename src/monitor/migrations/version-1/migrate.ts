import type { Snapshot } from "../../../accumulators/shared/types.js";
import { IncompatibleMergeError } from "../../../base/errors.js";
import type { MergeUpdate } from "../../../operators/merged-metrics.js";
import type { Bounds } from "../../../stream/windows/window.js";
import type { Settings } from "../../config/config.js";
import type { Host } from "../../host.js";
import type { Request } from "../../ingest/commands.js";
import { ModelClasses } from "../../model/classes.js";
import type { ModelState } from "../../model/model.js";
import { newState } from "../../model/model.js";
import { checkCompatible } from "../../model/reconfigure.js";
import { ModelReader } from "../../query/model-reader.js";
import { Outbox } from "../../receivers/outbox.js";
import type { StoredAlert } from "../../rules/alert-tracker.js";
import { type AlertRecords, RuleManager } from "../../rules/rule-manager.js";
import type { Listing } from "../../runtime/catalog.js";
import { DurableModel } from "../../runtime/durable-model.js";
import { DamageError } from "../../storage/checksum.js";
import { linesOf } from "../../storage/lines.js";
import type { StateFolder } from "../../storage/state-folder.js";
import type { OldOutbox } from "../outbox.js";
import { TOP_LEVEL_WEBHOOK } from "../outbox.js";
import { alertsOf, outboxOf } from "./alerts.js";
import { loadModel, stateOf } from "./checkpoint.js";
import { type OldCommand, type OldModel, type OldSettings, type OldShared, upgraded } from "./format.js";
import { replayOn } from "./replay.js";

interface Migrating {
  folder: number;
  durable: DurableModel;
  rules: RuleManager;
  webhook: boolean;
  /** Version 1 checked replicas' totals against each other, and never checked an event against them. */
  replicas: ModelClasses;
}

/** Whether some classes take in those of a snapshot. */
function admits(classes: ModelClasses, snapshot: unknown): boolean {
  try {
    classes.admitSnapshot(snapshot as Snapshot);
    return true;
  } catch (error) {
    if (error instanceof IncompatibleMergeError) return false;
    throw error;
  }
}

const rulesOf = ({ model }: DurableModel, records: AlertRecords): RuleManager =>
  new RuleManager(model.settings, records, true, () => {});

/** Reads the lines of a version 1 state.log into new models. */
class Migration {
  private readonly models = new Map<string, Migrating>();
  private readonly outbox = new Outbox(() => {});
  private now = 0;
  private nextFolder = 1;

  constructor(
    private readonly folder: StateFolder,
    private readonly host: Host,
  ) {}

  loadShared(shared: OldShared): void {
    this.now = shared.now;
    Object.assign(this.outbox.state, outboxOf(shared));
  }

  async load(name: string, old: OldModel): Promise<void> {
    const { durable, replicas } = await this.create(name, stateOf(old, this.now), old.settings, alertsOf(old));
    await loadModel(durable, old);
    const { folded, receipts } = old.fleet.totals;
    for (const snapshot of [folded, ...receipts.map((receipt) => receipt.snapshot)])
      if (snapshot) admits(replicas, snapshot);
  }

  /** Counts a logged request as version 1 did, and judges the windows when it would have. */
  async replay(command: OldCommand): Promise<void> {
    if (command.type === "posted") return this.outbox.finish(command.id, TOP_LEVEL_WEBHOOK, command.delivered);
    const entry = await this.modelFor(command);
    const { durable } = entry;
    if (command.type === "delete") {
      this.models.delete(command.model);
      await durable.close(false);
      await this.folder.deleteModel(entry.folder);
      return this.folder.forgetModel(entry.folder);
    }
    let closed: Bounds[] | undefined;
    const apply = async (request: Request, body: string | MergeUpdate): Promise<void> => {
      closed = await durable.replay(request, (model) => replayOn(model, request, body, command.now));
    };
    if (command.type === "tick") await apply({ type: "tick" }, "");
    if ("body" in command) await apply({ type: command.type, key: command.key }, command.body);
    if (command.type === "shard") {
      const { shard, start, end, snapshot } = command.update;
      if (start !== undefined || end !== undefined || admits(entry.replicas, snapshot))
        await apply({ type: "shard", shard }, command.update);
    }
    if (command.type === "tick" || command.settings || closed?.length) await this.review(entry, command.now);
    if (durable.fullness >= 1) await durable.checkpoint();
  }

  /** Throws if the config does not suit a model, while the old file is still the state. */
  async finish({ models }: Settings): Promise<void> {
    for (const [name, { durable, replicas }] of this.models) {
      const wanted = models.get(name);
      if (wanted) checkCompatible(name, durable.model, wanted);
      admits(durable.model.classes, replicas.state().classes);
      durable.model.changedHours.clear();
      await durable.checkpoint();
    }
    const listings = Array.from(
      this.models,
      ([name, { folder, rules }]): Listing => ({ name, folder, ...rules.records }),
    );
    const outbox: OldOutbox = { ...this.outbox.state, receivers: undefined };
    await this.folder.writeCatalog({ models: listings, nextFolder: this.nextFolder, outbox });
  }

  async close(): Promise<void> {
    for (const { durable } of this.models.values()) await durable.close(false);
  }

  /** The webhook heard only of a rule's way into or out of `firing`. */
  private async review({ durable: { name, model }, rules, webhook }: Migrating, now: number): Promise<void> {
    // It judged only the listed windows.
    model.changedHours.clear();
    for (const each of await rules.review(
      new ModelReader(name, model, undefined, now),
      { hasChanged: true },
      async () => {},
    ))
      if (webhook && !each.isWithdrawn && !each.isPast && each.alert.status !== each.alert.previous)
        this.outbox.add(each, [{ name: TOP_LEVEL_WEBHOOK }]);
  }

  private async modelFor({ model: name, settings, now }: Extract<OldCommand, { model: string }>): Promise<Migrating> {
    const known = this.models.get(name) as Migrating;
    if (!settings) return known;
    if (!known) return this.create(name, newState(upgraded(settings), now), settings, []);
    await known.durable.configure(upgraded(settings));
    const rules = rulesOf(known.durable, known.rules.records);
    return Object.assign(known, { rules, webhook: settings.webhook });
  }

  private async create(
    name: string,
    state: ModelState,
    { webhook }: OldSettings,
    alerts: StoredAlert[],
  ): Promise<Migrating> {
    const folder = this.nextFolder++;
    const durable = await DurableModel.create(name, this.folder.pathOf(folder), state, this.host);
    const { history } = durable.model;
    const replicas = new ModelClasses(history.kinds.quality);
    const entry = { folder, durable, rules: rulesOf(durable, { standings: alerts }), webhook, replicas };
    this.models.set(name, entry);
    return entry;
  }
}

/** Writes the models and the catalog that a version 1 state.log comes to. It leaves that file as it is. */
export async function migrateFrom1(folder: StateFolder, settings: Settings, host: Host): Promise<void> {
  const migration = new Migration(folder, host);
  let [inCheckpoint, lines] = [true, 0];
  try {
    for await (const { value, number } of linesOf(folder.log)) {
      lines = number;
      if (!inCheckpoint) await migration.replay(value as OldCommand);
      else if ("endOfCheckpoint" in value) inCheckpoint = false;
      else if ("state" in value && "name" in value) await migration.load(value.name as string, value.state as OldModel);
      else if (number > 1) migration.loadShared(value as OldShared);
    }
    if (inCheckpoint) throw new DamageError(`${folder.log} line ${lines + 1}`, "the file is cut short");
    await migration.finish(settings);
  } finally {
    await migration.close();
  }
}
