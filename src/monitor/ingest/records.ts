// What comes in a POST's body, checked as far as it can be without a model.

import { checkEvent, timeOf } from "../../accumulators/shared/fields.js";
import { HOUR } from "../../base/calendar.js";
import { InvalidEventError, messageOf } from "../../base/errors.js";
import { whyNotJson } from "../../input/json.js";
import { instantOf, readMilliseconds } from "../../input/times.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import { MAX_NAME } from "../config/schema.js";
import { Refusal } from "../refusal.js";
import { MAX_RECORDS, tooManyRecords } from "./json-shape.js";

/** An event this far ahead of the clock is refused, since one of the two clocks is wrong. */
export const MAX_SKEW = HOUR;
/** A line that is no object takes ten times as long to refuse as a record does to read, so a body may have only so many. */
const MAX_UNREADABLE = 10_000;

/** An event or a label, as JSON gave it. */
export type Fields = Record<string, unknown>;

/** A line that is not JSON. It is refused at its position, and the rest count. */
class Unreadable {
  constructor(readonly line: string) {}
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return new Unreadable(line);
  }
}

/** What `JSON.parse` has found wrong, without the text that it quotes. */
export const syntaxErrorOf = (error: unknown): string =>
  messageOf(error).replace(/, (\.\.\.)?".*is not valid JSON$/s, "");

const isRecord = (value: unknown): boolean => typeof value === "object" && !(value instanceof Unreadable);

/** Undefined when no line is a record, or more than `most` are not. */
function parseLines(body: string, most: number): unknown[] | undefined {
  const lines = body.split("\n", MAX_RECORDS + 1);
  const records: unknown[] = [];
  let unreadable = 0;
  for (const line of lines.length > MAX_RECORDS ? lines.slice(0, 2 * MAX_UNREADABLE) : lines) {
    if (line.trim() === "") continue;
    const record = parseLine(line);
    records.push(record);
    if (!isRecord(record) && ++unreadable > most) return undefined;
  }
  if (lines.length > MAX_RECORDS) throw tooManyRecords();
  return unreadable < records.length ? records : undefined;
}

function parseAll(body: string, mostUnreadable: number): unknown[] {
  try {
    const value: unknown = JSON.parse(body);
    return Array.isArray(value) ? value : [value];
  } catch (error) {
    const records = body.trimStart().startsWith("[") ? undefined : parseLines(body, mostUnreadable);
    if (records) return records;
    const cause = whyNotJson(body) || (/^\s*[[{]/.test(body) ? "" : ". For a file such as CSV, use metricfold send.");
    throw new Refusal("bad-request", `The body is not a JSON array or JSON Lines: ${syntaxErrorOf(error)}${cause}`);
  }
}

/** Throws if a name is too long to keep. */
export function checkName(kind: string, name: string): void {
  if (name.length > MAX_NAME) throw new Refusal("bad-request", `${kind} may have ${MAX_NAME} characters at most.`);
}

const UTF_8 = new TextDecoder("utf-8", { fatal: true });

/** A body's text. */
export function textOf(body: Uint8Array): string {
  try {
    return UTF_8.decode(body);
  } catch {
    throw new Refusal("bad-request", "The body is not UTF-8.");
  }
}

/** What a replica has sent. Its fields are checked as it is counted. */
export function parseUpdate(shard: string, body: string): MergeUpdate {
  let update: MergeUpdate;
  try {
    const { run, sequence, snapshot, start, end } = JSON.parse(body);
    update = { shard, run, sequence, snapshot, start, end };
  } catch (error) {
    throw new Refusal("bad-request", `The body is not a JSON object: ${messageOf(error)}`);
  }
  checkName("A run", String(update.run));
  return update;
}

/** The records of a JSON array, of JSON Lines, or of one object. */
export function parseRecords(body: string, mostUnreadable = MAX_UNREADABLE): unknown[] {
  const records = parseAll(body, mostUnreadable);
  if (records.length > MAX_RECORDS) throw tooManyRecords();
  return records;
}

/** A record, if it is an object. */
export function fieldsOf(record: unknown): Fields {
  // The line may hold fields that the model does not name, and a rejection is stored.
  if (record instanceof Unreadable)
    throw new InvalidEventError("line", undefined, `is not JSON.${whyNotJson(record.line)}`);
  if (typeof record === "string") throw new InvalidEventError("event", undefined, "is text, and not an object.");
  checkEvent(record);
  return record as Fields;
}

/** A field's value, if the names in it are of a length that can be kept. */
export function keepable<T>(field: string, value: T): T {
  if (isLong(value)) throw new InvalidEventError(field, value, `has a name of more than ${MAX_NAME} characters.`);
  return value;
}

function isLong(value: unknown): boolean {
  if (typeof value === "string") return value.length > MAX_NAME;
  if (typeof value !== "object" || value === null) return false;
  return (Array.isArray(value) ? value : Object.keys(value)).some(
    (name) => typeof name === "string" && name.length > MAX_NAME,
  );
}

/** A time field as it is written, with any number taken as milliseconds. */
export function millisecondsOf(field: unknown): number {
  return typeof field === "string" ? readMilliseconds(field) : timeOf({ time: field });
}

/** An event's time field in epoch milliseconds, if it has one. A number below 10^11 is seconds. */
export function ownTime(field: unknown, now: number): number | undefined {
  if (field === undefined || field === null) return undefined;
  const given = millisecondsOf(field);
  const isNumber = typeof field === "number" || !Number.isNaN(Number(field));
  return checkSkew(isNumber && given >= 0 && given < 1e11 ? instantOf(given) : given, field, now);
}

/** A time, unless it is too far ahead of the clock. */
export function checkSkew(time: number, field: unknown, now: number): number {
  if (time <= now + MAX_SKEW) return time;
  throw new InvalidEventError("time", field, "is more than an hour ahead of the monitor's clock.");
}
