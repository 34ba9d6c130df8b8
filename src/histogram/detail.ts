import { type Bins, concat, type Detailed, findFault, LAYOUT, lastFrom, NO_BINS } from "./bins.js";
import { PART, type Scales } from "./crowding.js";
import type { Scored } from "./table.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;
/** A part takes no more events once it has this load, so that a crowd which starts inside it gets parts of its own. */
const FULL = 2 * PART;
/** How far the weights of a bin's detail may be from its own, as they are summed in another order. */
const ROUNDING = 1e-6;

/** The most weight of each label that a part of several scores may have. */
const room = new Float64Array(2);

/** The last part that starts at or below a score, or else the first. With no branch, the processor overlaps searches. */
function partFor(parts: Bins, score: number): number {
  let at: number = LEAST;
  for (let left = parts.length >> 2; left > 1; left = (left + 1) >> 1) {
    const step = (left >> 1) << 2;
    at = (at + Math.imul(step, +(parts[(at + step) | 0] <= score))) | 0;
  }
  return (at - LEAST) | 0;
}

/** Adds the events that lie within a part that has room. Leaves the rest in `rows`, and returns how many. */
function addToParts(
  parts: Bins,
  { labels, scores, weights }: Scored,
  rows: Int32Array,
  count: number,
  scales: Scales,
): number {
  if (parts.length === 0) return count;
  room[0] = FULL / scales[0];
  room[1] = FULL / scales[1];
  let missed = 0;
  for (let k = 0; k < count; k++) {
    const i = rows[k];
    const label = labels[i];
    const score = scores[i];
    const at = partFor(parts, score);
    const least = parts[(at + LEAST) | 0];
    const greatest = parts[(at + GREATEST) | 0];
    const grown = parts[(at + label) | 0] + (weights === undefined ? 1 : weights[i]);
    const fits = +(score >= least) & +(score <= greatest) & (+(grown <= room[label]) | +(least === greatest));
    if (fits) parts[(at + label) | 0] = grown;
    else rows[missed++] = i;
  }
  return missed;
}

/** The most parts and loose bins that a histogram keeps. */
export const mostPieces = (maxBins: number): number => maxBins * 0.75;

/** All the weight of a histogram's marked bins, more finely. What it shows may depend on the order of events. */
export class Detail {
  /** Events and bins that wait to be regrouped. */
  private waiting = NO_BINS;
  private waitingLength = 0;

  /** `marks` has 1 for each bin that it covers, by the bin's number. */
  constructor(
    public marks: Uint8Array = new Uint8Array(0),
    readonly parts: Detailed = { bins: NO_BINS, loose: NO_BINS },
  ) {}

  /** The detail of some bins, which must hold these parts. */
  static of(bins: Bins, parts: Detailed): Detail {
    const marks = new Uint8Array(bins.length / STRIDE);
    for (const list of [parts.bins, parts.loose])
      for (let at = 0; at < list.length; at += STRIDE) marks[lastFrom(bins, list[at + LEAST]) / STRIDE] = 1;
    return new Detail(marks, parts);
  }

  get waitingCount(): number {
    return this.waitingLength / STRIDE;
  }

  /** All that it holds, in no order. */
  get pieces(): Bins[] {
    return [this.parts.bins, this.parts.loose, this.waiting.subarray(0, this.waitingLength)];
  }

  covers(at: number): boolean {
    return at / STRIDE < this.marks.length && this.marks[at / STRIDE] === 1;
  }

  /** Starts to cover a bin. What it holds so far is one piece. */
  mark(bins: Bins, at: number): void {
    this.reserveMarks(bins.length / STRIDE);
    this.marks[at / STRIDE] = 1;
    this.wait(bins[at + NEGATIVE], bins[at + POSITIVE], bins[at + LEAST], bins[at + GREATEST]);
  }

  /** Call it when a new bin has been put at an offset, and there are now `size`. */
  noteInsertion(at: number, size: number): void {
    this.reserveMarks(size);
    this.marks.copyWithin(at / STRIDE + 1, at / STRIDE, size - 1)[at / STRIDE] = 0;
  }

  /** Adds the first `count` events that `rows` lists, and uses that list up. */
  add(events: Scored, rows: Int32Array, count: number, scales: Scales): void {
    const { labels, scores, weights } = events;
    const missed = addToParts(this.parts.bins, events, rows, count, scales);
    for (let k = 0; k < missed; k++) {
      const i = rows[k];
      const weight = weights === undefined ? 1 : weights[i];
      // Adding 0 turns -0 into 0.
      this.wait(weight * (1 - labels[i]), weight * labels[i], scores[i] + 0, scores[i] + 0);
    }
  }

  clone(): Detail {
    const copy = new Detail(this.marks.slice(), { bins: this.parts.bins.slice(), loose: this.parts.loose });
    copy.waiting = this.waiting.slice(0, this.waitingLength);
    copy.waitingLength = this.waitingLength;
    return copy;
  }

  private wait(negative: number, positive: number, least: number, greatest: number): void {
    const at = this.waitingLength;
    if (at === this.waiting.length) this.waiting = concat([this.waiting, new Float64Array(at + 16 * STRIDE)]);
    const { waiting } = this;
    waiting[at + NEGATIVE] = negative;
    waiting[at + POSITIVE] = positive;
    waiting[at + LEAST] = least;
    waiting[at + GREATEST] = greatest;
    this.waitingLength = at + STRIDE;
  }

  private reserveMarks(size: number): void {
    if (size <= this.marks.length) return;
    const grown = new Uint8Array(2 * size);
    grown.set(this.marks);
    this.marks = grown;
  }
}

/** What is wrong with the stored detail of some good bins, or undefined when a histogram could have made it. */
export function findDetailFault(bins: Bins, { bins: parts, loose }: Detailed, maxBins: number): string | undefined {
  if (loose.length % STRIDE !== 0) return `has ${loose.length} loose numbers, which is not four for each bin`;
  const fault = findFault(parts, 0, true);
  if (fault) return fault;
  const pieces = concat([parts, loose]);
  if (pieces.length > mostPieces(maxBins) * STRIDE) return "has more parts than maxBins allows";
  const sums = new Float64Array(bins.length);
  for (let at = 0; at < pieces.length; at += STRIDE) {
    const [negative, positive, least, greatest] = pieces.subarray(at, at + STRIDE);
    const home = lastFrom(bins, least);
    if (!(negative >= 0 && positive >= 0 && negative + positive > 0)) return "has an impossible weight";
    if (home < 0 || least > greatest || greatest > bins[home + GREATEST])
      return `has scores from ${least} to ${greatest}, which lie in no one bin`;
    sums[home + NEGATIVE] += negative;
    sums[home + POSITIVE] += positive;
  }
  const differs = (at: number): boolean => Math.abs(sums[at] - bins[at]) > bins[at] * ROUNDING + 1e-300;
  for (let at = 0; at < bins.length; at += STRIDE)
    if (sums[at + NEGATIVE] + sums[at + POSITIVE] > 0 && (differs(at + NEGATIVE) || differs(at + POSITIVE)))
      return `does not add up to bin ${at / STRIDE}`;
  return undefined;
}
