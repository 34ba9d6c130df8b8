import * as v from "valibot";
import { checkNames, countOption } from "../../base/checks.js";
import { IncompatibleMergeError, InvalidEventError } from "../../base/errors.js";
import type { ReliabilityPoint } from "../../metrics/calibration.js";
import type { Cell } from "../../metrics/confusion.js";
import {
  type PrecisionRecallPoint,
  precisionRecallCurve,
  type RocPoint,
  rocCurve,
  type ScoreBin,
  scoreBins,
} from "../../metrics/curves.js";
import { oddsAgainst } from "../../metrics/losses.js";
import { asksForSupport, supportedReport } from "../labelling/supported.js";
import { batchLength, eachEvent } from "../shared/batch.js";
import { checkEvent, noPrediction, scoreOf, weightOf } from "../shared/fields.js";
import type { ByClass, Matrix } from "../shared/labelling.js";
import * as option from "../shared/options.js";
import type { Outcomes } from "../shared/outcomes.js";
import type { FigureOf, FigureOptions, Figures } from "../shared/pick-figures.js";
import { ScoreSummary, ScoreSummarySchema } from "../shared/score-summary.js";
import { Count, demand, Pair, parse, Squares, stored, storedPair, Weight } from "../shared/snapshot.js";
import { addInto, addWeight, scalePairs, sizeOfPairs } from "../shared/sums.js";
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
import { type ClassColumns, classColumns, type MulticlassBatch } from "./multiclass-columns.js";
import { type MulticlassReport, multiclassReport } from "./multiclass-report.js";
import { MAX_CELLS, SparseMatrix } from "./sparse-matrix.js";

/** One outcome of a model that picks one class. It needs a `prediction`, `scores` or both. */
export interface MulticlassEvent {
  label: Label;
  prediction?: Label | undefined;
  scores?: ClassScores | undefined;
  /** The confidence in the prediction. Without it, that is the predicted class's entry in `scores`. */
  score?: number | undefined;
  weight?: number | undefined;
}

/** How a `MulticlassAccumulator` reads its events. */
export interface MulticlassOptions extends ClassOptions {
  /** Makes `topKAccuracy` the share of events whose label is among this many highest scores. */
  topK?: number;
}

interface Reading {
  actual: number;
  predicted: number;
  scores: number[] | undefined;
  confidence: number | undefined;
  weight: number;
}

const FIELDS = ["label", "prediction", "scores", "score", "weight"];
const TOO_MANY_CELLS = `more than ${MAX_CELLS} different pairs of label and prediction`;

const Schema = v.object({
  options: v.object({ ...ClassOptionsEntries, topK: v.nullable(v.number()) }),
  ...ClassCoreEntries,
  cells: v.array(v.strictTuple([Count, Count, Weight, Squares])),
  logLoss: Weight,
  topK: v.object({ misses: Pair, hits: Pair }),
  confidence: ScoreSummarySchema,
});

/**
 * Folds the outcomes of a model that picks one of many classes.
 *
 * @example new MulticlassAccumulator().add({ label: "cat", scores: { cat: 0.7, dog: 0.3 } }).report().accuracy // 1
 */
export class MulticlassAccumulator implements Accumulator<MulticlassEvent, MulticlassReport> {
  readonly kind = "multiclass";
  /** The options in force, with classes as text. */
  readonly options: ClassSettings & { readonly topK: number | undefined };
  private readonly core: ClassCore;
  private readonly reader = this.read.bind(this);
  private logLossSum = 0;
  /** A weight and a sum of squares for misses, then for hits. */
  private readonly topK = new Float64Array(4);
  /** @internal */
  readonly classes: ClassSet;
  private readonly confusion = new SparseMatrix();
  private confidence: ScoreSummary;

  constructor(options: MulticlassOptions = {}) {
    checkNames(options, [...CLASS_OPTIONS, "topK"]);
    const topK = options.topK === undefined ? undefined : countOption("topK", options.topK);
    this.options = Object.freeze({ ...classSettings(options), topK });
    this.core = new ClassCore(this.options);
    this.classes = this.core.classes;
    this.confidence = ScoreSummary.empty(this.options.maxBins);
  }

  /** @internal */
  get count(): number {
    return this.core.count;
  }

  add<Event extends MulticlassEvent>(event: Event): this {
    this.fold(this.core.accept(this.reader, event));
    return this;
  }

  /** Adds every row, or throws with the first bad row's `index` and adds none. */
  addBatch<Columns extends MulticlassBatch>(batch: Columns): this {
    // Only a batch that could reach the cell limit pays for a trial on a copy.
    const trial = this.confusion.size + (batch?.label?.length ?? 0) > MAX_CELLS ? this.clone() : undefined;
    const columns = !trial && classColumns(batch, batchLength(batch, FIELDS), this.classes);
    if (columns) return this.addColumns(columns);
    this.classes.rehearse(() =>
      eachEvent<MulticlassEvent>(batch, FIELDS, (event) => (trial ? trial.add(event) : this.read(event))),
    );
    eachEvent<MulticlassEvent>(batch, FIELDS, (event) => this.fold(this.read(event)));
    return this;
  }

