import { InvalidEventError, show } from "../../base/errors.js";
import type { Reply } from "../ingest/commands.js";
import { timeOfEntry } from "../ingest/commands.js";
import type { Batch, Intake } from "./intake.js";

/** How many errors a reply lists. */
const MAX_ERRORS = 1000;
const PAUSE_EVERY = 256;

export const emptyReply = (): Reply => ({ accepted: 0, rejected: 0, errors: [] });

/** Counts each good record, and lists the bad. It awaits `pause` now and then. */
export async function countBatch(
  intake: Intake,
  batch: Batch,
  records: readonly unknown[],
  pause: () => Promise<void>,
): Promise<Reply> {
  const { diagnostics, challengers } = intake;
  const { type, page } = batch.post;
  const { now } = batch.clock;
  const reply = emptyReply();
  let index = 0;
  // A request is like a source's page of one entry, with no id.
  for (const [id, count, fault] of page?.entries ?? [["", records.length]]) {
    const arrived = timeOfEntry(id, now);
    const reject = (field: string, message: string): void => {
      if (++reply.rejected <= MAX_ERRORS) reply.errors.push({ index, message });
      const place = page ? `entry ${id} of ${show(page.stream)}: ` : "";
      diagnostics.noteRejection({ type, field, message: place + message, time: now });
    };
    if (fault) reject("data", fault);
    for (const end = index + count; index < end; index++) {
      const { excused } = diagnostics;
      try {
        const record = records[index];
        const counts = type === "events" ? intake.addEvent(record, batch, arrived) : intake.addLabel(record, batch);
        if (!counts) reply.ignored = (reply.ignored ?? 0) + 1;
        reply.accepted++;
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
        reject(error.field, error.message);
        diagnostics.excused = excused;
        challengers.dropFaults();
      }
      for (const message of challengers.takeFaults(now)) {
        reply.warnings ??= [];
        if (reply.warnings.length < MAX_ERRORS) reply.warnings.push({ index, message });
      }
      if ((index + 1) % PAUSE_EVERY === 0) await pause();
    }
  }
  diagnostics.ignored += reply.ignored ?? 0;
  return reply;
}
