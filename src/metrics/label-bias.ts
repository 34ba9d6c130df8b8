// Two tests of whether the labelled events are a fair sample of the predictions.

import { type Bins, LAYOUT } from "../histogram/bins.js";
import { sum } from "./arithmetic.js";
import { exactUpper, wilsonUpper } from "./binomial.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;

/** The most that each test errs, on labels that are missing at random. */
const CHANCE = 0.002;
/** Shares that are this near each other count as even. */
const EVEN = 0.9;
/** How many positives the scores just under the threshold should have between them. */
const NEAR_POSITIVES = 50;

/** One predicted class: the weight of its predictions and of those with a label, and what one of each weighs. */
export interface LabelledShare {
  predicted: number;
  labelled: number;
  predictedUnit: number;
  labelledUnit: number;
}

/** A share of so many trials, times the weight that labels bring of their own. */
interface Sample {
  share: number;
  size: number;
  factor: number;
}

function sampleOf({ predicted, labelled, predictedUnit, labelledUnit }: LabelledShare): Sample {
  const factor = Math.max(1, labelledUnit / predictedUnit || 1);
  return { share: Math.min(1, labelled / factor / predicted), size: predicted / predictedUnit, factor };
}

/** The places of the most and the least labelled of some samples, if those differ by over a tenth, and surely. */
function extremes(samples: readonly Sample[], upper: (share: number, size: number) => number): number[] | undefined {
  const lowers = samples.map(({ share, size, factor }) => factor * (1 - upper(1 - share, size)));
  const most = lowers.reduce((best, lower, k) => (lower > lowers[best] ? k : best), 0);
  const limit = EVEN * samples[most].share * samples[most].factor;
  const least = samples.findIndex(
    ({ share, size, factor }) => share * factor < limit && factor * upper(share, size) < lowers[most],
  );
  return least < 0 ? undefined : [most, least];
}

/**
 * Two classes whose labelled shares differ by over a tenth of the larger, and beyond chance, the larger first. Labels'
 * own weights may make up for fewer labels, or have nothing to do with them, so the shares must differ both ways.
 */
export function unevenlyLabelled<Class extends LabelledShare>(classes: readonly Class[]): Class[] | undefined {
  const samples = classes.map(sampleOf);
  const exact = (share: number, size: number): number => exactUpper(share, size, CHANCE / classes.length);
  // Most are even, and exact bounds cost far more than Wilson's.
  const found =
    classes.length > 1 && extremes(samples, (share, size) => wilsonUpper(share, size, 2)) && extremes(samples, exact);
  const unweighted = samples.map((sample) => ({ ...sample, factor: 1 }));
  return found && extremes(unweighted, exact) ? found.map((k) => classes[k]) : undefined;
}

/** The weight of some predictions, and of the positives among them. */
interface Outcome {
  predicted: number;
  positives: number;
}

/** The rates of positives on each side of a threshold. */
export interface ThresholdDrop {
  over: number;
  under: number;
}

/** For each bin of `traffic`, whose two weights are the decisions: the weight of the positives that lie in it. */
function positivesByBin(labelled: Bins, traffic: Bins): number[] {
  const positives = new Array<number>(traffic.length / STRIDE).fill(0);
  for (let [at, bin] = [0, 0]; at < labelled.length; at += STRIDE) {
    while (bin < positives.length - 1 && traffic[bin * STRIDE + GREATEST] < labelled[at + LEAST]) bin++;
    positives[bin] += labelled[at + POSITIVE];
  }
  return positives;
}

/** The first of some outcomes added up until they are enough. One that would take them past `most` is left out. */
function nearest(outcomes: readonly Outcome[], most: number, isEnough: (sum: Outcome) => boolean): Outcome {
  const total = { predicted: 0, positives: 0 };
  for (const { predicted, positives } of outcomes) {
    if (total.predicted > 0 && (isEnough(total) || total.predicted + predicted > most)) break;
    total.predicted += predicted;
    total.positives += positives;
  }
  return total;
}

/**
 * Set if scores just over the threshold are surely positive less than half as often as those just under it, though the
 * rate rises up to there. A model that is merely bad shows no such step. `seen` is the share of the unflagged and of
 * the flagged predictions whose outcome could be seen, and `unit` what one positive weighs.
 */
export function dropAtThreshold(
  labelled: Bins,
  traffic: Bins,
  seen: readonly number[],
  unit: number,
): ThresholdDrop | undefined {
  const [below, above]: Outcome[][] = [[], []];
  for (const [bin, positives] of positivesByBin(labelled, traffic).entries()) {
    const [unflagged, flagged] = [traffic[bin * STRIDE + NEGATIVE], traffic[bin * STRIDE + POSITIVE]];
    if (flagged === 0) below.push({ predicted: unflagged * seen[0], positives });
    else if (unflagged === 0) above.push({ predicted: flagged * seen[1], positives });
  }
  const [unflagged, flagged] = [below, above].map((side) => sum(side, ({ predicted }) => predicted));
  const most = Math.min(unflagged / 2, 4 * flagged);
  const under = nearest(below.toReversed(), most, ({ positives }) => positives >= NEAR_POSITIVES * unit);
  const over = nearest(above, 2 * under.predicted, ({ predicted }) => predicted >= under.predicted);
  const drop = { over: over.positives / over.predicted, under: under.positives / under.predicted };
  const isRising =
    drop.under > sum(below, ({ positives }) => positives) / unflagged && under.predicted <= unflagged / 2;
  if (!(isRising && drop.over < drop.under / 2)) return undefined;
  const positives = over.positives + under.positives;
  const isSure =
    exactUpper(over.positives / positives, positives / unit, CHANCE) <
    over.predicted / (over.predicted + under.predicted);
  return isSure ? drop : undefined;
}
