import { DAY } from "../../base/calendar.js";
import { sum } from "../../metrics/arithmetic.js";
import type { ModelSettings } from "../config/config.js";
import { BackgroundSort } from "./background-sort.js";
import { Kinds, type KindsState } from "./cells/kinds.js";
import { Layer, type LayerState, newLayer } from "./cells/layer.js";
import type { Range } from "./cells/tiers.js";
import { EventLog, type EventLogState } from "./events/event-log.js";
import type { Store } from "./store.js";

/** Why a stretch of history lacks some events. */
export type GapCause = "not-kept" | "state-version-1" | "off-grid" | "clock";

/** A stretch of time whose cells lack some events that are known to lie in it. */
export interface Gap extends Range {
  cause: GapCause;
}

/** A `History` as JSON data. */
export interface HistoryState {
  kinds: KindsState;
  log: EventLogState;
  index: LayerState;
  bases: LayerState[];
  gaps: Gap[];
}

/**
 * All of a model's events. The kept ones are in the log, and the cells of `index` sum them up. The rest are cells alone,
 * in a base: they came from replicas or an older format, or have aged out. A new layout starts a new base.
 */
export class History {
  readonly kinds: Kinds;
  readonly log: EventLog;
  readonly index: Layer;
  readonly bases: readonly Layer[];
  /** Rises whenever an event of the span that is the model's reference comes or changes. */
  referenceChanges = 0;
  private readonly reference: Range;
  private gaps: Gap[];

  constructor(store: Store, settings: ModelSettings, state?: HistoryState) {
    const { reference } = settings;
    this.kinds = new Kinds(settings, state?.kinds);
    this.log = new EventLog(store, settings.keepEvents, state?.log);
    this.index = new Layer(store, this.kinds, state?.index ?? newLayer(settings), false);
    this.bases = (state?.bases ?? [newLayer(settings)]).map((base) => new Layer(store, this.kinds, base, true));
    this.gaps = state?.gaps ?? [];
    this.reference = reference && "from" in reference ? reference : { from: 0, to: 0 };
  }

  /** The base with the present layout. */
  get base(): Layer {
    return this.bases[this.bases.length - 1];
  }

  /** The least time of any event. */
  get earliest(): number {
    return Math.min(this.log.times[0], ...this.bases.map(({ times }) => times[0]));
  }

  /** The greatest. */
  get latest(): number {
    return Math.max(this.log.times[1], this.latestInBase);
  }

  /** The greatest time of an event that only a base holds. */
  get latestInBase(): number {
    return Math.max(...this.bases.map(({ times }) => times[1]));
  }

  /** Events before this are in the all-time totals alone. */
  get keptFrom(): number {
    return this.bases.reduce((latest, { tiers }) => Math.max(latest, tiers.keptFrom), -Infinity);
  }

  /** About how many bytes of memory wait for `flush`. */
  get unsaved(): number {
    return this.log.unsaved + sum([this.index, ...this.bases], ({ unsaved }) => unsaved);
  }

  /** Notes that an event of this time has come or changed. */
  touch(time: number): void {
    if (time >= this.reference.from && time < this.reference.to) this.referenceChanges++;
  }

  /** A range, with each end moved out until it cuts no cell of a base, and none of some `others`. */
  widened(range: Range, others: readonly Range[] = []): Range {
    const kept = { from: Math.max(range.from, this.keptFrom), to: range.to };
    let { from, to } = range;
    for (const cell of [...this.bases.flatMap((base) => base.cutBy(kept)), ...others]) {
      if (cell.from < kept.from && cell.to > kept.from) from = Math.min(from, cell.from);
      if (cell.from < range.to && cell.to > range.to) to = Math.max(to, cell.to);
    }
    return from === range.from && to === range.to ? range : this.widened({ from, to }, others);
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
    const dropped: Gap = { cause: "not-kept", from: this.earliest, to: this.keptFrom };
    return [dropped, ...this.gaps].filter((gap) => Math.max(from, gap.from) < Math.min(to, gap.to));
  }

  /** Drops what is older than `keep` at the time `now`, and fine cells that are old. All from `listedFrom` on stays. */
  age(now: number, keep: number, listedFrom: number): void {
    const latest = Math.min(now, this.latest);
    // However old its events are, the index needs their coarse cells for the all-time totals.
    this.setIndexFloors(this.index.tiers.floorsFor(latest, Infinity, listedFrom, this.log.busyFrom));
    const aged = this.bases.filter((base) => {
      const { tiers } = base;
      return base.setFloors(
        tiers.floorsFor(latest, keep, listedFrom).map((floor, level) => Math.max(floor, tiers.floors[level])),
      );
    });
    if (aged.length === 0) return;
    this.gaps = this.gaps.filter(
      ({ cause, to }) => to > (cause === "clock" ? this.base.tiers.floors[0] : this.keptFrom),
    );
  }

  /** For a clock that has stepped back behind the panes' floor: events from `time` on get panes again. */
  rewind(time: number): void {
    for (const base of this.bases.filter(({ tiers }) => time < tiers.floors[0])) {
      const { tiers } = base;
      const [floor, level] = [tiers.floors[0], tiers.finestAt(time)];
      for (const start of base.startsIn({ level, from: tiers.spanAt(level, time).start, to: floor }))
        this.addGap({
          cause: "clock",
          from: Math.max(start, time),
          to: Math.min(floor, tiers.spanAt(level, start).end),
        });
      base.lowerTo(time);
    }
  }

  /** Moves the waiting events into the store. */
  async flush(): Promise<void> {
    await this.log.flush();
    for (const layer of [this.index, ...this.bases]) await layer.flush();
  }

  /** Starts to sort the spans that are due. Nothing may have changed since the last checkpoint. */
  startSort(): BackgroundSort {
    return new BackgroundSort([this.index, ...this.bases].flatMap((layer) => layer.sorts()));
  }

  /** Whole only after `flush`. */
  state(): HistoryState {
    const { kinds, log, index, bases, gaps } = this;
    return {
      kinds: kinds.state(),
      log: log.state(),
      index: index.state(),
      bases: bases.map((base) => base.state()),
      gaps,
    };
  }

  /** Unlike a base's, the floors of the index can fall. The spans that it gains are built from the log. */
  private setIndexFloors(floors: readonly number[]): void {
    const { index, log, kinds } = this;
    const gained = floors
      .map((from, level) => ({ from, to: index.tiers.floors[level] }))
      .filter(({ from, to }) => from < to);
    index.setFloors(floors);
    for (const range of gained)
      for (const segment of log.segmentsIn([range]))
        segment.scanTimes(range, (time) => {
          for (const id of kinds.all) index.series(id).invalidate(time);
        });
  }
}
