import { NEVER, separation } from "./key.js";

/** Four numbers a bin, by rising score: negative weight, positive weight, least score, greatest score. */
export type Bins = Float64Array;

/** Places in a bin. Unpack it into local constants: V8 folds those into hot loops, but loads an export each time. */
export const LAYOUT = { STRIDE: 4, NEGATIVE: 0, POSITIVE: 1, LEAST: 2, GREATEST: 3 } as const;
const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;

export const NO_BINS: Bins = new Float64Array(0);

/** Bins, and weight that is in none of them. A `loose` bin may overlap any other, and they come in no order. */
export interface Detailed {
  bins: Bins;
  loose: Bins;
}

/** Some lists as one new list. */
export function concat(lists: readonly Bins[]): Bins {
  const all = new Float64Array(lists.reduce((length, list) => length + list.length, 0));
  let at = 0;
  for (const list of lists) {
    all.set(list, at);
    at += list.length;
  }
  return all;
}

/** The offset of the last bin whose least score is at most `score`. It is below 0 if there is none. */
export function lastFrom(bins: Bins, score: number, size = bins.length / STRIDE): number {
  let low = 0;
  let high = size;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (bins[middle * STRIDE + LEAST] <= score) low = middle + 1;
    else high = middle;
  }
  return (low - 1) * STRIDE;
}

/** Moves the bins that pass a test to the front, and returns them. */
export function keepWhere(bins: Bins, passes: (at: number) => boolean): Bins {
  let to = 0;
  for (let at = 0; at < bins.length; at += STRIDE) {
    if (!passes(at)) continue;
    copyBin(bins, at, bins, to);
    to += STRIDE;
  }
  return bins.subarray(0, to);
}

/** Multiplies every weight in place, and returns the bins that still have some. */
export function scaleBins(bins: Bins, factor: number): Bins {
  let isAnyEmpty = false;
  for (let at = 0; at < bins.length; at += STRIDE) {
    bins[at + NEGATIVE] *= factor;
    bins[at + POSITIVE] *= factor;
    isAnyEmpty ||= bins[at + NEGATIVE] + bins[at + POSITIVE] === 0;
  }
  return isAnyEmpty ? keepWhere(bins, (at) => bins[at + NEGATIVE] + bins[at + POSITIVE] > 0) : bins;
}

/** Copies one bin. For four numbers this is far cheaper than `set` and a subarray. */
export function copyBin(source: Bins, from: number, target: Bins, to: number): void {
  target[to] = source[from];
  target[to + 1] = source[from + 1];
  target[to + 2] = source[from + 2];
  target[to + 3] = source[from + 3];
}

/** Room for the bins of a merge before they are folded, so that a merge allocates only what it keeps. */
const workspace = new Float64Array(2 ** 14 * STRIDE);

/** Both lists as one, by least score, in space that the next call reuses. Bins that share a key stay apart. */
export function interleave(a: Bins, b: Bins): Bins {
  const length = a.length + b.length;
  const all = length <= workspace.length ? workspace.subarray(0, length) : new Float64Array(length);
  for (let i = 0, j = 0; i + j < length; ) {
    if (j === b.length || (i < a.length && a[i + LEAST] <= b[j + LEAST])) {
      copyBin(a, i, all, i + j);
      i += STRIDE;
    } else {
      copyBin(b, j, all, i + j);
      j += STRIDE;
    }
  }
  return all;
}

/** For each bin, the least shift at which it joins the one before. `joins` counts the bins for each such shift. */
function gapsOf(bins: Bins, joins: Int32Array): Uint8Array {
  const gaps = new Uint8Array(bins.length / STRIDE).fill(NEVER, 0, 1);
  for (let k = 1; k < gaps.length; k++) {
    const gap = separation(bins[(k - 1) * STRIDE + LEAST], bins[k * STRIDE + LEAST]);
    gaps[k] = gap;
    joins[gap]++;
  }
  return gaps;
}

function joinInto(folded: Bins, bins: Bins, gaps: Uint8Array, shift: number): Bins {
  for (let k = 0, to = -STRIDE; k < gaps.length; k++) {
    const from = k * STRIDE;
    if (gaps[k] > shift) {
      to += STRIDE;
      copyBin(bins, from, folded, to);
    } else {
      folded[to + NEGATIVE] += bins[from + NEGATIVE];
      folded[to + POSITIVE] += bins[from + POSITIVE];
      folded[to + GREATEST] = Math.max(folded[to + GREATEST], bins[from + GREATEST]);
    }
  }
  return folded;
}

/** A copy with the neighbours that share a key joined, at the least shift from `from` up that leaves `maxBins`. */
export function fold(bins: Bins, from: number, maxBins: number): { bins: Bins; shift: number } {
  const joins = new Int32Array(NEVER + 1);
  const gaps = gapsOf(bins, joins);
  let shift = 0;
  let size = gaps.length - joins[0];
  while (shift < from || size > maxBins) size -= joins[++shift];
  return { bins: joinInto(new Float64Array(size * STRIDE), bins, gaps, shift), shift };
}

/** What is wrong with stored bins, or undefined when a histogram at this shift could have made them. */
export function findFault(bins: Bins, shift: number, maySpanKeys = false): string | undefined {
  if (bins.length % STRIDE !== 0) return `has ${bins.length} numbers, which is not four for each bin`;
  for (let at = 0; at < bins.length; at += STRIDE) {
    const least = bins[at + LEAST];
    const greatest = bins[at + GREATEST];
    const before = at === 0 ? undefined : bins[at - STRIDE + GREATEST];
    const weighed = bins[at] >= 0 && bins[at + POSITIVE] >= 0 && bins[at] + bins[at + POSITIVE] > 0;
    const whole = least <= greatest && (maySpanKeys || separation(least, greatest) <= shift);
    const apart = before === undefined || (before < least && separation(before, least) > shift);
    if (!(weighed && whole && apart)) {
      const fault = weighed ? "scores out of order" : "an impossible weight";
      return `has ${fault} in bin ${at / STRIDE}: ${bins.subarray(at, at + STRIDE).join(", ")}`;
    }
  }
  return undefined;
}
