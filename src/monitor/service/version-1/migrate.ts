import type { Snapshot } from "../../../accumulators/shared/types.js";
import { IncompatibleMergeError } from "../../../base/errors.js";
import type { Settings } from "../../config/config.js";
import { PLAIN_WEBHOOK } from "../../config/receivers.js";
import { Gate } from "../../ingest/gate.js";
import { Judge } from "../../notify/judge.js";
import { DamageError } from "../../storage/checksum.js";
import { linesOf } from "../../storage/lines.js";
import type { StateFolder } from "../../storage/state-folder.js";
import { Catalog } from "../catalog.js";
import { checkCompatible } from "../reconfigure.js";
import { newState, Shelf, type Shelved } from "../shelf.js";
import { outboxOf, standingsOf } from "./alerts.js";
import { loadModel, stateOf } from "./checkpoint.js";
import { type OldCommand, type OldModel, type OldSettings, type OldShared, upgraded } from "./format.js";

interface Migrating extends Shelved {
  judge: Judge;
  webhook: boolean;
  /** Version 1 checked replicas' totals against each other, and never checked an event against them. */
  replicas: Gate;
}

/** Whether a gate takes a snapshot's classes in. */
function admits(gate: Gate, snapshot: unknown): boolean {
  try {
    gate.admitSnapshot(snapshot as Snapshot);
    return true;
  } catch (error) {
    if (error instanceof IncompatibleMergeError) return false;
    throw error;
  }
}

/** Reads the lines of a version 1 state.log into new models. */
class Migration {
  private readonly models = new Map<string, Migrating>();
  private now = 0;

  constructor(private readonly shelf: Shelf) {}

  loadShared(shared: OldShared): void {
    this.now = shared.now;
    Object.assign(this.shelf.catalog.outbox.state, outboxOf(shared));
  }

  async load(name: string, old: OldModel): Promise<void> {
    const shelved = await this.shelf.create(name, stateOf(old, this.now));
    shelved.listing.standings = standingsOf(old);
    const { replicas } = this.track(shelved, old.settings);
    await loadModel(shelved.keeper, old);
    const { folded, receipts } = old.fleet.totals;
    for (const snapshot of [folded, ...receipts.map((receipt) => receipt.snapshot)])
      if (snapshot) admits(replicas, snapshot);
  }

  /** Counts a logged request as version 1 did, and judges the windows when it would have. */
  async replay(command: OldCommand): Promise<void> {
    const { outbox } = this.shelf.catalog;
    if (command.type === "posted") return outbox.finish(command.id, PLAIN_WEBHOOK, command.delivered);
    const { now, model: name } = command;
    const entry = await this.modelFor(command);
    const { keeper, listing } = entry;
    const { closings } = keeper.model.windows;
    const at = { now, uptime: now, lenient: true };
    if (command.type === "delete") {
      this.models.delete(name);
      return this.shelf.delete(entry);
    }
    if (command.type === "tick") await keeper.replay({ type: "tick", ...at }, undefined);
    if ("body" in command) await keeper.replay({ type: command.type, key: command.key, ...at }, command.body);
    if (command.type === "shard") {
      const { shard, start, end, snapshot } = command.update;
      if (start !== undefined || end !== undefined || admits(entry.replicas, snapshot))
        await keeper.replay({ type: "shard", shard, ...at }, command.update);
    }
    if (command.type === "tick" || command.settings || keeper.model.windows.closings > closings) {
      const steps = entry.judge.review(now);
      let step = await steps.next();
      while (!step.done) step = await steps.next();
      for (const change of step.value) outbox.add(name, change, entry.webhook ? [{ name: PLAIN_WEBHOOK }] : [], now);
      listing.standings = entry.judge.standings;
    }
    if (keeper.fullness >= 1) await keeper.checkpoint();
  }

  /** Throws if the config does not suit a model, while the old file is still the state. */
  async finish({ models }: Settings): Promise<void> {
    for (const [name, { keeper, replicas }] of this.models) {
      const wanted = models.get(name);
      if (wanted) checkCompatible(name, keeper.model, wanted);
      admits(keeper.model.gate, replicas.state().classes);
      await keeper.checkpoint();
    }
    this.shelf.catalog.noteChange();
    await this.shelf.catalog.save();
  }

  async close(): Promise<void> {
    for (const { keeper } of this.models.values()) await keeper.close(false);
  }

  private async modelFor({ model: name, settings, now }: Extract<OldCommand, { model: string }>): Promise<Migrating> {
    const known = this.models.get(name) as Migrating;
    if (!settings) return known;
    if (known) await known.keeper.configure(upgraded(settings));
    return this.track(
      known ?? (await this.shelf.create(name, newState(upgraded(settings), now, now))),
      settings,
      known?.replicas,
    );
  }

  private track({ listing, keeper }: Shelved, { webhook }: OldSettings, replicas?: Gate): Migrating {
    const { settings, history } = keeper.model;
    const judge = new Judge(keeper.model, listing.standings);
    const entry = {
      listing,
      keeper,
      judge,
      webhook,
      replicas: replicas ?? new Gate(settings.recipe, history.qualityKind),
    };
    this.models.set(listing.name, entry);
    return entry;
  }
}

/** Writes the models and the catalog that a version 1 state.log comes to. It leaves that file as it is. */
export async function migrate(
  folder: StateFolder,
  settings: Settings,
  notice: (message: string) => void,
): Promise<void> {
  const migration = new Migration(new Shelf(folder, new Catalog(folder), notice));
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
