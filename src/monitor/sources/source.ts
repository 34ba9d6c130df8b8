import type { Position } from "../ingest/commands.js";

/** One entry of a stream. */
export interface Entry {
  /** It starts with the epoch milliseconds at which the entry was added, where the broker knows them. */
  id: string;
  /** Its JSON, or the end of a sentence on why it has none. */
  data: Buffer | string;
}

/** The first few entries after a position. */
export interface Fetched {
  entries: Entry[];
  /** How many entries are unread, these among them. */
  lag: number;
  /** The position once so many of the entries have counted. If that moves nothing, it is the one that was given. */
  positionAfter(count: number): Position;
  /** Why there are none, if the stream does not exist yet. */
  absence?: string;
}

/** A broker's stream. It keeps no position: each is committed with its batch, and comes back in the next call. */
export interface Source {
  /** The most entries that one fetch is asked for. */
  readonly maxEntries: number;
  /** Up to `count` entries. An error's message is shown to users. */
  fetch(from: Position, count: number): Promise<Fetched>;
  /** Resolves once there may be an entry after a position, or a little time has passed. */
  wait(from: Position): Promise<void>;
  /** Drops the connection, and fails the call that is under way. The next call connects again. */
  disconnect(): void;
}
