import type { ModelSettings } from "../config/config.js";
import type { ModelState } from "../ingest/model.js";
import { ModelFolder } from "../storage/model-folder.js";
import type { StateFolder } from "../storage/state-folder.js";
import type { Catalog, Listing } from "./catalog.js";
import { Keeper } from "./keeper.js";

/** A model with its line in the catalog. */
export interface Shelved {
  listing: Listing;
  keeper: Keeper;
}

/** The state of a model that has had nothing. */
export function newState(settings: ModelSettings, now = Date.now(), uptime = 0): ModelState {
  return { settings, clock: { now, uptime, trusted: now } };
}

/** Makes, opens and deletes the models of one catalog. */
export class Shelf {
  constructor(
    private readonly folder: StateFolder,
    readonly catalog: Catalog,
    private readonly notice: (message: string) => void,
  ) {}

  /** Makes a model, and lists it. It is durable once the catalog has been saved. */
  async create(name: string, state: ModelState): Promise<Shelved> {
    const listing = this.catalog.draft(name);
    // A model that failed to be made may have left its mark under this number.
    await this.folder.forgetModel(listing.folder);
    const files = await ModelFolder.create(this.folder.pathOf(listing.folder));
    try {
      const keeper = new Keeper(name, files, state, this.notice);
      await keeper.checkpoint();
      this.catalog.add(listing);
      return { listing, keeper };
    } catch (error) {
      await files.close();
      throw error;
    }
  }

  /** Opens every model that is listed, or none. */
  async openAll(): Promise<Shelved[]> {
    const { folder, catalog, notice } = this;
    const opened: Shelved[] = [];
    try {
      for (const listing of catalog.listings)
        opened.push({ listing, keeper: await Keeper.open(listing.name, folder.pathOf(listing.folder), notice) });
      return opened;
    } catch (error) {
      for (const { keeper } of opened) await keeper.close(false);
      throw error;
    }
  }

  /** Deletes a model for good. That needs no write, so the catalog may be saved later. */
  async delete({ listing, keeper }: Shelved): Promise<void> {
    await keeper.close(false);
    await this.folder.deleteModel(listing.folder);
    this.catalog.remove(listing);
  }
}
