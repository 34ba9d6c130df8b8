import * as v from "valibot";
import { checkNames, finiteOption } from "../../base/checks.js";
import { InvalidEventError, InvalidOptionError } from "../../base/errors.js";
import { type ClassTally, emptyTally } from "../../metrics/confusion.js";
import { type PrecisionRecallPoint, precisionRecallCurve, type RocPoint, rocCurve } from "../../metrics/curves.js";
import { asksForSupport, supportedReport } from "../labelling/supported.js";
import { eachEvent, type ScoreColumns } from "../shared/batch.js";
import { isPlainBinary } from "../shared/binary-classes.js";
import { checkEvent, noPrediction, weightOf } from "../shared/fields.js";
import * as option from "../shared/options.js";
import type { FigureOf, FigureOptions, Figures } from "../shared/pick-figures.js";
import { demand, Pair, parse, storedPair } from "../shared/snapshot.js";
import { addInto, addWeight, scalePairs } from "../shared/sums.js";
import type { Accumulator, Inspection, Label, ReportOptions, Snapshot } from "../shared/types.js";
import { ClassCore, ClassCoreEntries } from "./class-core.js";
import {
  CLASS_OPTIONS,
  type ClassOptions,
  ClassOptionsEntries,
  type ClassSettings,
  classSettings,
  restoredOptions,
} from "./class-options.js";
import type { ClassScores, ClassSet } from "./class-set.js";
import { type MultilabelReport, multilabelReport } from "./multilabel-report.js";

/** One outcome of a model that picks any number of classes. It needs a `prediction`, `scores` or both. */
export interface MultilabelEvent {
  /** The names of the classes that apply: not a vector of 0s and 1s. */
  label: readonly Label[];
  prediction?: readonly Label[] | undefined;
  scores?: ClassScores | undefined;
  weight?: number | undefined;
}

/** Events as columns of one length. */
export interface MultilabelBatch {
  label: ArrayLike<readonly Label[]>;
  prediction?: ArrayLike<readonly Label[] | undefined> | undefined;
  scores?: ScoreColumns | undefined;
  weight?: ArrayLike<number | undefined> | undefined;
}

/** How a `MultilabelAccumulator` reads its events. */
export interface MultilabelOptions extends ClassOptions {
  /** Without a prediction, each class with a score from here up is predicted. Default 0.5. */
  threshold?: number;
}

interface Reading {
  actual: Set<number>;
  predicted: Set<number>;
  scores: number[] | undefined;
  weight: number;
}

const FIELDS = ["label", "prediction", "scores", "weight"];
const [TP, FP, FN] = [0, 1, 2];

function tallyOf(cells: Float64Array | undefined): ClassTally {
  if (cells === undefined) return emptyTally();
  return { tp: cells[0], fp: cells[2], fn: cells[4], squares: { tp: cells[1], fp: cells[3], fn: cells[5] } };
}

const Schema = v.object({
  options: v.object({ ...ClassOptionsEntries, threshold: v.number() }),
  ...ClassCoreEntries,
  cells: v.array(v.nullable(v.object({ tp: Pair, fp: Pair, fn: Pair }))),
  subsets: v.object({ wrong: Pair, right: Pair }),
});

/**
 * Folds the outcomes of a model that picks any number of classes. A class named twice in a list counts once.
 *
 * @example new MultilabelAccumulator().add({ label: ["a", "b"], prediction: ["a"] }).report().hammingLoss // 0.5
 */
export class MultilabelAccumulator implements Accumulator<MultilabelEvent, MultilabelReport> {
  readonly kind = "multilabel";
  /** The options in force, with classes as text. */
  readonly options: ClassSettings & { readonly threshold: number };
  private readonly core: ClassCore;
  private readonly reader = this.read.bind(this);
  /** A weight and a sum of squares for events with a mistake, then for those without. */
  private readonly subsets = new Float64Array(4);
  /** For each class seen as a label or a prediction, the same pair for each of tp, fp and fn. */
  private readonly cells = new Map<number, Float64Array>();
  /** @internal */
  readonly classes: ClassSet;

  constructor(options: MultilabelOptions = {}) {
    checkNames(options, [...CLASS_OPTIONS, "threshold"]);
    const { threshold = option.DEFAULT_THRESHOLD } = options;
    this.options = Object.freeze({ ...classSettings(options), threshold: finiteOption("threshold", threshold) });
    if (this.options.sparseScores && threshold <= 0)
      throw new InvalidOptionError(
        "threshold",
        threshold,
        "would predict every class with no score. It must be above 0.",
      );
    this.core = new ClassCore(this.options);
    this.classes = this.core.classes;
  }

  /** @internal */
  get count(): number {
    return this.core.count;
  }

  add<Event extends MultilabelEvent>(event: Event): this {
    this.fold(this.core.accept(this.reader, event));
    return this;
  }

  /** Adds every row, or throws with the first bad row's `index` and adds none. */
  addBatch<Columns extends MultilabelBatch>(batch: Columns): this {
    this.classes.rehearse(() => eachEvent<MultilabelEvent>(batch, FIELDS, (event) => this.read(event)));
    eachEvent<MultilabelEvent>(batch, FIELDS, (event) => this.add(event));
    return this;
  }

  /** @internal Checks an event whose label is yet to come, and names its predicted classes. */
  predict(event: Omit<MultilabelEvent, "label">): string[] {
    return this.classes.rehearse(() =>
      [...this.read({ ...event, label: [] }).predicted].map((k) => this.classes.reported[k]),
    );
  }

