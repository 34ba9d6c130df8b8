import {
  type Bins,
  concat,
  type Detailed,
  fold,
  interleave,
  keepWhere,
  LAYOUT,
  lastFrom,
  NO_BINS,
  scaleBins,
} from "./bins.js";
import { HEAVY, loadOf, PART, type Scales, scalesOf, survey } from "./crowding.js";
import { Detail, mostPieces } from "./detail.js";
import { separation } from "./key.js";
import { regroup } from "./regroup.js";
import { binsOfEvents, MOST_SORTED, sortBins } from "./sort.js";
import {
  addMissed,
  addWithin,
  type HashTable,
  hasRoom,
  listMarked,
  offsetOf,
  RUN,
  type Scored,
  tableOf,
} from "./table.js";

const { STRIDE, LEAST, GREATEST } = LAYOUT;
/** Events that go by binary search before a hash table is worth building. */
const SEARCHES_BEFORE_TABLE = 32;
/** Bins may pass `maxBins` by this factor between reads, which saves a fold for each single step of the shift. */
const SLACK = 1.5;
/** All bins are looked over for heavy ones after this many events for each. */
const SURVEY_EVERY = 8;
/** The events of a run that go to the detail. */
const rows = new Int32Array(RUN);

/**
 * Weights by label and score in at most `maxBins` bins. What `bins()` shows depends only on which events were added.
 * Heavy bins also get a `Detail`, unless it `isCoarse`.
 *
 * Reads and merges want the bins in order, and long runs of events want a hash table. So the first `sorted` bins are in
 * order, new ones are appended behind them while there is a table, and a read sorts only those.
 */
export class ScoreHistogram {
  private data = NO_BINS;
  private size = 0;
  private sorted = 0;
  private droppedBits = 0;
  private table: HashTable | undefined = undefined;
  private searches = 0;
  private detail: Detail | undefined = undefined;
  private eventsUntilSurvey = 0;
  /** A score that filled the latest run to be filled by one bin. That bin has detail however light it still is. */
  private burst = NaN;

  constructor(
    readonly maxBins: number,
    private readonly isCoarse = false,
  ) {}

  /** Fills an empty one with bins that have been checked, and keeps them. */
  load(bins: Bins, shift: number, parts?: Detailed): this {
    this.data = bins;
    this.size = (bins.length / STRIDE) | 0;
    this.sorted = this.size;
    this.droppedBits = shift;
    this.table = undefined;
    this.detail = parts && Detail.of(bins, parts);
    return this;
  }

  /** Adds the events from `from` up to `to`, which are at most a `RUN`. The totals by label have them in. */
  add(events: Scored, from: number, to: number, negatives: number, positives: number): void {
    const scales = this.mayNeedDetail ? scalesOf(negatives, positives, this.maxBins) : undefined;
    this.eventsUntilSurvey -= to - from;
    if (scales && this.eventsUntilSurvey <= 0) this.markHeavy();
    const isFew = this.table === undefined && this.searches + to - from <= SEARCHES_BEFORE_TABLE;
    const marked = isFew ? this.addBySearch(events, from, to, scales) : this.addByTable(events, from, to, scales);
    if (scales && marked > 0) this.detail?.add(events, rows, marked, scales);
    if (this.size > this.maxBins * SLACK) this.settle();
    else if (this.detail && this.detail.waitingCount > this.maxBins) this.settle(true);
  }

  /** How many events `addFirst` is worth calling with at most. It is 0 once there are any. */
  get firstRoom(): number {
    return this.size > 0 ? 0 : Math.min(MOST_SORTED, 2 * this.maxBins);
  }

  /** Adds its first events, which have no weights, by sorting them. Nearly each would be a new bin in the table. */
  addFirst(events: Scored, count: number): void {
    const bins = binsOfEvents(events, count);
    this.adopt(bins, this.droppedBits, () => bins);
  }

  /** The bins by rising score: a view that holds until the next change. */
  bins(): Bins {
    this.settle();
    return this.used;
  }

  /** How many low bits of a score its key leaves out. */
  get shift(): number {
    this.settle();
    return this.droppedBits;
  }

