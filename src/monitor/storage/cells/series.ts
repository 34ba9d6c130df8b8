import { countBefore } from "../../../base/sorted.js";
import { sum } from "../../../metrics/arithmetic.js";
import type { Bounds } from "../../../stream/windows/window.js";
import { yieldIfBusy } from "../../yield.js";
import { type CellsBySlice, combine, type Entry, type Share } from "./sheet.js";
import type { Span, Spans } from "./spans.js";
import { type Content, folded, type Tally } from "./tally.js";
import { type Cover, EARLIEST, type Extent, type Range, type Tiers } from "./tiers.js";

/** About what a cell with events waiting costs in memory, beyond its numbers. */
const CELL_OVERHEAD = 400;

type Stored = [start: number, Span][];

/** For each tier, its spans with their starts, in order, and the starts of those that are to be rebuilt. */
export interface SeriesState {
  spans: Stored[];
  stale?: number[][];
}

/** A span that is due to be sorted. */
export interface SpanSort {
  fullness: number;
  /** Makes a sorted copy. What it gives puts that in place, or drops it if the span has gone meanwhile. */
  run(): Promise<() => void>;
}

/** The events that have come for one span since the last flush, in the finest tier that takes them. */
interface Leaf {
  start: number;
  /** Later events go to another leaf. A finer tier's floor may cut the span short. */
  end: number;
  slices: Map<string, Entry & { slice: string; rows: number[] }>;
}

/** The place of the first span that starts at or after a time. */
function placeOf(spans: Stored, time: number): number {
  return countBefore(spans, ([start]) => start < time);
}

/**
 * One kind of tally over time, in every tier. Events wait in memory until `flush`, and reads see them there too.
 * A span is stale from when an event in it changes until it is rebuilt. The coarser spans over a stale one are stale too.
 */
export class Series<T extends Tally> {
  /** About how many bytes of memory the waiting events take. */
  unsaved = 0;
  private readonly stored: Stored[];
  private readonly stale: Set<number>[];
  private leaves: Map<number, Leaf>[];
  private recent: Leaf | undefined;
  /** The slices in the leaves, numbered as they came, since the first to come are those that find room. */
  private arrivals = new Map<string, number>();

  constructor(
    readonly spans: Spans<T>,
    private readonly tiers: Tiers,
    state: SeriesState,
  ) {
    this.stored = state.spans;
    this.stale = state.spans.map((_, level) => new Set(state.stale?.[level]));
    this.leaves = state.spans.map(() => new Map());
  }

  /** How many spans are to be rebuilt. */
  get staleCount(): number {
    return sum(this.stale, ({ size }) => size);
  }

  /** Adds an event's rows. */
  add(time: number, slice: string, numbers: readonly number[]): void {
    if (numbers.length === 0) return;
    let leaf = this.recent;
    if (!leaf || time < leaf.start || time >= leaf.end) leaf = this.recent = this.leafAt(time);
    let content = leaf.slices.get(slice);
    if (!content) {
      content = { slice, partial: false, packed: undefined, rows: [] };
      leaf.slices.set(slice, content);
      this.unsaved += CELL_OVERHEAD;
      if (!this.arrivals.has(slice)) this.arrivals.set(slice, this.arrivals.size);
    }
    for (const number of numbers) content.rows.push(number);
    this.unsaved += numbers.length * Float64Array.BYTES_PER_ELEMENT;
  }

  /** Drops the spans that hold a time, and notes that they are to be rebuilt. */
  invalidate(time: number): void {
    for (let level = this.tiers.finestAt(time); level < this.stored.length; level++) {
      const { start } = this.tiers.spanAt(level, time);
      if (this.stale[level].has(start)) return;
      if (start < this.tiers.floors[level]) continue;
      this.stale[level].add(start);
      const at = placeOf(this.stored[level], start);
      if (this.stored[level][at]?.[0] === start) this.spans.free(this.stored[level].splice(at, 1)[0][1]);
    }
  }

  /** The spans that can be read for a range. */
  cover(range: Range): Cover {
    return this.tiers.cover(range, (extent) => this.staleIn(extent));
  }

  /** Whether a range has events whose finest span is stale. */
  isStaleIn({ from, to }: Range): boolean {
    const level = this.tiers.finestAt(Math.max(from, EARLIEST));
    const first = from <= EARLIEST ? from : this.tiers.spanAt(level, from).start;
    return this.stale.slice(0, level + 1).some((starts) => [...starts].some((start) => start >= first && start < to));
  }

  /** Rebuilds one stale span of a tier, out of the finer spans in it and else its events. Finer tiers must be whole by then. */
  async rebuildOne(level: number, eventsIn: (ranges: Range[]) => Promise<CellsBySlice>): Promise<boolean> {
    const [start] = this.stale[level];
    if (start === undefined) return false;
    const { extents, uncovered } = this.tiers.cover(
      { from: start, to: this.tiers.spanAt(level, start).end },
      undefined,
      level - 1,
    );
    // Events that wait in finer leaves are left out, since `flush` will add them.
    const sheets = extents.flatMap((extent) => this.storedIn(extent).map(([, span]) => this.spans.sheet(span)));
    if (uncovered.length > 0) sheets.unshift(await eventsIn(uncovered));
    const sheet = sheets.length === 1 ? sheets[0] : combine(sheets, this.spans.maxSlices);
    const span = sheet.slices.size + sheet.overflow.length > 0 ? await this.spans.write(sheet) : undefined;
    if (span) this.stored[level].splice(placeOf(this.stored[level], start), 0, [start, span]);
    this.leaves[level].delete(start);
    this.stale[level].delete(start);
    this.recent = undefined;
    return true;
  }

