// Why a whole command is refused before it is journalled.

import { restore } from "../../accumulators/restore.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import type { BuiltIn } from "../../accumulators/tasks.js";
import { DAY } from "../../base/calendar.js";
import { show } from "../../base/errors.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import {
  type CanonicalRecord,
  type Command,
  type CommandContent,
  isPost,
  type Post,
  type Undo,
} from "../ingest/commands.js";
import { MAX_SKEW } from "../ingest/records.js";
import { Refusal } from "../refusal.js";
import { yieldIfBusy } from "../yield.js";
import { checkFits } from "./fit.js";
import { NO_LONGER_KEPT } from "./labels.js";
import type { Model } from "./model.js";

/** No replica's window ends further ahead than this, unless the model's own are longer. */
const LONGEST_WINDOW = 366 * DAY;

/** Throws if these records would make more wait than may. */
async function checkRoom(
  { settings, counts, ids }: Model,
  { type }: Post,
  records: readonly CanonicalRecord[],
): Promise<void> {
  const kind = type === "events" ? "predictions" : "labels";
  const { maxPending = Infinity } = settings;
  const room = maxPending - counts.waiting[kind];
  if (records.length <= room) return;
  const waiters = new Set<string>();
  for (const record of records) {
    if (!record || "error" in record || record.id === undefined) continue;
    if ((type === "labels" || record.label === undefined) && !ids.has(record.id)) waiters.add(record.id);
    await yieldIfBusy();
  }
  if (waiters.size <= Math.max(0, room)) return;
  const problem = `More than maxPending, ${maxPending}, ${kind} would be waiting.`;
  throw new Refusal("too-many", `${problem} Raise it, leave it out, or shorten ttl.`);
}

function checkShard(
  { settings, thresholds, classes }: Model,
  { snapshot, start, end }: MergeUpdate,
  now: number,
): void {
  checkFits(restore<BuiltIn>(snapshot), settings.recipe, (threshold) => thresholds.has(threshold));
  classes.checkClasses(snapshot as Snapshot);
  if ((start ?? 0) > now + MAX_SKEW)
    throw new Refusal("bad-request", `start ${start} is more than an hour ahead of the monitor's clock.`);
  if ((end ?? 0) > now + MAX_SKEW + Math.max(LONGEST_WINDOW, settings.window.duration))
    throw new Refusal(
      "bad-request",
      `end ${end} is more than a year ahead of the monitor's clock. Give epoch milliseconds.`,
    );
}

/** Throws if an undo names an id whose event only a base holds. */
export function checkUndo({ ids }: Model, undo: Undo): void {
  const gone = undo.ids?.find((id) => ids.get(id).folded && ids.get(id).events.length === 0);
  if (gone !== undefined)
    throw new Refusal("gone", `Nothing was undone: the event of id ${show(gone)} ${NO_LONGER_KEPT}`);
}

/** Throws if a command is to be refused. It changes nothing. */
export async function checkCommand(model: Model, command: Command, content: CommandContent): Promise<void> {
  if (command.type === "shard") checkShard(model, content as MergeUpdate, command.now);
  if (isPost(command)) await checkRoom(model, command, content as CanonicalRecord[]);
}
