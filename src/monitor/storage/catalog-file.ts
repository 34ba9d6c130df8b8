import { Lock } from "../lock.js";
import type { StateFolder } from "./state-folder.js";

/** The file that says which models there are, and holds what is in no model's folder. */
export class CatalogFile {
  /** Whether the file is behind. On a full disk it stays so, and alerts go out all the same. */
  private hasChanged = false;
  private readonly deleted: number[] = [];
  private readonly lock = new Lock();

  constructor(
    private readonly folder: StateFolder,
    private readonly content: () => object,
  ) {}

  noteChange(): void {
    this.hasChanged = true;
  }

  /** Notes a model that is no longer listed. Its folder's mark goes once the file says so too. */
  noteDeleted(model: number): void {
    this.deleted.push(model);
    this.noteChange();
  }

  /** Resolves once the writes that have been asked for have ended. */
  idle(): Promise<void> {
    return this.lock.run(() => {});
  }

  /** Writes the file, if it is behind. */
  save(): Promise<void> {
    return this.lock.run(async () => {
      if (!this.hasChanged) return;
      const gone = this.deleted.length;
      this.hasChanged = false;
      await this.folder.writeCatalog(this.content()).catch((error: unknown) => {
        this.hasChanged = true;
        throw error;
      });
      for (const model of this.deleted.splice(0, gone)) await this.folder.forgetModel(model);
    });
  }
}
