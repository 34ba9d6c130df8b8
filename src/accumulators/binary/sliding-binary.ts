import { NODE_SIZE, PairTree } from "../../histogram/pair-tree.js";
import { weightOf } from "../shared/fields.js";
import type { AnyAccumulator, ReportOptions } from "../shared/types.js";
import { type BinaryAccumulator, type BinaryEvent, isPlainlyBinary } from "./binary.js";
import { type AucSource, binaryFigures, needOnlyAuc } from "./binary-figures.js";
import { aucOfTree, type SizedAuc } from "./live-auc.js";
import { SlidingSums } from "./sliding-sums.js";

/** With a longer step, panes are about as fast and hold far less. */
const LONGEST_STEP = 100;
/** Each event in the window takes about 300 bytes. */
const LONGEST_WINDOW = 1_000_000;
/** Added to the cell of an event that has a score. */
const SCORED = 4;
/** The key of an event that is not in the tree, which has no node 0. */
const UNRANKED = 0;

const nodeAt = (place: number): number => (place >> 1) * NODE_SIZE;

/** A `SlidingBinary` as JSON data. An event is twice its label plus its prediction, its score, and its weight. */
export interface SlidingBinaryState {
  start: number;
  events: [cell: number, score: number | null, weight: number][];
}

/** A binary model's latest events, for figures after every few. It keeps every score, so its AUC is exact. */
export class SlidingBinary implements AucSource {
  private start = 0;
  private count = 0;
  private scoredCount = 0;
  /** By cell. */
  private readonly weights = new SlidingSums();
  private readonly squares = new SlidingSums();
  /** By twice the number of a score's node, plus the label. */
  private readonly ranked = new SlidingSums();
  private readonly tree = new PairTree();
  private readonly cells = new Float64Array(8);
  private readonly pairs = new Float64Array(4);

  private constructor(private readonly reader: BinaryAccumulator) {}

  /** Undefined unless these are windows that it serves better than panes do. */
  static serving(
    make: () => AnyAccumulator,
    { count, step = count, figures }: { count: number; step?: number; figures?: readonly string[] },
  ): SlidingBinary | undefined {
    if (!figures || !needOnlyAuc(figures) || step >= count || step > LONGEST_STEP || count > LONGEST_WINDOW)
      return undefined;
    const reader = make();
    return isPlainlyBinary(reader) ? new SlidingBinary(reader) : undefined;
  }

  add(event: BinaryEvent): void {
    this.fold(this.reader.cellOf(event), event.score, weightOf(event.weight));
  }

  state(): SlidingBinaryState {
    const places = this.ranked.entries();
    const events = this.weights.entries().map(([key, weight], k): SlidingBinaryState["events"][number] => {
      // An event with no weight is not in the tree, and any score will do for it.
      const score = places[k][0] === UNRANKED ? 0 : this.tree.scoreOf(nodeAt(places[k][0]));
      return key < SCORED ? [key, null, weight] : [key - SCORED, score, weight];
    });
    return { start: this.start, events };
  }

  /** Fills a fresh one from `state()`. */
  load({ start, events }: SlidingBinaryState): void {
    this.start = start;
    for (const [cell, score, weight] of events) this.fold(cell, score ?? undefined, weight);
  }

  /** Drops the events that came before the one at this offset. */
  startAt(offset: number): this {
    for (; this.start < offset; this.start++) {
      this.count--;
      this.scoredCount -= +(this.weights.dropOldest() >= SCORED);
      this.squares.dropOldest();
      this.rank(this.ranked.dropOldest());
    }
    return this;
  }

  report(options: ReportOptions): object {
    const { count, scoredCount, cells, weights, squares } = this;
    for (let cell = 0; cell < SCORED; cell++) {
      cells[2 * cell] = weights.sumOf(cell) + weights.sumOf(cell + SCORED);
      cells[2 * cell + 1] = squares.sumOf(cell) + squares.sumOf(cell + SCORED);
    }
    return binaryFigures({ count, scoredCount, cells }, this, options);
  }

  read(): SizedAuc {
    const { pairs, weights, squares } = this;
    for (let cell = 0; cell < SCORED; cell += 2) {
      pairs[cell] = weights.sumOf(cell + SCORED) + weights.sumOf(cell + SCORED + 1);
      pairs[cell + 1] = squares.sumOf(cell + SCORED) + squares.sumOf(cell + SCORED + 1);
    }
    return aucOfTree(this.tree, pairs);
  }

  private fold(cell: number, score: number | undefined, weight: number): void {
    const key = score === undefined ? cell : cell + SCORED;
    this.weights.add(key, weight);
    this.squares.add(key, weight * weight);
    this.count++;
    this.scoredCount += +(score !== undefined);
    const place =
      score === undefined || weight === 0 ? UNRANKED : 2 * (this.tree.nodeFor(score) / NODE_SIZE) + (cell >> 1);
    this.ranked.add(place, weight);
    this.rank(place);
  }

  private rank(place: number): void {
    if (place === UNRANKED) return;
    const node = nodeAt(place);
    this.tree.setWeight(node, place & 1, this.ranked.sumOf(place));
    this.tree.update(node);
  }
}