  /** @internal Checks an event whose label is yet to come, and names its predicted class. */
  predict(event: Omit<MulticlassEvent, "label">): string[] {
    return this.classes.rehearse(() => {
      weightOf(event.weight);
      const scores = event.scores === undefined ? undefined : this.classes.readScores(event.scores);
      return [this.classes.reported[this.predicted(event, scores)]];
    });
  }

  /** @internal Checks a label whose event is yet to come. */
  checkLabel(label: unknown): void {
    this.classes.rehearse(() => this.classes.indexOf("label", label));
  }

  /** @internal Checks an event without counting it. */
  inspect(event: MulticlassEvent): Inspection {
    return this.core.inspect(() => {
      const { actual, predicted } = this.read(event);
      return {
        isRight: actual === predicted,
        isNovel: !this.confusion.has(actual, predicted),
      };
    });
  }

  /** @internal */
  matrix(): Matrix {
    const names = this.classes.reported;
    return { names, cells: this.confusion.cells(names.map((_, k) => k)) };
  }

  /** @internal A copy with a factor on each predicted class's events. Scores are not kept by prediction, so it has none. */
  reweighted(weights: ByClass): MulticlassAccumulator {
    const [copy, { names, cells }] = [this.clone().scale(0), this.matrix()];
    const numbers = new Map(copy.classes.reported.map((name, k) => [name, k]));
    const numberOf = (k: number): number => numbers.get(names[k]) as number;
    for (const { actual, predicted, weight, squares } of cells) {
      const factor = weights.get(names[predicted]) ?? 1;
      copy.confusion.add(numberOf(actual), numberOf(predicted), weight * factor, squares * factor ** 2);
    }
    copy.core.scoredCount = 0;
    return copy;
  }

  /** @internal What unlabelled traffic is compared with. */
  outcomes(): Outcomes {
    const { names, cells } = this.matrix();
    const predicted = names.map((name): [string, number] => [name, 0]);
    const pairs = new Float64Array(4);
    for (const cell of cells) {
      const at = 2 * +(cell.actual === cell.predicted);
      predicted[cell.predicted][1] += cell.weight;
      pairs[at] += cell.weight;
      pairs[at + 1] += cell.squares;
    }
    return { predicted, size: sizeOfPairs(pairs), scores: this.confidence, weights: [pairs[0], pairs[2]] };
  }

  merge(other: this): this {
    option.checkMergeable(this, other);
    return this.absorb(other);
  }

  /** @internal `merge` for one whose classes may be only some of those that this one declares. */
  absorb(other: this): this {
    if (this.confusion.size + other.confusion.size > MAX_CELLS) {
      const numbers = this.clone().classes.merge(other.classes);
      const fresh = other.confusion.cells(numbers).filter((cell) => !this.confusion.has(cell.actual, cell.predicted));
      if (this.confusion.size + fresh.length > MAX_CELLS)
        throw new IncompatibleMergeError(`Cannot merge: that makes ${TOO_MANY_CELLS}.`);
    }
    const cells = other.confusion.cells(this.core.merge(other.core));
    for (const { actual, predicted, weight, squares } of cells) this.confusion.add(actual, predicted, weight, squares);
    this.logLossSum += other.logLossSum;
    addInto(this.topK, other.topK);
    this.confidence.merge(other.confidence);
    return this;
  }

  clone(): this {
    return new MulticlassAccumulator(this.options).merge(this) as this;
  }

  scale(factor: number): this {
    scalePairs(this.topK, option.factorOption(factor));
    this.logLossSum *= factor;
    for (const part of [this.confusion, this.classes, this.confidence]) part.scale(factor);
    return this;
  }

  /** Only some of the report's fields. */
  report<Figure extends FigureOf<MulticlassReport>>(
    options: ReportOptions & FigureOptions<Figure>,
  ): Figures<MulticlassReport, Figure>;
  report(options?: ReportOptions): MulticlassReport;
  report(options: ReportOptions = {}): object {
    if (asksForSupport(options)) return supportedReport(this, options);
    const { confidence, logLossSum, topK } = this;
    const state = (order: number[]) => ({ cells: this.cellsIn(order), confidence, logLossSum, topK });
    return this.core.report(options, state, multiclassReport);
  }

  /** How often the prediction was right in each tenth of the confidence. Empty unless all of it is in [0, 1]. */
  reliabilityCurve(): ReliabilityPoint[] {
    return this.confidence.reliabilityCurve();
  }

  /** The ROC curve of one class against the rest. Empty without `scores` for it. */
  rocCurve(label: Label): RocPoint[] {
    return rocCurve(this.classes.binsOf(label));
  }

  /** The precision-recall curve of one class against the rest. Empty without `scores` for it. */
  precisionRecallCurve(label: Label): PrecisionRecallPoint[] {
    return precisionRecallCurve(this.classes.binsOf(label));
  }

