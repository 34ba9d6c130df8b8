import { InvalidEventError, show } from "../../base/errors.js";
import { entriesOf, PAUSE_EVERY } from "../ingest/canonical.js";
import {
  type CanonicalRecord,
  type EventRecord,
  type LabelRecord,
  MAX_ERRORS,
  type Moment,
  type Post,
  type Reply,
} from "../ingest/commands.js";
import { addEvent } from "./intake.js";
import { addLabel } from "./labels.js";
import type { Model } from "./model.js";

const emptyReply = (): Reply => ({ accepted: 0, rejected: 0, errors: [] });

/** Counts a record, or returns why it cannot count. */
function count(
  model: Model,
  record: NonNullable<CanonicalRecord>,
  post: Post & Moment,
): [field: string, message: string] | undefined {
  if ("error" in record) return record.error;
  try {
    if (post.type === "events") addEvent(model, record as EventRecord, post);
    else addLabel(model, record as LabelRecord, post);
  } catch (error) {
    if (!(error instanceof InvalidEventError)) throw error;
    return [error.field, error.message];
  }
  if (model.settings.recipe.task === "binary") model.diagnostics.noteNames(record, post.now);
  return undefined;
}

/** Counts each good record, and lists the bad. It awaits `pause` now and then. */
export async function countBatch(
  model: Model,
  post: Post & Moment,
  records: readonly CanonicalRecord[],
  pause: () => Promise<void>,
): Promise<Reply> {
  const { diagnostics, challengers } = model;
  const { type, page, now } = post;
  const reply = emptyReply();
  let index = 0;
  for (const [id, length, fault] of entriesOf(page, records.length)) {
    const reject = (field: string, message: string): void => {
      if (++reply.rejected <= MAX_ERRORS) reply.errors.push({ index, message });
      const place = page && message ? `entry ${id} of ${show(page.stream)}: ` : "";
      diagnostics.noteRejection({ type, field, message: place + message, time: now });
    };
    if (fault) reject("data", fault);
    for (const end = index + length; index < end; index++) {
      const record = records[index];
      const error = record && count(model, record, post);
      if (error) reject(...error);
      else reply.accepted++;
      if (!record) reply.ignored = (reply.ignored ?? 0) + 1;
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

/** The earlier reply to a POST that is a repeat. Throws if its key came with another body. */
export function earlierReply({ positions, keys }: Model, post: Post): Reply | undefined {
  if (positions.isPassed(post)) return { ...emptyReply(), skipped: true };
  return post.key && keys.recall(post.key);
}
