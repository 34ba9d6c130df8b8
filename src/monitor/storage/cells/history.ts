import { DEFAULT_MAX_SLICES } from "../../../accumulators/shared/options.js";
import { DAY } from "../../../base/calendar.js";
import { sum } from "../../../metrics/arithmetic.js";
import type { ModelSettings } from "../../config/config.js";
import type { Store } from "../store.js";
import { PairedKind, type PairedTally, type Said } from "./paired.js";
import { QualityKind, type QualityTally } from "./quality.js";
import type { Labelled, RowNames } from "./quality-rows.js";
import { Series, type SeriesState } from "./series.js";
import { Spans } from "./spans.js";
import type { Tally } from "./tally.js";
import { EARLIEST, type Extent, type Range, Tiers } from "./tiers.js";
import { type Predicted, TrafficKind, type TrafficTally } from "./traffic.js";

/** About what a cell with events waiting costs in memory, beyond its numbers. */
const CELL_OVERHEAD = 400;

/** Why a stretch of history lacks some events. */
export type GapCause = "not-kept" | "state-version-1" | "off-grid" | "clock";

/** A stretch of time whose cells lack some events that are known to lie in it. */
export interface Gap extends Range {
  cause: GapCause;
}

/** A `History` as JSON data. */
export interface HistoryState {
  floors: number[];
  earliest: number;
  latest: number;
  gaps: Gap[];
  quality: SeriesState;
  rowNames: RowNames;
  traffic: SeriesState;
  predictedClasses: string[];
  challengers?: [name: string, rowNames: RowNames, SeriesState][];
}

/** Which of a model's two series: that of labelled events, or that of predictions. */
export type SeriesName = "quality" | "traffic";

/** Where and when an event was. */
export interface Placed {
  time: number;
  slice: string;
}

/** All of a model's cells: its quality, which needs labels, beside its traffic, which does not. */
export class History {
  readonly tiers: Tiers;
  readonly quality: Series<QualityTally>;
  readonly traffic: Series<TrafficTally>;
  readonly qualityKind: QualityKind;
  /** For each challenger, the events that it is compared on. They have no slices. */
  readonly challengers = new Map<string, { kind: PairedKind; series: Series<PairedTally> }>();
  /** The extent of the all-time totals. */
  readonly allTime: Extent;
  /** The least and greatest time of any event. */
  earliest: number;
  latest: number;
  /** Rises whenever the span that is the model's reference takes an event. */
  referenceChanges = 0;
  private readonly reference: Range;
  private readonly trafficKind: TrafficKind;
  private gaps: Gap[];
  private waitingNumbers = 0;

  constructor(
    private readonly store: Store,
    private readonly settings: ModelSettings,
    state?: HistoryState,
  ) {
    const { recipe, window, reference } = settings;
    const { maxSlices = DEFAULT_MAX_SLICES } = recipe;
    this.tiers = new Tiers(window, state?.floors);
    this.allTime = { level: this.tiers.allTime, from: EARLIEST, to: Infinity };
    this.qualityKind = new QualityKind(recipe, state?.rowNames);
    this.trafficKind = new TrafficKind(recipe, state?.predictedClasses);
    this.quality = new Series(new Spans(store, this.qualityKind, maxSlices), this.tiers, state?.quality);
    this.traffic = new Series(new Spans(store, this.trafficKind, maxSlices), this.tiers, state?.traffic);
    this.earliest = state?.earliest ?? -EARLIEST;
    this.latest = state?.latest ?? EARLIEST;
    this.gaps = state?.gaps ?? [];
    this.reference = reference && "from" in reference ? reference : { from: 0, to: 0 };
    for (const stored of state?.challengers ?? []) this.addChallenger(...stored);
  }

  addChallenger(name: string, rowNames?: RowNames, state?: SeriesState): PairedKind {
    const kind = new PairedKind(this.settings, this.qualityKind, rowNames);
    this.challengers.set(name, { kind, series: new Series(new Spans(this.store, kind, 1), this.tiers, state) });
    return kind;
  }

  /** Adds a labelled event to the comparison with a challenger that has been added. */
  addPaired(name: string, time: number, group: number, own: Said, theirs: Said): void {
    const challenger = this.challengers.get(name);
    const rows = challenger?.series.rowsAt(time, "") ?? [];
    const before = rows.length;
    challenger?.kind.push(rows, group, own, theirs);
    this.waitingNumbers += rows.length - before;
  }

  /** The classes that have been predicted, in a list that grows. */
  get predictedClasses(): string[] {
    return this.trafficKind.classes.names;
  }

