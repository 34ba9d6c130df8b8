import { MemoryBackend } from "./backend.js";
import { Store } from "./store.js";

/** The most bytes of cells that one model holds with no state folder. */
export const MAX_MEMORY = 2 ** 30;

/** Where one model lives: in a folder, or in memory alone. */
export interface Home {
  readonly store: Store;
  readonly isDurable: boolean;
  /** 1 when so much has been logged that a checkpoint is due. */
  readonly fullness: number;
  /** Whether the store holds more than it may. */
  readonly isFull: boolean;
  /** Whether the store can be read. It cannot after an attempt to mend it has failed. */
  readonly isOpen: boolean;
  /** Makes a command durable, or throws and leaves no trace of it. */
  log(command: object, body?: Uint8Array): Promise<void>;
  /** Writes a checkpoint: the store's changes, and the state that goes with them. */
  save(state: object): Promise<void>;
  close(): Promise<void>;
}

/** The home of a model that is forgotten when the monitor stops. */
export class MemoryHome implements Home {
  private readonly backend = new MemoryBackend();
  readonly store: Store;
  readonly isDurable = false;
  readonly isOpen = true;
  readonly fullness = 0;

  constructor(private readonly limit = MAX_MEMORY) {
    this.store = new Store(this.backend);
  }

  get isFull(): boolean {
    return this.backend.size > this.limit;
  }

  async log(): Promise<void> {}

  save(): Promise<void> {
    return this.store.commit({});
  }

  async close(): Promise<void> {}
}
