// What has had its time leaves the log and the index of ids.

import type { Moment } from "../ingest/commands.js";
import { truthOf } from "../storage/events/records.js";
import { ALL_TIME, type KeptEvent, type Segment } from "../storage/events/segment.js";
import { SWEEP } from "../storage/expiry-queue.js";
import { yieldIfBusy } from "../yield.js";
import { surely } from "./clock.js";
import type { Model } from "./model.js";
import { isLabelled } from "./outcomes.js";

/** The segments whose events are all older than `keepEvents` by the model's newest event. */
export function agedSegments({ history: { log } }: Model, moment: Moment, keepEvents: number): Segment[] {
  const cutoff = Math.min(surely(moment), log.newest) - keepEvents;
  return log.segments.filter(({ state: { times, received } }) => Math.max(times[1], received[1]) <= cutoff);
}

/** Those that may go now. A prediction settles first, so that its cells have its outcome. */
const dueSegments = (model: Model, moment: Moment): Segment[] =>
  agedSegments(model, moment, model.settings.keepEvents).filter(
    ({ state }) => state.times[1] < model.outcomes.settledUntil,
  );

/** When waiting labels count as unmatched, and when ids are forgotten, if they came by then. */
function cutoffs({ settings }: Model, moment: Moment): { unmatched: number; forgotten: number } {
  return { unmatched: moment.now - settings.ttl, forgotten: surely(moment) - settings.keepEvents };
}

/** Whether `age` would change anything. */
export function isAgeingDue(model: Model, moment: Moment): boolean {
  const { unmatched, forgotten } = cutoffs(model, moment);
  const { ids } = model;
  return ids.waiting.isDue(unmatched) || ids.forgetting.isDue(forgotten) || dueSegments(model, moment).length > 0;
}

/** Its ids are remembered for `keepEvents` more, so that a repeat counts once and a correction is told why it cannot count. */
async function foldSegment(model: Model, segment: Segment, now: number): Promise<void> {
  const { history, indexer, outcomes, ids } = model;
  const events: KeptEvent[] = [];
  segment.scan([ALL_TIME], (event) => events.push(event), { withIds: true });
  await ids.prefetch(events.flatMap(({ id }) => id ?? []))();
  for (const [k, event] of events.entries()) {
    const { id, time } = event;
    const outcome = outcomes.of(event, event.truth);
    indexer.fold(event, outcome);
    if (id !== undefined) {
      const entry = ids.get(id);
      entry.events = entry.events.filter((kept) => kept.time !== time);
      if (time >= (entry.folded?.time ?? time))
        entry.folded = { time, label: isLabelled(outcome) ? outcome.label : null, since: now };
      ids.set(id, entry);
      ids.forgetting.add(id, now);
    }
    if (k % SWEEP === 0) await yieldIfBusy();
  }
  const { received, labelsReceived } = segment.state;
  history.log.goneUntil = Math.max(history.log.goneUntil, received[1], labelsReceived[1]);
  history.log.remove(segment);
}

/** An item of a queue may be out of date, since an id that changes is queued again. */
function sweepIds(model: Model, moment: Moment): void {
  const { ids, counts } = model;
  const { unmatched, forgotten } = cutoffs(model, moment);
  for (const [since, id] of ids.waiting.take(unmatched, SWEEP)) {
    const entry = ids.get(id);
    if (entry.waiting?.labels.at(-1)?.received !== since || entry.waiting.isUnmatched) continue;
    entry.waiting.isUnmatched = true;
    const count = truthOf(entry.waiting.labels) ? 1 : 0;
    counts.waiting.labels -= count;
    counts.unmatched.labels += count;
    ids.set(id, entry);
    ids.forgetting.add(id, since);
  }
  for (const [since, id] of ids.forgetting.take(forgotten, SWEEP)) {
    const entry = ids.get(id);
    if (entry.folded?.since === since) entry.folded = undefined;
    if (entry.waiting?.isUnmatched && entry.waiting.labels.at(-1)?.received === since) entry.waiting = undefined;
    ids.set(id, entry);
  }
}

/** Ages up to about `budget` events, and as many ids. */
export async function age(model: Model, moment: Moment, budget: number): Promise<void> {
  const { ids } = model;
  let left = budget;
  for (const segment of dueSegments(model, moment)) {
    if (left <= 0) break;
    left -= segment.state.count;
    await foldSegment(model, segment, moment.now);
  }
  const { unmatched, forgotten } = cutoffs(model, moment);
  for (left = budget; left > 0 && (ids.waiting.isDue(unmatched) || ids.forgetting.isDue(forgotten)); left -= SWEEP) {
    sweepIds(model, moment);
    await yieldIfBusy();
  }
}