  /** @internal Checks a label whose event is yet to come. */
  checkLabel(label: unknown): void {
    this.classes.rehearse(() => this.readList("label", label));
  }

  /** @internal Checks an event without counting it. */
  inspect(event: MultilabelEvent): Inspection {
    return this.core.inspect(() => {
      const { actual, predicted } = this.read(event);
      const isRight = actual.size === predicted.size && [...actual].every((k) => predicted.has(k));
      return { isRight, isNovel: false };
    });
  }

  merge(other: this): this {
    option.checkMergeable(this, other);
    return this.absorb(other);
  }

  /** @internal `merge` for one whose classes may be only some of those that this one declares. */
  absorb(other: this): this {
    const numbers = this.core.merge(other.core);
    for (const [k, cells] of other.cells) addInto(this.cellsOf(numbers[k]), cells);
    addInto(this.subsets, other.subsets);
    return this;
  }

  clone(): this {
    return new MultilabelAccumulator(this.options).merge(this) as this;
  }

  scale(factor: number): this {
    this.classes.scale(option.factorOption(factor));
    for (const sums of [this.subsets, ...this.cells.values()]) scalePairs(sums, factor);
    return this;
  }

  /** Only some of the report's fields. */
  report<Figure extends FigureOf<MultilabelReport>>(
    options: ReportOptions & FigureOptions<Figure>,
  ): Figures<MultilabelReport, Figure>;
  report(options?: ReportOptions): MultilabelReport;
  report(options: ReportOptions = {}): object {
    if (asksForSupport(options)) return supportedReport(this, options);
    const state = (order: number[]) => ({
      tallies: order.map((k) => tallyOf(this.cells.get(k))),
      seen: order.map((k) => this.cells.has(k)),
      subsets: this.subsets,
    });
    return this.core.report(options, state, multilabelReport);
  }

  /** The ROC curve of one class. Empty without `scores` for it. */
  rocCurve(label: Label): RocPoint[] {
    return rocCurve(this.classes.binsOf(label));
  }

  /** The precision-recall curve of one class. Empty without `scores` for it. */
  precisionRecallCurve(label: Label): PrecisionRecallPoint[] {
    return precisionRecallCurve(this.classes.binsOf(label));
  }

  toJSON(): Snapshot {
    return this.core.snapshot(this.kind, (order) => ({
      cells: order.map((k) => {
        const cells = this.cells.get(k);
        return cells ? { tp: storedPair(cells, 0), fp: storedPair(cells, 2), fn: storedPair(cells, 4) } : null;
      }),
      subsets: { wrong: storedPair(this.subsets, 0), right: storedPair(this.subsets, 2) },
    }));
  }

  /** @internal */
  static restore(snapshot: Snapshot): MultilabelAccumulator {
    const state = parse(Schema, snapshot);
    demand(state.cells.length === state.classes.length, "cells", undefined, "does not have one entry for each class");
    const restored = new MultilabelAccumulator({
      ...restoredOptions(state.options),
      threshold: state.options.threshold,
    });
    restored.core.load(state);
    for (const [k, cells] of state.cells.entries()) {
      if (cells) restored.cellsOf(k).set([...cells.tp, ...cells.fp, ...cells.fn]);
    }
    restored.subsets.set([...state.subsets.wrong, ...state.subsets.right]);
    return restored;
  }

  private read(event: MultilabelEvent): Reading {
    checkEvent(event);
    const scores = event.scores === undefined ? undefined : this.classes.readScores(event.scores);
    const actual = this.readList("label", event.label);
    const given = event.prediction !== undefined && event.prediction !== null;
    if (!given && scores === undefined) throw noPrediction("scores");
    const predicted = given
      ? this.readList("prediction", event.prediction)
      : new Set(scores?.flatMap((score, k) => (score >= this.options.threshold ? [k] : [])));
    return { actual, predicted, scores, weight: weightOf(event.weight) };
  }

  private readList(field: string, list: unknown): Set<number> {
    if (!Array.isArray(list))
      throw new InvalidEventError(field, list, list === undefined ? "is missing." : "is not an array of classes.");
    const classes = new Set(
      Array.from(list, (name) =>
        field === "label" ? this.classes.indexOf(field, name) : this.classes.indexOfPredicted(name),
      ),
    );
    // Read as names, [0, 1, 1] would quietly be the two classes "0" and "1".
    if (list.length > 2 && classes.size < list.length && list.every((label) => isPlainBinary(String(label)))) {
      throw new InvalidEventError(
        field,
        list,
        "looks like a vector of 0s and 1s. List the names of the classes that apply.",
      );
    }
    return classes;
  }

  private fold({ actual, predicted, scores, weight }: Reading): void {
    let hits = 0;
    for (const k of actual) {
      hits += +predicted.has(k);
      addWeight(this.cellsOf(k), predicted.has(k) ? TP : FN, weight);
    }
    for (const k of predicted) if (!actual.has(k)) addWeight(this.cellsOf(k), FP, weight);
    addWeight(this.subsets, +(hits === actual.size && hits === predicted.size), weight);
    this.core.count++;
    if (scores === undefined) return;
    this.core.scoredCount++;
    this.classes.addScores(scores, actual, weight);
  }

  private cellsOf(k: number): Float64Array {
    const cells = this.cells.get(k) ?? new Float64Array(6);
    this.cells.set(k, cells);
    return cells;
  }
}