  /** The confidence histogram's bins, by rising score. Here `positive` is the weight of right predictions. */
  scoreBins(): ScoreBin[] {
    return scoreBins(this.confidence.bins());
  }

  toJSON(): Snapshot {
    return this.core.snapshot(this.kind, (order) => ({
      cells: this.cellsIn(order).map((cell) => [cell.actual, cell.predicted, cell.weight, stored(cell.squares)]),
      logLoss: this.logLossSum,
      topK: { misses: storedPair(this.topK, 0), hits: storedPair(this.topK, 2) },
      confidence: this.confidence.toJSON(),
    }));
  }

  /** @internal */
  static restore(snapshot: Snapshot): MulticlassAccumulator {
    const state = parse(Schema, snapshot);
    const restored = new MulticlassAccumulator({
      ...restoredOptions(state.options),
      topK: state.options.topK ?? undefined,
    });
    restored.core.load(state);
    for (const cell of state.cells) {
      const known = Math.max(cell[0], cell[1]) < state.classes.length;
      demand(known && !restored.confusion.has(cell[0], cell[1]), "cells entry", cell, "repeats or names no class");
      restored.confusion.add(...cell);
    }
    restored.logLossSum = state.logLoss;
    restored.topK.set([...state.topK.misses, ...state.topK.hits]);
    restored.confidence = ScoreSummary.restore(state.confidence, restored.options.maxBins, "confidence");
    return restored;
  }

  private addColumns({ actual, predicted, scores: columns }: ClassColumns): this {
    this.classes.addColumns(columns, actual);
    const row = columns.map(() => 0.5);
    for (let i = 0; i < actual.length; i++) {
      for (let k = 0; k < row.length; k++) row[k] = columns[k][i];
      this.fold({
        actual: actual[i],
        predicted: predicted[i],
        scores: undefined,
        confidence: row[predicted[i]] ?? 0,
        weight: 1,
      });
      this.judgeScores(row, actual[i], 1);
    }
    return this;
  }

  /** Checks all of an event. */
  private read(event: MulticlassEvent): Reading {
    checkEvent(event);
    const scores = event.scores === undefined ? undefined : this.classes.readScores(event.scores);
    const actual = this.classes.indexOf("label", event.label);
    const predicted = this.predicted(event, scores);
    const weight = weightOf(event.weight);
    if (this.confusion.size >= MAX_CELLS && !this.confusion.has(actual, predicted)) {
      throw new InvalidEventError("prediction", event.prediction, `makes ${TOO_MANY_CELLS}.`);
    }
    return { actual, predicted, scores, confidence: event.score ?? (scores && (scores[predicted] ?? 0)), weight };
  }

  private fold({ actual, predicted, scores, confidence, weight }: Reading): void {
    this.core.count++;
    this.confusion.add(actual, predicted, weight, weight * weight);
    if (confidence === undefined) return;
    this.core.scoredCount++;
    this.confidence.add(confidence, +(actual === predicted), weight);
    if (!scores) return;
    this.classes.addScores(scores, actual, weight);
    this.judgeScores(scores, actual, weight);
  }

  private predicted({ prediction, score }: Omit<MulticlassEvent, "label">, scores: number[] | undefined): number {
    if (score !== undefined) scoreOf("score", score);
    const { other, sparseScores } = this.options;
    // With nothing else to go by, null is a model's answer that could not be read.
    const isAnswer = prediction === null ? other !== undefined && !scores : prediction !== undefined;
    if (isAnswer) return this.classes.indexOfPredicted(prediction);
    if (scores === undefined) throw noPrediction("scores");
    const best = scores.reduce((most, _, k) => (this.outranks(scores, k, most) ? k : most), 0);
    if (!sparseScores || scores[best] > 0) return best;
    throw new InvalidEventError("prediction", undefined, "is missing, and no class has a score above 0.");
  }

  private outranks(scores: number[], a: number, b: number): boolean {
    return scores[a] > scores[b] || (scores[a] === scores[b] && this.classes.precedes(a, b));
  }

  /** Adds to the log loss and to top-k accuracy. */
  private judgeScores(scores: number[], actual: number, weight: number): void {
    const { topK, sparseScores } = this.options;
    const own = scores[actual] ?? 0;
    this.logLossSum += weight * Math.log1p(oddsAgainst(own, 1));
    if (topK === undefined) return;
    let ahead = 0;
    for (let k = 0; k < scores.length; k++) ahead += +this.outranks(scores, k, actual);
    // A sparse 0 ties with any number of classes that have yet to appear.
    addWeight(this.topK, +(ahead < topK && !(sparseScores && own === 0)), weight);
  }

  private cellsIn(order: readonly number[]): Cell[] {
    const ranks = order.slice();
    for (const [rank, k] of order.entries()) ranks[k] = rank;
    return this.confusion.cells(ranks).sort((a, b) => a.actual - b.actual || a.predicted - b.predicted);
  }
}
