import { idOf, sliceKey, weightOf } from "../../accumulators/fields.js";
import { trafficOptionsOf } from "../../accumulators/tasks.js";
import { scoreOfEvent, type TrafficSettings, trafficSettings } from "../../accumulators/traffic-options.js";
import { InvalidEventError, show } from "../../base/errors.js";
import { LabelJoin, type LabelJoinState } from "../../stream/join/label-join.js";
import type { ModelSettings } from "../config/config.js";
import type { History, Placed } from "../storage/cells/history.js";
import type { Labelled } from "../storage/cells/quality-rows.js";
import type { Challengers, Challenges } from "./challengers.js";
import { type Clock, surely } from "./clock.js";
import type { Gate } from "./gate.js";
import { arrivalOrOwnTime, type Fields, fieldsOf } from "./records.js";
import type { Prediction, StoredJoin, Truth } from "./stored-join.js";
import type { WindowList } from "./window-list.js";

/** The parts of a model that a record passes through. */
export interface IntakeParts {
  settings: ModelSettings;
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
  private readonly named: string[];
  private readonly reading: TrafficSettings;

  constructor(
    private readonly parts: IntakeParts,
    state?: LabelJoinState,
  ) {
    const { defaultLabel } = parts.settings;
    this.reading = trafficSettings(trafficOptionsOf(parts.settings.recipe));
    this.named = ["label", "prediction", "id", "scores", ...parts.settings.recipe.by];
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

  addEvent(record: unknown, clock: Clock, lenient: boolean): void {
    const { settings, gate, history, windows } = this.parts;
    const event = fieldsOf(record, this.named);
    const time = arrivalOrOwnTime(event, clock.now, !lenient);
    const classes = gate.predict(event);
    const { by } = settings.recipe;
    const place = { time, slice: by.length === 0 ? "" : sliceKey(event, by) };
    const challenges = lenient ? undefined : this.parts.challengers.read(event);
    if (isGiven(event.label)) this.addLabelled(place, classes, event, challenges);
    else if (!settings.requireId && !isGiven(event.id)) history.addGaveUp(place);
    else if (this.wait(event, place, classes, clock, challenges) === "duplicate") return;
    // State version 1 had only plain counts of traffic, and a confidence only from `score`.
    const score = lenient ? event.score : scoreOfEvent(event, classes, this.reading);
    history.addPrediction(place, { classes, score, weight: lenient ? 1 : weightOf(event.weight) });
    windows.watermark.notePrediction(time, clock.uptime);
    if (!isGiven(event.label)) windows.noteEvent(time);
  }

  addLabel(record: unknown, clock: Clock, lenient: boolean): void {
    const { id: given, label, weight } = fieldsOf(record, this.named);
    const id = idOf(given);
    const known = this.parts.ids.get(id);
    // A label that has to wait is checked now, while its sender can still be told.
    if (!known) this.parts.gate.checkLabel(label);
    else if (known.side !== "prediction" && !lenient)
      this.checkRepeat(id, label, known.side === "label" ? known.record.label : known.label);
    this.join.addLabel({ id, label, weight: isGiven(weight) && !lenient ? weightOf(weight) : undefined }, clock.uptime);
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
