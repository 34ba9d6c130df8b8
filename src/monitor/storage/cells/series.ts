import { countBefore } from "../../../base/sorted.js";
import { sum } from "../../../metrics/arithmetic.js";
import { yieldIfBusy } from "../../yield.js";
import { type CellsBySlice, combine, type Entry, type Share } from "./sheet.js";
import type { Span, Spans } from "./spans.js";
import { type Content, folded, type Tally } from "./tally.js";
import type { Extent, Tiers } from "./tiers.js";

/** For each tier, its spans with their starts, in order. */
export type SeriesState = [start: number, Span][][];

/** The events that have come for one span since the last flush, in the finest tier that takes them. */
interface Leaf {
  start: number;
  /** Later events go to another leaf. A finer tier's floor may cut the span short. */
  end: number;
  slices: Map<string, Entry & { slice: string; rows: number[] }>;
}

/** The place of the first span that starts at or after a time. */
function placeOf(spans: SeriesState[number], time: number): number {
  return countBefore(spans, ([start]) => start < time);
}

/** One kind of tally over time, in every tier. Events wait in memory until `flush`, and reads see them there too. */
export class Series<T extends Tally> {
  private leaves: Map<number, Leaf>[];
  private recent: Leaf | undefined;
  /** The slices in the leaves, numbered as they came, since the first to come are those that find room. */
  private arrivals = new Map<string, number>();
  /** How many cells have events waiting. */
  waitingCells = 0;

  constructor(
    readonly spans: Spans<T>,
    private readonly tiers: Tiers,
    readonly state: SeriesState = tiers.floors.map(() => []),
  ) {
    this.leaves = state.map(() => new Map());
  }

  /** The rows to which an event of this time and slice is to be pushed. */
  rowsAt(time: number, slice: string): number[] {
    let leaf = this.recent;
    if (!leaf || time < leaf.start || time >= leaf.end) leaf = this.recent = this.leafAt(time);
    let content = leaf.slices.get(slice);
    if (!content) {
      content = { slice, partial: false, packed: undefined, rows: [] };
      leaf.slices.set(slice, content);
      this.waitingCells++;
      if (!this.arrivals.has(slice)) this.arrivals.set(slice, this.arrivals.size);
    }
    return content.rows;
  }

  /** The events of some extents and some `others` by slice, with a sheet for each span. */
  *sheets(extents: readonly Extent[], others: readonly Span[]): Generator<CellsBySlice> {
    for (const extent of extents) {
      const waiting = this.waitingIn(extent);
      for (const [start, span] of this.storedIn(extent)) {
        const [stored, leaves] = [this.spans.sheet(span), waiting.get(start)];
        waiting.delete(start);
        yield leaves ? combine([stored, this.sheetOf(leaves)], this.spans.maxSlices) : stored;
      }
      for (const leaves of waiting.values()) yield combine([this.sheetOf(leaves)], this.spans.maxSlices);
    }
    for (const span of others) yield this.spans.sheet(span);
  }

  /** The same events, whatever their slices. */
  *whole(extents: readonly Extent[], others: readonly Span[]): Generator<Content> {
    for (const extent of extents) {
      for (const [, span] of this.storedIn(extent)) yield* this.spans.whole(span);
      for (const leaves of this.waitingIn(extent).values()) for (const leaf of leaves) yield* leaf.slices.values();
    }
    for (const span of others) yield* this.spans.whole(span);
  }

  /** The starts of an extent's spans that have events. */
  startsIn(extent: Extent): number[] {
    return [...this.storedIn(extent).map(([start]) => start), ...this.waitingIn(extent).keys()];
  }

  /** About how many stored cells some extents have. */
  cellsIn(extents: readonly Extent[]): number {
    return sum(extents, (extent) => sum(this.storedIn(extent), ([, span]) => span.cells));
  }

  /** Adds events that were counted elsewhere to the span that holds a time, if that is kept. */
  absorb(level: number, time: number, sheet: CellsBySlice): Promise<void> {
    const { spans } = this;
    return this.update(level, time, async (old) =>
      old ? spans.append(old, await spans.entriesOf(sheet)) : spans.write(sheet),
    );
  }

