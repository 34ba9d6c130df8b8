// How sure it is that two models differ on the same events.

import { sum } from "./arithmetic.js";
import { studentTail, studentValue } from "./binomial.js";

/** Sums that differ by less than this differ only by their rounding. */
const ROUNDING = 1e-13;

/** How far a difference may be off. */
export interface Uncertainty {
  /** The jackknife's. NaN when there are too few events or clusters. */
  standardError: number;
  degreesOfFreedom: number;
  /** The most that the two histograms can have moved it. */
  binningError: number;
}

/** A candidate's figure less the baseline's, with its interval. What cannot be told is NaN. */
export interface Difference extends Uncertainty {
  value: number;
  lower: number;
  upper: number;
  /** Two-sided. */
  pValue: number;
  /** What the interval says of the candidate. Of a loss, less is better. It is `undefined` when the interval is. */
  verdict: "better" | "worse" | "not-shown" | "undefined";
}

/** A difference, with what is only rounding read as 0. */
export const withoutRounding = (value: number): number => (Math.abs(value) < ROUNDING ? 0 : value);

/** The standard error of a figure, from its values with one group of events left out at a time. */
export function jackknifeError(leftOut: readonly number[]): number {
  const { length } = leftOut;
  const mean = sum(leftOut, (value) => value) / length;
  return withoutRounding(Math.sqrt(((length - 1) / length) * sum(leftOut, (value) => (value - mean) ** 2)));
}

/** How far a difference is off at most, but for a chance of `tail` on each side. `t` saves working that value out. */
export function marginOf(uncertainty: Uncertainty, tail: number, t?: number): number {
  const { standardError, degreesOfFreedom, binningError } = uncertainty;
  return Number.isNaN(standardError) ? NaN : binningError + standardError * (t ?? studentValue(tail, degreesOfFreedom));
}

/** The two-sided p-value of a difference, once the binning has had the benefit of the doubt. */
export function pValueOf(value: number, { standardError, degreesOfFreedom, binningError }: Uncertainty): number {
  if (Number.isNaN(value + standardError)) return NaN;
  const sure = Math.abs(value) - binningError;
  return sure > 0 ? 2 * studentTail(sure / standardError, degreesOfFreedom) : 1;
}

/** Which of some p-values hold at a level, allowing for how many there are (Holm). */
export function holm(pValues: readonly number[], level: number): boolean[] {
  const sorted = pValues.toSorted((a, b) => a - b);
  const firstToFail = sorted.find((p, k) => p * (sorted.length - k) >= level) ?? Infinity;
  return pValues.map((p) => p < firstToFail);
}
