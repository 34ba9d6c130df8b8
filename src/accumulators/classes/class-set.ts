import * as v from "valibot";
import { IncompatibleMergeError, InvalidEventError, show, showList } from "../../base/errors.js";
import { type Bins, NO_BINS } from "../../histogram/bins.js";
import { cautiousBins } from "../../metrics/overlaps.js";
import type { ScoreColumns } from "../shared/batch.js";
import { classOf, isLabel, scoreOf } from "../shared/fields.js";
import { ScoreSummary, ScoreSummarySchema } from "../shared/score-summary.js";
import { demand } from "../shared/snapshot.js";
import type { Label } from "../shared/types.js";
import type { ClassSettings } from "./class-options.js";

/** A score for every class: by class name, or an array in `classes` order. */
export type ClassScores = Readonly<Record<string, number>> | ArrayLike<number>;

export const ClassSetEntries = {
  classes: v.array(v.string()),
  classScores: v.array(ScoreSummarySchema),
  unmetScores: v.optional(ScoreSummarySchema),
};

const SPARSE = "If a class with no score has 0, set the sparseScores option.";

/**
 * The classes of an accumulator, numbered as they come, and each one's scores against the rest. Once an event has had
 * `scores` the set is closed, unless they are sparse: a later class would have an AUC over only some of the events.
 */
export class ClassSet {
  readonly names: string[] = [];
  /** Those, and then `other` if there is one. */
  readonly reported: readonly string[];
  /** Read them through `summaries`. */
  private readonly started: ScoreSummary[] = [];
  /** What a new class starts from: with sparse scores, a 0 for every event so far. Undefined before the first `scores`. */
  private unmet: ScoreSummary | undefined;
  /** Numbers and booleans are keys beside their text, so that the hot path makes no string. */
  private readonly indexes = new Map<unknown, number>();
  private closed = false;

  constructor(private readonly settings: ClassSettings) {
    for (const name of settings.classes ?? []) this.register(name);
    this.reported = settings.other === undefined ? this.names : [...this.names, settings.other];
  }

  /** A label's class number. A new class is registered; `undo` takes that back. */
  indexOf(field: string, label: unknown): number {
    return this.indexes.get(label) ?? this.discover(field, label);
  }

  /** The same for a prediction, which may be `other`. */
  indexOfPredicted(prediction: unknown): number {
    if (this.settings.other === undefined) return this.indexOf("prediction", prediction);
    return (isLabel(prediction) ? this.indexes.get(String(prediction)) : undefined) ?? this.names.length;
  }

  /** The scores by class number. Like `indexOf` it registers classes, and it may close the set. */
  readScores(scores: unknown): number[] {
    if (typeof scores !== "object" || scores === null) {
      throw new InvalidEventError("scores", scores, "is not an object or an array.");
    }
    const values: unknown[] = [];
    if (Array.isArray(scores) || ArrayBuffer.isView(scores)) {
      const list = scores as ArrayLike<unknown>;
      if (this.settings.classes === undefined) {
        throw new InvalidEventError("scores", scores, "is an array, which needs the classes option to give its order.");
      }
      if (list.length !== this.names.length) {
        throw new InvalidEventError(
          "scores",
          scores,
          `does not have one score for each of ${this.names.length} classes.`,
        );
      }
      for (let k = 0; k < list.length; k++) values.push(list[k]);
    } else {
      for (const name of Object.keys(scores)) values[this.indexOf("scores key", name)] = Reflect.get(scores, name);
    }
    if (this.settings.sparseScores) return this.names.map((name, k) => sparseScore(name, values[k]));
    if (this.names.length === 0) throw new InvalidEventError("scores", scores, `is empty. ${SPARSE}`);
    this.closed = true;
    return this.names.map((name, k) =>
      Number.isFinite(values[k]) ? (values[k] as number) : badScore(name, values[k]),
    );
  }

