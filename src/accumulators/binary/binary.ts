import * as v from "valibot";
import { checkNames, finiteOption, numberOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import { type Bins, concat } from "../../histogram/bins.js";
import { sum } from "../../metrics/arithmetic.js";
import type { ReliabilityPoint } from "../../metrics/calibration.js";
import * as curves from "../../metrics/curves.js";
import { cautiousBins } from "../../metrics/overlaps.js";
import { asksForSupport, supportedReport } from "../labelling/supported.js";
import { atRow, batchLength } from "../shared/batch.js";
import { type BinaryClasses, DECISIONS, sideOf } from "../shared/binary-classes.js";
import { checkEvent, noPrediction, scoreOf, weightOf } from "../shared/fields.js";
import type { ByClass, Matrix } from "../shared/labelling.js";
import * as option from "../shared/options.js";
import type { Outcomes } from "../shared/outcomes.js";
import { type FigureOf, type FigureOptions, type Figures, pickFigures } from "../shared/pick-figures.js";
import { ScoreSummary, ScoreSummarySchema } from "../shared/score-summary.js";
import { weighedBySide } from "../shared/score-weights.js";
import { Count, checkCounts, Pair, parse, seal, storedOptions, storedPair, Weight } from "../shared/snapshot.js";
import { addInto, addWeight, scalePairs, sizeOfPairs } from "../shared/sums.js";
import type { Accumulator, Label, ReportOptions, Snapshot } from "../shared/types.js";
import { cellsOfPlain, type PlainBatch, plainBatch, plainGroups } from "./binary-columns.js";
import { binaryFigures, needOnlyAuc } from "./binary-figures.js";
import { type BinaryReport, binaryReport, matrixOf } from "./binary-report.js";
import { LiveAuc } from "./live-auc.js";

/** One outcome of a two-class model. It needs a `prediction`, a `score` or both. Other fields are ignored. */
export interface BinaryEvent {
  label: Label;
  prediction?: Label | undefined;
  /** Any finite number; higher means more likely positive. */
  score?: number | undefined;
  weight?: number | undefined;
}

/** Events as columns of one length. */
export interface BinaryBatch {
  label: ArrayLike<Label>;
  prediction?: ArrayLike<Label | undefined> | undefined;
  score?: ArrayLike<number | undefined> | undefined;
  weight?: ArrayLike<number | undefined> | undefined;
}

/** How a `BinaryAccumulator` reads its events. */
export interface BinaryOptions {
  /** The positive class; every other label is negative. Without it, labels must be 1, true, 0, -1 or false. */
  positive?: Label;
  /** The negative class. With it, any third label is refused. */
  negative?: Label;
  /** Without a prediction, a score from here up is positive. Default 0.5. */
  threshold?: number;
  /** The size of the score histogram. Default 4096; Infinity is exact and unbounded. */
  maxBins?: number;
}

const FIELDS = ["label", "prediction", "score", "weight"];

const Schema = v.object({
  options: v.object({
    positive: v.nullable(v.string()),
    negative: v.nullable(v.string()),
    threshold: v.number(),
    maxBins: v.nullable(v.number()),
  }),
  count: Count,
  scoredCount: Count,
  unscoredWeight: Weight,
  cells: v.object({ tn: Pair, fp: Pair, fn: Pair, tp: Pair }),
  scores: ScoreSummarySchema,
});

/** With so many rows to a slice, it pays to gather each slice's first: its histogram then stays in the processor's cache. */
const ROWS_WORTH_GROUPING = 256;

/**
 * Folds the outcomes of a two-class model in bounded memory.
 *
 * @example new BinaryAccumulator({ positive: "spam" }).add({ label: "spam", score: 0.9 }).report().recall // 1
 */
export class BinaryAccumulator implements Accumulator<BinaryEvent, BinaryReport> {
  readonly kind = "binary";
  /** The options in force, with classes as text. */
  readonly options: BinaryClasses & { readonly threshold: number; readonly maxBins: number };
  /** @internal */
  count = 0;
  private scoredCount = 0;
  private unscoredWeight = 0;
  /** A weight and a sum of squares for each of tn, fp, fn and tp. */
  private readonly cells = new Float64Array(8);
  private scores: ScoreSummary;
  /** It follows single events. Any other change to the scores drops it. */
  private live: LiveAuc | undefined = undefined;

  constructor(options: BinaryOptions = {}) {
    checkNames(options, ["positive", "negative", "threshold", "maxBins"]);
    const { threshold = option.DEFAULT_THRESHOLD, maxBins = 4096 } = options;
    const positive = options.positive === undefined ? undefined : option.labelOption("positive", options.positive);
    const negative = options.negative === undefined ? undefined : option.labelOption("negative", options.negative);
    if (negative !== undefined && (positive === undefined || positive === negative)) {
      throw new InvalidOptionError("negative", options.negative, "needs another class in the positive option.");
    }
    this.options = Object.freeze({
      positive,
      negative,
      threshold: finiteOption("threshold", threshold),
      maxBins: option.maxBinsOption(maxBins),
    });
    this.scores = ScoreSummary.empty(this.options.maxBins);
  }

  add<Event extends BinaryEvent>(event: Event): this {
    this.fold(this.cellOf(event), event.score, weightOf(event.weight));
    return this;
  }

  /** @internal Checks all of an event but its weight, and gives twice its label plus its prediction. */
  cellOf(event: BinaryEvent): number {
    checkEvent(event);
    // A shift, since V8 guards a product against -0 with a branch on the label.
    return (sideOf("label", event.label, this.options) << 1) | this.predictedSide(event.prediction, event.score);
  }

  /** Adds every row, or throws with the first bad row's `index` and adds none. */
  addBatch<Columns extends BinaryBatch>(batch: Columns): this {
    const plain = this.asPlain(batch);
    if (plain) return this.addPlain(plain);
    this.addChecked(batch);
    return this;
  }

  /** @internal `addBatch`, which also adds each row to its slice. `numbers` has each one's place among the slices, which are made only once all is checked. */
  addWithSlices(batch: BinaryBatch, numbers: Int32Array, slicesOf: () => BinaryAccumulator[]): void {
    const { threshold } = this.options;
    const plain = this.asPlain(batch);
    if (plain) this.addPlain(plain);
    const cells = plain ? cellsOfPlain(plain, threshold) : this.addChecked(batch);
    const slices = slicesOf();
    if (plain && cells.length >= ROWS_WORTH_GROUPING * slices.length)
      for (const [k, group] of plainGroups(plain, cells, numbers, slices.length).entries()) slices[k].addPlain(group);
    else
      for (let i = 0; i < cells.length; i++)
        slices[numbers[i]].fold(cells[i], batch.score?.[i], batch.weight?.[i] ?? 1);
  }

  /** @internal Checks an event whose label is yet to come, and names its predicted class. */
  predict(event: Omit<BinaryEvent, "label">): string[] {
    weightOf(event.weight);
    return [DECISIONS[this.predictedSide(event.prediction, event.score)]];
  }

  /** @internal Checks a label whose event is yet to come. */
  checkLabel(label: unknown): void {
    sideOf("label", label, this.options);
  }

  /** @internal What unlabelled traffic is compared with. */
  outcomes(): Outcomes {
    const { cells, scores } = this;
    const predicted = DECISIONS.map((name, side): [string, number] => [name, cells[side * 2] + cells[side * 2 + 4]]);
    return { predicted, size: sizeOfPairs(cells), scores, weights: [cells[0] + cells[2], cells[4] + cells[6]] };
  }

  /** @internal */
  matrix(): Matrix {
    return { names: DECISIONS, cells: matrixOf(this.cells) };
  }

  /** @internal A copy with a factor on each decision's events. It has scores only if the decisions follow from them. */
  reweighted(weights: ByClass): BinaryAccumulator {
    const [copy, { cells, scores }] = [this.clone(), this];
    const factors = DECISIONS.map((name) => weights.get(name) ?? 1);
    for (let cell = 0; cell < 4; cell++) scalePairs(copy.cells.subarray(2 * cell, 2 * cell + 2), factors[cell & 1]);
    const weigh = (bins: Bins): Bins | undefined =>
      weighedBySide(bins, this.options.threshold, [cells[2], cells[6]], factors);
    const matrix = matrixOf(copy.cells);
    if (this.unscoredWeight === 0 && weigh(scores.bins()) && weigh(concat(Object.values(scores.detailed())))) {
      const unit = Math.max(...matrix.map(({ weight, squares }) => squares / weight || 0));
      copy.scores = scores.weighed((bins) => weigh(bins) ?? bins.slice(), unit);
    } else {
      copy.forgetScores();
      copy.unscoredWeight = sum(matrix, ({ weight }) => weight);
    }
    return copy;
  }

  /** @internal Drops the scores, so that merges and reports cost little. The confusion matrix stays. */
  forgetScores(): void {
    this.unscoredWeight += this.scores.weight;
    this.scoredCount = 0;
    this.scores = ScoreSummary.empty(this.options.maxBins);
    this.live = undefined;
  }

  /** @internal Adds a checked event. */
  fold(cell: number, score: number | undefined, weight: number): void {
    this.count++;
    addWeight(this.cells, cell, weight);
    if (score === undefined) {
      this.unscoredWeight += weight;
    } else {
      this.scoredCount++;
      this.scores.add(score, cell >> 1, weight);
      this.live?.add(score, cell >> 1, weight);
    }
  }

  /** @internal `fold` for columns that have been checked whole, and have no weights. */
  addPlain({ labels, scores, cells }: PlainBatch): this {
    this.count += labels.length;
    this.scoredCount += labels.length;
    for (const [cell, count] of cells.entries()) {
      this.cells[cell * 2] += count;
      this.cells[cell * 2 + 1] += count;
    }
    this.scores.addColumns(labels, scores);
    this.live = undefined;
    return this;
  }

  merge(other: this): this {
    option.checkMergeable(this, other);
    this.addCounts(other);
    this.scores.merge(other.scores);
    this.live = undefined;
    return this;
  }

  clone(): this {
    const copy = new BinaryAccumulator(this.options);
    copy.addCounts(this);
    copy.scores = this.scores.clone();
    return copy as this;
  }

  scale(factor: number): this {
    scalePairs(this.cells, option.factorOption(factor));
    this.unscoredWeight *= factor;
    this.scores.scale(factor);
    this.live = undefined;
    return this;
  }

  /** Only some of the report's fields. Read often, they cost far less than the whole. */
  report<Figure extends FigureOf<BinaryReport>>(
    options: ReportOptions & FigureOptions<Figure>,
  ): Figures<BinaryReport, Figure>;
  report(options?: ReportOptions): BinaryReport;
  report(options: ReportOptions = {}): object {
    if (asksForSupport(options)) return supportedReport(this, options);
    option.checkReportOptions(options);
    const state = { count: this.count, scoredCount: this.scoredCount, cells: this.cells };
    if (!options.figures || !needOnlyAuc(options.figures))
      return pickFigures(binaryReport(state, this.scores, options), options);
    this.live ??= new LiveAuc(this.scores, this.options.maxBins);
    return binaryFigures(state, this.live, options);
  }

  /** @internal What curves are drawn from, and thresholds chosen from. */
  thresholdBins(): Bins {
    return cautiousBins(this.scores.detailed());
  }

  /** Points from (0, 0) at threshold Infinity to (1, 1): exact or, inside a crowd, never too good. Empty without scores. */
  rocCurve(): curves.RocPoint[] {
    return curves.rocCurve(this.thresholdBins());
  }

  /** The same points as precision and recall, from the highest threshold down. */
  precisionRecallCurve(): curves.PrecisionRecallPoint[] {
    return curves.precisionRecallCurve(this.thresholdBins());
  }

  /** The counts had `threshold` been used. `unplaced` is the weight with no score or in a bin that it cuts. */
  confusionAt(threshold: number): curves.ConfusionAt {
    const cut = numberOption("threshold", threshold, "a number", (n) => !Number.isNaN(n));
    const { bins, loose } = this.scores.detailed();
    const counts = curves.confusionAt(concat([bins, loose]), cut);
    return { ...counts, unplaced: counts.unplaced + this.unscoredWeight };
  }

  /**
   * The threshold that serves a goal best on the scored events, or undefined when none meets it.
   *
   * @example accumulator.bestThreshold({ maxFalsePositiveRate: 0.01 })?.threshold
   */
  bestThreshold(goal: curves.ThresholdGoal = "f1"): curves.OperatingPoint | undefined {
    option.checkGoal(goal);
    return curves.bestThreshold(this.thresholdBins(), goal);
  }

  /** How often the label was positive in each tenth of the scores. Empty unless every score is in [0, 1]. */
  reliabilityCurve(): ReliabilityPoint[] {
    return this.scores.reliabilityCurve();
  }

  /** The score histogram's bins, by rising score. */
  scoreBins(): curves.ScoreBin[] {
    return curves.scoreBins(this.scores.bins());
  }

  toJSON(): Snapshot {
    const { count, scoredCount, unscoredWeight } = this;
    const [tn, fp, fn, tp] = [0, 2, 4, 6].map((at) => storedPair(this.cells, at));
    const state = { count, scoredCount, unscoredWeight, cells: { tn, fp, fn, tp }, scores: this.scores.toJSON() };
    return seal(this.kind, { options: storedOptions(this.options), ...state });
  }

  /** @internal */
  static restore(snapshot: Snapshot): BinaryAccumulator {
    const { options, count, scoredCount, unscoredWeight, cells, scores } = parse(Schema, snapshot);
    checkCounts({ count, scoredCount });
    const restored = new BinaryAccumulator({
      positive: options.positive ?? undefined,
      negative: options.negative ?? undefined,
      threshold: options.threshold,
      maxBins: options.maxBins ?? Infinity,
    });
    restored.count = count;
    restored.scoredCount = scoredCount;
    restored.unscoredWeight = unscoredWeight;
    restored.cells.set([...cells.tn, ...cells.fp, ...cells.fn, ...cells.tp]);
    restored.scores = ScoreSummary.restore(scores, restored.options.maxBins, "scores");
    return restored;
  }

  /** @internal Checks what a model said of an event, and gives 1 if that is positive. */
  predictedSide(prediction: unknown, score: unknown): number {
    const byScore = score === undefined ? -1 : +(scoreOf("score", score) >= this.options.threshold);
    if (prediction !== undefined && prediction !== null) return sideOf("prediction", prediction, this.options);
    if (byScore < 0) throw noPrediction("score");
    return byScore;
  }

  private asPlain(batch: BinaryBatch): PlainBatch | undefined {
    batchLength(batch, FIELDS);
    const { positive, threshold } = this.options;
    return batch.weight === undefined && positive === undefined ? plainBatch(batch, threshold) : undefined;
  }

  /** Checks every row, then adds them all, and returns each one's cell. */
  private addChecked({ label, prediction, score, weight }: BinaryBatch): Uint8Array {
    const { length } = label;
    const cells = new Uint8Array(length);
    let i = 0;
    try {
      for (; i < length; i++) {
        cells[i] = (sideOf("label", label[i], this.options) << 1) | this.predictedSide(prediction?.[i], score?.[i]);
        if (weight !== undefined) weightOf(weight[i]);
      }
    } catch (error) {
      throw atRow(error, i);
    }
    for (i = 0; i < length; i++) this.fold(cells[i], score?.[i], weight?.[i] ?? 1);
    return cells;
  }

  private addCounts(other: BinaryAccumulator): void {
    this.count += other.count;
    this.scoredCount += other.scoredCount;
    this.unscoredWeight += other.unscoredWeight;
    addInto(this.cells, other.cells);
  }
}

/** @internal Whether an accumulator is a `BinaryAccumulator` and no subclass, so that its methods can be passed by. */
export const isPlainlyBinary = (accumulator: object): accumulator is BinaryAccumulator =>
  accumulator.constructor === BinaryAccumulator;
