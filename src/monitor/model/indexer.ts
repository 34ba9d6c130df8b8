import type { CoverageCounts } from "../../stream/join/coverage-counts.js";
import { type SeriesId, versus } from "../storage/cells/kinds.js";
import type { Layer } from "../storage/cells/layer.js";
import { classesOf, FLAGS, type Prediction, type Truth } from "../storage/events/records.js";
import { include } from "../storage/events/segment.js";
import { CHANGED, type ChangedHours } from "./changed-hours.js";
import type { ModelClasses } from "./classes.js";
import type { RowContext } from "./event-rows.js";
import { pushOutcome, type RowWriter, rowWriter } from "./event-rows.js";
import type { KeptFields } from "./kept-fields.js";
import { isLabelled, type Outcome } from "./outcomes.js";
import type { Thresholds } from "./thresholds.js";
import type { WindowList } from "./window-list.js";

/** The parts of a model that follow from its events. */
export interface Indexed extends RowContext {
  fields: KeptFields;
  classes: ModelClasses;
  thresholds: Thresholds;
  counts: CoverageCounts;
  windows: WindowList;
  changedHours: ChangedHours;
}

/**
 * Keeps a model's cells, windows and counts in step with its log. What an event adds goes straight into the cells.
 * Nothing is taken out of one: a change that would need that has the event's spans rebuilt.
 */
export class Indexer {
  /** Rises with each change to what had been counted. */
  corrections = 0;
  /** How many predictions have come, and how many labels have come or gone, since the model was loaded. */
  readonly changes = { events: 0, labels: 0 };
  private readonly writers = new Map<SeriesId, RowWriter>();

  constructor(private readonly model: Indexed) {}

  /** Notes that a prediction has come. */
  add(event: Prediction, outcome: Outcome): void {
    const { history, fields, thresholds } = this.model;
    const slice = fields.sliceOf(event);
    this.write(history.index, "traffic", event, slice, outcome);
    if (isLabelled(outcome)) this.addLabelled(event, slice, outcome);
    if (event.flags & FLAGS.isCut) thresholds.note(event.time);
    fields.note(slice);
    this.changes.events++;
    this.count(event, outcome, 1);
    this.touch(event, CHANGED.predictions | (isLabelled(outcome) ? CHANGED.labels : 0));
  }

  /** Notes that a prediction's outcome has changed. */
  change(event: Prediction, before: Outcome, after: Outcome): void {
    const { history, fields, classes, windows } = this.model;
    this.count(event, before, -1);
    this.count(event, after, 1);
    const [slice, rows]: [string, number[]] = [fields.sliceOf(event), []];
    pushOutcome(this.model, rows, event, before, -1);
    pushOutcome(this.model, rows, event, after, 1);
    history.index.series("traffic").add(event.time, slice, rows);
    const isSame = (a: Truth, b: Truth): boolean => a.weight === b.weight && classes.areSame(a.label, b.label);
    if (isLabelled(before) && isLabelled(after) && isSame(before, after)) {
      if (before.isDefault !== after.isDefault) this.touch(event);
      return;
    }
    if (isLabelled(before)) this.invalidate(event, this.labelledSeries(event));
    else if (isLabelled(after)) this.addLabelled(event, slice, after);
    if (isLabelled(before) || isLabelled(after)) this.touch(event);
    else {
      history.touch(event.time);
      windows.noteGaveUp(event.time);
      this.model.changedHours.note(event.time, CHANGED.waiting);
    }
  }

  /** Notes that a prediction has been undone. What a base has counted of it stays, and waits no longer. */
  remove(event: Prediction, outcome: Outcome): void {
    const { history, fields } = this.model;
    this.invalidate(event, ["traffic", ...this.labelledSeries(event)]);
    if (event.flags & FLAGS.isInBase) {
      const rows: number[] = [];
      history.kinds.traffic.pushGaveUp(rows);
      history.base.series("traffic").add(event.time, fields.sliceOf(event), rows);
    }
    fields.forget(fields.sliceOf(event));
    this.count(event, outcome, -1);
    this.touch(event, CHANGED.predictions | CHANGED.labels);
  }

  /** Moves an event that leaves the log from the index to the base. No figure changes. */
  fold(event: Prediction, outcome: Outcome): void {
    const { history, fields } = this.model;
    const slice = fields.sliceOf(event);
    this.write(history.base, "traffic", event, slice, outcome);
    for (const series of this.labelledSeries(event)) this.write(history.base, series, event, slice, outcome);
    include(history.base.times, event.time);
    for (const series of ["traffic", ...this.labelledSeries(event)] as const)
      history.index.series(series).invalidate(event.time);
  }

  /** Counts a prediction in the coverage of those that waited or, with -1, no longer. */
  count(event: Prediction, outcome: Outcome, sign: number): void {
    if (event.flags & FLAGS.waited)
      this.model.counts.count(classesOf(event), isLabelled(outcome) ? "labelled" : outcome, sign);
  }

  private addLabelled(event: Prediction, slice: string, truth: Truth): void {
    const { challengers, history } = this.model;
    this.write(history.index, "quality", event, slice, truth);
    if (!truth.isDefault) this.changes.labels++;
    for (const [name, output] of event.challenges?.outputs ?? []) {
      const fault = challengers.admit(name, truth.label, output);
      if (fault) challengers.noteFault(fault);
      else this.write(history.index, versus(name), event, slice, truth);
    }
  }

  /** A challenger's cells have no slices. */
  private write(layer: Layer, series: SeriesId, event: Prediction, slice: string, outcome: Outcome): void {
    const rows: number[] = [];
    if (!this.writers.has(series)) this.writers.set(series, rowWriter(this.model, series));
    this.writers.get(series)?.(rows, event, outcome);
    layer.series(series).add(event.time, series === "quality" || series === "traffic" ? slice : "", rows);
  }

  private labelledSeries({ challenges }: Prediction): SeriesId[] {
    return ["quality", ...(challenges?.outputs ?? []).map(([name]) => versus(name))];
  }

  private invalidate({ time }: Prediction, all: readonly SeriesId[]): void {
    this.corrections++;
    this.changes.labels++;
    for (const series of all) this.model.history.index.series(series).invalidate(time);
  }

  private touch({ time }: Prediction, kinds = CHANGED.labels): void {
    this.model.changedHours.note(time, kinds);
    this.model.history.touch(time);
    this.model.windows.noteEvent(time);
  }
}