  /** What reports read: the bins, with parts in place of the heavy ones if those leave AUC unsure. */
  detailed(): Detailed | undefined {
    const parts = this.partsIf("isWide");
    return parts && { bins: interleave(this.uncovered(), parts.bins).slice(), loose: parts.loose };
  }

  /** What a snapshot keeps of the detail. */
  storedParts(): Detailed | undefined {
    return this.partsIf("isCrowded");
  }

  merge(other: ScoreHistogram): void {
    if (other.size === 0) return;
    const shift = Math.max(this.shift, other.shift);
    if (this.size === 0 && this.maxBins === other.maxBins && this.isCoarse === other.isCoarse && shift === other.shift)
      this.copy(other);
    else this.adopt(interleave(this.bins(), other.bins()), shift, () => concat([...this.pieces(), ...other.pieces()]));
  }

  clone(): ScoreHistogram {
    const copy = new ScoreHistogram(this.maxBins, this.isCoarse);
    copy.copy(this);
    return copy;
  }

  /** Multiplies every weight, and drops the bins that are left with none. */
  scale(factor: number): void {
    this.settle();
    const pieces = this.detail && scaleBins(concat(this.pieces()), factor);
    const bins = scaleBins(this.used, factor);
    if (pieces || bins.length < this.size * STRIDE)
      this.adopt(bins, bins.length === 0 ? 0 : this.droppedBits, () => pieces ?? bins.slice());
  }

  /** A copy whose weights `weigh` has changed. It must give the bins and their detail the same totals. */
  weighed(weigh: (bins: Bins) => Bins): ScoreHistogram {
    const copy = new ScoreHistogram(this.maxBins, this.isCoarse);
    copy.adopt(weigh(this.bins()), this.shift, () => weigh(concat(this.pieces())));
    return copy;
  }

  private get used(): Bins {
    return this.data.subarray(0, this.size * STRIDE);
  }

  private get mayNeedDetail(): boolean {
    return this.droppedBits > 0 && !this.isCoarse;
  }

  private copy(other: ScoreHistogram): void {
    this.load(other.bins().slice(), other.shift);
    this.detail = other.detail?.clone();
    this.eventsUntilSurvey = other.eventsUntilSurvey;
  }

  /** Lists in `rows` the events that the detail needs too, and returns how many. */
  private addBySearch({ labels, scores, weights }: Scored, from: number, to: number, scales?: Scales): number {
    let marked = 0;
    for (let i = from; i < to; i++) {
      // Adding 0 turns -0 into 0.
      const score = scores[i] + 0;
      const at = this.search(score);
      const { data } = this;
      if (scales && loadOf(data, at, scales) > HEAVY) this.mark(at);
      if (this.detail?.covers(at)) rows[marked++] = i;
      data[at + labels[i]] += weights?.[i] ?? 1;
      data[at + LEAST] = Math.min(data[at + LEAST], score);
      data[at + GREATEST] = Math.max(data[at + GREATEST], score);
    }
    this.searches += to - from;
    return marked;
  }

  /** The same through the table. */
  private addByTable(events: Scored, first: number, to: number, scales?: Scales): number {
    const from = this.size === 0 ? first + 1 : first;
    this.addBySearch(events, first, from);
    const table = this.tableFor(this.size);
    if (scales) this.watch(table, events.scores, from, to, scales);
    const misses = addWithin(table, this.data, events, from, to);
    if (misses > 0) {
      this.reserve(this.size + misses);
      this.size = addMissed(this.tableFor(this.size + misses), this.data, this.size, events, from, misses);
    }
    return this.detail ? listMarked(this.detail.marks, from, to, rows) : 0;
  }

  /** Looks at the bins of three events of a run before it is added. A bin that grows fast is soon among them. */
  private watch(table: HashTable, scores: Float64Array, from: number, to: number, scales: Scales): void {
    const { data } = this;
    const first = offsetOf(table, data, scores[from]);
    const middle = offsetOf(table, data, scores[(from + to) >> 1]);
    const last = offsetOf(table, data, scores[to - 1]);
    for (const at of [first, middle, last]) if (at >= 0 && loadOf(data, at, scales) > HEAVY) this.mark(at);
    if (first < 0 || first !== middle || middle !== last || to - from <= SEARCHES_BEFORE_TABLE) return;
    this.burst = scores[from];
    this.mark(first);
  }

