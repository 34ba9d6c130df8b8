import { mkdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BackgroundSort } from "./background-sort.js";
import { checkRoom, replaceFile, syncFolder } from "./files.js";
import { Journal } from "./journal.js";
import { LevelBackend, type View } from "./level-backend.js";
import { BLOB_PREFIX, blobKey, ROOT_KEY, rootOf, Store } from "./store.js";

/** A checkpoint is due once the journal holds this much, which bounds the time that a restart takes. */
const JOURNAL_LIMIT = { bytes: 32 * 2 ** 20, commands: 5000 };
/** The room that LevelDB needs to open, beyond that of the checkpoint itself. */
const ROOM_TO_OPEN = 32 * 2 ** 20;

interface Saved<State> {
  /** How many of the journal's commands the checkpoint holds. */
  applied: number;
  model: State;
}

/** One model's folder: a LevelDB with its last checkpoint, and a journal of the commands since. */
export class ModelFolder {
  /** The sorting that began after the last checkpoint. */
  sort = new BackgroundSort([]);
  private readonly journal: Journal;

  private constructor(
    readonly path: string,
    readonly backend: LevelBackend,
    readonly store: Store,
  ) {
    this.journal = new Journal(join(path, "journal"));
  }

  /** Makes an empty one, in place of whatever a crash has left there. It can be opened once it has been saved. */
  static async create(path: string): Promise<ModelFolder> {
    await rm(path, { recursive: true, force: true });
    await mkdir(path, { recursive: true, mode: 0o700 });
    await syncFolder(dirname(path));
    const backend = await LevelBackend.create(join(path, "store"));
    return new ModelFolder(path, backend, new Store(backend));
  }

  /** Opens one, and returns it with its last checkpoint's state and a way to `replay` the commands since. */
  static async open<State, Command>(
    path: string,
  ): Promise<{
    folder: ModelFolder;
    state: State;
    replay(apply: (command: Command, body: Buffer) => Promise<void>): Promise<void>;
  }> {
    const backend = await LevelBackend.open(join(path, "store"));
    try {
      const { ledger, state } = rootOf<Saved<State>>(backend.name, backend.bytes(ROOT_KEY));
      await backend.clear(blobKey(ledger.nextBlob), `${BLOB_PREFIX}g`);
      const folder = new ModelFolder(path, backend, new Store(backend, ledger));
      return { folder, state: state.model, replay: (apply) => folder.journal.recover(state.applied, apply) };
    } catch (error) {
      await backend.close();
      throw error;
    }
  }

  /** 1 when so much has been logged that a checkpoint is due. */
  get fullness(): number {
    return Math.max(this.journal.size / JOURNAL_LIMIT.bytes, this.journal.length / JOURNAL_LIMIT.commands);
  }

  /** Whether the store can be read. It cannot after an attempt to mend it has failed. */
  get isOpen(): boolean {
    return this.backend.isOpen;
  }

  /** Starts a group of commands. Those that are logged from here on can be made durable, or taken back, together. */
  begin(): { hasWritten(): boolean; sync(): Promise<void>; takeBack(): Promise<void> } {
    const { journal } = this;
    const { size, count } = journal;
    const hasWritten = (): boolean => journal.count > count;
    return {
      hasWritten,
      sync: async () => (hasWritten() ? journal.sync() : undefined),
      takeBack: () => journal.dropFrom({ size, count }),
    };
  }

  /** Writes a command, or throws and leaves no trace of it. */
  log(command: object, body?: Uint8Array): Promise<void> {
    return this.journal.append(command, body);
  }

  /** Writes a checkpoint, once the sort has ended: the store's changes, and the state that `flush` gives with them. */
  async save(flush: () => Promise<object>): Promise<void> {
    const { store, journal } = this;
    await this.sort.finish();
    const model = await flush();
    if (store.failure !== undefined) {
      // Opening writes too. While that could fail, the database stays as it is, so that reads go on.
      await checkRoom(join(this.path, "probe"), store.unsaved + ROOM_TO_OPEN);
      await this.backend.reopen();
      store.failure = undefined;
    }
    await store.commit({ applied: journal.count, model } satisfies Saved<object>);
    await journal.restart();
  }

  /** All that the folder holds. Nothing may be logged or saved until this resolves. */
  async copy(): Promise<{ journal: Buffer; view: View }> {
    return { journal: await readFile(join(this.path, "journal")), view: this.backend.view() };
  }

  /** Gives a new folder the journal of a copy. */
  putJournal(journal: Buffer): Promise<void> {
    return replaceFile(join(this.path, "journal"), journal);
  }

  async close(): Promise<void> {
    await this.sort.stop();
    await this.journal.close();
    await this.backend.close();
  }
}
