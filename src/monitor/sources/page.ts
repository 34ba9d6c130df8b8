// Entries of a stream, as one batch of records.

import { DAY } from "../../base/calendar.js";
import { messageOf } from "../../base/errors.js";
import { whyNotJson } from "../../input/json.js";
import type { SourcePage } from "../ingest/commands.js";
import { timeOfEntry } from "../ingest/commands.js";
import { checkShape, MAX_RECORDS } from "../ingest/json-shape.js";
import { syntaxErrorOf, textOf } from "../ingest/records.js";
import { Refusal } from "../refusal.js";
import type { Entry } from "./source.js";

/** A batch takes no further entry once it has this many bytes. */
export const PAGE_BYTES = 2 ** 20;
/** Entries that are older than this are history, which should page nobody. */
const HISTORY_AGE = DAY;

/** Some entries, ready to be counted. */
export interface Page {
  entries: SourcePage["entries"];
  records: unknown[];
  /** The length of their text. */
  bytes: number;
  /** Whether they are history. */
  isOld: boolean;
}

const BINARY = ". It is binary, as Avro and Protobuf are. Write the records as JSON.";
const isControl = (byte: number): boolean => byte < 32 && !"\t\n\r".includes(String.fromCharCode(byte));

/** An entry's records, with the length of their text. Throws a sentence on why it has none. */
function recordsIn({ data }: Entry, maxBytes: number): { records: unknown[]; bytes: number } {
  if (typeof data === "string") throw new Error(data);
  if (data.length > maxBytes) throw new Error(`data has ${data.length} bytes, and limits.bodyBytes is ${maxBytes}.`);
  let [text, value]: [string, unknown] = ["", undefined];
  try {
    text = textOf(data).trim();
    checkShape(text);
    value = JSON.parse(text);
  } catch (error) {
    if (text !== "" && error instanceof Refusal) throw error;
    throw new Error(
      `data is not JSON in UTF-8: ${syntaxErrorOf(error)}${data.some(isControl) ? BINARY : whyNotJson(text)}`,
    );
  }
  if (!Array.isArray(value)) return { records: [value], bytes: text.length };
  if (value.length > MAX_RECORDS) throw new Error(`data holds more than ${MAX_RECORDS} records.`);
  return { records: value, bytes: text.length };
}

/** As many of some entries as go in one batch: the first, and those after it that fit. */
export function pageOf(all: readonly Entry[], maxBytes: number, now: number): Page {
  const isOld = ({ id }: Entry): boolean => timeOfEntry(id, now) < now - HISTORY_AGE;
  const entries: Page["entries"] = [];
  const parts: { records: unknown[]; bytes: number }[] = [];
  let [bytes, count] = [0, 0];
  const areOld = all.length > 0 && isOld(all[0]);
  for (const entry of all) {
    if (bytes >= PAGE_BYTES || isOld(entry) !== areOld) break;
    try {
      const part = recordsIn(entry, maxBytes);
      count += part.records.length;
      if (count > MAX_RECORDS) break;
      bytes += part.bytes;
      if (part.records.length > 0) parts.push(part);
      entries.push([entry.id, part.records.length]);
    } catch (error) {
      entries.push([entry.id, 0, messageOf(error)]);
    }
  }
  return {
    entries,
    records: ([] as unknown[]).concat(...parts.map(({ records }) => records)),
    bytes,
    isOld: areOld,
  };
}