  /** A batch's scores by class number, as `readScores` would give each row's. Undefined unless all are finite numbers. */
  readColumns(columns: ScoreColumns): Float64Array[] | undefined {
    const lists = Object.values(columns);
    if (this.settings.sparseScores || !lists.every(areFinite)) return undefined;
    const places = Array.isArray(columns)
      ? lists.map((_, k) => k)
      : Object.fromEntries(Object.keys(columns).map((name, k) => [name, k]));
    return this.readScores(places).map((k) =>
      lists[k] instanceof Float64Array ? lists[k] : new Float64Array(lists[k]),
    );
  }

  /** Adds what `readColumns` gave, for events of weight 1. */
  addColumns(columns: readonly Float64Array[], actual: Int32Array): void {
    this.unmet ??= ScoreSummary.empty(this.settings.maxBins);
    const labels = new Uint8Array(actual.length);
    for (const [k, summary] of this.summaries.entries()) {
      for (let i = 0; i < labels.length; i++) labels[i] = +(actual[i] === k);
      summary.addColumns(labels, columns[k]);
    }
  }

  /** Forgets what was registered since there were `size` classes, for an event or batch that will not count. */
  undo(size: number): void {
    this.closed &&= this.unmet !== undefined;
    if (this.names.length === size) return;
    this.names.length = size;
    for (const [key, index] of this.indexes) if (index >= size) this.indexes.delete(key);
  }

  /** A number that rises whenever a class is registered, or the set is closed. */
  get revision(): number {
    return this.names.length + +this.closed;
  }

  /** Runs `check`, and takes back whatever it registered. */
  rehearse<T>(check: () => T): T {
    const size = this.names.length;
    try {
      return check();
    } finally {
      this.undo(size);
    }
  }

  /** Adds what `readScores` gave. A class that has been registered since has 0. */
  addScores(scores: readonly number[], actual: number | ReadonlySet<number>, weight: number): void {
    this.unmet ??= ScoreSummary.empty(this.settings.maxBins);
    const { summaries } = this;
    for (let k = 0; k < summaries.length; k++)
      summaries[k].add(
        k < scores.length ? scores[k] : 0,
        +(typeof actual === "number" ? k === actual : actual.has(k)),
        weight,
      );
    if (this.settings.sparseScores) this.unmet.add(0, 0, weight);
  }

  /** Whether class `a` comes before class `b` in reports. */
  precedes(a: number, b: number): boolean {
    return this.settings.classes ? a < b : this.names[a] < this.names[b];
  }

  /** The class numbers in report order. */
  order(): number[] {
    return this.reported.map((_, k) => k).sort((a, b) => (this.precedes(a, b) ? -1 : 1));
  }

  /** The names and score summaries in `order`. `other` is last, and has no summary. */
  inOrder(order: readonly number[]): { classes: string[]; summaries: ScoreSummary[]; hasOther: boolean } {
    const { summaries } = this;
    return {
      classes: order.map((k) => this.reported[k]),
      summaries: order.flatMap((k) => summaries[k] ?? []),
      hasOther: this.settings.other !== undefined,
    };
  }

  /** One class's scores against the rest, if it has had any. */
  summaryOf(label: Label): ScoreSummary | undefined {
    return this.summaries[this.indexes.get(String(label)) ?? -1];
  }

  /** What one class's curves are drawn from: no bins for a class that has had no score. */
  binsOf(label: Label): Bins {
    const summary = this.summaryOf(label);
    return summary ? cautiousBins(summary.detailed()) : NO_BINS;
  }

  /** Takes in the other's classes and scores, or throws and changes nothing. Returns its classes' numbers here. */
  merge(other: ClassSet): number[] {
    const fresh = other.names.filter((name) => !this.indexes.has(name));
    const size = this.names.length + fresh.length;
    if (size > this.settings.maxClasses) {
      const past = fresh[this.settings.maxClasses - this.names.length];
      throw new IncompatibleMergeError(
        `Cannot merge: class ${show(past)} would pass maxClasses, ${this.settings.maxClasses}.`,
      );
    }
    for (const side of this.settings.classes ? [] : [this, other]) {
      if (!side.closed || side.names.length === size) continue;
      const lacking = [...this.names, ...fresh].filter((name) => !side.indexes.has(name));
      throw new IncompatibleMergeError(`Cannot merge: the scores of one do not cover ${showList(lacking)}. ${SPARSE}`);
    }
    for (const name of fresh) this.register(name);
    this.closed ||= other.closed;
    if (other.unmet) {
      this.unmet ??= ScoreSummary.empty(this.settings.maxBins);
      const isNarrower = other.closed && other.names.length < this.names.length;
      const unscored = isNarrower ? other.summaries[0].atZero() : other.unmet;
      for (const [k, summary] of this.summaries.entries()) summary.merge(other.summaryOf(this.names[k]) ?? unscored);
      this.unmet.merge(other.unmet);
    }
    return other.reported.map((name) => this.indexes.get(name) ?? this.names.length);
  }

