import { idOf, sliceKey, weightOf } from "../../accumulators/shared/fields.js";
import { InvalidEventError, unlessRefused } from "../../base/errors.js";
import { edgesOf } from "../../input/bands.js";
import { ClassCells, type ClassField } from "../../input/class-cells.js";
import { isMissing, isYes } from "../../input/classes.js";
import { ScoreCells } from "../../input/score-cells.js";
import type { Spellings } from "../../input/spellings.js";
import type { ModelSettings } from "../config/config.js";
import { type Challenges, type FieldValue, FLAGS } from "../storage/events/records.js";
import { challengesOf } from "./challenges.js";
import type { EventRecord, LabelRecord } from "./commands.js";
import { type Finder, finderOf, renamerOf } from "./field-finder.js";
import { OutputParser, type ParseOptions, type Predict } from "./output-parser.js";
import { type Fields, fieldsOf, keepable, ownTime } from "./records.js";
import { oneRowCheck } from "./row-lists.js";

/** Turns a request's records into events and labels. A bad record throws `InvalidEventError`. */
export interface Parser {
  /** Null if `ignore` leaves the event out. `arrived` is its time if it has none. */
  event(record: unknown, options: ParseOptions, now: number, arrived: number): EventRecord | null;
  /** Null if `ignore` leaves the label out. */
  label(record: unknown, options: ParseOptions, now: number): LabelRecord | null;
}

/** What a `RecordParser` needs to know of what is stored. */
export interface StoredNames {
  /** Every field that the model has kept, in the order of a prediction's `fields`. */
  fields: readonly string[];
  /** The lists of classes that are stored. They only grow. */
  storedClasses: readonly (readonly string[])[];
  predict: Predict;
  hasId(id: string): boolean;
}

interface Finders {
  event(record: Fields): Fields;
  /** In a record of labels. */
  label: Finder;
  kept: ((record: Fields) => FieldValue)[];
}

/** A field's value as it is kept. Throws unless it could name a slice. */
export function keptValue(field: string, value: unknown): FieldValue {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
    return keepable(field, value);
  sliceKey({ [field]: value }, [field]);
  return null;
}

/** The flags of an event that has these. */
export function flagsOf({ id, label, time }: Fields, isCut: boolean): number {
  const waiting = id === undefined ? FLAGS.neverWaits : FLAGS.waited;
  return (time === undefined ? 0 : FLAGS.hasOwnTime) | (label === undefined ? waiting : 0) | (isCut ? FLAGS.isCut : 0);
}

/** Reads a model's records as `input/` reads a file's cells. It passes on only the fields that the model names. */
export class RecordParser implements Parser {
  private readonly classes: ClassCells;
  private readonly numbers: ScoreCells;
  private readonly outputs: OutputParser;
  private readonly readWeight: (cell: unknown) => unknown;
  private readonly own: Finders;
  private readonly standard: Finders;
  private readonly checkOneRow: (record: Fields) => void;
  private readonly findCluster: Finder | undefined;
  /** How much of each list of stored classes has been taken in. */
  private readonly caughtUp: number[];
  private excused = 0;

  constructor(
    private readonly settings: ModelSettings,
    private readonly stored: StoredNames,
  ) {
    const { recipe, reading, cluster } = settings;
    const options = { ...recipe.options, ...reading, lists: recipe.task === "multilabel" };
    this.caughtUp = stored.storedClasses.map(() => 0);
    this.classes = new ClassCells(options, { isLiteral: true, catchUp: (spellings) => this.catchUp(spellings) });
    this.numbers = new ScoreCells(options, { decimal: ".", isStated: false, onExcused: () => this.excused++ });
    this.outputs = new OutputParser(recipe, this.classes, this.numbers, stored.predict);
    this.readWeight = this.numbers.number("weight");
    [this.own, this.standard] = [this.findersOf(reading?.fields), this.findersOf()];
    this.checkOneRow = oneRowCheck(reading?.fields);
    this.findCluster = cluster === undefined ? undefined : finderOf(cluster);
  }

