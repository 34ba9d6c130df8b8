// One record at a time into a model. A bad one throws `InvalidEventError`, and changes nothing.

import { isDeepStrictEqual } from "node:util";
import { DAY } from "../../base/calendar.js";
import { InvalidEventError } from "../../base/errors.js";
import { timeText } from "../../render/format.js";
import type { EventRecord, Moment, Post } from "../ingest/commands.js";
import { ONE_EVENT_A_ROW } from "../ingest/row-lists.js";
import type { IdEntry, IndexedEvent } from "../storage/events/id-index.js";
import { FLAGS, type Label, ORIGINS, type Prediction, truthOf } from "../storage/events/records.js";
import { checkFoldedLabel, checkReplaceable, checkWeight, relabel, setWaiting } from "./labels.js";
import type { Model } from "./model.js";

/** The most kept predictions that share an id. */
const MAX_REUSES = 1000;
/** A prediction that differs, and is this far from its id's first, is another event's and not a second try. */
const ANOTHER_DAY = DAY / 2;

/** Whether two predictions say the same. A field that only one has is no difference, nor is a threshold that has changed. */
export function isRepeat(first: Prediction, next: Prediction): boolean {
  const both = first.flags & next.flags;
  return (
    (first.time === next.time || !(both & FLAGS.hasOwnTime)) &&
    first.score === next.score &&
    !(next.flags & ~first.flags & FLAGS.isUnobserved) &&
    ((both & FLAGS.isCut) !== 0 || isDeepStrictEqual(first.decision, next.decision)) &&
    (first.scores === next.scores || isDeepStrictEqual(first.scores, next.scores)) &&
    first.fields.every((value, k) => value === null || String(next.fields[k] ?? value) === String(value))
  );
}

function rejectDiffering(model: Model, id: string, entry: IdEntry, first: IndexedEvent, time: number): never {
  const { diagnostics, ids, clock } = model;
  diagnostics.noteDiffering(id, clock.now);
  if (Math.abs(time - first.time) < ANOTHER_DAY)
    throw new InvalidEventError("id", id, `already has another prediction. ${ONE_EVENT_A_ROW}`);
  first.isContested = true;
  ids.set(id, entry);
  const problem = `already has another prediction, of ${timeText(first.time)} UTC, which is within ttl. Give each event an id of its own.`;
  throw new InvalidEventError("id", id, problem);
}

/** Puts a prediction in the log with its labels, and counts it. Returns its entry for the index of ids. */
function keepEvent(model: Model, event: Prediction, labels: readonly Label[], received: number): IndexedEvent {
  const { history, indexer, outcomes, classes, challengers } = model;
  const truth = truthOf(labels);
  if (truth) {
    checkWeight(event, truth);
    classes.admit(truth.label, event);
    model.arrivals.noteLabel(received);
  }
  if (event.challenges) challengers.enrol(event.challenges);
  const segment = history.log.segmentFor(event, received);
  const index = segment.add(event, received);
  for (const label of labels) segment.addLabel(index, label);
  indexer.add(event, outcomes.of(event, truth));
  const { id, time, flags, score, weight, decision, prediction, scores, challenges, fields } = event;
  return {
    segment: segment.state.id,
    index,
    id,
    time,
    flags,
    score,
    weight,
    decision,
    prediction,
    scores,
    challenges,
    fields,
    truth,
  };
}

function addWithId(
  model: Model,
  record: EventRecord,
  id: string,
  own: Label | undefined,
  post: Post & Moment,
): boolean {
  const { ids, counts, settings } = model;
  const entry = ids.get(id);
  const { events, folded, waiting } = entry;
  const first = events.find((event) => isRepeat(event, record));
  if (first) {
    if (!own || (first.truth && model.classes.areSame(first.truth.label, own.label))) counts.duplicates++;
    else relabel(model, entry, first, { ...own, weight: record.weight, origin: ORIGINS.events }, post.replace);
    return false;
  }
  const near = events.find(({ time }) => Math.abs(time - record.time) < settings.ttl);
  if (near) rejectDiffering(model, id, entry, near, record.time);
  if (folded && record.time < folded.time + settings.ttl) {
    if (own) checkFoldedLabel(model, id, folded, own.label);
    counts.duplicates++;
    return false;
  }
  if (events.length >= MAX_REUSES)
    throw new InvalidEventError(
      "id",
      id,
      `has ${MAX_REUSES} predictions, which is the limit. Give each event an id of its own.`,
    );
  // Where an id is reused, the labels that an undo has left waiting are for one time alone.
  const all = waiting?.labels ?? [];
  const isReused = events.length > 0 || new Set(all.flatMap(({ time }) => time ?? [])).size > 1;
  const earlier = isReused ? all.filter(({ time }) => time === record.time) : all;
  if (own && !post.replace) checkReplaceable(model, id, truthOf(earlier), own.label);
  events.push(keepEvent(model, record, own ? [...earlier, own] : earlier, post.now));
  if (earlier.length > 0)
    setWaiting(
      model,
      id,
      entry,
      all.filter((label) => !earlier.includes(label)),
    );
  ids.set(id, entry);
  return true;
}

/** Counts a prediction once, and its label if it has one. */
export function addEvent(model: Model, record: EventRecord, post: Post & Moment): void {
  const { fields, windows, arrivals, diagnostics, challengers } = model;
  const { id, label, time } = record;
  const own = label === undefined ? undefined : { label, received: post.now, origin: ORIGINS.prediction };
  fields.respell(record);
  if (id === undefined) keepEvent(model, record, own ? [own] : [], post.now);
  else if (!addWithId(model, record, id, own, post)) return;
  windows.watermark.notePrediction(time, post.steady);
  arrivals.notePrediction(time, post.now, !!post.backfill);
  for (const warning of record.warnings ?? []) challengers.noteFault(warning);
  diagnostics.excused += record.excused ?? 0;
  if (record.flags & FLAGS.isCut) diagnostics.lastByScore = post.now;
}
