import * as v from "valibot";
import { IncompatibleMergeError, InvalidEventError, InvalidOptionError, show } from "../../base/errors.js";
import { ScoreHistogram } from "../../histogram/score-histogram.js";
import { type ScoreBin, scoreBins } from "../../metrics/curves.js";
import { type PlainBatch, plainDecisions } from "../binary/binary-columns.js";
import { ClassOptionsEntries } from "../classes/class-options.js";
import { batchLength, eachEvent, type ScoreColumns } from "../shared/batch.js";
import { DECISIONS, decisionOf } from "../shared/binary-classes.js";
import { checkEvent } from "../shared/fields.js";
import type { Predictions } from "../shared/labelling.js";
import * as option from "../shared/options.js";
import { type FigureOf, type FigureOptions, type Figures, pickFigures } from "../shared/pick-figures.js";
import { restoreHistogram, ScoreSummary, ScoreSummarySchema } from "../shared/score-summary.js";
import {
  Count,
  checkCounts,
  demand,
  Pair,
  parse,
  seal,
  storedOptions,
  storedPair,
  Weight,
} from "../shared/snapshot.js";
import { addInto, addWeight, scalePairs, sizeOfPairs } from "../shared/sums.js";
import { type Accumulator, type ReportOptions, type Snapshot, TASKS, type Task } from "../shared/types.js";
import { givenReference, type Reference, unitsOf } from "./reference.js";
import {
  classReader,
  scoreOfEvent,
  type TrafficEvent,
  type TrafficOptions,
  type TrafficSettings,
  trafficSettings,
} from "./traffic-options.js";
import { byDecision, type TrafficReport, type TrafficSummary, trafficReport } from "./traffic-report.js";

/** Events as columns of one length. */
export interface TrafficBatch {
  prediction?: ArrayLike<TrafficEvent["prediction"]> | undefined;
  score?: ArrayLike<number | undefined> | undefined;
  scores?: ScoreColumns | undefined;
  weight?: ArrayLike<number | undefined> | undefined;
}

/** @internal All that a `TrafficAccumulator` has counted. Less its bins, it is JSON data. */
export interface TrafficState {
  count: number;
  scoredCount: number;
  weights: Record<(typeof GROUPS)[number], readonly (number | null)[]>;
  predicted: [string, number][];
  scores: { shift: number; bins: ArrayLike<number> };
}

/** The most classes that are told apart. */
export const MAX_PREDICTED = 100_000;
const FIELDS = ["score", "prediction", "scores", "weight"];
/** Events with a score, by their decision, and then those without. */
const GROUPS = ["unflagged", "flagged", "unscored"] as const;
const UNSCORED = 2;

const Schema = v.object({
  options: v.object({
    task: v.nullable(v.picklist(TASKS)),
    positive: v.nullable(v.string()),
    negative: v.nullable(v.string()),
    threshold: v.number(),
    ...v.pick(v.object(ClassOptionsEntries), ["classes", "other", "sparseScores"]).entries,
    maxBins: v.nullable(v.number()),
  }),
  count: Count,
  scoredCount: Count,
  weights: v.object({ unflagged: Pair, flagged: Pair, unscored: Pair }),
  predicted: v.pipe(v.array(v.strictTuple([v.string(), Weight])), v.maxLength(MAX_PREDICTED)),
  scores: v.pick(ScoreSummarySchema, ["shift", "bins"]),
});

/**
 * Folds predictions whose labels have not come. Given a labelled reference, its report says how far they have drifted
 * and estimates the figures. An estimate is blind to a change in what the inputs mean.
 *
 * @example new TrafficAccumulator().add({ score: 0.9 }).report({ reference: lastMonth }).estimated?.recall
 */
export class TrafficAccumulator implements Accumulator<TrafficEvent, TrafficReport> {
  readonly kind = "traffic";
  /** The options in force, with classes as text. */
  readonly options: TrafficSettings;
  /** @internal */
  count = 0;
  private scoredCount = 0;
  /** A weight and a sum of squares for each of `GROUPS`. */
  private readonly weights = new Float64Array(6);
  private readonly predicted = new Map<string, { weight: number; side: number }>();
  /** Against the decision in place of a label. Only its bins are read, and stored. */
  private scores: ScoreSummary;
  private classesOf: ((event: TrafficEvent) => string[]) | undefined;