  private mark(at: number): void {
    this.detail ??= new Detail();
    if (!this.detail.covers(at)) this.detail.mark(this.data, at);
  }

  private markHeavy(): void {
    for (const at of this.heavyIn(this.used).offsets) this.mark(at);
  }

  /** Which of some bins need detail. */
  private heavyIn(bins: Bins): { offsets: number[]; scales: Scales } {
    const { scales, isCrowded } = survey(bins, this.maxBins);
    const limit = isCrowded ? PART : HEAVY;
    const { burst } = this;
    const offsets: number[] = [];
    for (let at = 0; at < bins.length; at += STRIDE)
      if (loadOf(bins, at, scales) > limit || (bins[at + LEAST] <= burst && burst <= bins[at + GREATEST]))
        offsets.push(at);
    this.eventsUntilSurvey = SURVEY_EVERY * this.maxBins;
    return { offsets, scales };
  }

  /** The offset of a score's bin. One that is new is put in its place in the order. */
  private search(score: number): number {
    const before = lastFrom(this.data, score, this.size);
    const at = before + STRIDE;
    if (before >= 0 && separation(this.data[before + LEAST], score) <= this.droppedBits) return before;
    if (at < this.size * STRIDE && separation(this.data[at + LEAST], score) <= this.droppedBits) return at;
    this.reserve(this.size + 1);
    this.data.copyWithin(at + STRIDE, at, this.size * STRIDE).set([0, 0, score, score], at);
    this.sorted = ++this.size;
    this.detail?.noteInsertion(at, this.size);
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

  /** A copy of the bins that have no detail. */
  private uncovered(): Bins {
    const { detail } = this;
    return detail ? keepWhere(this.used.slice(), (at) => !detail.covers(at)) : this.used;
  }

  /** All of its weight, as finely as it is known. */
  private pieces(): Bins[] {
    return [this.uncovered(), ...(this.detail?.pieces ?? [])];
  }

  /** Undefined too when the parts say no more than the bins do. */
  private partsIf(test: "isWide" | "isCrowded"): Detailed | undefined {
    this.settle();
    if (!this.detail || !survey(this.used, this.maxBins)[test]) return undefined;
    if (this.detail.waitingCount > 0) this.settle(true);
    const { parts, marks } = this.detail ?? new Detail();
    const covered = marks.reduce((count, mark) => count + mark, 0);
    return parts.bins.length + parts.loose.length > covered * STRIDE ? parts : undefined;
  }

  /** Puts appended bins in order, and folds down to `maxBins`. That regroups the detail, which can also be asked for. */
  private settle(mustRegroup = false): void {
    this.searches = 0;
    const { data, table, sorted, size, droppedBits } = this;
    const isSorted = table === undefined || sorted === size;
    if (isSorted && size <= this.maxBins && !mustRegroup) return;
    const bins = isSorted
      ? this.used
      : interleave(data.subarray(0, sorted * STRIDE), sortBins(table, data, sorted, size));
    this.adopt(bins, droppedBits, () => concat(this.pieces()));
  }

  /** Takes a copy of sorted bins, folded at `least` or, if that leaves too many, further. `pieces` has the same weight. */
  private adopt(unfolded: Bins, least: number, pieces: () => Bins): void {
    const { bins, shift } = fold(unfolded, least, this.maxBins);
    this.load(bins, shift, shift > 0 && !this.isCoarse ? this.partsOf(bins, shift, pieces) : undefined);
  }

  private partsOf(bins: Bins, shift: number, piecesOf: () => Bins): Detailed | undefined {
    const { offsets, scales } = this.heavyIn(bins);
    if (offsets.length === 0) return undefined;
    const heavy = concat(offsets.map((at) => bins.subarray(at, at + STRIDE)));
    const pieces = piecesOf();
    const isInHeavy = (at: number): boolean => {
      const home = lastFrom(heavy, pieces[at + LEAST]);
      return home >= 0 && pieces[at + LEAST] <= heavy[home + GREATEST];
    };
    return regroup(keepWhere(pieces, isInHeavy), shift, scales, mostPieces(this.maxBins));
  }
}
