// The hot loop over scores. It is one flat loop because that measured half the cost of a call for each part:
// V8 keeps the sums in registers, boxes no number, and overlaps the table's latency with the arithmetic.

import { LAYOUT } from "../histogram/bins.js";
import { hashKey, separation } from "../histogram/key.js";
import type { ScoreHistogram, Table } from "../histogram/score-histogram.js";
import { CALIBRATION_BINS } from "../metrics/calibration.js";
import { oddsAgainst } from "../metrics/losses.js";

const { LEAST, GREATEST } = LAYOUT;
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

/** Checked events: 0 or 1, a finite score, and a weight above 0. Without `weights`, each is 1. */
export interface Scored {
  labels: Uint8Array;
  scores: Float64Array;
  weights: Float64Array | undefined;
}

/** How many events are folded between two looks at the histogram's table. */
export const RUN = 256;
const missed = new Int32Array(RUN);

/** Adds a run to the sums, and to the bins that exist. Notes the events that found none, and returns how many. */
function addRun(sums: Float64Array, table: Table, columns: Scored, from: number, to: number): number {
  const { slots, slotShift, bins, shift } = table;
  const { labels, scores, weights } = columns;
  let misses = 0;
  let squaredError = sums[SQUARED_ERROR];
  let pendingOdds = sums[ODDS];
  let positives = 0;
  for (let i = from; i < to; i++) {
    const positive = labels[i];
    const score = scores[i];
    let weight = 1;
    if (weights === undefined) {
      positives += positive;
    } else {
      weight = weights[i];
      sums[WEIGHTS + positive] += weight;
      sums[SQUARES + positive] += weight * weight;
    }

    const at = slots[hashKey(score, shift) >>> slotShift];
    // Bins never overlap, so a score between a bin's ends belongs to it without a look at the keys.
    if (at >= 0 && score >= bins[at + LEAST] && score <= bins[at + GREATEST]) bins[at + positive] += weight;
    else missed[misses++] = i;

    if (score < 0 || score > 1) {
      sums[OUTSIDE] = 1;
      continue;
    }
    const group = score > 0 ? ((Math.ceil(score * GROUPS) | 0) - 1) * 3 : 0;
    sums[group + positive] += weight;
    sums[group + 2] += weight * score;
    squaredError += weight * (positive - score) * (positive - score);

    // ln(1 + a) + ln(1 + b) = ln(1 + a + b + ab), so one logarithm serves hundreds of events, and nothing cancels.
    const odds = oddsAgainst(score, positive);
    if (weight === 1) pendingOdds = pendingOdds * (1 + odds) + odds;
    else sums[LOG_LOSS] += weight * Math.log1p(odds);
    if (pendingOdds > 1e250) {
      sums[LOG_LOSS] += Math.log1p(pendingOdds);
      pendingOdds = 0;
    }
  }
  const unweighted = weights === undefined ? to - from : 0;
  sums[WEIGHTS] += unweighted - positives;
  sums[SQUARES] += unweighted - positives;
  sums[WEIGHTS + 1] += positives;
  sums[SQUARES + 1] += positives;
  sums[SQUARED_ERROR] = squaredError;
  sums[ODDS] = pendingOdds;
  return misses;
}

/** Widens the bins that the missed events have the key of. Keeps the rest in `missed`, and returns how many. */
function widen({ slots, slotShift, bins, shift }: Table, { labels, scores, weights }: Scored, misses: number): number {
  let left = 0;
  for (let k = 0; k < misses; k++) {
    const i = missed[k];
    // Adding 0 turns -0 into 0.
    const score = scores[i] + 0;
    const at = slots[hashKey(score, shift) >>> slotShift];
    if (at < 0 || separation(score, bins[at + LEAST]) > shift) {
      missed[left++] = i;
      continue;
    }
    bins[at + labels[i]] += weights === undefined ? 1 : weights[i];
    // An earlier miss may already have widened it past this score.
    if (score < bins[at + LEAST]) bins[at + LEAST] = score;
    else if (score > bins[at + GREATEST]) bins[at + GREATEST] = score;
  }
  return left;
}

/** Adds the first `length` events to the sums and the histogram. */
export function addScores(sums: Float64Array, histogram: ScoreHistogram, columns: Scored, length: number): void {
  const { labels, scores, weights } = columns;
  for (let from = 0; from < length; from += RUN) {
    const table = histogram.table(length - from);
    const left = widen(table, columns, addRun(sums, table, columns, from, Math.min(length, from + RUN)));
    for (let k = 0; k < left; k++) histogram.add(scores[missed[k]], labels[missed[k]], weights?.[missed[k]] ?? 1);
  }
}
