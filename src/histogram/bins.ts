import { MAX_SHIFT, separation } from "./key.js";

/** Four numbers a bin, by rising score: negative weight, positive weight, least score, greatest score. */
export type Bins = Float64Array;

export const STRIDE = 4;
export const NEGATIVE = 0;
export const POSITIVE = 1;
export const LEAST = 2;
export const GREATEST = 3;

/** Copies one bin. For four numbers this is far cheaper than `set` and a subarray. */
export function copyBin(source: Bins, from: number, target: Bins, to: number): void {
  target[to] = source[from];
  target[to + 1] = source[from + 1];
  target[to + 2] = source[from + 2];
  target[to + 3] = source[from + 3];
}

/** Both lists in one new list, by least score. Bins that share a key stay apart until `fold`. */
export function interleave(a: Bins, b: Bins): Bins {
  const all = new Float64Array(a.length + b.length);
  let i = 0;
  let j = 0;
  while (i < a.length && j < b.length) {
    if (a[i + LEAST] <= b[j + LEAST]) {
      copyBin(a, i, all, i + j);
      i += STRIDE;
    } else {
      copyBin(b, j, all, i + j);
      j += STRIDE;
    }
  }
  all.set(i < a.length ? a.subarray(i) : b.subarray(j), i + j);
  return all;
}

/** Joins neighbours in place, at the least shift from `minShift` up that leaves at most `maxBins`. */
export function fold(bins: Bins, minShift: number, maxBins: number): { size: number; shift: number } {
  const count = bins.length / STRIDE;
  const separations = new Uint8Array(count);
  const joinedAt = new Array<number>(MAX_SHIFT + 2).fill(0);
  for (let i = 1; i < count; i++) {
    separations[i] = separation(bins[(i - 1) * STRIDE + LEAST], bins[i * STRIDE + LEAST]);
    joinedAt[separations[i]]++;
  }
  let shift = 0;
  let size = count - joinedAt[0];
  while (shift < minShift || size > maxBins) size -= joinedAt[++shift];

  for (let i = 1, to = 0; i < count; i++) {
    const from = i * STRIDE;
    if (separations[i] > shift) {
      to += STRIDE;
      copyBin(bins, from, bins, to);
    } else {
      bins[to + NEGATIVE] += bins[from + NEGATIVE];
      bins[to + POSITIVE] += bins[from + POSITIVE];
      bins[to + GREATEST] = Math.max(bins[to + GREATEST], bins[from + GREATEST]);
    }
  }
  return { size, shift };
}

/** What is wrong with stored bins, or undefined when a histogram at this shift could have made them. */
export function findFault(bins: Bins, shift: number): string | undefined {
  if (bins.length % STRIDE !== 0) return `has ${bins.length} numbers, which is not four for each bin`;
  for (let at = 0; at < bins.length; at += STRIDE) {
    const least = bins[at + LEAST];
    const greatest = bins[at + GREATEST];
    const before = at === 0 ? undefined : bins[at - STRIDE + GREATEST];
    const weighed = bins[at] >= 0 && bins[at + POSITIVE] >= 0 && bins[at] + bins[at + POSITIVE] > 0;
    const whole = least <= greatest && separation(least, greatest) <= shift;
    const apart = before === undefined || (before < least && separation(before, least) > shift);
    if (!(weighed && whole && apart)) {
      const fault = weighed ? "scores out of order" : "an impossible weight";
      return `has ${fault} in bin ${at / STRIDE}: ${bins.subarray(at, at + STRIDE).join(", ")}`;
    }
  }
  return undefined;
}
