import * as v from "valibot";
import { countOption } from "../base/checks.js";
import { IncompatibleMergeError, InvalidEventError, InvalidOptionError, show, showList } from "../base/errors.js";
import type { Bins } from "../histogram/bins.js";
import { classOf, scoreOf } from "./fields.js";
import { labelOption, maxBinsOption, zeroDivisionOption } from "./options.js";
import { ScoreSummary, ScoreSummarySchema } from "./score-summary.js";
import { demand } from "./snapshot.js";
import type { Label } from "./types.js";

/** A score for every class: by class name, or an array in `classes` order. */
export type ClassScores = Readonly<Record<string, number>> | ArrayLike<number>;

/** What the accumulators of many classes have in common. */
export interface ClassOptions {
  /** The classes, in report order; any other is refused. Without it they are discovered, and reported sorted. */
  classes?: readonly Label[];
  /** A class past this many is refused. Default 100,000. */
  maxClasses?: number;
  /** The size of each class's score histogram. Default 1024; Infinity is exact and unbounded. */
  maxBins?: number;
  /** What an undefined ratio counts as in macro and weighted averages: 0 (the default), 1, or NaN to leave it out. */
  zeroDivision?: number;
}

/** Checked options, with classes as text. */
export interface ClassSettings {
  readonly classes: readonly string[] | undefined;
  readonly maxClasses: number;
  readonly maxBins: number;
  readonly zeroDivision: number;
}

export const CLASS_OPTIONS = ["classes", "maxClasses", "maxBins", "zeroDivision"];

export const ClassOptionsEntries = {
  classes: v.nullable(v.array(v.string())),
  maxClasses: v.number(),
  maxBins: v.nullable(v.number()),
  zeroDivision: v.nullable(v.number()),
};

export const ClassSetEntries = { classes: v.array(v.string()), classScores: v.array(ScoreSummarySchema) };

/** Options as a snapshot holds them, ready for a constructor. */
export function restoredOptions(
  options: v.InferOutput<v.ObjectSchema<typeof ClassOptionsEntries, undefined>>,
): ClassOptions {
  const { classes, maxClasses, maxBins, zeroDivision } = options;
  return { classes: classes ?? undefined, maxClasses, maxBins: maxBins ?? Infinity, zeroDivision: zeroDivision ?? NaN };
}

/** Checks the options and fills in the defaults. */
export function classSettings({
  classes,
  maxClasses = 100_000,
  maxBins = 1024,
  zeroDivision = 0,
}: ClassOptions): ClassSettings {
  countOption("maxClasses", maxClasses);
  const names = Array.isArray(classes) ? classes.map((name) => labelOption("classes", name)) : [];
  if (
    classes !== undefined &&
    (names.length === 0 || names.length > maxClasses || new Set(names).size < names.length)
  ) {
    throw new InvalidOptionError("classes", classes, `must list from 1 to ${maxClasses} classes, each once.`);
  }
  return {
    classes: classes && Object.freeze(names),
    maxClasses,
    maxBins: maxBinsOption(maxBins),
    zeroDivision: zeroDivisionOption(zeroDivision),
  };
}

/**
 * The classes of an accumulator, numbered as they come, and each one's scores against the rest. Once an event has had
 * `scores` the set is closed: a later class would have an AUC over only some of the events.
 */
export class ClassSet {
  readonly names: string[] = [];
  /** One for each class, or none before the first `scores`. */
  private summaries: ScoreSummary[] = [];
  /** Numbers and booleans are keys beside their text, so that the hot path makes no string. */
  private readonly indexes = new Map<unknown, number>();
  private closed = false;

  constructor(private readonly settings: ClassSettings) {
    for (const name of settings.classes ?? []) this.register(name);
  }

  /** A label's class number. A new class is registered; `undo` takes that back. */
  indexOf(field: string, label: unknown): number {
    return this.indexes.get(label) ?? this.discover(field, label);
  }