  constructor(options: TrafficOptions = {}) {
    this.options = trafficSettings(options);
    this.scores = new ScoreSummary(new ScoreHistogram(this.options.maxBins, true));
  }

  add<Event extends TrafficEvent>(event: Event): this {
    const classes = this.read(event);
    this.fold(classes, scoreOfEvent(event, classes, this.options), event.weight ?? 1);
    return this;
  }

  /** Adds every row, or throws with the first bad row's `index` and adds none. */
  addBatch<Columns extends TrafficBatch>(batch: Columns): this {
    const { task, positive, threshold } = this.options;
    batchLength(batch, FIELDS);
    const plain = task === "binary" && (positive ?? batch.weight) === undefined && plainDecisions(batch, threshold);
    if (plain) return this.addPlain(plain);
    const fresh = new Set<string>();
    const rows: Parameters<TrafficAccumulator["fold"]>[] = [];
    eachEvent<TrafficEvent>(batch, FIELDS, (event) => {
      const classes = this.read(event, fresh);
      rows.push([classes, scoreOfEvent(event, classes, this.options), event.weight ?? 1]);
    });
    for (const row of rows) this.fold(...row);
    return this;
  }

  /** @internal Adds a checked event. */
  fold(classes: readonly string[], score: number | undefined, weight: number): void {
    let side = 0;
    for (const name of classes) side = this.addPredicted(name, weight);
    this.count++;
    addWeight(this.weights, score === undefined ? UNSCORED : side, weight);
    if (score === undefined) return;
    this.scoredCount++;
    this.scores.add(score, side, weight);
  }

  merge(other: this): this {
    option.checkMergeable(this, other);
    const { predicted } = this;
    const mayPass = predicted.size + other.predicted.size > MAX_PREDICTED;
    if (mayPass && new Set([...predicted.keys(), ...other.predicted.keys()]).size > MAX_PREDICTED)
      throw new IncompatibleMergeError(`Cannot merge: that makes more than ${MAX_PREDICTED} predicted classes.`);
    return this.absorb(other.state());
  }

  clone(): this {
    return new TrafficAccumulator(this.options).absorb(this.state()) as this;
  }

  scale(factor: number): this {
    scalePairs(this.weights, option.factorOption(factor));
    for (const entry of this.predicted.values()) entry.weight *= factor;
    this.scores.scale(factor);
    return this;
  }

  /** Only some of the report's fields. */
  report<Figure extends FigureOf<TrafficReport>>(
    options: ReportOptions & FigureOptions<Figure>,
  ): Figures<TrafficReport, Figure>;
  report(options?: ReportOptions): TrafficReport;
  report(options: ReportOptions = {}): object {
    option.checkReportOptions(options);
    const { reference, confidence } = options;
    const given = reference && givenReference(reference, this.options, options);
    return pickFigures(this.reportAgainst(given, confidence), options);
  }

  /** @internal `report`, for a reference that is ready. */
  reportAgainst(reference: Reference | undefined, confidence?: number): TrafficReport {
    return trafficReport(this.summary(reference?.task), reference, confidence);
  }

  /** @internal `known` settles a task that the options have left open. */
  summary(known = this.options.task): TrafficSummary {
    const { count, scoredCount, weights, predicted } = this;
    const weight = weights[0] + weights[2] + weights[4];
    const names = [...predicted.keys()];
    const task = known ?? (names.every((name) => decisionOf(name) !== undefined) ? "binary" : "multiclass");
    const shares = new Map(weight > 0 ? Array.from(predicted, ([name, of]) => [name, of.weight / weight]) : []);
    return {
      task,
      count,
      scoredCount,
      weight,
      shares: task === "binary" ? byDecision(shares) : shares,
      size: sizeOfPairs(weights),
      bins: this.scores.bins(),
      scoredSize: sizeOfPairs(weights.subarray(0, 2 * UNSCORED)),
      units: unitsOf(weights),
    };
  }

  /** @internal What a model's labelled events are a sample of. */
  predictions(task: Task): Predictions {
    const { count, weights: sums } = this;
    const own = new Map(Array.from(this.predicted, ([name, { weight }]) => [name, weight]));
    const stray = task === "binary" ? [...own.keys()].find((name) => decisionOf(name) === undefined) : undefined;
    if (stray !== undefined)
      throw new InvalidOptionError(
        "traffic",
        undefined,
        `predicts ${show(stray)}. Give it the task binary, and the same positive class.`,
      );
    const weights = task === "binary" ? byDecision(own) : own;
    return { count, weights, squares: sums[1] + sums[3] + sums[5], bins: () => this.scores.bins() };
  }

