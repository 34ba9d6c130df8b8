import { idOf, weightOf } from "../../accumulators/shared/fields.js";
import { trafficOptionsOf } from "../../accumulators/tasks.js";
import { scoreOfEvent, type TrafficSettings, trafficSettings } from "../../accumulators/traffic/traffic-options.js";
import { InvalidEventError, show } from "../../base/errors.js";
import { LabelJoin, type LabelJoinState } from "../../stream/join/label-join.js";
import type { ModelSettings } from "../config/config.js";
import type { History, Placed } from "../storage/cells/history.js";
import type { Labelled } from "../storage/cells/quality-rows.js";
import type { Challengers, Challenges } from "./challengers.js";
import { type Clock, surely } from "./clock.js";
import type { Gate } from "./gate.js";
import type { Noticed } from "./noticed.js";
import type { Manner, RecordReader } from "./record-reader.js";
import { type Fields, ownTime } from "./records.js";
import type { SliceNames } from "./slice-names.js";
import type { Prediction, StoredJoin, Truth } from "./stored-join.js";
import type { WindowList } from "./window-list.js";

/** The parts of a model that a record passes through. */
export interface IntakeParts {
  settings: ModelSettings;
  reader: RecordReader;
  slices: SliceNames;
  noticed: Noticed;
  gate: Gate;
  challengers: Challengers;
  ids: StoredJoin;
  history: History;
  windows: WindowList;
}

const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

/** Counts one record at a time. A bad one throws `InvalidEventError`, and changes nothing. */
export class Intake {
  readonly join: LabelJoin<Prediction, Truth>;
  private readonly reading: TrafficSettings;

  constructor(
    private readonly parts: IntakeParts,
    state?: LabelJoinState,
  ) {
    const { defaultLabel } = parts.settings;
    this.reading = trafficSettings(trafficOptionsOf(parts.settings.recipe));
    this.join = new LabelJoin<Prediction, Truth>(
      parts.ids,
      {
        accept: (prediction, truth, classes) => this.addPair(prediction, truth, classes),
        defaultFor: ({ id }) => (defaultLabel === undefined ? undefined : { id, label: defaultLabel }),
        onUnmatched: (record, _, side) => side === "prediction" && this.giveUp(record as Prediction),
      },
      state,
    );
  }

  /** False if `ignore` leaves the record out. `arrived` is its time if it has none. */
  addEvent(record: unknown, clock: Clock, manner: Manner, arrived: number): boolean {
    const { settings, reader, gate, history, windows } = this.parts;
    const { lenient } = manner;
    const event = reader.event(record, manner);
    if (!event) return false;
    const time = ownTime(event, clock.now, !lenient) ?? arrived;
    const classes = gate.predict(event);
    const place = { time, slice: event.slice };
    const challenges = lenient ? undefined : this.parts.challengers.read(event, manner);
    if (isGiven(event.label)) this.addLabelled(place, classes, event, challenges);
    else if (!settings.requireId && !isGiven(event.id)) history.addGaveUp(place);
    else if (this.wait(event, place, classes, clock, challenges) === "duplicate") {
      this.noteRepeat(event, place, classes, clock);
      return true;
    }
    if (challenges) this.parts.challengers.enrol(challenges);
    // State version 1 had only plain counts of traffic, and a confidence only from `score`.
    const score = lenient ? event.score : scoreOfEvent(event as never, classes, this.reading);
    history.addPrediction(place, { classes, score, weight: lenient ? 1 : weightOf(event.weight) });
    windows.watermark.notePrediction(time, clock.uptime);
    if (!isGiven(event.label)) windows.noteEvent(time);
    this.parts.slices.note(place.slice);
    this.notice(event, clock);
    if (!isGiven(event.prediction)) this.parts.noticed.lastByScore = clock.now;
    return true;
  }