  /** The events of some extents by slice, with a sheet for each span. */
  *sheets(extents: readonly Extent[]): Generator<[span: Bounds, CellsBySlice]> {
    const { spans, tiers } = this;
    for (const extent of extents) {
      const waiting = this.waitingIn(extent);
      for (const [start, span] of this.storedIn(extent)) {
        const [stored, leaves] = [spans.sheet(span), waiting.get(start)];
        waiting.delete(start);
        yield [
          tiers.spanAt(extent.level, start),
          leaves ? combine([stored, this.sheetOf(leaves)], spans.maxSlices) : stored,
        ];
      }
      for (const [start, leaves] of waiting)
        yield [tiers.spanAt(extent.level, start), combine([this.sheetOf(leaves)], spans.maxSlices)];
    }
  }

  /** The same events, whatever their slices. */
  *whole(extents: readonly Extent[]): Generator<Content> {
    for (const extent of extents) {
      for (const [, span] of this.storedIn(extent)) yield* this.spans.whole(span);
      for (const leaves of this.waitingIn(extent).values()) for (const leaf of leaves) yield* leaf.slices.values();
    }
  }

  /** The starts of an extent's spans that have events. */
  startsIn(extent: Extent): number[] {
    return [
      ...this.storedIn(extent).map(([start]) => start),
      ...this.waitingIn(extent).keys(),
      ...this.staleIn(extent),
    ];
  }

  /** About how many stored cells some extents have. */
  cellsIn(extents: readonly Extent[]): number {
    return sum(extents, (extent) => sum(this.storedIn(extent), ([, span]) => span.cells));
  }

  /** Adds events that were counted elsewhere to the span that holds a time, if that is kept. */
  absorb(level: number, time: number, sheet: CellsBySlice): Promise<void> {
    const { spans } = this;
    return this.update(level, time, async (old) => {
      if (!old) return spans.write(sheet);
      const span = await spans.append(old, await spans.entriesOf(sheet));
      return spans.fullness(span) >= 1 ? spans.replace(span, span, await spans.sort(span)) : span;
    });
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
    this.leaves = this.stored.map(() => new Map());
    [this.recent, this.arrivals, this.unsaved] = [undefined, new Map(), 0];
  }

  /** The sorting that its spans are due for. */
  sorts(): SpanSort[] {
    const { spans } = this;
    const sort = async (tier: Stored, [start, old]: Stored[number]): ReturnType<SpanSort["run"]> => {
      const copy = await spans.sort(old);
      return () => {
        const at = placeOf(tier, start);
        // No page's id is used twice, so this span is the old one or has grown out of it.
        if (tier[at]?.[1].loose[0] === old.loose[0]) tier[at] = [start, spans.replace(tier[at][1], old, copy)];
        else spans.free(copy);
      };
    };
    return this.stored.flatMap((tier) =>
      tier.flatMap((stored) => {
        const fullness = spans.fullness(stored[1]);
        return fullness >= 1 ? { fullness, run: () => sort(tier, stored) } : [];
      }),
    );
  }

  /** Whole only after `flush`. */
  state(): SeriesState {
    return { spans: this.stored, stale: this.stale.map((starts) => [...starts]) };
  }

  /** Gives back the room of all its spans. */
  free(): void {
    for (const spans of this.stored) for (const [, span] of spans.splice(0)) this.spans.free(span);
  }

  /** Call this when the floors have moved. It drops the spans below them, and moves waiting events up a tier. */
  prune(): void {
    this.recent = undefined;
    for (const [level, spans] of this.stored.entries()) {
      const floor = this.tiers.floors[level];
      for (const start of this.stale[level]) if (start < floor) this.stale[level].delete(start);
      for (const [, span] of spans.splice(0, placeOf(spans, floor))) this.spans.free(span);
      for (const leaf of this.leaves[level].values()) {
        if (leaf.start >= floor) continue;
        this.leaves[level].delete(leaf.start);
        this.unsaved -= leaf.slices.size * CELL_OVERHEAD;
        for (const [slice, { rows }] of leaf.slices) this.add(leaf.start, slice, rows);
      }
    }
  }

  private async update(level: number, time: number, change: (old: Span | undefined) => Promise<Span>): Promise<void> {
    const { start } = this.tiers.spanAt(level, time);
    if (start < this.tiers.floors[level] || this.stale[level].has(start)) return;
    const spans = this.stored[level];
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

  private storedIn({ level, from, to }: Extent): Stored {
    const spans = this.stored[level];
    return spans.slice(placeOf(spans, from), placeOf(spans, to));
  }

  private staleIn({ level, from, to }: Extent): number[] {
    return [...this.stale[level]].filter((start) => start >= from && start < to).sort((a, b) => a - b);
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