  /** The score histogram's bins, by rising score. Here `positive` is the weight that was predicted positive. */
  scoreBins(): ScoreBin[] {
    return scoreBins(this.scores.bins());
  }

  toJSON(): Snapshot {
    const { scores, predicted, ...rest } = this.state();
    return seal(this.kind, {
      options: storedOptions(this.options),
      ...rest,
      predicted: predicted.sort((a, b) => (a[0] < b[0] ? -1 : 1)),
      scores: { shift: scores.shift, bins: Array.from(scores.bins) },
    });
  }

  /** @internal Its bins hold until the next change. */
  state(): TrafficState {
    const { count, scoredCount, scores } = this;
    const [unflagged, flagged, unscored] = GROUPS.map((_, k) => storedPair(this.weights, 2 * k));
    return {
      count,
      scoredCount,
      weights: { unflagged, flagged, unscored },
      predicted: Array.from(this.predicted, ([name, { weight }]) => [name, weight]),
      scores: { shift: scores.shift, bins: scores.bins() },
    };
  }

  /** @internal Merges with no checks. The state may come from other options. */
  absorb({ count, scoredCount, weights, predicted, scores }: TrafficState): this {
    this.count += count;
    this.scoredCount += scoredCount;
    addInto(
      this.weights,
      GROUPS.flatMap((group) => weights[group].map((sum) => sum ?? Infinity)),
    );
    for (const [name, weight] of predicted) this.addPredicted(name, weight);
    const bins = scores.bins instanceof Float64Array ? scores.bins : new Float64Array(scores.bins);
    this.scores.merge(new ScoreSummary(new ScoreHistogram(Infinity, true).load(bins, scores.shift)));
    return this;
  }

  /** @internal */
  static restore(snapshot: Snapshot): TrafficAccumulator {
    const { options, ...state } = parse(Schema, snapshot);
    checkCounts(state);
    const given = Object.entries(options).map(([name, value]) => [name, value ?? undefined]);
    const restored = new TrafficAccumulator({ ...Object.fromEntries(given), maxBins: options.maxBins ?? Infinity });
    const names = state.predicted.map(([name]) => name);
    const stray = options.task === "binary" ? names.find((name) => decisionOf(name) === undefined) : undefined;
    demand(stray === undefined, "predicted class", stray, "is no decision of a binary model");
    demand(new Set(names).size === names.length, "predicted", undefined, "names a class twice");
    const histogram = restoreHistogram(new ScoreHistogram(restored.options.maxBins, true), state.scores, "scores");
    restored.absorb({ ...state, scores: { shift: 0, bins: [] } }).scores = new ScoreSummary(histogram);
    return restored;
  }

  private addPlain({ labels: decisions, scores, cells: [unflagged, , , flagged] }: PlainBatch): this {
    this.count += decisions.length;
    this.scoredCount += decisions.length;
    for (const [side, count] of [unflagged, flagged].entries()) {
      if (count > 0) this.addPredicted(DECISIONS[side], count);
      this.weights[2 * side] += count;
      this.weights[2 * side + 1] += count;
    }
    this.scores.addColumns(decisions, scores);
    return this;
  }

  /** Checks an event, and names its classes. `fresh` gathers those that a batch is about to add. */
  private read(event: TrafficEvent, fresh?: Set<string>): string[] {
    checkEvent(event);
    this.classesOf ??= classReader(this.options);
    const classes = this.classesOf(event);
    for (const name of classes) {
      if (this.predicted.has(name)) continue;
      fresh ??= new Set();
      if (this.predicted.size + fresh.add(name).size > MAX_PREDICTED)
        throw new InvalidEventError("prediction", name, `is one class more than ${MAX_PREDICTED}.`);
    }
    return classes;
  }

  /** Returns 1 if the class may stand for a positive decision, and otherwise 0. */
  private addPredicted(name: string, weight: number): number {
    let entry = this.predicted.get(name);
    if (!entry) {
      const mayBeBinary = (this.options.task ?? "binary") === "binary";
      entry = { weight: 0, side: mayBeBinary ? (decisionOf(name) ?? 0) : 0 };
      this.predicted.set(name, entry);
    }
    entry.weight += weight;
    return entry.side;
  }
}
