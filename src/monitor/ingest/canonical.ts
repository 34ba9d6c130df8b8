import { InvalidEventError } from "../../base/errors.js";
import { yieldIfBusy } from "../yield.js";
import { type CanonicalRecord, MAX_ERRORS, type SourcePage, timeOfEntry } from "./commands.js";
import type { ParseOptions } from "./output-parser.js";
import type { Parser } from "./record-parser.js";

/** Long work on a batch pauses after this many records. */
export const PAUSE_EVERY = 256;

/** The entries of a batch. A request is like a source's page of one entry, with no id. */
export const entriesOf = (page: SourcePage | undefined, count: number): SourcePage["entries"] =>
  page?.entries ?? [["", count]];

/** Each of a request's records, checked. Past the errors that a reply lists, a message is left out. */
export async function canonicalRecords(
  parser: Parser,
  records: readonly unknown[],
  options: ParseOptions,
  now: number,
): Promise<CanonicalRecord[]> {
  const checked: CanonicalRecord[] = [];
  let errors = 0;
  for (const [id, count] of entriesOf(options.page, records.length)) {
    const arrived = timeOfEntry(id, now);
    for (const end = checked.length + count; checked.length < end; ) {
      const record = records[checked.length];
      try {
        checked.push(
          options.type === "events" ? parser.event(record, options, now, arrived) : parser.label(record, options, now),
        );
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
        checked.push({ error: [error.field, ++errors <= MAX_ERRORS ? error.message : ""] });
      }
      if (checked.length % PAUSE_EVERY === 0) await yieldIfBusy();
    }
  }
  return checked;
}
