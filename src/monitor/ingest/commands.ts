// Every change to a model is a command. A journal stores them, so their meaning is part of the state's format.

import type { ScoreMeaning } from "../../input/options.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import { checkShape } from "./json-shape.js";
import { parseRecords, parseUpdate } from "./records.js";

/** Two readings of time, and what else a command depends on. */
export interface Moment {
  /** The host's clock, which may jump either way. */
  now: number;
  /** Milliseconds that run only while the monitor does, and never jump. Waiting is measured in these. */
  uptime: number;
  /** Set while a stream of labels has entries that are not in yet. No prediction then takes the `defaultLabel`. */
  areLabelsBehind?: true;
}

/** How far a source has been read. A source may add fields of its own. */
export interface Position {
  /** The last entry that was read. */
  id: string;
  /** How many entries were gone before they were read. */
  trimmed: number;
}

/** The position of a source that has never been read. */
export const START: Position = { id: "0-0", trimmed: 0 };

/** The entries of a source whose records are in one batch. */
export interface SourcePage {
  /** The source's name. */
  stream: string;
  /** The id that it was read from, and where it ends. */
  after: string;
  place: Position;
  /** Each entry's id and number of records, in order. One that holds none says why. */
  entries: [id: string, records: number, fault?: string][];
}

/** When an entry was added. Its id starts with that time, unless it is a small number of its writer's own. */
export function timeOfEntry(id: string, now: number): number {
  const time = Number.parseInt(id, 10);
  return time >= 1e12 ? Math.min(time, now) : now;
}

/** A POST of events or labels. */
export interface Post {
  type: "events" | "labels";
  backfill?: boolean;
  /** Its records have the usual names of fields, whatever the model's `fields` are. */
  isStandard?: boolean;
  /** In place of the model's. */
  scoreOf?: ScoreMeaning;
  /** Whether stray scores, and several rows under one id, are rejected. A journal may hold acknowledged requests that lack this. */
  isStrict?: true;
  key?: [key: string, digest: string];
  cursor?: [source: string, cursor: number];
  page?: SourcePage;
}

/** What is asked of a model. A tick closes the windows that have ended, and expires records past their ttl. */
export type Request = Post | { type: "shard"; shard: string } | { type: "tick" };

/** A request at the moment that it came. */
export type Command = Request & Moment;

/** A request's body, parsed. */
export type Payload = readonly unknown[] | MergeUpdate | undefined;

/** The answer to a POST. `index` is a record's position, from 0. */
export interface Reply {
  accepted: number;
  rejected: number;
  errors: { index: number; message: string }[];
  /** How many of those accepted the model's `ignore` has left out, if any. */
  ignored?: number;
  /** For records that counted, but without one of their challengers. */
  warnings?: { index: number; message: string }[];
  /** Set when the cursor is not past that source's last, so that nothing was read. */
  skipped?: true;
}

/** What became of a replica's update. */
export type ShardOutcome = "counted" | "repeat" | "late";

/** What a command comes to. */
export type Answer = Reply | ShardOutcome | undefined;

/** Parses a request's body. One that would hold up the monitor is refused. */
export function payloadOf(request: Request, body: string): Payload {
  if (request.type === "tick") return undefined;
  checkShape(body);
  return request.type === "shard" ? parseUpdate(request.shard, body) : parseRecords(body);
}

/** Parses a body in the journal. It has been acknowledged, so no limit may refuse it now. */
export function loggedPayloadOf(request: Request, body: string): Payload {
  if (request.type === "tick") return undefined;
  return request.type === "shard" ? parseUpdate(request.shard, body) : parseRecords(body, Infinity);
}