  /** The scores by class number. Like `indexOf` it registers classes, and it closes the set. */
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
      for (const [name, value] of Object.entries(scores)) values[this.indexOf("scores key", name)] = value;
    }
    if (this.names.length === 0) throw new InvalidEventError("scores", scores, "is empty.");
    this.closed = true;
    return this.names.map((name, k) =>
      Number.isFinite(values[k]) ? (values[k] as number) : scoreOf(`scores[${show(name)}]`, values[k]),
    );
  }

  /** Forgets what was registered since there were `size` classes, for an event or batch that will not count. */
  undo(size: number): void {
    this.closed = this.summaries.length > 0;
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

  /** The summary of class `k`, once `readScores` has closed the set. */
  summary(k: number): ScoreSummary {
    if (this.summaries.length === 0) this.summaries = this.names.map(() => ScoreSummary.empty(this.settings.maxBins));
    return this.summaries[k];
  }

  /** Whether class `a` comes before class `b` in reports. */
  precedes(a: number, b: number): boolean {
    return this.settings.classes ? a < b : this.names[a] < this.names[b];
  }

  /** The class numbers in report order. */
  order(): number[] {
    return this.names.map((_, k) => k).sort((a, b) => (this.precedes(a, b) ? -1 : 1));
  }

  /** The names and score summaries in `order`. */
  inOrder(order: readonly number[]): { classes: string[]; summaries: ScoreSummary[] } {
    return {
      classes: order.map((k) => this.names[k]),
      summaries: this.closed ? order.map((k) => this.summaries[k]) : [],
    };
  }

  /** One class's score bins: none for a class that has had no score. */
  binsOf(label: Label): Bins {
    return this.summaries[this.indexes.get(String(label)) ?? -1]?.bins() ?? new Float64Array(0);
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
    for (const side of [this, other]) {
      if (!side.closed || side.names.length === size) continue;
      const lacking = [...this.names, ...fresh].filter((name) => !side.indexes.has(name));
      throw new IncompatibleMergeError(`Cannot merge: the scores of one do not cover ${showList(lacking)}.`);
    }
    const numbers = other.names.map((name) => this.indexes.get(name) ?? this.register(name));
    this.closed ||= other.closed;
    for (const [k, summary] of other.summaries.entries()) this.summary(numbers[k]).merge(summary);
    return numbers;
  }

  scale(factor: number): void {
    for (const summary of this.summaries) summary.scale(factor);
  }

  /** In report order, so that the order of arrival leaves no trace. */
  store(order: readonly number[]): object {
    const { classes, summaries } = this.inOrder(order);
    return { classes, classScores: summaries.map((summary) => summary.toJSON()) };
  }

  /** Fills a fresh set from a snapshot. */
  load({ classes, classScores }: v.InferOutput<v.ObjectSchema<typeof ClassSetEntries, undefined>>): void {
    if (this.settings.classes === undefined) for (const name of new Set(classes)) this.register(name);
    const agrees = classes.length === this.names.length && classes.every((name, k) => name === this.names[k]);
    demand(agrees && classes.length <= this.settings.maxClasses, "classes", classes, "does not fit the options");
    this.closed = classScores.length > 0;
    demand(!this.closed || classScores.length === classes.length, "classScores", undefined, "lacks a class");
    this.summaries = classScores.map((state, k) =>
      ScoreSummary.restore(state, this.settings.maxBins, `classScores.${k}`),
    );
  }

  private discover(field: string, label: unknown): number {
    const name = classOf(field, label);
    let index = this.indexes.get(name);
    if (index === undefined) {
      if (this.settings.classes || this.closed) {
        const which = this.settings.classes ? "the classes" : "the classes that the scores cover";
        throw new InvalidEventError(field, label, `is not one of ${which}: ${showList(this.names)}.`);
      }
      if (this.names.length >= this.settings.maxClasses) {
        throw new InvalidEventError(field, label, `is one class more than maxClasses, ${this.settings.maxClasses}.`);
      }
      index = this.register(name);
    }
    this.indexes.set(label, index);
    return index;
  }

  private register(name: string): number {
    this.indexes.set(name, this.names.length);
    return this.names.push(name) - 1;
  }
}
