import { weightOf } from "../../accumulators/shared/fields.js";
import { trafficOptionsOf } from "../../accumulators/tasks.js";
import type { TrafficSettings } from "../../accumulators/traffic/traffic-options.js";
import { scoreOfEvent, trafficSettings } from "../../accumulators/traffic/traffic-options.js";
import { InvalidEventError } from "../../base/errors.js";
import { ClassCells, type ClassField } from "../../input/class-cells.js";
import { ScoreCells } from "../../input/score-cells.js";
import type { Spellings } from "../../input/spellings.js";
import type { ModelSettings } from "../config/config.js";
import type { Predicted } from "../storage/cells/traffic.js";
import type { Post } from "./commands.js";
import { type Finder, finderOf, renamerOf } from "./field-finder.js";
import { type Fields, fieldsOf, keepable, ownTime } from "./records.js";
import { oneRowCheck } from "./row-lists.js";
import type { SliceNames } from "./slice-names.js";

/** The request's options that affect parsing. */
export type ParseOptions = Pick<Post, "type" | "isStandard" | "scoreOf" | "isStrict">;

/** What a model said of an event, read but not yet checked. */
export interface Output extends Fields {
  prediction?: unknown;
  score?: unknown;
  scores?: unknown;
}

/** An event under the usual names of fields. */
export interface ParsedEvent extends Output {
  slice: string;
  /** Its own time, if it has one. */
  time?: number;
  /** The value of the model's `cluster` field. */
  cluster?: unknown;
}

/** Turns a request's records into events and labels. A bad record throws `InvalidEventError`. */
export interface Parser {
  /** Undefined if `ignore` leaves the event out. */
  event(record: unknown, options: ParseOptions, now: number): ParsedEvent | undefined;
  /** Undefined if `ignore` leaves the label out. */
  label(record: unknown, options: ParseOptions): Fields | undefined;
  /** What an event that predicts some classes adds to the traffic. */
  trafficOf(event: ParsedEvent, classes: string[]): Predicted;
}

/** What a `RecordParser` needs to know of what is stored. */
export interface StoredNames {
  slices: SliceNames;
  /** The lists of classes that are stored. They only grow. */
  storedClasses: readonly (readonly string[])[];
  hasId(id: string): boolean;
  onExcused(): void;
}

interface Finders {
  event(record: Fields): Fields;
  /** In a record of labels. */
  label: Finder;
  by: Finder[];
}

function findersOf(by: readonly string[], fields?: Record<string, string | string[]>): Finders {
  return {
    event: renamerOf(fields),
    label: finderOf("label", fields),
    by: by.map((field) => finderOf(field, fields)),
  };
}

/** Throws for a score that the default threshold, which is for probabilities, is not meant for. */
function checkProbabilities({ score, scores }: Output): void {
  const isOutside = (value: unknown): boolean => typeof value === "number" && (value < 0 || value > 1);
  const outside = isOutside(score) ? score : scores && Object.values(scores).find(isOutside);
  if (outside === undefined) return;
  const problem =
    "is not from 0 to 1, so it cannot be cut at the default of 0.5. Set the model's threshold in the config: to 0 for logits. Or send a prediction too.";
  throw new InvalidEventError("score", outside, problem);
}

/** Reads a model's records as `input/` reads a file's cells. */
export class RecordParser implements Parser {
  private readonly classes: ClassCells;
  private readonly numbers: ScoreCells;
  private readonly read: Record<"score" | "scores" | "weight", (cell: unknown) => unknown>;
  private readonly traffic: TrafficSettings;
  private readonly own: Finders;
  private readonly standard: Finders;
  private readonly checkOneRow: (record: Fields) => void;
  private readonly findCluster: Finder | undefined;
  /** How much of each list of stored classes has been taken in. */
  private readonly caughtUp: number[];

  constructor(
    private readonly settings: ModelSettings,
    private readonly stored: StoredNames,
  ) {
    const { recipe, reading, cluster } = settings;
    const options = { ...recipe.options, ...reading, lists: recipe.task === "multilabel" };
    this.caughtUp = stored.storedClasses.map(() => 0);
    this.classes = new ClassCells(options, { isLiteral: true, catchUp: (spellings) => this.catchUp(spellings) });
    this.numbers = new ScoreCells(options, { decimal: ".", isStated: false, onExcused: stored.onExcused });
    this.read = {
      score: this.numbers.score("score"),
      scores: this.numbers.scores("scores", this.classes),
      weight: this.numbers.number("weight"),
    };
    [this.own, this.standard] = [findersOf(recipe.by, reading?.fields), findersOf(recipe.by)];
    this.traffic = trafficSettings(trafficOptionsOf(recipe));
    this.checkOneRow = oneRowCheck(reading?.fields);
    this.findCluster = cluster === undefined ? undefined : finderOf(cluster);
  }

