import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { ClassicLevel } from "classic-level";
import { codeOf, messageOf } from "../../base/errors.js";
import { Refusal } from "../refusal.js";
import { yieldIfBusy } from "../yield.js";
import { DamageError } from "./checksum.js";
import { brokenTables } from "./level-tables.js";
import { SharedBudget } from "./shared-budget.js";

/** Ids come in no order, so a larger memtable and larger files save LevelDB most of its compactions. */
export const LEVEL_OPTIONS = { writeBufferSize: 8 * 2 ** 20, maxFileSize: 8 * 2 ** 20, cacheSize: 2 ** 20 };
/** What the memtables of all stores hold. Left alone, each would fill its own. */
const memtables = new SharedBudget(48 * 2 ** 20);
const AS_BYTES = { valueEncoding: "buffer" } as const;

const ENTRY_OVERHEAD = 32;

/** A key with its new value; undefined deletes it. */
export type Change = readonly [key: string, value: string | Buffer | undefined];

/** The database as it was at one moment. Close it when done. */
export interface View {
  /** Every key with its value, a batch at a time. */
  batches(): AsyncGenerator<[string, Buffer][]>;
  /** The values that lookups find. They go by filters and indexes that `batches` does not read. */
  find(keys: string[]): Promise<(Buffer | undefined)[]>;
  close(): Promise<void>;
}

/** The system failed a read, as when it is out of file handles. What is stored may well be whole. */
export class ReadError extends Refusal {
  constructor(place: string, cause: string) {
    super("unavailable", `${place} cannot be read just now, so nothing was changed: ${cause}. Try again.`);
  }
}

/** LevelDB calls a file that is gone, or cut short, an I/O error too. That is damage. */
const isPassing = (error: unknown): boolean =>
  /^IO error(?!.*(No such file|cannot find the|Invalid argument))/.test(messageOf(error));

/** A LevelDB in a folder. */
export class LevelBackend {
  private readonly db: ClassicLevel;
  /** The bytes that were written since it last had its memtable written out. */
  private inMemtable = 0;

  private constructor(readonly name: string) {
    this.db = new ClassicLevel(name, LEVEL_OPTIONS);
  }

  /** Makes a new one. */
  static async create(folder: string): Promise<LevelBackend> {
    const backend = new LevelBackend(folder);
    await backend.start(true);
    return backend;
  }

  /** Opens one that exists. */
  static async open(folder: string): Promise<LevelBackend> {
    if (!existsSync(join(folder, "CURRENT"))) throw new DamageError(folder, "its file CURRENT is missing");
    // With its broken tables set aside, LevelDB opens only if it does not use them.
    const broken = await brokenTables(folder);
    for (const path of broken) await rename(path, `${path}.broken`);
    const backend = new LevelBackend(folder);
    await backend.start(false).catch(async (error: unknown) => {
      for (const path of broken) await rename(`${path}.broken`, path);
      const isTheirs = broken.length > 0 && error instanceof DamageError;
      throw isTheirs ? new DamageError(broken[0], "it does not match its checksums") : error;
    });
    for (const path of broken) await rm(`${path}.broken`);
    return backend;
  }

  get isOpen(): boolean {
    return this.db.status === "open";
  }

  text(key: string): string | undefined {
    return this.read(() => this.db.getSync(key));
  }

  /** Many at once, on another thread. */
  texts(keys: string[]): Promise<(string | undefined)[]> {
    return this.db.getMany(keys).catch(this.fail);
  }

  bytes(key: string): Buffer | undefined {
    return this.read(() => this.db.getSync<string, Buffer>(key, AS_BYTES));
  }

  /** Makes all of the changes, or none. */
  async write(changes: Iterable<Change>): Promise<void> {
    const batch = this.db.batch();
    for (const [key, value] of changes) {
      this.inMemtable += ENTRY_OVERHEAD + key.length + (value?.length ?? 0);
      if (value === undefined) batch.del(key);
      else if (typeof value === "string") batch.put(key, value);
      else batch.put<string, Buffer>(key, value, AS_BYTES);
      if (batch.length % 256 === 0) await yieldIfBusy();
    }
    await batch.write({ sync: true });
    if (!memtables.isOverShare(this, Math.min(this.inMemtable, LEVEL_OPTIONS.writeBufferSize))) return;
    this.inMemtable = 0;
    memtables.release(this);
    // No key is in this range, so it only writes the memtable out. If that fails, so does the next write.
    await this.db.compactRange("\0", "\0").catch(() => {});
  }

  view(): View {
    const { db, fail } = this;
    const options = { ...AS_BYTES, snapshot: db.snapshot(), fillCache: false };
    return {
      async *batches() {
        const iterator = db.iterator<string, Buffer>({ ...options, highWaterMarkBytes: 2 ** 20 });
        try {
          for (;;) {
            const entries = await iterator.nextv(2000).catch(fail);
            if (entries.length === 0) return;
            yield entries;
          }
        } finally {
          await iterator.close();
        }
      },
      find: (keys) => db.getMany<string, Buffer>(keys, options).catch(fail),
      close: () => options.snapshot.close(),
    };
  }

  /** Deletes the keys from `from` up to `to`. */
  clear(from: string, to: string): Promise<void> {
    return this.db.clear({ gte: from, lt: to }).catch(this.fail);
  }

  /** After a write has failed, LevelDB refuses all others until it is opened again. */
  async reopen(): Promise<void> {
    await this.close();
    await this.start(false);
  }

  close(): Promise<void> {
    memtables.forget(this);
    return this.db.close();
  }

  private async start(createIfMissing: boolean): Promise<void> {
    await this.db.open({ createIfMissing }).catch(({ cause }: Error) => {
      if (codeOf(cause) === "LEVEL_CORRUPTION") throw new DamageError(this.name, messageOf(cause));
      throw new Error(`${this.name} cannot be opened: ${messageOf(cause)}`);
    });
  }

  private read<T>(get: () => T, triesLeft = 2): T {
    try {
      return get();
    } catch (error) {
      return triesLeft > 0 && isPassing(error) ? this.read(get, triesLeft - 1) : this.fail(error);
    }
  }

  /** Throws what a failed read means. */
  private readonly fail = (error: unknown): never => {
    if (!this.isOpen) throw new Refusal("no-room", `${this.name} is closed until the disk can be written again.`);
    throw isPassing(error) ? new ReadError(this.name, messageOf(error)) : new DamageError(this.name, messageOf(error));
  };
}
