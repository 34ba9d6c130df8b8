import { Outbox, type OutboxState } from "../notify/outbox.js";
import type { Standing } from "../notify/standing.js";
import type { StateFolder } from "../storage/state-folder.js";
import { Lock } from "../turns.js";

/** One model's line in the catalog. */
export interface Listing {
  name: string;
  /** The number of its folder, since a name may be anything. */
  folder: number;
  standings: Standing[];
}

/** A `Catalog` as JSON data. */
export interface CatalogState {
  models: Listing[];
  nextFolder: number;
  outbox?: OutboxState;
  /** Whether the last start had a config. */
  hadConfig?: boolean;
}

/** What is not in any model's folder: which models there are, where their alerts stand, and the unsent calls. */
export class Catalog {
  readonly outbox: Outbox;
  /** Undefined in a state that has not said. */
  hadConfig: boolean | undefined;
  /** Whether the file is behind. On a full disk it stays so, and alerts go out all the same. */
  private hasChanged = false;
  private models: Listing[];
  private nextFolder: number;
  private readonly deleted: number[] = [];
  private readonly lock = new Lock();

  constructor(
    private readonly folder: StateFolder,
    state: CatalogState = { models: [], nextFolder: 1 },
  ) {
    this.models = state.models;
    this.nextFolder = state.nextFolder;
    this.hadConfig = state.hadConfig;
    this.outbox = new Outbox(() => this.noteChange(), state.outbox);
    for (const listing of state.models) if (folder.isDeleted(listing.folder)) this.remove(listing);
  }

  get listings(): readonly Listing[] {
    return this.models;
  }

  /** A line for a new model, which is not listed until it is added. */
  draft(name: string): Listing {
    return { name, folder: this.nextFolder, standings: [] };
  }

  add(listing: Listing): void {
    this.models.push(listing);
    this.nextFolder = listing.folder + 1;
    this.noteChange();
  }

  remove(listing: Listing): void {
    this.models = this.models.filter((other) => other !== listing);
    this.deleted.push(listing.folder);
    this.noteChange();
  }

  noteChange(): void {
    this.hasChanged = true;
  }

  /** Writes the file, if it is behind. */
  save(): Promise<void> {
    return this.lock.run(async () => {
      if (!this.hasChanged) return;
      const gone = this.deleted.length;
      this.hasChanged = false;
      await this.folder.writeCatalog(this.state()).catch((error: unknown) => {
        this.hasChanged = true;
        throw error;
      });
      for (const folder of this.deleted.splice(0, gone)) await this.folder.forgetModel(folder);
    });
  }

  state(): CatalogState {
    return { models: this.models, nextFolder: this.nextFolder, outbox: this.outbox.state, hadConfig: this.hadConfig };
  }
}