  scale(factor: number): void {
    for (const summary of this.summaries) summary.scale(factor);
    this.unmet?.scale(factor);
  }

  /** In report order, so that the order of arrival leaves no trace. */
  store(order: readonly number[]): object {
    const { classes, summaries } = this.inOrder(order);
    const unmet = this.settings.sparseScores && this.unmet && { unmetScores: this.unmet.toJSON() };
    return { classes, classScores: summaries.map((summary) => summary.toJSON()), ...unmet };
  }

  /** Fills a fresh set from a snapshot. */
  load({ classes, classScores, unmetScores }: v.InferOutput<v.ObjectSchema<typeof ClassSetEntries, undefined>>): void {
    const { maxBins, maxClasses, sparseScores } = this.settings;
    if (this.settings.classes === undefined) for (const name of new Set(classes)) this.register(name);
    const agrees = classes.length === this.reported.length && classes.every((name, k) => name === this.reported[k]);
    demand(agrees && this.names.length <= maxClasses, "classes", classes, "does not fit the options");
    const isScored = classScores.length > 0 || unmetScores !== undefined;
    if (!isScored) return;
    demand(classScores.length === this.names.length, "classScores", undefined, "lacks a class");
    demand(!sparseScores === !unmetScores, "unmetScores", undefined, "does not fit the options");
    this.closed = !sparseScores;
    this.unmet = unmetScores ? ScoreSummary.restore(unmetScores, maxBins, "unmetScores") : ScoreSummary.empty(maxBins);
    for (const [k, state] of classScores.entries())
      this.started.push(ScoreSummary.restore(state, maxBins, `classScores.${k}`));
  }

  /** One for each class, or none before the first `scores`. */
  private get summaries(): ScoreSummary[] {
    const { started, unmet } = this;
    while (unmet && started.length < this.names.length) started.push(unmet.clone());
    return started;
  }

  private discover(field: string, label: unknown): number {
    const name = classOf(field, label);
    let index = this.indexes.get(name);
    if (index === undefined) {
      if (this.settings.classes || this.closed) throw new InvalidEventError(field, label, this.refusal(field));
      if (this.names.length >= this.settings.maxClasses) {
        throw new InvalidEventError(field, label, `is one class more than maxClasses, ${this.settings.maxClasses}.`);
      }
      index = this.register(name);
    }
    this.indexes.set(label, index);
    return index;
  }

  private refusal(field: string): string {
    const listed = showList(this.names);
    if (!this.settings.classes) return `is not one of the classes that the scores cover: ${listed}. ${SPARSE}`;
    const wayOut = field === "prediction" ? " To count such predictions as wrong, set the other option." : "";
    return `is not one of the classes: ${listed}.${wayOut}`;
  }

  private register(name: string): number {
    this.indexes.set(name, this.names.length);
    return this.names.push(name) - 1;
  }
}

function areFinite(column: ArrayLike<unknown>): boolean {
  for (let i = 0; i < column.length; i++) if (!Number.isFinite(column[i])) return false;
  return true;
}

function badScore(name: string, value: unknown): number {
  if (value === undefined) throw new InvalidEventError(`scores[${show(name)}]`, value, `is missing. ${SPARSE}`);
  return scoreOf(`scores[${show(name)}]`, value);
}

function sparseScore(name: string, value: unknown): number {
  if (value === undefined || value === null) return 0;
  if (Number.isFinite(value) && (value as number) >= 0) return value as number;
  const problem = "is not a finite number from 0 up, as it must be where a class with no score has 0.";
  throw new InvalidEventError(`scores[${show(name)}]`, value, problem);
}
