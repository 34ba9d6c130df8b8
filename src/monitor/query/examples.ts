// The events themselves, newest first.

import { DECISIONS, MATRIX_CELLS, sideOf } from "../../accumulators/shared/binary-classes.js";
import { binaryClassesOf } from "../../accumulators/tasks.js";
import { InvalidEventError, show } from "../../base/errors.js";
import type { Model } from "../model/model.js";
import { isLabelled, type Outcome } from "../model/outcomes.js";
import { Refusal } from "../refusal.js";
import { classesOf } from "../storage/events/records.js";
import type { KeptEvent } from "../storage/events/segment.js";
import { yieldIfBusy } from "../yield.js";
import type { Range } from "./cell-source.js";
import { tooManyEvents } from "./event-limits.js";
import { type Selection, spelledAsStored, testsOf } from "./selection.js";

/** Where an event is in the order of examples. */
export type Place = [time: number, segment: number, index: number];

/** Which events are asked for, beside their range and slices. */
export interface ExampleFilter {
  cell?: (typeof MATRIX_CELLS)[number];
  label?: string;
  prediction?: string;
  id?: string;
  limit: number;
  /** The place of the last event of the page before. */
  after?: Place;
}

/** An event as it is listed, with its kept fields. */
export type Example = Record<string, unknown>;

/** A page of events. `next` is null on the last. */
export interface Examples {
  events: Example[];
  next: string | null;
}

const placeOf = ({ time, segment, index }: KeptEvent): Place => [time, segment, index];
const newestFirst = (a: Place, b: Place): number => b[0] - a[0] || b[1] - a[1] || b[2] - a[2];

/** What says whether an event has the label and the prediction that a filter asks for. */
function outcomeTest(
  { settings: { recipe } }: Model,
  { cell, label, prediction }: ExampleFilter,
): (event: KeptEvent, outcome: Outcome) => boolean {
  if (recipe.task !== "binary") {
    if (cell) throw new Refusal("bad-request", "cell is for a binary model. Give label and prediction.");
    return (event, outcome) =>
      (prediction === undefined || classesOf(event).includes(prediction)) &&
      (label === undefined || (isLabelled(outcome) && [outcome.label].flat().map(String).includes(label)));
  }
  const classes = binaryClassesOf(recipe);
  const sideIn = (field: string, value: unknown): number => sideOf(field, value, classes);
  const sidesOf = (field: string, value: string | undefined, ofCell: number): number[] => {
    try {
      return [...(value === undefined ? [] : [sideIn(field, value)]), ...(cell ? [ofCell] : [])];
    } catch (error) {
      throw error instanceof InvalidEventError
        ? new Refusal("bad-request", `${field} ${show(value)} is not one of the model's classes.`)
        : error;
    }
  };
  const number = MATRIX_CELLS.indexOf(cell ?? "tn");
  const [actual, decided] = [sidesOf("label", label, number >> 1), sidesOf("prediction", prediction, number & 1)];
  return (event, outcome) =>
    decided.every((side) => event.decision === DECISIONS[side]) &&
    actual.every((side) => isLabelled(outcome) && sideIn("label", outcome.label) === side);
}

/** A binary model's decision is named as its labels are. */
function predictionOf({ settings: { recipe } }: Model, { prediction, decision }: KeptEvent): unknown {
  if (recipe.task !== "binary" || prediction !== undefined) return prediction ?? decision;
  const { positive, negative } = recipe.options;
  if (positive === undefined) return +(decision === DECISIONS[1]);
  return decision === DECISIONS[1] ? positive : (negative ?? `not ${positive}`);
}

function shown(model: Model, event: KeptEvent, labelReceived: number | undefined): Example {
  const { settings, fields, outcomes } = model;
  const { id = null, time, score = null, scores, received, truth } = event;
  const outcome = outcomes.of(event, truth);
  const own = {
    id,
    time,
    prediction: predictionOf(model, event),
    score,
    scores,
    label: isLabelled(outcome) ? outcome.label : null,
    isDefaultLabel: (isLabelled(outcome) && !truth) || undefined,
    weight: truth?.weight ?? event.weight,
    received,
    labelReceived: truth && labelReceived,
  };
  const kept = [...settings.recipe.by, ...settings.tags].map((field) => [field, fields.valueReader(field)(event)]);
  const given = Object.entries(own).filter(([, value]) => value !== undefined);
  return {
    ...Object.fromEntries(given),
    ...Object.fromEntries(kept),
    id,
    time,
    prediction: own.prediction,
    score,
    label: own.label,
  };
}

/** The newest events that match, one more than a page holds. */
async function search(model: Model, range: Range, selection: Selection, filter: ExampleFilter): Promise<KeptEvent[]> {
  const { history, fields, outcomes, settings, ids, parser } = model;
  const { id, limit, after } = filter;
  const [where, hasOutcome] = [testsOf(fields, spelledAsStored(fields, selection)), outcomeTest(model, filter)];
  const named = id === undefined ? undefined : ids.get(parser.idIn(id)).events;
  const isNamed = (event: KeptEvent): boolean =>
    named?.some(({ segment, index }) => segment === event.segment && index === event.index) ?? true;
  const ranges = [{ from: range.from, to: Math.min(range.to, (after?.[0] ?? Infinity) + 1) }];
  const segments = history.log
    .segmentsIn(ranges)
    .filter(({ state }) => named?.some(({ segment }) => segment === state.id) ?? true);
  const found: KeptEvent[] = [];
  let read = 0;
  for (const segment of segments.sort((a, b) => b.state.times[1] - a.state.times[1])) {
    const oldest = found[limit]?.time ?? -Infinity;
    if (segment.state.times[1] < oldest) break;
    read += segment.state.count;
    if (read > settings.maxQueryEvents) throw tooManyEvents(settings.maxQueryEvents);
    const visit = (event: KeptEvent): void => {
      if (event.time < oldest || !isNamed(event) || (after && newestFirst(after, placeOf(event)) >= 0)) return;
      if (hasOutcome(event, outcomes.of(event, event.truth))) found.push(event);
    };
    segment.scan(ranges, visit, { where });
    found.sort((a, b) => b.time - a.time || b.segment - a.segment || b.index - a.index).splice(limit + 1);
    await yieldIfBusy();
  }
  return found;
}

/** A page of the kept events that match. */
export async function examplesOf(
  model: Model,
  range: Range,
  selection: Selection,
  filter: ExampleFilter,
): Promise<Examples> {
  const found = await search(model, range, selection, filter);
  const page = found.slice(0, filter.limit);
  const events = new Array<Example>(page.length);
  for (const number of new Set(page.map(({ segment }) => segment))) {
    const segment = model.history.log.segment(number);
    const [ids, receivedAt] = [segment.allIds(), segment.labelsReceived()];
    for (const [k, event] of page.entries())
      if (event.segment === number)
        events[k] = shown(model, { ...event, id: ids[event.index] }, receivedAt.get(event.index));
    await yieldIfBusy();
  }
  return { events, next: found.length > page.length ? placeOf(page[page.length - 1]).join("_") : null };
}
