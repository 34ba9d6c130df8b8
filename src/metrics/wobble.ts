// Real figures move from day to day by more than chance. Wobble is that extra variance, on the scale on which chance
// alone gives a share of n trials the variance 1 / n (twice its arcsine), and a count whose mean is n the same (twice
// the root of its ratio to that mean).

import { clamp, sum } from "./arithmetic.js";

/** A wobble as it was measured. The value may be below 0, and the error is Infinity where nothing could be told. */
export interface Wobble {
  value: number;
  error: number;
}

/** By the method of moments: Pearson's statistic exceeds its degrees of freedom by the wobble times `size`. */
function fromPearson(statistic: number, degrees: number, size: number, sizeSquares: number): Wobble {
  if (!(size > 1e-6 && Number.isFinite(statistic))) return { value: 0, error: Infinity };
  const value = (statistic - degrees) / size;
  const known = Math.max(0, value);
  return { value, error: Math.sqrt(2 * (degrees + 2 * known * size + known ** 2 * sizeSquares)) / size };
}

/** Some samples of one share: its mean, and its wobble from one to the next. */
export class ShareSamples {
  count = 0;
  /** Of all the samples together. */
  size = 0;
  private hits = 0;
  private sizeSquares = 0;
  private hitSquaresOverSize = 0;

  add(hits: number, size: number): void {
    if (size === 0) return;
    this.count++;
    this.size += size;
    this.hits += hits;
    this.sizeSquares += size * size;
    this.hitSquaresOverSize += (hits * hits) / size;
  }

  get mean(): number {
    return clamp(this.hits / this.size, 0, 1);
  }

  get degrees(): number {
    return this.count - 1;
  }

  wobble(): Wobble {
    const { mean, size, sizeSquares, degrees } = this;
    const statistic = (this.hitSquaresOverSize - this.hits * mean) / (mean * (1 - mean));
    return fromPearson(statistic, degrees, size - sizeSquares / size - degrees, sizeSquares);
  }
}

/** Some samples of a count that has a mean of its own in each slot, such as each hour of the week. */
export class CountSamples {
  /** For each slot: how many samples, their sum, and the sum of their squares. */
  private readonly sums: Float64Array;

  constructor(slots: number) {
    this.sums = new Float64Array(3 * slots);
  }

  add(slot: number, count: number): void {
    this.sums[3 * slot]++;
    this.sums[3 * slot + 1] += count;
    this.sums[3 * slot + 2] += count * count;
  }

  samplesIn(slot: number): number {
    return this.sums[3 * slot];
  }

  /** 0 for a slot with no samples. */
  meanIn(slot: number): number {
    return this.sums[3 * slot + 1] / this.sums[3 * slot] || 0;
  }

  get degrees(): number {
    return this.pearson()[1];
  }

  wobble(): Wobble {
    return fromPearson(...this.pearson());
  }

  private pearson(): Parameters<typeof fromPearson> {
    let [statistic, degrees, size, sizeSquares] = [0, 0, 0, 0];
    for (let slot = 0; slot < this.sums.length / 3; slot++) {
      const [mean, free] = [this.meanIn(slot), this.samplesIn(slot) - 1];
      if (mean === 0) continue;
      statistic += this.sums[3 * slot + 2] / mean - this.sums[3 * slot + 1];
      degrees += free;
      size += free * mean;
      sizeSquares += free * mean * mean;
    }
    return [statistic, degrees, size, sizeSquares];
  }
}

/**
 * The wobble to allow each of some slices. A thin slice cannot measure its own, so each gets what they have in common,
 * moved into the range that its own measurement leaves open. Both steps lean towards more wobble, and so fewer alarms.
 */
export function sharedWobbles(all: readonly Wobble[]): number[] {
  const meanBy = (weights: number[]): number =>
    Math.max(0, sum(all, ({ value }, k) => weights[k] * value) / sum(weights, (weight) => weight) || 0);
  let weights = all.map(({ error }) => 1 / error ** 2);
  // Slices truly differ, by about half of their wobble. So no busy one decides alone, and one that is far out counts for little.
  for (let round = 0; round < 2; round++) {
    const common = meanBy(weights);
    weights = all.map(({ value, error }) => 1 / (error ** 2 + ((value - common) ** 2 + common ** 2) / 4));
  }
  const precision = sum(weights, (weight) => weight);
  const allowed = precision > 0 ? meanBy(weights) + 1 / Math.sqrt(precision) : 0;
  return all.map(({ value, error }) => Math.max(0, clamp(allowed, value - error, value + 2 * error)));
}

/** Where a share ends up if it moves by so much on the scale of wobble. */
export function movedShare(share: number, by: number): number {
  return Math.sin(clamp(Math.asin(Math.sqrt(share)) + by / 2, 0, Math.PI / 2)) ** 2;
}

/** The same for the mean of a count. */
export function movedCount(mean: number, by: number): number {
  return mean * Math.max(0, 1 + by / 2) ** 2;
}
