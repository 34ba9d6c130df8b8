import { InvalidEventError } from "../../base/errors.js";
import type { Challengers } from "./challengers.js";
import type { Clock } from "./clock.js";
import type { Command, Post, Reply } from "./commands.js";
import type { Intake } from "./intake.js";
import type { Noticed } from "./noticed.js";
import { originsOf } from "./origins.js";
import { noteRejection, type Rejection } from "./rejections.js";

/** How many errors a reply lists. */
const MAX_ERRORS = 1000;
const PAUSE_EVERY = 256;

/** The parts of a model that a batch passes through. */
interface BatchParts {
  intake: Intake;
  challengers: Challengers;
  noticed: Noticed;
  rejections: Rejection[];
  clock: Clock;
}

export const emptyReply = (): Reply => ({ accepted: 0, rejected: 0, errors: [] });

/** Counts each good record, and lists the bad. It awaits `pause` now and then. */
export async function countBatch(
  { intake, challengers, noticed, rejections, clock }: BatchParts,
  command: Command & Post,
  records: readonly unknown[],
  pause: () => Promise<void>,
): Promise<Reply> {
  const { type, now } = command;
  const reply = emptyReply();
  let index = 0;
  for (const { count, arrived, place, fault } of originsOf(command, records.length, now)) {
    const reject = (field: string, message: string): void => {
      if (++reply.rejected <= MAX_ERRORS) reply.errors.push({ index, message });
      noteRejection(rejections, { type, field, message: place + message, time: now });
    };
    if (fault) reject("data", fault);
    for (const end = index + count; index < end; index++) {
      const { excused } = noticed;
      try {
        const record = records[index];
        const counts =
          type === "events"
            ? intake.addEvent(record, clock, command, arrived)
            : intake.addLabel(record, clock, command);
        if (!counts) reply.ignored = (reply.ignored ?? 0) + 1;
        reply.accepted++;
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
        reject(error.field, error.message);
        noticed.excused = excused;
        challengers.dropFaults();
      }
      for (const message of challengers.takeFaults(now)) {
        reply.warnings ??= [];
        if (reply.warnings.length < MAX_ERRORS) reply.warnings.push({ index, message });
      }
      if ((index + 1) % PAUSE_EVERY === 0) await pause();
    }
  }
  return reply;
}
