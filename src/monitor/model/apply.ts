// Every change to a model is a command, and this is where one is carried out. It reads no clock, so a replay gives the same figures.

import { overallSnapshot } from "../../accumulators/restore.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import type { Bounds } from "../../stream/windows/window.js";
import type {
  Answer,
  CanonicalRecord,
  Command,
  CommandContent,
  Moment,
  Post,
  Reply,
  ShardOutcome,
} from "../ingest/commands.js";
import { isPost } from "../ingest/commands.js";
import { yieldIfBusy } from "../yield.js";
import { age, isAgeingDue } from "./ageing.js";
import { countBatch } from "./batch.js";
import { CHANGED } from "./changed-hours.js";
import { surely, TOLERANCE } from "./clock.js";
import type { Model } from "./model.js";
import { isSettlingDue, settlePredictions } from "./settling.js";
import { Undoing } from "./undo.js";

/** A command ages about this many records at most, and twice as many again as it brings. */
const AGEING_BUDGET = 10_000;

/** One command undoes about this many records at most, so that checkpoints can come between. */
export const UNDO_BUDGET = 50_000;

/** Past this many changed panes, a command closes its windows as it goes, so that old panes can be let go. */
const MAX_CHANGED_PANES = 20_000;

/** Past this many bytes of events in memory, a command moves them into the store as it goes. */
const MAX_WAITING_BYTES = 48 * 2 ** 20;

/** What a command came to. */
export interface Applied {
  answer: Answer;
  /** The windows that it closed. */
  closed: Bounds[];
  /** How many changes it made to what had been counted. */
  corrections: number;
}

/** Counts a replica's update. */
export async function putShard(model: Model, update: MergeUpdate, moment: Moment): Promise<ShardOutcome> {
  const outcome = model.windows.isGone(update) ? "late" : await model.fleet.put(update, moment);
  if (outcome === "late") model.windows.late++;
  const { kind, options } = overallSnapshot(update.snapshot as Snapshot);
  const { start, end } = update;
  model.lastHeard = moment.now;
  if (outcome !== "counted") return outcome;
  if (kind !== "traffic") {
    model.thresholds.note(start, (options as { threshold?: number }).threshold);
    model.arrivals.noteLabel(moment.now);
  }
  for (const time of start === undefined || end === undefined ? [] : [start, end - 1]) {
    model.arrivals.notePrediction(time, moment.now, false);
    model.changedHours.note(time, CHANGED.predictions | CHANGED.labels);
  }
  return outcome;
}

async function countPost(
  model: Model,
  post: Post & Moment,
  records: readonly CanonicalRecord[],
  pause: () => Promise<void>,
): Promise<Reply> {
  // First of all, so that a batch which fails halfway is not sent, and counted, again.
  model.positions.pass(post, false);
  const reply = await countBatch(model, post, records, pause);
  const hasCounted = reply.accepted > (reply.ignored ?? 0);
  model.positions.pass(post, hasCounted);
  if (post.type === "events" && hasCounted) model.lastHeard = post.now;
  if (post.key) model.keys.remember(post.key, reply, post.now, post.backfill);
  return reply;
}

/** Carries out a command that has passed `checkCommand`. A shard can still be refused, and then only the clock moves. */
export async function apply(model: Model, command: Command, content: CommandContent): Promise<Applied> {
  const closed: Bounds[] = [];
  const pause = async (): Promise<void> => {
    if (model.windows.changedPanes > MAX_CHANGED_PANES) closed.push(...(await model.closeWindows(command)));
    if (model.history.unsaved > MAX_WAITING_BYTES) await model.history.flush();
    await yieldIfBusy();
  };
  const { corrections } = model.indexer;
  model.commands++;
  model.setClock(command);
  model.changedHours.isBackfill = isPost(command) && !!command.backfill;
  let answer: Answer;
  try {
    await settlePredictions(model, command.now, pause);
    if (command.type === "shard") {
      answer = await putShard(model, content as MergeUpdate, command);
      if (answer === "counted") model.classes.admitSnapshot((content as MergeUpdate).snapshot as Snapshot);
    } else if (command.type === "undo") answer = await new Undoing(model, command).run(UNDO_BUDGET, pause);
    else if (isPost(command)) answer = await countPost(model, command, content as CanonicalRecord[], pause);
  } finally {
    model.keys.expire(surely(command));
    if (command.type !== "undo")
      await age(model, command, AGEING_BUDGET + (Array.isArray(content) ? 2 * content.length : 0));
    closed.push(...(await model.closeWindows(command)));
  }
  return { answer, closed, corrections: model.indexer.corrections - corrections };
}

/** Whether a tick would change anything. */
export function isTickDue(model: Model, moment: Moment): boolean {
  if (moment.now < model.clock.now - TOLERANCE || isSettlingDue(model, moment.now) || isAgeingDue(model, moment))
    return true;
  return model.windows.watermark.isDue(moment) || model.fleet.isDue(moment);
}
