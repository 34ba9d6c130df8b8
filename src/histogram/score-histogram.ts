import { type Bins, copyBin, fold, interleave, LAYOUT, shiftFor } from "./bins.js";
import { hashKey, separation } from "./key.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;
const EMPTY = -1;
const NO_BINS = new Float64Array(0);
/** Adds that go by binary search before a hash table is worth building. */
const SEARCHES_BEFORE_TABLE = 32;
/** Bins may pass `maxBins` by this factor between reads, which saves a fold for each single step of the shift. */
const SLACK = 1.5;

/** What a hot loop needs to add to the bins that exist. It holds until the histogram is next called. */
export interface Table {
  /** Indexed by `hashKey(score, shift) >>> slotShift`. Each holds an offset into `bins`, or a negative number. */
  slots: Int32Array;
  slotShift: number;
  bins: Bins;
  shift: number;
}

const NO_TABLE: Table = { slots: Int32Array.of(EMPTY, EMPTY), slotShift: 31, bins: NO_BINS, shift: 0 };

/**
 * Weights by label and score in at most `maxBins` bins. What `bins()` shows depends only on which events were added.
 *
 * Reads and merges want the bins in order, and long runs of adds want a hash table. So the first `sorted` bins are in
 * order, new ones are appended behind them while there is a table, and a read sorts only those.
 */
export class ScoreHistogram {
  private data: Bins;
  private size: number;
  private sorted: number;
  private droppedBits: number;
  /** Open addressing: each slot holds an offset into `data`. */
  private slots: Int32Array | undefined = undefined;
  private slotShift = 0;
  private searches = 0;

  constructor(
    readonly maxBins: number,
    bins: Bins = NO_BINS,
    shift = 0,
  ) {
    this.data = bins;
    this.size = (bins.length / STRIDE) | 0;
    this.sorted = this.size;
    this.droppedBits = shift;
  }

  /** Adds one event. `positive` is 0 or 1, `score` is finite and `weight` is above 0. */
  add(score: number, positive: number, weight: number): void {
    if (this.slots === undefined && ++this.searches > SEARCHES_BEFORE_TABLE) this.buildTable();
    // Adding 0 turns -0 into 0.
    const at = this.slots === undefined ? this.findBySearch(score + 0) : this.findByHash(this.slots, score + 0);
    const { data } = this;
    data[at + positive] += weight;
    if (score < data[at + LEAST]) data[at + LEAST] = score + 0;
    if (score > data[at + GREATEST]) data[at + GREATEST] = score;
    if (this.size > this.maxBins * SLACK) this.settle();
    else if (this.slots !== undefined && this.size * 4 > this.slots.length) this.buildTable();
  }

  /** The table for so many coming events. For a few it is an empty one, and they all go through `add`. */
  table(events: number): Table {
    if (this.slots === undefined && this.searches + events > SEARCHES_BEFORE_TABLE) this.buildTable();
    const { slots, slotShift, data: bins, droppedBits: shift } = this;
    return slots ? { slots, slotShift, bins, shift } : NO_TABLE;
  }

  /** The bins by rising score: a view that holds until the next change. */
  bins(): Bins {
    this.settle();
    return this.data.subarray(0, this.size * STRIDE);
  }

  /** How many low bits of a score its key leaves out. */
  get shift(): number {
    this.settle();
    return this.droppedBits;
  }

  merge(other: ScoreHistogram): void {
    if (other.size === 0) return;
    const shift = Math.max(this.shift, other.shift);
    this.adopt(fold(interleave(this.bins(), other.bins()), shift), shift);
  }

  clone(): ScoreHistogram {
    return new ScoreHistogram(this.maxBins, this.bins().slice(), this.shift);
  }

  /** Multiplies every weight, and drops the bins that are left with none. */
  scale(factor: number): void {
    const bins = this.bins();
    let to = 0;
    for (let at = 0; at < bins.length; at += STRIDE) {
      bins[at + NEGATIVE] *= factor;
      bins[at + POSITIVE] *= factor;
      if (bins[at + NEGATIVE] + bins[at + POSITIVE] === 0) continue;
      copyBin(bins, at, bins, to);
      to += STRIDE;
    }
    if (to < bins.length) this.adopt(bins.subarray(0, to), to === 0 ? 0 : this.droppedBits);
  }

