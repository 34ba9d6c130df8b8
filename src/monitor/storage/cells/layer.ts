import { DEFAULT_MAX_SLICES } from "../../../accumulators/shared/options.js";
import { sum } from "../../../metrics/arithmetic.js";
import type { CheckedPeriod } from "../../../stream/windows/period.js";
import type { ModelSettings } from "../../config/config.js";
import { type Extremes, noExtremes, overlaps } from "../events/segment.js";
import type { Store } from "../store.js";
import { challengerOf, type Kinds, type SeriesId } from "./kinds.js";
import { Series, type SeriesState, type SpanSort } from "./series.js";
import { Spans } from "./spans.js";
import type { Tally } from "./tally.js";
import { type Extent, type Range, Tiers } from "./tiers.js";

/** How a layer cuts time and slices. */
export interface Layout {
  period: CheckedPeriod;
  by: readonly string[];
  maxSlices: number;
}

/** A `Layer` as JSON data. */
export interface LayerState extends Layout {
  floors: number[];
  times: Extremes;
  series: [SeriesId, SeriesState][];
}

/** The state of a layer with no cells, under some settings. */
export function newLayer({ window, recipe }: ModelSettings): LayerState {
  const { lateness: _, retain: __, ...period } = window;
  const { by, maxSlices = DEFAULT_MAX_SLICES } = recipe;
  return { period, by, maxSlices, floors: [], times: noExtremes(), series: [] };
}

/** Cells of every series under one layout. A model has one for its kept events, and its bases. */
export class Layer {
  readonly tiers: Tiers;
  readonly layout: Layout;
  /** For a base: the least and greatest time that it has an event of. */
  readonly times: Extremes;
  private readonly all = new Map<SeriesId, Series<Tally>>();

  /** Only a base needs a span for all time, since its other spans go when they are older than `keep`. */
  constructor(
    private readonly store: Store,
    private readonly kinds: Kinds,
    { floors, times, series, ...layout }: LayerState,
    private readonly isBase: boolean,
  ) {
    [this.layout, this.times] = [layout, times];
    this.tiers = new Tiers(layout.period, floors);
    for (const [id, state] of series) this.open(id, state);
  }

  /** About how many bytes of memory wait for `flush`. */
  get unsaved(): number {
    return sum([...this.all.values()], ({ unsaved }) => unsaved);
  }

  /** How many spans are to be rebuilt. */
  get staleCount(): number {
    return sum([...this.all.values()], ({ staleCount }) => staleCount);
  }

  /** The levels of the tiers that tell time apart. */
  get timedLevels(): number[] {
    return Array.from({ length: this.tiers.allTime }, (_, level) => level);
  }

  series(id: SeriesId): Series<Tally> {
    const known = this.all.get(id);
    return known ?? this.open(id, { spans: Array.from({ length: this.tiers.allTime + +this.isBase }, () => []) });
  }

  /** The starts of an extent's spans that have events of either kind, in order. */
  startsIn(extent: Extent): number[] {
    const starts = [...this.series("traffic").startsIn(extent), ...this.series("quality").startsIn(extent)];
    return [...new Set(starts)].sort((a, b) => a - b);
  }

  /** For a base: the finest spans with events that hold the ends of a range, where those ends lie inside them. */
  cutBy(range: Range): Range[] {
    const { tiers } = this;
    if (!overlaps(this.times, range)) return [];
    return tiers
      .cover(range)
      .uncovered.flatMap(({ from, to }) => [from, Math.max(from, to - 1)])
      .flatMap((time) => {
        const level = tiers.finestAt(time);
        const { start: from, end: to } = tiers.spanAt(level, time);
        return level < tiers.allTime && this.startsIn({ level, from, to }).length > 0 ? { from, to } : [];
      });
  }

  /** Gives its tiers new floors, and drops the spans below them. False if none has moved. */
  setFloors(floors: readonly number[]): boolean {
    if (floors.every((floor, level) => floor === this.tiers.floors[level])) return false;
    Object.assign(this.tiers.floors, floors);
    this.prune();
    return true;
  }

  /** Lets every tier take events from this time on again. */
  lowerTo(time: number): void {
    this.tiers.lowerTo(time);
    this.prune();
  }

  /** Moves the waiting events into the store. */
  async flush(): Promise<void> {
    for (const series of this.all.values()) await series.flush();
  }

  sorts(): SpanSort[] {
    return [...this.all.values()].flatMap((series) => series.sorts());
  }

  /** Gives back the room of all its spans. */
  free(): void {
    for (const series of this.all.values()) series.free();
  }

  /** Whole only after `flush`. */
  state(): LayerState {
    const series = Array.from(this.all, ([id, each]): [SeriesId, SeriesState] => [id, each.state()]);
    return { ...this.layout, floors: this.tiers.floors, times: this.times, series };
  }

  private prune(): void {
    for (const series of this.all.values()) series.prune();
  }

  /** A challenger's cells have no slices. */
  private open(id: SeriesId, state: SeriesState): Series<Tally> {
    const maxSlices = challengerOf(id) === undefined ? this.layout.maxSlices : 1;
    const series = new Series(new Spans(this.store, this.kinds.of(id), maxSlices), this.tiers, state);
    this.all.set(id, series);
    return series;
  }
}
