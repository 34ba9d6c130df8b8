import { existsSync, rmSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, readFile, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DamageError, sealed, unsealed } from "./checksum.js";
import { cloneFolder, replaceFile, syncFolder } from "./files.js";
import { lockFolder } from "./folder-lock.js";
import { NO_BYTES } from "./frames.js";
import { line, linesOf } from "./lines.js";

/** The first line of state.log, with the version of the state's format that this release writes. */
export const HEADER = { format: "metricfold-monitor", version: 3 };
const DELETED = ".deleted";
const SCRATCH = "scratch-";

/** The temporary folders that are in use. They share one listener, since Node warns of more than ten. */
const temporaries = new Set<string>();

function removeTemporaries(): void {
  for (const path of temporaries) rmSync(path, { recursive: true, force: true });
}

/** What a state folder holds. All but the current version must be imported. A backup's frames start at `start`. */
export type Holding =
  { kind: "nothing" } | { kind: "state"; version: number } | { kind: "backup"; version: number; start: number };

/** The folder that `--state` names: state.log, a catalog, and a folder for each model. */
export class StateFolder {
  readonly log: string;
  private readonly catalog: string;
  private readonly models: string;
  /** There while an import is under way, to say that the catalog and the models are not yet the state. */
  private readonly marker: string;

  private constructor(
    readonly path: string,
    readonly unlock: () => Promise<void>,
  ) {
    [this.log, this.catalog, this.models, this.marker] = ["state.log", "catalog", "models", "importing"].map((name) =>
      join(path, name),
    );
  }

  /** Takes the folder for this process. */
  static async lock(path: string): Promise<StateFolder> {
    await mkdir(path, { recursive: true, mode: 0o700 });
    return new StateFolder(path, await lockFolder(path));
  }

  /** Makes a folder that goes when it is unlocked, or when the process ends. */
  static async temporary(): Promise<StateFolder> {
    const path = await mkdtemp(join(tmpdir(), "metricfold-state-"));
    if (temporaries.add(path).size === 1) process.on("exit", removeTemporaries);
    return new StateFolder(path, async () => {
      if (temporaries.delete(path) && temporaries.size === 0) process.off("exit", removeTemporaries);
      await rm(path, { recursive: true, force: true });
    });
  }

  /** A copy of a state that may be in use, inside its folder. It goes when it is unlocked. */
  static async copyOf(path: string): Promise<StateFolder> {
    const copy = await new StateFolder(path, async () => {}).scratch();
    await cloneFolder(path, copy.path, (name) => name.startsWith(SCRATCH)).catch((error: unknown) =>
      copy.unlock().then(() => Promise.reject(error)),
    );
    return copy;
  }

  /** An empty state inside this one, which goes when it is unlocked. */
  async scratch(): Promise<StateFolder> {
    const path = await mkdtemp(join(this.path, SCRATCH));
    return new StateFolder(path, () => rm(path, { recursive: true, force: true }));
  }

  /**
   * Moves the whole state into a folder inside this one, unless an earlier start has, and imports from there. If that
   * fails, the state is put back. Returns that folder.
   */
  async importFromAside(name: string, fill: (old: StateFolder) => Promise<void>): Promise<string> {
    const aside = new StateFolder(join(this.path, name), async () => {});
    if (!existsSync(aside.path)) await this.readCatalog();
    else if (!existsSync(this.marker) && existsSync(this.catalog) && existsSync(aside.catalog))
      throw new Error(
        `${aside.path} is left from an earlier upgrade. Move it away, or delete it. Nothing was changed.`,
      );
    await mkdir(aside.path, { recursive: true, mode: 0o700 });
    await copyFile(this.log, aside.log);
    await this.moveTo(aside);
    try {
      await this.import(() => fill(aside));
      return aside.path;
    } catch (error) {
      if (!existsSync(this.marker)) {
        await aside.moveTo(this);
        await rm(aside.path, { recursive: true });
      }
      throw error;
    }
  }

  /** Keeps a copy of state.log, which an import is about to replace. Returns its path. */
  async keepLog(name: string): Promise<string> {
    const copy = join(this.log, "..", name);
    await copyFile(this.log, copy);
    return copy;
  }

  async holding(): Promise<Holding> {
    if (!existsSync(this.log)) return { kind: "nothing" };
    for await (const { value, end } of linesOf(this.log)) {
      const { format, version, backup } = value as Partial<typeof HEADER> & { backup?: boolean };
      if (format === HEADER.format && version && version <= HEADER.version)
        return backup ? { kind: "backup", version, start: end } : { kind: "state", version };
      throw new Error(
        `${this.log} has format version ${version}, and this release reads up to ${HEADER.version}. Upgrade metricfold. Nothing was changed.`,
      );
    }
    throw new DamageError(`${this.log} line 1`, "the file is cut short");
  }

  /** Runs `fill`, which writes the models and the catalog. Only once all that is durable does state.log change. */
  async import(fill: () => Promise<void>): Promise<void> {
    if (!existsSync(this.marker) && (existsSync(this.catalog) || existsSync(this.models))) {
      const cause = `it ${existsSync(this.log) ? "does not belong with" : "is missing from"} the models beside it`;
      throw new DamageError(this.log, `${cause}. A backup is restored into an empty folder`);
    }
    await replaceFile(this.marker, NO_BYTES);
    await this.clear();
    try {
      await mkdir(this.models, { mode: 0o700 });
      await fill();
    } catch (error) {
      await this.clear();
      await rm(this.marker);
      throw error;
    }
    await replaceFile(this.log, line(HEADER));
  }

  async readCatalog<Catalog>(): Promise<Catalog> {
    if (!existsSync(this.catalog))
      throw new DamageError(
        this.catalog,
        "it is missing. A copy of state.log alone is not a backup, but GET /v1/backup gives one",
      );
    const bytes = unsealed("catalog", await readFile(this.catalog));
    if (!bytes) throw new DamageError(this.catalog, "it does not match its checksum");
    await rm(this.marker, { force: true });
    return JSON.parse(bytes.toString());
  }

  writeCatalog(catalog: object): Promise<void> {
    return replaceFile(this.catalog, sealed("catalog", Buffer.from(JSON.stringify(catalog))));
  }

  /** The folder of the model with this number. */
  pathOf(model: number): string {
    return join(this.models, String(model));
  }

  /** Deletes a model's files. It takes only a rename, so it works on a full disk, and leaves a mark for the catalog. */
  async deleteModel(model: number): Promise<void> {
    const grave = this.pathOf(model) + DELETED;
    await rename(this.pathOf(model), grave);
    await syncFolder(this.models);
    for (const name of await readdir(grave)) await rm(join(grave, name), { recursive: true });
  }

  /** Whether a model that the catalog still lists has been deleted. */
  isDeleted(model: number): boolean {
    return existsSync(this.pathOf(model) + DELETED);
  }

  /** Removes a deleted model's mark, once the catalog no longer lists it. */
  forgetModel(model: number): Promise<void> {
    return rm(this.pathOf(model) + DELETED, { recursive: true, force: true });
  }

  private async moveTo(other: StateFolder): Promise<void> {
    for (const part of ["models", "catalog"] as const)
      if (!existsSync(other[part])) await rename(this[part], other[part]);
    for (const { path } of [other, this]) await syncFolder(path);
  }

  private async clear(): Promise<void> {
    for (const path of [this.catalog, this.models]) await rm(path, { recursive: true, force: true });
  }
}
