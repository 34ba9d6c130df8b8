// A label into a model: for a prediction that is kept, for one that has gone, or to wait for one.

import { InvalidEventError, show } from "../../base/errors.js";
import { timeText } from "../../render/format.js";
import type { LabelRecord, Moment, Post } from "../ingest/commands.js";
import type { Folded, IdEntry, IndexedEvent, WaitingLabel } from "../storage/events/id-index.js";
import { type Label, ORIGINS, type Prediction, type Truth, truthOf, withLabel } from "../storage/events/records.js";
import type { Model } from "./model.js";

/** A label's time names a prediction if it is this near, since some tools drop the milliseconds. */
const SAME_TIME = 1000;

export const NO_LONGER_KEPT = "has aged out past keepEvents, or is from before an upgrade, so it can no longer change.";

export function checkWeight(event: Prediction, { weight }: Truth): void {
  if (weight === undefined || weight === (event.weight ?? weight)) return;
  throw new InvalidEventError("weight", weight, `of the label is not that of its prediction, ${show(event.weight)}.`);
}

/** Throws if an id's next label says something else than the one that it has. */
export function checkReplaceable({ classes }: Model, id: string, present: Truth | undefined, label: unknown): void {
  if (!present || classes.areSame(present.label, label)) return;
  const problem = `cannot count: id ${show(id)} already has ${show(present.label)}. To correct it, post with replace=true.`;
  throw new InvalidEventError("label", label, problem);
}

/** Throws unless a label for an event that only a base holds repeats the one that it counted with. */
export function checkFoldedLabel({ classes }: Model, id: string, folded: Folded, label: unknown): void {
  const isRepeat =
    label === null || folded.label === null
      ? label === folded.label
      : folded.label === undefined || classes.areSame(folded.label, label);
  if (isRepeat) return;
  const problem = `cannot count: the event of id ${show(id)} ${NO_LONGER_KEPT}`;
  throw new InvalidEventError("label", label, problem);
}

/** Gives an entry the labels that wait under its id, and keeps the count of such ids. */
export function setWaiting({ counts, ids }: Model, id: string, entry: IdEntry, labels: WaitingLabel[]): void {
  const { waiting } = entry;
  if (waiting && truthOf(waiting.labels)) counts[waiting.isUnmatched ? "unmatched" : "waiting"].labels--;
  if (truthOf(labels)) counts.waiting.labels++;
  entry.waiting = labels.length > 0 ? { labels } : undefined;
  if (labels.length > 0) ids.waiting.add(id, labels[labels.length - 1].received);
}

/** Gives a kept event a label, or withdraws the one that it has. */
export function relabel(model: Model, entry: IdEntry, event: IndexedEvent, label: Label, mayReplace = false): void {
  const { classes, counts, outcomes, indexer, history, ids } = model;
  const [id, before, after] = [event.id as string, event.truth, truthOf([label])];
  if (!before && !after) return;
  if (before && after && (!mayReplace || classes.areSame(before.label, after.label))) {
    checkReplaceable(model, id, before, after.label);
    counts.duplicates++;
    // A repeat changes neither the spelling, nor a weight that it leaves out.
    after.label = before.label;
    after.weight = (mayReplace ? after.weight : undefined) ?? before.weight;
  }
  if (after) {
    checkWeight(event, after);
    classes.admit(after.label, event);
  }
  history.log.segment(event.segment).addLabel(event.index, { ...label, ...after });
  indexer.change(event, outcomes.of(event, before), outcomes.of(event, after));
  if (!before) model.arrivals.noteLabel(label.received);
  event.truth = after;
  ids.set(id, entry);
}

/** The prediction that a label is for. */
function eventFor({ events, folded }: IdEntry, { id, time = NaN }: LabelRecord): IndexedEvent | undefined {
  const isAt = (event: { time: number }): boolean => Math.abs(event.time - time) < SAME_TIME;
  const named = events.find(isAt);
  if (named || events.length === 0 || (folded && isAt(folded))) return named;
  if (events.length === 1 && !events[0].isContested) return events[0];
  const latest = timeText(Math.max(...events.map((event) => event.time)));
  const problem = `is ambiguous: it has been used for more than one prediction. Give the label its prediction's time, such as ${latest} UTC.`;
  throw new InvalidEventError("id", id, problem);
}

export function addLabel(model: Model, record: LabelRecord, { now, replace }: Post & Moment): void {
  const { ids, classes, counts } = model;
  const { id, weight } = record;
  const label = { label: record.label, weight, received: now, origin: ORIGINS.labels };
  // A label that has to wait is checked now, while its sender can still be told.
  if (label.label !== null) classes.checkLabel(label.label);
  const entry = ids.get(id);
  const event = eventFor(entry, record);
  if (event) relabel(model, entry, event, label, replace);
  else if (entry.folded) {
    checkFoldedLabel(model, id, entry.folded, label.label);
    counts.duplicates++;
  } else if (entry.waiting || label.label !== null) {
    const earlier = entry.waiting?.labels ?? [];
    const present = truthOf(earlier);
    if (present && !replace) {
      checkReplaceable(model, id, present, label.label);
      counts.duplicates++;
      Object.assign(label, present);
    }
    setWaiting(model, id, entry, withLabel(earlier, label));
    ids.set(id, entry);
  }
}
