import { type Bins, copyBin, fold, GREATEST, interleave, LEAST, NEGATIVE, POSITIVE, STRIDE } from "./bins.js";
import { hashKey, separation } from "./key.js";

const EMPTY = -1;
const NO_BINS = new Float64Array(0);
/** Adds that go by binary search before a hash table is worth building. */
const SEARCHES_BEFORE_TABLE = 32;
/** Bins may pass `maxBins` by this factor between reads, which saves a fold for each single step of the shift. */
const SLACK = 1.5;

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

  /** `positive` is 0 or 1, `score` is finite and `weight` is above 0. */
  add(score: number, positive: number, weight: number): void {
    const { slots, data } = this;
    if (slots !== undefined) {
      const at = slots[hashKey(score, this.droppedBits) >>> this.slotShift];
      // Bins never overlap, so a score between a bin's ends belongs to it, whatever its key.
      if (at !== EMPTY && score >= data[at + LEAST] && score <= data[at + GREATEST]) {
        data[at + positive] += weight;
        return;
      }
    }
    // Adding 0 turns -0 into 0.
    this.place(score + 0, positive, weight);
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
    this.adopt(interleave(this.bins(), other.bins()), Math.max(this.shift, other.shift));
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

  private place(score: number, positive: number, weight: number): void {
    if (this.slots === undefined && ++this.searches > SEARCHES_BEFORE_TABLE) this.buildTable();
    const at = this.slots === undefined ? this.findBySearch(score) : this.findByHash(this.slots, score);
    const { data } = this;
    data[at + positive] += weight;
    if (score < data[at + LEAST]) data[at + LEAST] = score;
    if (score > data[at + GREATEST]) data[at + GREATEST] = score;
    if (this.size > this.maxBins * SLACK) this.settle();
    else if (this.slots !== undefined && this.size * 4 > this.slots.length) this.buildTable();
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
      // A typed array sorts bare numbers natively; the table then leads from each back to its bin.
      const scores = new Float64Array(size - sorted);
      for (let i = 0; i < scores.length; i++) scores[i] = data[(sorted + i) * STRIDE + LEAST];
      scores.sort();
      const appended = new Float64Array(scores.length * STRIDE);
      for (let i = 0; i < scores.length; i++) copyBin(data, this.findByHash(slots, scores[i]), appended, i * STRIDE);
      this.adopt(interleave(data.subarray(0, sorted * STRIDE), appended), this.droppedBits);
    } else if (size > this.maxBins) {
      this.adopt(data.subarray(0, size * STRIDE), this.droppedBits);
    }
  }

  private adopt(bins: Bins, minShift: number): void {
    const { size, shift } = fold(bins, minShift, this.maxBins);
    this.data = size * STRIDE * SLACK < bins.length ? bins.slice(0, size * STRIDE) : bins;
    this.size = size;
    this.sorted = size;
    this.droppedBits = shift;
    this.slots = undefined;
  }
}
