import { kishSize } from "../../metrics/sample-size.js";

/** The effective size of all the events in some pairs. */
export function sizeOfPairs(sums: ArrayLike<number>): number {
  let [weight, squares] = [0, 0];
  for (let at = 0; at < sums.length; at += 2) [weight, squares] = [weight + sums[at], squares + sums[at + 1]];
  return kishSize(weight, squares);
}

/** A sum of squared weights after the weights are scaled. One that had overflowed must not become NaN at factor 0. */
export function scaleSquares(squares: number, factor: number): number {
  return factor === 0 ? 0 : squares * factor * factor;
}

/** Adds `other` into `sums`, place by place. */
export function addInto(sums: Float64Array, other: ArrayLike<number>): void {
  for (let at = 0; at < sums.length; at++) sums[at] += other[at];
}

/** Scales sums laid out as pairs: a weight, then its sum of squares. */
export function scalePairs(sums: Float64Array, factor: number): void {
  for (let at = 0; at < sums.length; at += 2) {
    sums[at] *= factor;
    sums[at + 1] = scaleSquares(sums[at + 1], factor);
  }
}

/** Adds an event's weight to one of the pairs. */
export function addWeight(sums: Float64Array, pair: number, weight: number): void {
  sums[pair * 2] += weight;
  sums[pair * 2 + 1] += weight * weight;
}