  event(given: unknown, options: ParseOptions, now: number, arrived: number): EventRecord | null {
    const record = fieldsOf(given);
    const finders = this.findersFor(options);
    const fields = finders.event(record);
    const willWait = (fields.label ?? "") === "" && (fields.id ?? "") !== "";
    if ((!willWait && this.isIgnored("label", fields.label)) || this.isIgnored("prediction", fields.prediction))
      return null;
    if (!options.isLenient && !options.isStandard) this.checkOneRow(record);
    this.excused = 0;
    const { decision, score, scores, prediction, threshold } = this.outputs.parse(fields, options);
    const label = this.labelIn(fields.label);
    const isUnobserved = fields.unobserved !== undefined && isYes("unobserved", fields.unobserved);
    const id = this.idOfEvent(fields.id, label, isUnobserved);
    const time = ownTime(fields.time, now);
    const isCut = (prediction ?? threshold) === undefined && this.settings.recipe.task !== "multiclass";
    const warnings: string[] = [];
    return {
      id,
      time: time ?? ownTime(record.defaultTime, now) ?? arrived,
      flags: flagsOf({ id, label, time }, isCut) | (isUnobserved ? FLAGS.isUnobserved : 0),
      decision,
      score,
      scores,
      prediction,
      weight: this.weightIn(fields.weight),
      fields: finders.kept.map((read) => read(record)),
      challenges: this.challengesIn(fields, record, options, warnings),
      label,
      warnings: warnings.length > 0 ? warnings : undefined,
      excused: this.excused || undefined,
    };
  }

  label(given: unknown, options: ParseOptions, now: number): LabelRecord | null {
    const record = fieldsOf(given);
    const finders = this.findersFor(options);
    const cell = finders.label(record);
    const isWithdrawal = cell === null && options.replace;
    if (!isWithdrawal && this.isIgnored("label", cell)) return null;
    const fields = finders.event(record);
    const [id, label] = [this.idIn(fields.id), isWithdrawal ? null : this.labelIn(cell)];
    if (label === undefined) throw new InvalidEventError("label", undefined, "is missing.");
    // Most labels' times are their own, and are never used.
    const time = fields.time === undefined ? undefined : unlessRefused(() => ownTime(fields.time, now));
    return { id, label, weight: this.weightIn(fields.weight ?? undefined), time };
  }

  /** The ids of some records, as far as can be told before they are checked. */
  idsIn(records: readonly unknown[], options: ParseOptions): string[] {
    const rename = this.findersFor(options).event;
    const ids: string[] = [];
    for (const record of records) {
      try {
        const { id } = rename(fieldsOf(record));
        if (typeof id === "string" || typeof id === "number") ids.push(this.classes.text("id", id));
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
      }
    }
    return ids;
  }

  /** An id that is stored as it stands keeps that spelling. */
  idIn(id: unknown): string {
    if (typeof id !== "string") return idOf(id);
    const usual = this.classes.text("id", keepable("id", id));
    return idOf(usual === id || this.stored.hasId(id) ? id : usual);
  }

  /** An event with a label of its own counts whatever its id is. */
  private idOfEvent(id: unknown, label: unknown, isUnobserved: boolean): string | undefined {
    const isAbsent = id === undefined || id === null;
    if (label !== undefined) return isAbsent ? undefined : unlessRefused(() => this.idIn(id));
    if (isAbsent && (isUnobserved || !this.settings.requireId)) return undefined;
    if (id !== undefined) return this.idIn(id);
    const problem = "is missing, and there is no id to wait for it by. To count such events, set requireId to false.";
    throw new InvalidEventError("label", undefined, problem);
  }

  private challengesIn(
    { challengers, id }: Fields,
    record: Fields,
    options: ParseOptions,
    warnings: string[],
  ): Challenges | undefined {
    if (challengers === undefined || challengers === null) return undefined;
    const keys = { id: unlessRefused(() => this.idIn(id)), cluster: this.findCluster?.(record) };
    return challengesOf(
      challengers,
      keys,
      (fields, name) => this.outputs.parse(fields, options, name),
      options,
      warnings,
    );
  }

  private findersOf(places?: Record<string, string | string[]>): Finders {
    const { recipe, tags, bands } = this.settings;
    const keeperOf = (field: string): Finders["kept"][number] => {
      if (!recipe.by.includes(field) && !tags.includes(field)) return () => null;
      const find = finderOf(field, places);
      if (!edgesOf(bands, field)) return (record) => keptValue(field, find(record));
      const read = this.numbers.number(field);
      return (record) => (isMissing(String(find(record) ?? "")) ? null : (read(find(record)) ?? null));
    };
    return { event: renamerOf(places), label: finderOf("label", places), kept: this.stored.fields.map(keeperOf) };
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

  private weightIn(weight: unknown): number | undefined {
    if (weight === undefined) return undefined;
    return weightOf(typeof weight === "string" ? (this.readWeight(weight) ?? weight) : weight);
  }

  private catchUp(spellings: Spellings): void {
    const { caughtUp, stored } = this;
    for (let k = 0; k < caughtUp.length; k++)
      while (caughtUp[k] < stored.storedClasses[k].length) spellings.add(stored.storedClasses[k][caughtUp[k]++]);
  }
}
