import * as v from "valibot";
import { type Bins, findFault } from "../histogram/bins.js";
import { MAX_SHIFT } from "../histogram/key.js";
import { ScoreHistogram } from "../histogram/score-histogram.js";
import {
  CALIBRATION_BINS,
  expectedCalibrationError,
  type ReliabilityPoint,
  reliabilityCurve,
} from "../metrics/calibration.js";
import { oddsAgainst } from "../metrics/losses.js";
import { type Ranking, ranking } from "../metrics/ranking.js";
import { kishSize, sizeFromError } from "../metrics/sample-size.js";
import { Count, demand, Squares, stored, Weight } from "./snapshot.js";
import { scaleSquares } from "./sums.js";

// Places in `sums`. The calibration tally comes first.
const TALLY_LENGTH = CALIBRATION_BINS * 3;
const LOG_LOSS = TALLY_LENGTH;
const SQUARED_ERROR = TALLY_LENGTH + 1;
/** Two places each: negatives, then positives. */
const WEIGHTS = TALLY_LENGTH + 2;
const SQUARES = TALLY_LENGTH + 4;
const ODDS = TALLY_LENGTH + 6;

const isFiniteList = (value: unknown): boolean => Array.isArray(value) && value.every(Number.isFinite);

export const ScoreSummarySchema = v.object({
  shift: v.pipe(Count, v.maxValue(MAX_SHIFT)),
  // A schema for each of some 16,000 numbers would be most of the cost of a restore.
  bins: v.union([v.custom<number[]>(isFiniteList), v.array(v.pipe(v.number(), v.finite()))]),
  weights: v.strictTuple([Weight, Weight]),
  squares: v.strictTuple([Squares, Squares]),
  probabilities: v.boolean(),
  logLoss: Weight,
  squaredError: Weight,
  calibration: v.pipe(v.array(Weight), v.length(TALLY_LENGTH)),
});

/** A ranking, with the effective sample size of its AUC. */
export interface SizedRanking extends Ranking {
  size: number;
}

/** All that is kept of scores against one yes-or-no outcome: the histogram, the losses and the calibration tally. */
export class ScoreSummary {
  private readonly sums = new Float64Array(ODDS + 1);
  /** False once a score lies outside [0, 1]. */
  private probabilities = true;

  constructor(private readonly histogram: ScoreHistogram) {}

  static empty(maxBins: number): ScoreSummary {
    return new ScoreSummary(new ScoreHistogram(maxBins));
  }

  /** `positive` is 0 or 1, and the rest has been checked. */
  add(score: number, positive: number, weight: number): void {
    if (weight === 0) return;
    const { sums } = this;
    this.histogram.add(score, positive, weight);
    sums[WEIGHTS + positive] += weight;
    sums[SQUARES + positive] += weight * weight;
    if (score < 0 || score > 1) {
      this.probabilities = false;
      return;
    }
    const tenth = Math.ceil(score * CALIBRATION_BINS) | 0;
    const group = (tenth - +(tenth > 0)) * 3;
    sums[group + positive] += weight;
    sums[group + 2] += weight * score;
    sums[SQUARED_ERROR] += weight * (positive - score) * (positive - score);

    // ln(1 + a) + ln(1 + b) = ln(1 + a + b + ab), so one logarithm serves hundreds of events, and nothing cancels.
    const odds = oddsAgainst(score, positive);
    if (weight === 1 && sums[ODDS] < 1e250) sums[ODDS] = sums[ODDS] * (1 + odds) + odds;
    else sums[LOG_LOSS] += weight * Math.log1p(odds) + (weight === 1 ? this.takeOdds() : 0);
  }

  merge(other: ScoreSummary): void {
    this.histogram.merge(other.histogram);
    const pending = Math.log1p(other.sums[ODDS]);
    for (let at = 0; at < ODDS; at++) this.sums[at] += other.sums[at];
    this.sums[LOG_LOSS] += pending;
    this.probabilities &&= other.probabilities;
  }

  clone(): ScoreSummary {
    const copy = new ScoreSummary(this.histogram.clone());
    copy.sums.set(this.sums);
    copy.probabilities = this.probabilities;
    return copy;
  }

  scale(factor: number): void {
    this.histogram.scale(factor);
    this.sums[LOG_LOSS] += this.takeOdds();
    for (let at = 0; at < ODDS; at++) {
      this.sums[at] = at < SQUARES ? this.sums[at] * factor : scaleSquares(this.sums[at], factor);
    }
    if (this.weight === 0) this.probabilities = true;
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

  /** `maxSize` is the number of independent events, where each gave several scores. */
  ranking(maxSize = Infinity): SizedRanking {
    const positives = Math.min(maxSize, kishSize(this.sums[WEIGHTS + 1], this.sums[SQUARES + 1]));
    const negatives = Math.min(maxSize, kishSize(this.sums[WEIGHTS], this.sums[SQUARES]));
    const { auc, averagePrecision } = ranking(this.bins(), this.weight, positives, negatives);
    const size = sizeFromError("auc", auc.value, auc.standardError, Math.min(positives, negatives));
    return { auc, averagePrecision, size };
  }

  toJSON(): v.InferInput<typeof ScoreSummarySchema> {
    const { sums } = this;
    const bins = this.bins();
    const list: number[] = [];
    for (let at = 0; at < bins.length; at++) list.push(bins[at]);
    return {
      shift: this.histogram.shift,
      bins: list,
      weights: [sums[WEIGHTS], sums[WEIGHTS + 1]],
      squares: [stored(sums[SQUARES]), stored(sums[SQUARES + 1])],
      probabilities: this.probabilities,
      logLoss: this.logLossSum,
      squaredError: sums[SQUARED_ERROR],
      calibration: [...sums.subarray(0, TALLY_LENGTH)],
    };
  }

  static restore(state: v.InferOutput<typeof ScoreSummarySchema>, maxBins: number, field: string): ScoreSummary {
    const bins = new Float64Array(state.bins);
    const fault = findFault(bins, state.shift);
    demand(fault === undefined, `${field}.bins`, undefined, fault ?? "");
    demand(bins.length <= maxBins * 4, `${field}.bins`, undefined, `has ${bins.length / 4} bins, more than maxBins`);
    const summary = new ScoreSummary(new ScoreHistogram(maxBins, bins, state.shift));
    summary.sums.set([...state.calibration, state.logLoss, state.squaredError, ...state.weights, ...state.squares]);
    summary.probabilities = state.probabilities;
    return summary;
  }

  private get logLossSum(): number {
    return this.sums[LOG_LOSS] + Math.log1p(this.sums[ODDS]);
  }

  private takeOdds(): number {
    const loss = Math.log1p(this.sums[ODDS]);
    this.sums[ODDS] = 0;
    return loss;
  }
}
