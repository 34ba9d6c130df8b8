import { idOf, weightOf } from "../../accumulators/shared/fields.js";
import { InvalidEventError, show } from "../../base/errors.js";
import { LabelJoin, type LabelJoinState } from "../../stream/join/label-join.js";
import type { ModelSettings } from "../config/config.js";
import type { Post } from "../ingest/commands.js";
import type { ParsedEvent, Parser } from "../ingest/record-parser.js";
import { RecordParser } from "../ingest/record-parser.js";
import type { Fields } from "../ingest/records.js";
import { ONE_EVENT_A_ROW } from "../ingest/row-lists.js";
import { SliceNames } from "../ingest/slice-names.js";
import type { History, Placed } from "../storage/cells/history.js";
import type { Labelled } from "../storage/cells/quality-rows.js";
import type { Store } from "../storage/store.js";
import type { ChallengersState, Challenges } from "./challengers.js";
import { Challengers } from "./challengers.js";
import type { ModelClassesState } from "./classes.js";
import { ModelClasses } from "./classes.js";
import { type Clock, surely } from "./clock.js";
import type { InputDiagnosticsState } from "./diagnostics.js";
import { InputDiagnostics } from "./diagnostics.js";
import type { Prediction, StoredJoinState, Truth } from "./stored-join.js";
import { labelIn, StoredJoin } from "./stored-join.js";
import type { WindowList } from "./window-list.js";

/** An `Intake` as JSON data. */
export interface IntakeState extends InputDiagnosticsState {
  slices: string[];
  gate: ModelClassesState;
  challengers: ChallengersState;
  join: LabelJoinState;
  ids: StoredJoinState;
}

/** What the records of one request share. */
export interface Batch {
  post: Post;
  clock: Clock;
  parser: Parser;
  /** What its predictions said that found their labels waiting, by id. */
  joined: Map<string, string>;
}

/** Text that is the same for two predictions when they would count the same. */
const contentOf = ({ score, slice }: Pick<Prediction, "score" | "slice">, classes: string[]): string =>
  JSON.stringify([classes, score, slice]);

const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

/** Counts one record at a time into a model's history and windows. A bad one throws `InvalidEventError`, and changes nothing. */
export class Intake {
  readonly classes: ModelClasses;
  readonly slices: SliceNames;
  readonly diagnostics: InputDiagnostics;
  readonly parser: RecordParser;
  readonly challengers: Challengers;
  readonly ids: StoredJoin;
  readonly join: LabelJoin<Prediction, Truth>;

  constructor(
    private readonly settings: ModelSettings,
    store: Store,
    private readonly history: History,
    private readonly windows: WindowList,
    state: Partial<IntakeState>,
  ) {
    const { recipe, ttl, defaultLabel } = settings;
    this.classes = new ModelClasses(recipe, history.qualityKind, state.gate);
    this.slices = new SliceNames(recipe.by, state.slices);
    this.diagnostics = new InputDiagnostics(state);
    this.ids = new StoredJoin(store, ttl, state.ids);
    this.parser = new RecordParser(settings, {
      slices: this.slices,
      storedClasses: recipe.task === "binary" ? [] : [this.classes.names, history.predictedClasses],
      hasId: (id) => this.ids.get(id) !== undefined,
      onExcused: () => this.diagnostics.excused++,
    });
    this.challengers = new Challengers(settings, history, this.parser, state.challengers);
    this.join = new LabelJoin<Prediction, Truth>(
      this.ids,
      {
        accept: (prediction, truth, classes) => this.addPair(prediction, truth, classes),
        defaultFor: ({ id }) => (defaultLabel === undefined ? undefined : { id, label: defaultLabel }),
        onUnmatched: (record, _, side) => side === "prediction" && this.giveUp(record as Prediction),
      },
      state.join,
    );
  }