  event(given: unknown, options: ParseOptions, now: number): ParsedEvent | undefined {
    const record = fieldsOf(given);
    const { event: rename, by } = this.findersFor(options);
    const { label, prediction, score, scores, id, weight, time, challengers } = rename(record);
    const willWait = (label ?? "") === "" && (id ?? "") !== "";
    if ((!willWait && this.isIgnored("label", label)) || this.isIgnored("prediction", prediction)) return undefined;
    if (options.isStrict && !options.isStandard) this.checkOneRow(record);
    const event = this.output(prediction, score, scores, options) as ParsedEvent;
    event.label = this.labelIn(label);
    event.id = this.idIn(id);
    event.weight = this.weightIn(weight);
    event.slice = by.length === 0 ? "" : this.stored.slices.keyOf(by.map((each) => each(record)));
    event.challengers = challengers;
    event.cluster = this.findCluster?.(record);
    event.time = ownTime(time, now);
    return event;
  }

  label(given: unknown, options: ParseOptions): Fields | undefined {
    const record = fieldsOf(given);
    const finders = this.findersFor(options);
    const label = finders.label(record);
    if (this.isIgnored("label", label)) return undefined;
    const { id, weight } = finders.event(record);
    return { id: this.idIn(id), label: this.labelIn(label), weight: this.weightIn(weight) };
  }

  trafficOf(event: ParsedEvent, classes: string[]): Predicted {
    return { classes, score: scoreOfEvent(event as never, classes, this.traffic), weight: weightOf(event.weight) };
  }

  /** What the model, or a challenger, said. A field that is not for its task is not read. */
  output(given: unknown, score: unknown, scores: unknown, { scoreOf, isStrict }: ParseOptions): Output {
    const { task, options } = this.settings.recipe;
    const name = this.classes.prediction("prediction", given);
    // An accumulator tells the number 1 from the text "1" when the positive class is a word.
    const prediction = typeof given !== "object" && name === String(given) ? given : name;
    const own = task === "multilabel" ? undefined : (this.read.score(score) as number | undefined);
    const output = {
      prediction: keepable("prediction", prediction),
      score: task === "binary" ? this.numbers.ofPositive("score", own, prediction, scoreOf) : own,
      scores: task === "binary" ? undefined : keepable("scores", this.read.scores(scores)),
    };
    const isCutByDefault = prediction === undefined && options.threshold === undefined && task !== "multiclass";
    if (isStrict && isCutByDefault) checkProbabilities(output);
    return output;
  }

  /** The ids of the records that will go through the join, as far as can be told before they are checked. */
  idsToJoin(records: readonly unknown[], options: ParseOptions): string[] {
    const rename = this.findersFor(options).event;
    const ids: string[] = [];
    for (const record of records) {
      try {
        const fields = rename(fieldsOf(record));
        const id = options.type === "labels" || (fields.label ?? "") === "" ? fields.id : undefined;
        if (typeof id === "string" || typeof id === "number") ids.push(this.classes.text("id", id));
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
      }
    }
    return ids;
  }

  private findersFor({ isStandard }: ParseOptions): Finders {
    return isStandard ? this.standard : this.own;
  }

  private isIgnored(field: ClassField, cell: unknown): boolean {
    return this.settings.reading?.ignore !== undefined && this.classes.isIgnored(field, cell);
  }

  private labelIn(cell: unknown): unknown {
    const name = keepable("label", this.classes.label("label", cell));
    return typeof cell !== "object" && name === String(cell) ? cell : name;
  }

  /** An id that is stored as it stands keeps that spelling. */
  private idIn(id: unknown): unknown {
    if (typeof id !== "string") return id;
    const usual = this.classes.text("id", keepable("id", id));
    return usual === id || this.stored.hasId(id) ? id : usual;
  }

  private weightIn(weight: unknown): unknown {
    return typeof weight === "string" ? (this.read.weight(weight) ?? weight) : weight;
  }

  private catchUp(spellings: Spellings): void {
    const { caughtUp, stored } = this;
    for (let k = 0; k < caughtUp.length; k++)
      while (caughtUp[k] < stored.storedClasses[k].length) spellings.add(stored.storedClasses[k][caughtUp[k]++]);
  }
}
