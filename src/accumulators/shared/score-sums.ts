// The hot loops that sum the losses and the calibration tally. `| 0` keeps V8 from checking for overflow.

import type { Scored } from "../../histogram/table.js";
import { CALIBRATION_BINS } from "../../metrics/calibration.js";
import * as losses from "../../metrics/losses.js";

const { oddsAgainst } = losses;
const GROUPS = CALIBRATION_BINS;
/** The calibration tally comes first. */
const TALLY_LENGTH = GROUPS * 3;
const LOG_LOSS = TALLY_LENGTH;
const SQUARED_ERROR = TALLY_LENGTH + 1;
/** Two places each: negatives, then positives. */
const WEIGHTS = TALLY_LENGTH + 2;
const SQUARES = TALLY_LENGTH + 4;
/** The log loss is `LOG_LOSS` plus ln(1 + this). */
const ODDS = TALLY_LENGTH + 6;
/** 1 once a score lies outside [0, 1]. */
const OUTSIDE = TALLY_LENGTH + 7;

/** One more event cannot take the pending odds from here to Infinity. */
const MAX_ODDS = 1e250;

/** Where each sum is kept. */
export const PLACES = {
  TALLY_LENGTH,
  LOG_LOSS,
  SQUARED_ERROR,
  WEIGHTS,
  SQUARES,
  ODDS,
  OUTSIDE,
  SUMS_LENGTH: OUTSIDE + 1,
};

/** Adds a probability to the calibration tally, and returns its weighted squared error. */
function tally(sums: Float64Array, positive: number, score: number, weight: number): number {
  const group = score > 0 ? Math.imul((Math.ceil(score * GROUPS) | 0) - 1, 3) : 0;
  sums[(group + positive) | 0] += weight;
  sums[(group + 2) | 0] += weight * score;
  return weight * (positive - score) * (positive - score);
}

function addWeighted(
  sums: Float64Array,
  { labels, scores }: Scored,
  weights: Float64Array,
  from: number,
  to: number,
): void {
  for (let i = from | 0; i < to; i++) {
    const positive = labels[i];
    const score = scores[i];
    const weight = weights[i];
    sums[WEIGHTS + positive] += weight;
    sums[SQUARES + positive] += weight * weight;
    if (score < 0 || score > 1) {
      sums[OUTSIDE] = 1;
    } else {
      sums[SQUARED_ERROR] += tally(sums, positive, score, weight);
      sums[LOG_LOSS] += weight * Math.log1p(oddsAgainst(score, positive));
    }
  }
}

/** Adds events of weight 1 until the pending odds are large. Returns where it stopped. */
function addUnweighted(sums: Float64Array, { labels, scores }: Scored, from: number, to: number): number {
  let squaredError = sums[SQUARED_ERROR];
  let pendingOdds = sums[ODDS];
  let positives = 0;
  let i = from | 0;
  for (; i < to && pendingOdds <= MAX_ODDS; i++) {
    const positive = labels[i];
    const score = scores[i];
    positives = (positives + positive) | 0;
    if (score < 0 || score > 1) {
      sums[OUTSIDE] = 1;
    } else {
      squaredError += tally(sums, positive, score, 1);
      // ln(1 + a) + ln(1 + b) = ln(1 + a + b + ab), so one logarithm serves hundreds of events, and nothing cancels.
      const odds = oddsAgainst(score, positive);
      pendingOdds = pendingOdds * (1 + odds) + odds;
    }
  }
  sums[WEIGHTS] += i - from - positives;
  sums[SQUARES] += i - from - positives;
  sums[WEIGHTS + 1] += positives;
  sums[SQUARES + 1] += positives;
  sums[SQUARED_ERROR] = squaredError;
  sums[ODDS] = pendingOdds;
  return i;
}

/** Adds the events from `from` up to `to` to the sums. */
export function addSums(sums: Float64Array, events: Scored, from: number, to: number): void {
  if (events.weights !== undefined) addWeighted(sums, events, events.weights, from, to);
  else {
    for (let next = from; next < to; ) {
      next = addUnweighted(sums, events, next, to);
      if (sums[ODDS] <= MAX_ODDS) continue;
      sums[LOG_LOSS] += Math.log1p(sums[ODDS]);
      sums[ODDS] = 0;
    }
  }
}
