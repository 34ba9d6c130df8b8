import * as v from "valibot";
import { type Bins, concat, type Detailed, findFault, NO_BINS } from "../../histogram/bins.js";
import { findDetailFault } from "../../histogram/detail.js";
import { MAX_SHIFT } from "../../histogram/key.js";
import { ScoreHistogram } from "../../histogram/score-histogram.js";
import { RUN, type Scored } from "../../histogram/table.js";
import { expectedCalibrationError, type ReliabilityPoint, reliabilityCurve } from "../../metrics/calibration.js";
import { likeliestBins, withBounds } from "../../metrics/overlaps.js";
import { type Ranking, ranking } from "../../metrics/ranking.js";
import { kishSize, sizeFromError } from "../../metrics/sample-size.js";
import { addSums, PLACES } from "./score-sums.js";
import { Count, demand, Squares, stored, Weight } from "./snapshot.js";
import { scaleSquares } from "./sums.js";

const { TALLY_LENGTH, LOG_LOSS, SQUARED_ERROR, WEIGHTS, SQUARES, ODDS, OUTSIDE, SUMS_LENGTH } = PLACES;
const queueOf = (length: number): Scored => ({
  labels: new Uint8Array(length),
  scores: new Float64Array(length),
  weights: undefined,
});
const NO_QUEUE = queueOf(0);

const isFiniteList = (value: unknown): boolean =>
  value instanceof Float64Array || (Array.isArray(value) && value.every(Number.isFinite));

/** A schema for each of some 16,000 numbers would be most of the cost of a restore. */
const Numbers = v.union([v.custom<number[]>(isFiniteList), v.array(v.pipe(v.number(), v.finite()))]);

function listOf(bins: Bins): number[] {
  const list: number[] = [];
  for (let at = 0; at < bins.length; at++) list.push(bins[at]);
  return list;
}

export const ScoreSummarySchema = v.object({
  shift: v.pipe(Count, v.maxValue(MAX_SHIFT)),
  bins: Numbers,
  detail: v.optional(v.object({ bins: Numbers, loose: Numbers })),
  weights: v.strictTuple([Weight, Weight]),
  squares: v.strictTuple([Squares, Squares]),
  probabilities: v.boolean(),
  logLoss: Weight,
  squaredError: Weight,
  calibration: v.pipe(v.array(Weight), v.length(TALLY_LENGTH)),
});

/** Fills an empty histogram from a snapshot's `field`, if that is one that a histogram could have made. */
export function restoreHistogram(
  histogram: ScoreHistogram,
  state: Pick<v.InferOutput<typeof ScoreSummarySchema>, "shift" | "bins" | "detail">,
  field: string,
): ScoreHistogram {
  const { maxBins } = histogram;
  const bins = new Float64Array(state.bins);
  const fault = findFault(bins, state.shift);
  demand(fault === undefined, `${field}.bins`, undefined, fault ?? "");
  demand(bins.length <= maxBins * 4, `${field}.bins`, undefined, `has ${bins.length / 4} bins, more than maxBins`);
  const parts = state.detail && {
    bins: new Float64Array(state.detail.bins),
    loose: new Float64Array(state.detail.loose),
  };
  const detailFault = parts && (state.shift > 0 ? findDetailFault(bins, parts, maxBins) : "is of bins that are exact");
  demand(detailFault === undefined, `${field}.detail`, undefined, detailFault ?? "");
  return histogram.load(bins, state.shift, parts);
}

/** A ranking, with the effective sample size of its AUC. */
export interface SizedRanking extends Ranking {
  size: number;
}

/** All that is kept of scores against one yes-or-no outcome: the histogram, the losses and the calibration tally. */
export class ScoreSummary {
  private readonly tally = new Float64Array(SUMS_LENGTH);
  /** Events wait here until there is a run of them, or a read. The first run is a long one. It has `weights` once one is not 1. */
  private queue = NO_QUEUE;
  private queued = 0;

  constructor(private readonly folded: ScoreHistogram) {}

  static empty(maxBins: number): ScoreSummary {
    return new ScoreSummary(new ScoreHistogram(maxBins));
  }

