// Every change to a model is a command. A journal stores them, so their meaning is part of the state's format.

import type { ScoreMeaning } from "../../input/options.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import type { Prediction, Truth } from "../storage/events/records.js";
import { checkShape } from "./json-shape.js";
import { parseRecords, parseUpdate, textOf } from "./records.js";

/** The time of a command. */
export interface Moment {
  /** The host's clock, which may jump either way. */
  now: number;
  /** The same without its jumps. Timeouts go by this, and so does whatever cannot be taken back. */
  steady: number;
  /** Set while a source lags: the time of the last entry that it has brought. Nothing ages past that. */
  readUntil?: number;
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
  /** Whether a label that differs takes the place of the earlier one. */
  replace?: boolean;
  key?: [key: string, digest: string];
  cursor?: [source: string, cursor: number];
  page?: SourcePage;
}

/** Removes the records of one kind that were received in a range, or that have some ids. */
export interface Undo {
  type: "undo";
  kind: Post["type"];
  received?: { from: number; to: number };
  ids?: string[];
}

/** What is asked of a model. A tick closes the windows that have ended, settles predictions, and ages events. */
export type Request = Post | Undo | { type: "shard"; shard: string } | { type: "tick" };

export const isPost = <R extends Request>(request: R): request is R & Post =>
  request.type === "events" || request.type === "labels";

/** A request at the moment that it came. */
export type Command = Request & Moment;

/** A request's body, parsed. */
export type Payload = readonly unknown[] | MergeUpdate | undefined;

/** A prediction that has been checked, with its label if it came with one. */
export interface EventRecord extends Prediction {
  label?: unknown;
  /** Why some of its challengers have been left out. */
  warnings?: string[];
  /** How many of its scores were missing by one of the model's `missing` words. */
  excused?: number;
}

/** A label that has been checked. Null withdraws the id's label. */
export interface LabelRecord extends Truth {
  id: string;
  /** Tells which of an id's predictions it is for, where there are several. */
  time?: number;
}

/** What a model is given for each record of a POST. Null is one that `ignore` leaves out. */
export type CanonicalRecord = EventRecord | LabelRecord | { error: [field: string, message: string] } | null;

/** What goes with a command. The journal holds it as JSON, so a replay needs no parser. */
export type CommandContent = readonly CanonicalRecord[] | MergeUpdate | undefined;

/** How many errors a reply lists. */
export const MAX_ERRORS = 1000;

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

/** What a command comes to. For an undo, that is how many records it has removed. */
export type Answer = Reply | ShardOutcome | number | undefined;

/** A request's bytes, or what they have been parsed into and how many they were. */
export type RequestBody = Uint8Array | { parsed: Payload; length: number };

/** Parses a request's body. One that would hold up the monitor is refused. */
export function payloadIn(request: Request, body: RequestBody): Payload {
  if ("parsed" in body) return body.parsed;
  const text = textOf(body);
  checkShape(text);
  return request.type === "shard" ? parseUpdate(request.shard, text) : parseRecords(text);
}