  /** Moves the waiting events into the spans of every tier. Each tier's are merged from those of the one below. */
  async flush(): Promise<void> {
    let leaves: Leaf[] = [];
    for (const [level, own] of this.leaves.entries()) {
      leaves = await this.mergedBySpan(level, [...leaves, ...own.values()]);
      for (const { start, slices } of leaves) {
        const entries = [...slices.values()];
        if (level === this.tiers.allTime) entries.sort((a, b) => this.byArrival(a.slice, b.slice));
        await this.update(level, start, (old) => this.spans.append(old, entries));
      }
    }
    this.leaves = this.state.map(() => new Map());
    [this.recent, this.arrivals, this.waitingCells] = [undefined, new Map(), 0];
  }

  /** Call this when the floors have moved. It drops the spans below them, and moves waiting events up a tier. */
  prune(): void {
    this.recent = undefined;
    for (const [level, floor] of this.tiers.floors.entries()) {
      const spans = this.state[level];
      for (const [, span] of spans.splice(0, placeOf(spans, floor))) this.spans.free(span);
      for (const leaf of this.leaves[level].values()) {
        if (leaf.start >= floor) continue;
        this.leaves[level].delete(leaf.start);
        this.waitingCells -= leaf.slices.size;
        for (const [slice, { rows }] of leaf.slices) {
          const coarser = this.rowsAt(leaf.start, slice);
          for (const number of rows) coarser.push(number);
        }
      }
    }
  }

  private async update(level: number, time: number, change: (old: Span | undefined) => Promise<Span>): Promise<void> {
    const { start } = this.tiers.spanAt(level, time);
    if (start < this.tiers.floors[level]) return;
    const spans = this.state[level];
    const at = placeOf(spans, start);
    const old = spans[at]?.[0] === start ? spans[at][1] : undefined;
    spans.splice(at, old ? 1 : 0, [start, await change(old)]);
  }

  /** One leaf for each span of a tier, made out of the ones given. Heavy cells are folded, so no later tier has to. */
  private async mergedBySpan(level: number, leaves: readonly Leaf[]): Promise<Leaf[]> {
    const { kind } = this.spans;
    const merged = new Map<number, Leaf>();
    for (const leaf of leaves) {
      const { start } = this.tiers.spanAt(level, leaf.start);
      const into = merged.get(start) ?? leaf;
      merged.set(start, into);
      for (const cell of leaf.slices.values()) {
        const mine = into.slices.get(cell.slice) ?? cell;
        const toFold = [mine];
        if (mine === cell) into.slices.set(cell.slice, cell);
        else if (cell.packed) toFold.push(cell);
        else for (const number of cell.rows) mine.rows.push(number);
        if (toFold.length > 1 || mine.rows.length >= kind.heavy)
          Object.assign(mine, await folded(kind, toFold), { rows: [] });
      }
      await yieldIfBusy();
    }
    return [...merged.values()];
  }

  private byArrival(a: string, b: string): number {
    return (this.arrivals.get(a) ?? 0) - (this.arrivals.get(b) ?? 0);
  }

  private leafAt(time: number): Leaf {
    const level = this.tiers.finestAt(time);
    const { start, end } = this.tiers.spanAt(level, time);
    const leaf = this.leaves[level].get(start) ?? { start, end, slices: new Map() };
    leaf.end = Math.min(end, this.tiers.floors[level - 1] ?? Infinity);
    this.leaves[level].set(start, leaf);
    return leaf;
  }

  private storedIn({ level, from, to }: Extent): SeriesState[number] {
    const spans = this.state[level];
    return spans.slice(placeOf(spans, from), placeOf(spans, to));
  }

  /** The leaves in each of an extent's spans. */
  private waitingIn({ level, from, to }: Extent): Map<number, Leaf[]> {
    const groups = new Map<number, Leaf[]>();
    for (const tier of this.leaves.slice(0, level + 1)) {
      for (const leaf of tier.values()) {
        if (leaf.start < from || leaf.start >= to) continue;
        const { start } = this.tiers.spanAt(level, leaf.start);
        const group = groups.get(start) ?? [];
        if (group.push(leaf) === 1) groups.set(start, group);
      }
    }
    return groups;
  }

  private sheetOf(leaves: readonly Leaf[]): CellsBySlice {
    const shares = new Map<string, Share[]>();
    for (const leaf of leaves) {
      for (const [slice, content] of leaf.slices) {
        const list = shares.get(slice) ?? [];
        if (list.push(() => content) === 1) shares.set(slice, list);
      }
    }
    const sorted = [...shares].sort(([a], [b]) => this.byArrival(a, b));
    return {
      slices: new Map(sorted.map(([slice, list]) => [slice, { partial: false, shares: list }])),
      overflow: [],
      whole: () => leaves.flatMap((leaf) => [...leaf.slices.values()]),
    };
  }
}