  /** `positive` is 0 or 1, and the rest has been checked. */
  add(score: number, positive: number, weight: number): void {
    if (weight === 0) return;
    if (this.queued === this.queue.labels.length) this.makeRoom();
    const { queue, queued } = this;
    queue.labels[queued] = positive;
    queue.scores[queued] = score;
    if (weight !== 1 || queue.weights !== undefined) {
      queue.weights ??= new Float64Array(queue.labels.length).fill(1);
      queue.weights[queued] = weight;
    }
    this.queued = queued + 1;
  }

  /** Adds checked events of weight 1. */
  addColumns(labels: Uint8Array, scores: Float64Array): void {
    if (labels.length < this.folded.firstRoom) {
      for (let i = 0; i < labels.length; i++) this.add(scores[i], labels[i], 1);
      return;
    }
    this.drain();
    this.fold({ labels, scores, weights: undefined }, labels.length);
  }

  merge(other: ScoreSummary): void {
    const [mine, theirs] = [this.sums, other.sums];
    this.histogram.merge(other.histogram);
    // Rounded as a snapshot is, so that restored summaries merge to the same last digit.
    const logLossSum = this.logLossSum + other.logLossSum;
    for (let at = 0; at < ODDS; at++) mine[at] += theirs[at];
    mine[LOG_LOSS] = logLossSum;
    mine[ODDS] = 0;
    mine[OUTSIDE] ||= theirs[OUTSIDE];
  }

  clone(): ScoreSummary {
    const copy = new ScoreSummary(this.histogram.clone());
    copy.sums.set(this.sums);
    return copy;
  }

  /** The same events, as negatives with a score of 0. */
  atZero(): ScoreSummary {
    const zeros = ScoreSummary.empty(this.histogram.maxBins);
    zeros.add(0, 0, this.weight);
    zeros.sums[SQUARES] = this.sums[SQUARES] + this.sums[SQUARES + 1];
    return zeros;
  }

  scale(factor: number): void {
    this.histogram.scale(factor);
    this.sums[LOG_LOSS] = this.logLossSum;
    this.sums[ODDS] = 0;
    for (let at = 0; at < ODDS; at++) {
      this.sums[at] = at < SQUARES ? this.sums[at] * factor : scaleSquares(this.sums[at], factor);
    }
    if (this.weight === 0) this.sums[OUTSIDE] = 0;
  }

  /**
   * A copy whose weights `weigh` has changed. Its losses come from the middles of the bins. Each label is taken to be as
   * unsure as if all its events had the weight `unit`.
   */
  weighed(weigh: (bins: Bins) => Bins, unit: number): ScoreSummary {
    const copy = new ScoreSummary(this.histogram.weighed(weigh));
    const { bins, loose } = copy.detailed();
    const [pieces, { tally }] = [concat([bins, loose]), copy];
    const length = pieces.length / 2;
    const [labels, placeOf] = [Uint8Array.from({ length }, (_, k) => k & 1), (k: number): number => 4 * (k >> 1)];
    const scores = Float64Array.from({ length }, (_, k) => pieces[placeOf(k) + 2] / 2 + pieces[placeOf(k) + 3] / 2);
    const weights = Float64Array.from({ length }, (_, k) => pieces[placeOf(k) + (k & 1)]);
    addSums(tally, { labels, scores, weights }, 0, length);
    for (const label of [0, 1]) tally[SQUARES + label] = tally[WEIGHTS + label] * unit;
    tally[OUTSIDE] = this.sums[OUTSIDE];
    return copy;
  }

  get weight(): number {
    return this.sums[WEIGHTS] + this.sums[WEIGHTS + 1];
  }

  /** The weight of the scores as probabilities: NaN unless all of them are. Dividing by it makes a loss NaN too. */
  get probabilityWeight(): number {
    return this.probabilities ? this.weight : NaN;
  }

  get logLoss(): number {
    return this.logLossSum / this.probabilityWeight;
  }

  get brier(): number {
    return Math.min(1, this.sums[SQUARED_ERROR] / this.probabilityWeight);
  }

  get expectedCalibrationError(): number {
    return this.probabilities ? expectedCalibrationError(this.sums) : NaN;
  }

  reliabilityCurve(): ReliabilityPoint[] {
    return this.probabilities ? reliabilityCurve(this.sums) : [];
  }

  bins(): Bins {
    return this.histogram.bins();
  }

  /** The finest that is known of the scores, where `bins()` is not fine enough. */
  detailed(): Detailed {
    return this.histogram.detailed() ?? { bins: this.bins(), loose: NO_BINS };
  }