  /** False if `ignore` leaves the record out. `arrived` is its time if it has none. */
  addEvent(record: unknown, batch: Batch, arrived: number): boolean {
    const { post, clock, parser } = batch;
    const { settings, history, windows } = this;
    const event = parser.event(record, post, clock.now);
    if (!event) return false;
    const { time = arrived, slice } = event;
    const classes = this.classes.predict(event);
    const place = { time, slice };
    const challenges = this.challengers.read(event, post);
    if (isGiven(event.label)) this.addLabelled(place, classes, event, challenges);
    else if (!settings.requireId && !isGiven(event.id)) history.addGaveUp(place);
    else {
      const outcome = this.wait(event, place, classes, clock, challenges);
      if (outcome === "duplicate") {
        this.checkRepeatedPrediction(event, classes, batch);
        return true;
      }
      if (outcome) batch.joined.set(idOf(event.id), contentOf(event, classes));
    }
    if (challenges) this.challengers.enrol(challenges);
    history.addPrediction(place, parser.trafficOf(event, classes));
    windows.watermark.notePrediction(time, clock.uptime);
    if (!isGiven(event.label)) windows.noteEvent(time);
    this.slices.note(slice);
    this.notice(event, clock);
    if (!isGiven(event.prediction)) this.diagnostics.lastByScore = clock.now;
    return true;
  }

  /** The same for a label. */
  addLabel(record: unknown, { post, clock, parser }: Batch): boolean {
    const fields = parser.label(record, post);
    if (!fields) return false;
    const { label, weight } = fields;
    const id = idOf(fields.id);
    const known = this.ids.get(id);
    // A label that has to wait is checked now, while its sender can still be told.
    if (!known) this.classes.checkLabel(label);
    else this.checkRepeat(id, label, labelIn(known));
    this.join.addLabel({ id, label, weight: isGiven(weight) ? weightOf(weight) : undefined }, clock.uptime);
    this.notice({ label }, clock);
    return true;
  }

  state(): IntakeState {
    return {
      ...this.diagnostics.state(),
      slices: this.slices.keys,
      gate: this.classes.state(),
      challengers: this.challengers.state(),
      join: this.join.state(),
      ids: this.ids.state(),
    };
  }

  private notice({ label, prediction }: Fields, { now }: Clock): void {
    const { settings, diagnostics } = this;
    if (settings.recipe.task !== "binary") return;
    if (isGiven(label)) diagnostics.noteName("label", label, now);
    if (isGiven(prediction)) diagnostics.noteName("prediction", prediction, now);
  }

  /** Once a prediction has its label it is no longer kept, so a repeat can be compared only while it waits, or in its batch. */
  private checkRepeatedPrediction(event: ParsedEvent, classes: string[], { post, clock, joined }: Batch): void {
    const id = idOf(event.id);
    const known = this.ids.get(id);
    const first = known?.side === "prediction" ? contentOf(known.record, known.classes) : joined.get(id);
    if (first === undefined || first === contentOf(event, classes)) return;
    const { diagnostics } = this;
    diagnostics.differing = { count: (diagnostics.differing?.count ?? 0) + 1, id, time: clock.now };
    if (post.isStrict) throw new InvalidEventError("id", id, `already has another prediction. ${ONE_EVENT_A_ROW}`);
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
    const { defaultLabel, recipe } = this.settings;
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
    this.classes.admit(event, classes);
    this.history.addLabelled(place, classes, event);
    if (challenges) this.challengers.add(place.time, [event, classes], challenges);
    this.windows.noteEvent(place.time);
  }

  private giveUp(prediction: Prediction): void {
    this.history.addGaveUp(prediction);
    this.windows.noteGaveUp(prediction.time);
  }

  /** Throws if an id's second label says something else than its first. A first that is not known passes. */
  private checkRepeat(id: string, label: unknown, first: unknown): void {
    const { classes, settings } = this;
    if (first === undefined) return;
    classes.checkLabel(label);
    if (classes.meaningOf(label) === classes.meaningOf(first)) return;
    const { defaultLabel } = settings;
    const maybeDefault = defaultLabel !== undefined && classes.meaningOf(first) === classes.meaningOf(defaultLabel);
    const origin = maybeDefault ? ", from an earlier label or as the defaultLabel once its ttl had passed" : "";
    throw new InvalidEventError("label", label, `cannot count: id ${show(id)} already has ${show(first)}${origin}.`);
  }
}