  /** How many cells have events that wait for `flush`. */
  get waitingCells(): number {
    return sum(this.allSeries, ({ waitingCells }) => waitingCells);
  }

  /** About how many bytes of memory those events take. */
  get unsaved(): number {
    return this.waitingNumbers * Float64Array.BYTES_PER_ELEMENT + this.waitingCells * CELL_OVERHEAD;
  }

  addPrediction({ time, slice }: Placed, predicted: Predicted): void {
    this.include(time);
    const rows = this.traffic.rowsAt(time, slice);
    const before = rows.length;
    this.trafficKind.pushPrediction(rows, predicted);
    this.waitingNumbers += rows.length - before;
  }

  addLabelled({ time, slice }: Placed, predicted: readonly string[], event: Labelled): void {
    this.touch(time);
    const rows = this.quality.rowsAt(time, slice);
    const before = rows.length;
    this.qualityKind.rows.push(rows, event, predicted);
    this.waitingNumbers += rows.length - before;
  }

  /** Notes that a prediction will never have a label. */
  addGaveUp({ time, slice }: Placed): void {
    this.touch(time);
    this.trafficKind.pushGaveUp(this.traffic.rowsAt(time, slice));
    this.waitingNumbers += 2;
  }

  /** Notes that there is an event at this time. */
  include(time: number): void {
    this.touch(time);
    if (time > this.latest) this.latest = time;
    if (time < this.earliest) this.earliest = time;
  }

  /** The levels of the tiers that tell time apart. */
  get timedLevels(): number[] {
    return Array.from({ length: this.tiers.allTime }, (_, level) => level);
  }

  /** The starts of an extent's spans that have events of either kind, in order. */
  startsIn(extent: Extent): number[] {
    return [...new Set([...this.traffic.startsIn(extent), ...this.quality.startsIn(extent)])].sort((a, b) => a - b);
  }

  /** Gaps of one cause that lie within a day of each other become one. */
  addGap(gap: Gap): void {
    const near = this.gaps.find(
      ({ cause, from, to }) => cause === gap.cause && from <= gap.to + DAY && gap.from <= to + DAY,
    );
    if (near) [near.from, near.to] = [Math.min(near.from, gap.from), Math.max(near.to, gap.to)];
    else this.gaps.push(gap);
  }

  /** The gaps that a range touches. */
  gapsIn({ from, to }: Range): Gap[] {
    const dropped: Gap = { cause: "not-kept", from: this.earliest, to: this.tiers.keptFrom };
    return [dropped, ...this.gaps].filter((gap) => Math.max(from, gap.from) < Math.min(to, gap.to));
  }

  /** Drops what is older than `keep` at the time `now`, and fine cells that are old. All from `listedFrom` on stays. */
  age(now: number, keep: number, listedFrom: number): void {
    if (!this.tiers.age(Math.min(now, this.latest), keep, listedFrom)) return;
    for (const series of this.allSeries) series.prune();
    this.gaps = this.gaps.filter(
      ({ cause, to }) => to > (cause === "clock" ? this.tiers.floors[0] : this.tiers.keptFrom),
    );
  }

  /** For a clock that has stepped back behind the panes' floor: events from `time` on get panes again. */
  rewind(time: number): void {
    const [floor] = this.tiers.floors;
    if (time >= floor) return;
    const level = this.tiers.finestAt(time);
    for (const start of this.startsIn({ level, from: this.tiers.spanAt(level, time).start, to: floor }))
      this.addGap({
        cause: "clock",
        from: Math.max(start, time),
        to: Math.min(floor, this.tiers.spanAt(level, start).end),
      });
    this.tiers.lowerTo(time);
    for (const series of this.allSeries) series.prune();
  }

  /** Moves the waiting events into the store. */
  async flush(): Promise<void> {
    for (const series of this.allSeries) await series.flush();
    this.waitingNumbers = 0;
  }

  /** Whole only after `flush`. */
  state(): HistoryState {
    const { earliest, latest, gaps } = this;
    return {
      floors: this.tiers.floors,
      earliest,
      latest,
      gaps,
      quality: this.quality.state,
      rowNames: this.qualityKind.names,
      traffic: this.traffic.state,
      predictedClasses: this.predictedClasses,
      challengers: Array.from(this.challengers, ([name, { kind, series }]) => [name, kind.theirs.names, series.state]),
    };
  }

  private get allSeries(): Series<Tally>[] {
    return [this.quality, this.traffic, ...Array.from(this.challengers.values(), ({ series }) => series)];
  }

  private touch(time: number): void {
    if (time >= this.reference.from && time < this.reference.to) this.referenceChanges++;
  }
}