  get shift(): number {
    return this.histogram.shift;
  }

  /** A weight and a sum of squares for the negatives, then for the positives. */
  pairs(): Float64Array {
    const { sums } = this;
    return Float64Array.of(sums[WEIGHTS], sums[SQUARES], sums[WEIGHTS + 1], sums[SQUARES + 1]);
  }

  /** `maxSize` is the number of independent events, where each gave several scores. */
  ranking(maxSize = Infinity): SizedRanking {
    const positives = Math.min(maxSize, kishSize(this.sums[WEIGHTS + 1], this.sums[SQUARES + 1]));
    const negatives = Math.min(maxSize, kishSize(this.sums[WEIGHTS], this.sums[SQUARES]));
    const rank = (bins: Bins): Ranking => ranking(bins, this.weight, positives, negatives);
    const [coarse, detailed] = [rank(this.bins()), this.histogram.detailed()];
    const { auc, averagePrecision } = detailed
      ? withBounds(rank(likeliestBins(detailed)), coarse, detailed, this.weight)
      : coarse;
    const size = sizeFromError("auc", auc.value, auc.standardError, Math.min(positives, negatives));
    return { auc, averagePrecision, size };
  }

  toJSON(): v.InferInput<typeof ScoreSummarySchema> {
    const { sums } = this;
    const parts = this.histogram.storedParts();
    return {
      shift: this.shift,
      bins: listOf(this.bins()),
      ...(parts && { detail: { bins: listOf(parts.bins), loose: listOf(parts.loose) } }),
      weights: [sums[WEIGHTS], sums[WEIGHTS + 1]],
      squares: [stored(sums[SQUARES]), stored(sums[SQUARES + 1])],
      probabilities: this.probabilities,
      logLoss: this.logLossSum,
      squaredError: sums[SQUARED_ERROR],
      calibration: [...sums.subarray(0, TALLY_LENGTH)],
    };
  }

  static restore(state: v.InferOutput<typeof ScoreSummarySchema>, maxBins: number, field: string): ScoreSummary {
    const summary = new ScoreSummary(restoreHistogram(new ScoreHistogram(maxBins), state, field));
    summary.sums.set([...state.calibration, state.logLoss, state.squaredError, ...state.weights, ...state.squares]);
    summary.sums[OUTSIDE] = +!state.probabilities;
    return summary;
  }

  private get logLossSum(): number {
    return this.sums[LOG_LOSS] + Math.log1p(this.sums[ODDS]);
  }

  private get probabilities(): boolean {
    return this.sums[OUTSIDE] === 0;
  }

  // Everything is read through these two, so nothing is ever read with events still in the queue.
  private get sums(): Float64Array {
    this.drain();
    return this.tally;
  }

  private get histogram(): ScoreHistogram {
    this.drain();
    return this.folded;
  }

  private drain(): void {
    const { queue, queued } = this;
    if (queued === 0) return;
    this.queued = 0;
    if (queue.labels.length > RUN) this.queue = NO_QUEUE;
    this.fold(queue, queued);
  }

  private fold(events: Scored, length: number): void {
    const first = events.weights === undefined && length > RUN ? Math.min(length, this.folded.firstRoom) : 0;
    if (first > 0) {
      addSums(this.tally, events, 0, first);
      this.folded.addFirst(events, first);
    }
    for (let from = first; from < length; from += RUN) {
      const to = Math.min(length, from + RUN);
      addSums(this.tally, events, from, to);
      this.folded.add(events, from, to, this.tally[WEIGHTS], this.tally[WEIGHTS + 1]);
    }
  }

  /** The queue starts small, since a window may hold thousands of accumulators with one event each. */
  private makeRoom(): void {
    const { labels, scores, weights } = this.queue;
    const longest = Math.max(RUN, weights ? 0 : this.folded.firstRoom);
    if (labels.length >= longest) this.drain();
    if (this.queued < this.queue.labels.length) return;
    const grown = queueOf(Math.min(this.queued > 0 ? longest : RUN, Math.max(4, labels.length * 4)));
    if (this.queued > 0) {
      grown.labels.set(labels);
      grown.scores.set(scores);
      if (weights) grown.weights = concat([weights, new Float64Array(grown.labels.length - labels.length)]);
    }
    this.queue = grown;
  }
}
