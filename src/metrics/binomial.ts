// Written out because the root import may load no statistics library.

import { clamp } from "./arithmetic.js";

/** Where a rising function crosses `target` between `low` and `high`. */
function bisect(rising: (x: number) => number, target: number, low: number, high: number): number {
  let [from, to] = [low, high];
  for (let step = 0; step < 48; step++) {
    const middle = (from + to) / 2;
    if (rising(middle) < target) from = middle;
    else to = middle;
  }
  return (from + to) / 2;
}

/** The chance that a standard normal value lies above `z`, for `z` from 0 up. */
function normalTail(z: number): number {
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  if (z > 3) {
    let fraction = z;
    for (let k = 60; k > 0; k--) fraction = z + k / fraction;
    return density / fraction;
  }
  let series = 0;
  for (let term = z, k = 3; term > 1e-18; term *= (z * z) / k, k += 2) series += term;
  return 0.5 - density * series;
}

/** The standard normal value that leaves `tail` (at most 0.5) above it: 1.96 for 0.025. */
export function criticalValue(tail: number): number {
  return bisect((z) => -normalTail(z), -tail, 0, 40);
}

/** Stirling's series, after stepping up to where it is accurate. */
function logGamma(x: number): number {
  if (x < 15) return logGamma(x + 4) - Math.log(x * (x + 1) * (x + 2) * (x + 3));
  const correction = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + correction;
}

/** The regularised incomplete beta function, by its continued fraction. */
function incompleteBeta(x: number, a: number, b: number): number {
  if (x > (a + 1) / (a + b + 2)) return 1 - incompleteBeta(1 - x, b, a);
  let fraction = 1;
  // The terms that matter grow slowly with the smaller count.
  for (let m = 20 + Math.ceil(Math.sqrt(Math.min(a, b))); m >= 0; m--) {
    fraction = 1 - ((a + m) * (a + b + m) * x) / ((a + 2 * m) * (a + 2 * m + 1)) / fraction;
    if (m > 0) fraction = 1 + (m * (b - m) * x) / ((a + 2 * m - 1) * (a + 2 * m)) / fraction;
  }
  const logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) / (a * fraction);
}

/** The upper end of Wilson's score interval for a share of `size` trials. */
export function wilsonUpper(share: number, size: number, z: number): number {
  if (share === 1 || size === 0) return 1;
  const pull = (z * z) / size;
  return clamp((share + pull / 2 + Math.sqrt(pull * (share * (1 - share) + pull / 4))) / (1 + pull), share, 1);
}

/** The true rate at which a share this low has chance `tail` (Clopper and Pearson). `size` need not be whole. */
export function exactUpper(share: number, size: number, tail: number): number {
  const hits = share * size;
  const misses = size - hits;
  if (misses <= 0) return 1;
  if (hits === 0) return -Math.expm1(Math.log(tail) / size);
  // Here the normal limit, with a whole trial to spare, is as good and the continued fraction is not.
  if (Math.min(hits, misses) > 10_000 || size > 1e10) {
    return wilsonUpper(Math.min(1, share + 1 / size), size, criticalValue(tail));
  }
  return bisect((rate) => -incompleteBeta(1 - rate, misses, hits + 1), -tail, share, 1);
}

/** The chance that Student's t with some degrees of freedom lies above `t`, for `t` from 0 up. */
export function studentTail(t: number, degrees: number): number {
  if (t === 0 || t === Infinity) return t === 0 ? 0.5 : 0;
  return incompleteBeta(degrees / (degrees + t * t), degrees / 2, 0.5) / 2;
}

/** The value of Student's t that leaves `tail` (at most 0.5) above it. */
export function studentValue(tail: number, degrees: number): number {
  return Math.expm1(bisect((x) => -studentTail(Math.expm1(x), degrees), -tail, 0, 40));
}

/** The chance that a fair coin splits its tosses as unevenly as these two counts do, or more: McNemar's exact test. */
export function signTest(heads: number, tails: number): number {
  if (Math.abs(heads - tails) <= 1) return 1;
  return 2 * incompleteBeta(0.5, Math.max(heads, tails), Math.min(heads, tails) + 1);
}