  private findByHash(slots: Int32Array, score: number): number {
    let slot = hashKey(score, this.droppedBits) >>> this.slotShift;
    for (; slots[slot] !== EMPTY; slot = (slot + 1) & (slots.length - 1)) {
      if (this.holds(slots[slot], score)) return slots[slot];
    }
    slots[slot] = this.insert(this.size * STRIDE, score);
    return slots[slot];
  }

  private findBySearch(score: number): number {
    let low = 0;
    let high = this.size;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.data[middle * STRIDE + LEAST] <= score) low = middle + 1;
      else high = middle;
    }
    const next = low * STRIDE;
    if (low > 0 && this.holds(next - STRIDE, score)) return next - STRIDE;
    if (low < this.size && this.holds(next, score)) return next;
    this.sorted++;
    return this.insert(next, score);
  }

  private holds(at: number, score: number): boolean {
    return separation(this.data[at + LEAST], score) <= this.droppedBits;
  }

  private insert(at: number, score: number): number {
    const end = this.size++ * STRIDE;
    if (end === this.data.length) {
      const grown = new Float64Array(Math.min(2 * this.size, Math.ceil(this.maxBins * SLACK) + 1) * STRIDE);
      grown.set(this.data);
      this.data = grown;
    }
    const { data } = this;
    if (at < end) data.copyWithin(at + STRIDE, at, end);
    data[at + NEGATIVE] = 0;
    data[at + POSITIVE] = 0;
    data[at + LEAST] = score;
    data[at + GREATEST] = score;
    return at;
  }

  private buildTable(): void {
    this.slotShift = Math.clz32(Math.max(this.size, 32) * 4);
    const slots = new Int32Array(2 ** (32 - this.slotShift)).fill(EMPTY);
    for (let at = 0; at < this.size * STRIDE; at += STRIDE) {
      let slot = hashKey(this.data[at + LEAST], this.droppedBits) >>> this.slotShift;
      while (slots[slot] !== EMPTY) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = at;
    }
    this.slots = slots;
  }

  /** Puts appended bins in order, and folds down to `maxBins`. */
  private settle(): void {
    this.searches = 0;
    const { data, slots, sorted, size } = this;
    if (slots !== undefined && sorted < size) {
      this.adopt(
        interleave(data.subarray(0, sorted * STRIDE), this.binsAt(slots, this.appendedScores().sort())),
        this.droppedBits,
      );
    } else if (size > this.maxBins) {
      this.adopt(data.subarray(0, size * STRIDE), this.droppedBits);
    }
  }

  /** A typed array sorts bare numbers natively, and the table then leads from each back to its bin. */
  private appendedScores(): Float64Array {
    const scores = new Float64Array(this.size - this.sorted);
    for (let i = 0; i < scores.length; i++) scores[i] = this.data[(this.sorted + i) * STRIDE + LEAST];
    return scores;
  }

  private binsAt(slots: Int32Array, scores: Float64Array): Bins {
    const bins = new Float64Array(scores.length * STRIDE);
    const { data, droppedBits, slotShift } = this;
    for (let i = 0; i < scores.length; i++) {
      let slot = hashKey(scores[i], droppedBits) >>> slotShift;
      while (data[slots[slot] + LEAST] !== scores[i]) slot = (slot + 1) & (slots.length - 1);
      copyBin(data, slots[slot], bins, i * STRIDE);
    }
    return bins;
  }

  /** Takes a copy of sorted bins that are folded at `shift`, folding them further if they are too many. */
  private adopt(bins: Bins, shift: number): void {
    const tooMany = bins.length > this.maxBins * STRIDE;
    this.droppedBits = tooMany ? shiftFor(bins, this.maxBins) : shift;
    this.data = (tooMany ? fold(bins, this.droppedBits) : bins).slice();
    this.size = (this.data.length / STRIDE) | 0;
    this.sorted = this.size;
    this.slots = undefined;
  }
}