  /** The same for a label. */
  addLabel(record: unknown, clock: Clock, manner: Manner): boolean {
    const { lenient } = manner;
    const fields = this.parts.reader.label(record, manner);
    if (!fields) return false;
    const { label, weight } = fields;
    const id = idOf(fields.id);
    const known = this.parts.ids.get(id);
    // A label that has to wait is checked now, while its sender can still be told.
    if (!known) this.parts.gate.checkLabel(label);
    else if (known.side !== "prediction" && !lenient)
      this.checkRepeat(id, label, known.side === "label" ? known.record.label : known.label);
    this.join.addLabel({ id, label, weight: isGiven(weight) && !lenient ? weightOf(weight) : undefined }, clock.uptime);
    this.notice({ label }, clock);
    return true;
  }

  private notice({ label, prediction }: Fields, { now }: Clock): void {
    const { settings, noticed } = this.parts;
    if (settings.recipe.task !== "binary") return;
    if (isGiven(label)) noticed.noteName("label", label, now);
    if (isGiven(prediction)) noticed.noteName("prediction", prediction, now);
  }

  /** Once a prediction has its label it is no longer kept, so only a repeat of one that waits can be compared. */
  private noteRepeat(event: Fields, { slice }: Placed, classes: string[], { now }: Clock): void {
    const { ids, noticed } = this.parts;
    const id = idOf(event.id);
    const first = ids.get(id);
    if (first?.side !== "prediction") return;
    const [before, again] = [
      [first.classes, first.record.score, first.record.slice],
      [classes, event.score, slice],
    ];
    if (JSON.stringify(before) !== JSON.stringify(again))
      noticed.differing = { count: (noticed.differing?.count ?? 0) + 1, id, time: now };
  }

  private wait(
    event: Fields,
    { time, slice }: Placed,
    classes: string[],
    clock: Clock,
    challenges?: Challenges,
  ): unknown {
    if (event.id === undefined) {
      const problem = "is missing, and there is no id to wait for it by. To count such events, set requireId to false.";
      throw new InvalidEventError("label", undefined, problem);
    }
    const { defaultLabel, recipe } = this.parts.settings;
    const scores = recipe.task === "binary" ? undefined : event.scores;
    const score = Number.isFinite(event.score) ? event.score : undefined;
    const prediction = { id: idOf(event.id), time, slice, score, scores, weight: event.weight, challenges };
    const age = defaultLabel === undefined ? 0 : Math.max(0, Math.round(surely(clock) - time));
    return this.join.addPrediction(prediction, classes, clock.uptime, clock.uptime - age);
  }

  private addPair(prediction: Prediction, { label, weight }: Truth, classes: string[]): void {
    if (weight !== undefined && weight !== (prediction.weight ?? weight)) {
      const problem = `of the label is not that of its prediction, ${show(prediction.weight)}.`;
      throw new InvalidEventError("weight", weight, problem);
    }
    const { score, scores } = prediction;
    this.addLabelled(
      prediction,
      classes,
      { label, score, scores, weight: weight ?? prediction.weight },
      prediction.challenges,
    );
  }

  private addLabelled(place: Placed, classes: string[], event: Labelled, challenges?: Challenges): void {
    this.parts.gate.admit(event, classes);
    this.parts.history.addLabelled(place, classes, event);
    if (challenges) this.parts.challengers.add(place.time, [event, classes], challenges);
    this.parts.windows.noteEvent(place.time);
  }

  private giveUp(prediction: Prediction): void {
    this.parts.history.addGaveUp(prediction);
    this.parts.windows.noteGaveUp(prediction.time);
  }

  /** Throws if an id's second label says something else than its first. State version 1 did not keep the first. */
  private checkRepeat(id: string, label: unknown, first: unknown): void {
    const { gate, settings } = this.parts;
    if (first === undefined) return;
    gate.checkLabel(label);
    if (gate.meaningOf(label) === gate.meaningOf(first)) return;
    const { defaultLabel } = settings;
    const maybeDefault = defaultLabel !== undefined && gate.meaningOf(first) === gate.meaningOf(defaultLabel);
    const origin = maybeDefault ? ", from an earlier label or as the defaultLabel once its ttl had passed" : "";
    throw new InvalidEventError("label", label, `cannot count: id ${show(id)} already has ${show(first)}${origin}.`);
  }
}
