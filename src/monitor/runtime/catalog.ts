import type { OutboxState } from "../receivers/outbox.js";
import type { AlertRecords } from "../rules/rule-manager.js";

/** One model's line in the catalog. */
export interface Listing extends AlertRecords {
  name: string;
  /** The number of its folder, since a name may be anything. */
  folder: number;
  /** What corrections have taken from each of its counters in `/metrics`. */
  counterOffsets?: Record<string, number>;
}

/** What is not in any model's folder: which models there are, where their alerts stand, and the unsent notifications. */
export interface Catalog {
  models: Listing[];
  nextFolder: number;
  outbox?: OutboxState;
  /** Whether the last start had a config. Undefined in a state that has not said. */
  hadConfig?: boolean;
}
