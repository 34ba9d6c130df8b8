// How far one sample of predictions lies from another.

import type { Bins } from "../histogram/bins.js";
import { sum } from "./arithmetic.js";

/** A distance from 0 to 1 between two samples, with the evidence behind it. */
export interface Distance {
  value: number;
  /** The most that it can be, were the order of the scores inside each bin known. */
  upper: number;
  /** The effective sample size, for `distanceMargin`. */
  size: number;
}

/** The weight of the bin at an offset. */
export const weightAt = (bins: Bins, at: number): number => bins[at] + bins[at + 1];

/** The weight of both labels in some bins. */
export function weightIn(bins: Bins): number {
  let weight = 0;
  for (let at = 0; at < bins.length; at += 4) weight += weightAt(bins, at);
  return weight;
}

const jointSize = (a: number, b: number): number => 1 / (1 / a + 1 / b);

/** How far chance moves a distance, except with chance `tail` (Dvoretzky, Kiefer and Wolfowitz). */
export function distanceMargin(size: number, tail: number): number {
  return Math.sqrt(Math.log(2 / tail) / (2 * size));
}

/**
 * Kolmogorov and Smirnov's distance: the greatest gap between the shares of two samples that lie below a score. It is
 * read only at scores that cut no bin, so the histograms never add to it.
 */
export function scoreDistance(a: Bins, sizeOfA: number, b: Bins, sizeOfB: number): Distance {
  const [weightOfA, weightOfB] = [weightIn(a), weightIn(b)];
  let [i, j, belowInA, belowInB, value, upper] = [0, 0, 0, 0, 0, 0];
  while (i < a.length || j < b.length) {
    const [beforeInA, beforeInB] = [belowInA, belowInB];
    const least = Math.min(a[i + 2] ?? Infinity, b[j + 2] ?? Infinity);
    let greatest = least;
    while (a[i + 2] <= greatest || b[j + 2] <= greatest) {
      if (a[i + 2] <= greatest) {
        belowInA += weightAt(a, i) / weightOfA;
        greatest = Math.max(greatest, a[i + 3]);
        i += 4;
      } else {
        belowInB += weightAt(b, j) / weightOfB;
        greatest = Math.max(greatest, b[j + 3]);
        j += 4;
      }
    }
    value = Math.max(value, Math.abs(belowInA - belowInB));
    upper = Math.max(upper, value, greatest > least ? Math.max(belowInA - beforeInB, belowInB - beforeInA) : 0);
  }
  return { value: Math.min(1, value), upper: Math.min(1, upper), size: jointSize(sizeOfA, sizeOfB) };
}

/** The total variation distance: the share of one sample that would have to change class to match the other. */
export function classDistance(
  a: ReadonlyMap<string, number>,
  sizeOfA: number,
  b: ReadonlyMap<string, number>,
  sizeOfB: number,
): Distance {
  const shares = [...new Set([...a.keys(), ...b.keys()])].map((name) => [a.get(name) ?? 0, b.get(name) ?? 0]);
  const value = Math.min(1, sum(shares, ([inA, inB]) => Math.abs(inA - inB)) / 2);
  // Chance adds a little for every class, on average at most `noise / √size`. A smaller size makes room for that.
  const noise = sum(shares, ([inA, inB]) => Math.sqrt(((inA + inB) / 2) * Math.max(0, 1 - (inA + inB) / 2))) / 2;
  return { value, upper: value, size: jointSize(sizeOfA, sizeOfB) / (1 + noise / distanceMargin(1, 0.05)) ** 2 };
}
