import { type Bins, copyBin, fold, interleave, LAYOUT } from "./bins.js";
import { separation } from "./key.js";
import { sortBins } from "./sort.js";
import { addMissed, addWithin, type HashTable, hasRoom, RUN, type Scored, tableOf } from "./table.js";

const { STRIDE, NEGATIVE, POSITIVE, LEAST, GREATEST } = LAYOUT;
const NO_BINS = new Float64Array(0);
/** Events that go by binary search before a hash table is worth building. */
const SEARCHES_BEFORE_TABLE = 32;
/** Bins may pass `maxBins` by this factor between reads, which saves a fold for each single step of the shift. */
const SLACK = 1.5;

/**
 * Weights by label and score in at most `maxBins` bins. What `bins()` shows depends only on which events were added.
 *
 * Reads and merges want the bins in order, and long runs of events want a hash table. So the first `sorted` bins are in
 * order, new ones are appended behind them while there is a table, and a read sorts only those.
 */
export class ScoreHistogram {
  private data: Bins;
  private size: number;
  private sorted: number;
  private droppedBits: number;
  private table: HashTable | undefined = undefined;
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

  /** Adds the events from `from` up to `to`, which are at most a `RUN`. */
  add(events: Scored, from: number, to: number): void {
    if (this.table === undefined && this.searches + to - from <= SEARCHES_BEFORE_TABLE) {
      for (let i = from; i < to; i++) this.addBySearch(events, i);
      return;
    }
    const isFirst = this.size === 0;
    if (isFirst) this.addBySearch(events, from);
    const misses = addWithin(this.tableFor(this.size), this.data, events, from + +isFirst, to);
    if (misses === 0) return;
    this.reserve(this.size + misses);
    this.size = addMissed(this.tableFor(this.size + misses), this.data, this.size, events, misses);
    if (this.size > this.maxBins * SLACK) this.settle();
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
    this.adopt(interleave(this.bins(), other.bins()), shift);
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

  private addBySearch({ labels, scores, weights }: Scored, i: number): void {
    this.searches++;
    // Adding 0 turns -0 into 0.
    const score = scores[i] + 0;
    const at = this.search(score);
    const { data } = this;
    data[at + labels[i]] += weights?.[i] ?? 1;
    data[at + LEAST] = Math.min(data[at + LEAST], score);
    data[at + GREATEST] = Math.max(data[at + GREATEST], score);
  }

  /** The offset of a score's bin. One that is new is put in its place in the order. */
  private search(score: number): number {
    let low = 0;
    let high = this.size;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.data[middle * STRIDE + LEAST] <= score) low = middle + 1;
      else high = middle;
    }
    const at = low * STRIDE;
    if (low > 0 && separation(this.data[at - STRIDE + LEAST], score) <= this.droppedBits) return at - STRIDE;
    if (low < this.size && separation(this.data[at + LEAST], score) <= this.droppedBits) return at;
    this.reserve(this.size + 1);
    this.data.copyWithin(at + STRIDE, at, this.size * STRIDE).set([0, 0, score, score], at);
    this.sorted = ++this.size;
    return at;
  }

  private reserve(size: number): void {
    if (size * STRIDE <= this.data.length) return;
    const grown = new Float64Array(Math.max(size, Math.min(2 * size, Math.ceil(this.maxBins * SLACK) + RUN)) * STRIDE);
    grown.set(this.data);
    this.data = grown;
  }

  private tableFor(room: number): HashTable {
    if (this.table === undefined || !hasRoom(this.table, room)) {
      this.table = tableOf(this.data, this.size, room, this.droppedBits);
    }
    return this.table;
  }

  /** Puts appended bins in order, and folds down to `maxBins`. */
  private settle(): void {
    this.searches = 0;
    const { data, table, sorted, size, droppedBits } = this;
    if (table !== undefined && sorted < size) {
      this.adopt(interleave(data.subarray(0, sorted * STRIDE), sortBins(table, data, sorted, size)), droppedBits);
    } else if (size > this.maxBins) {
      this.adopt(data.subarray(0, size * STRIDE), droppedBits);
    }
  }

  /** Takes a copy of sorted bins, folded at `shift` or, if that leaves too many, further. */
  private adopt(bins: Bins, shift: number): void {
    ({ bins: this.data, shift: this.droppedBits } = fold(bins, shift, this.maxBins));
    this.size = (this.data.length / STRIDE) | 0;
    this.sorted = this.size;
    this.table = undefined;
  }
}
