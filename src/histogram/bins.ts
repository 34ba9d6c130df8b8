import { MAX_SHIFT, separation } from "./key.js";

/** Four numbers a bin, by rising score: negative weight, positive weight, least score, greatest score. */
export type Bins = Float64Array;

/** Places in a bin. Unpack it into local constants: V8 folds those into hot loops, but loads an export each time. */
export const LAYOUT = { STRIDE: 4, NEGATIVE: 0, POSITIVE: 1, LEAST: 2, GREATEST: 3 } as const;
const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;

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

/** Joins the neighbours that share a key at `shift`, in place. Returns the bins that are left. */
export function fold(bins: Bins, shift: number): Bins {
  let to = 0;
  for (let from = STRIDE; from < bins.length; from += STRIDE) {
    if (separation(bins[to + LEAST], bins[from + LEAST]) > shift) {
      to += STRIDE;
      copyBin(bins, from, bins, to);
    } else {
      bins[to + NEGATIVE] += bins[from + NEGATIVE];
      bins[to + POSITIVE] += bins[from + POSITIVE];
      bins[to + GREATEST] = Math.max(bins[to + GREATEST], bins[from + GREATEST]);
    }
  }
  return bins.subarray(0, to + STRIDE);
}

/** For each shift, how many neighbours first share a key there. */
function joinsByShift(bins: Bins): Int32Array {
  const joins = new Int32Array(MAX_SHIFT + 2);
  for (let at = STRIDE; at < bins.length; at += STRIDE)
    joins[separation(bins[at - STRIDE + LEAST], bins[at + LEAST])]++;
  return joins;
}

/** The least shift at which these bins fold into at most `maxBins`. */
export function shiftFor(bins: Bins, maxBins: number): number {
  let size = bins.length / STRIDE;
  return joinsByShift(bins).findIndex((joins) => {
    size -= joins;
    return size <= maxBins;
  });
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
