import { countBefore } from "../../base/sorted.js";
import type { Grid } from "../../stream/windows/grid.js";
import { type Bounds, isBefore } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import { stepsJudgedBy } from "../config/rules.js";
import type { Moment } from "../ingest/commands.js";
import type { ReportOnlyState, ReportOnlyWindow } from "../migrations/report-only-windows.js";
import { ReportOnlyWindows } from "../migrations/report-only-windows.js";
import { EARLIEST } from "../storage/cells/tiers.js";
import type { History } from "../storage/history.js";
import type { Store } from "../storage/store.js";
import { TOLERANCE } from "./clock.js";
import type { Fleet } from "./fleet.js";
import type { Sent } from "./parts.js";
import { type Panes, Watermark, type WatermarkState } from "./watermark.js";

/** A closed window. Its figures come from the cells. Any change makes a new object, so one can key a cache. */
export interface ListedWindow extends Readonly<Bounds>, ReportOnlyWindow {
  readonly revision: number;
  /** The events since the window before that came too late for every window. */
  readonly late: number;
  /** Whether it was a backfill that last changed it. */
  readonly backfilled?: boolean;
  /** For a window that replicas have sent parts of. */
  readonly replicas?: { shards: string[]; missing: string[] };
  /** Replicas' parts that are not in the cells, as when they do not lie on the grid. */
  readonly sent?: Sent[];
  /** Whether it has the bounds of an earlier config, and is read from the cells all the same. */
  readonly isFormer?: boolean;
}

/** A `WindowList` as JSON data. */
export interface WindowListState extends ReportOnlyState {
  closed: ListedWindow[];
  watermark: WatermarkState;
  /** Windows that start before this would cut the cells of an earlier layout, and are not listed. */
  ownFrom?: number;
  /** All that came too late for their windows, and how many of them a window has told of. */
  late: number;
  lateTold: number;
}

/** A model's latest windows: those of its own events, and the replicas', which are one where the bounds are the same. */
export class WindowList {
  /** By end, then start. */
  readonly closed: ListedWindow[];
  readonly watermark: Watermark;
  /** Events and replicas' windows that are in the totals, or were refused, but are in no window. */
  late: number;
  readonly reportOnly: ReportOnlyWindows;
  private lateTold: number;
  private readonly ownFrom: number;
  private haveFormerChanged = false;
  /** How many windows are listed. Whatever `history` says, a rule needs those of its run of failures and its lookback. */
  private readonly most: number;
  /** The panes that have changed since `settle`, and whether more than their waiting count has. */
  private changed: Panes = new Map();
  private recentPane = { start: 0, end: 0 };

  constructor(
    private readonly settings: ModelSettings,
    store: Store,
    private readonly history: History,
    private readonly fleet: Fleet,
    state?: WindowListState,
  ) {
    const { window, alerts } = settings;
    const retained = Math.ceil(window.retain / window.step) + 1;
    this.most = Math.max(settings.history, retained, ...alerts.map(stepsJudgedBy));
    this.watermark = new Watermark(window, state?.watermark);
    this.closed = state?.closed ?? [];
    this.reportOnly = new ReportOnlyWindows(store, state);
    this.ownFrom = state?.ownFrom ?? EARLIEST;
    this.late = state?.late ?? 0;
    this.lateTold = state?.lateTold ?? 0;
  }

  /** From this time on, every window with events is listed. */
  get listedFrom(): number {
    const { closed, watermark } = this;
    const first = closed.length < this.most ? EARLIEST : watermark.grid.firstStart(closed[0].end - 1);
    return Math.max(first, this.panesFrom);
  }

  /** Whether every window with events is listed from a time on. */
  listsAllFrom(time: number): boolean {
    return Math.max(time, this.history.earliest) >= this.listedFrom;
  }

  /** The finest cells have to stay from this time on. */
  get cellsNeededFrom(): number {
    return Math.min(this.listedFrom, this.closed.find(({ isFormer }) => isFormer)?.start ?? Infinity);
  }

  /** Whether a window has the bounds of one of the model's own. */
  isOwn(bounds: Bounds): boolean {
    return this.watermark.grid.has(bounds);
  }

  /** Whether a window is one of the model's own, with cells that are fine enough for it. */
  hasPanes(bounds: Bounds): boolean {
    return (this.isOwn(bounds) && bounds.start >= this.panesFrom) || !!this.find(bounds)?.isFormer;
  }

  find(bounds: Bounds): ListedWindow | undefined {
    const window = this.closed[this.placeOf(bounds)];
    return window?.start === bounds.start && window.end === bounds.end ? window : undefined;
  }

  /** How many panes have changed since `settle`. */
  get changedPanes(): number {
    return this.changed.size;
  }

  /** Whether a replica's part could no longer be merged with what is listed for that window. */
  isGone({ start = NaN, end = NaN }: Partial<Bounds>): boolean {
    return this.reportOnly.has(this.find({ start, end }));
  }

  /** Notes that a prediction, a label or both have come for this time. */
  noteEvent(time: number): void {
    if (time < this.history.keptFrom || time < this.reportOnly.until) this.late++;
    if (time >= this.reportOnly.until) this.notePane(time);
  }

  /** Notes that the windows over a time are to be listed or revised. */
  notePane(time: number): void {
    if (time >= this.recentPane.start && time < this.recentPane.end) return;
    this.recentPane = this.watermark.grid.pane(time);
    this.changed.set(this.recentPane.start, true);
    this.haveFormerChanged ||= time < this.ownFrom;
  }

  /** Notes that a prediction of this time waits no longer. */
  noteGaveUp(time: number): void {
    const { start } = this.watermark.grid.pane(time);
    if (!this.changed.has(start)) this.changed.set(start, false);
    this.haveFormerChanged ||= time < this.ownFrom;
  }

  /** Revises the closed windows that have had events, and closes those that have ended. Returns the latter. */
  async settle(moment: Moment, { tick, backfill }: { tick: boolean; backfill: boolean }): Promise<Bounds[]> {
    const { fleet } = this;
    const { watermark, changed, most } = this;
    [this.changed, this.recentPane] = [new Map(), { start: 0, end: 0 }];
    const [from, wasOpenFrom] = [this.listedFrom, watermark.openFrom];
    const grown = [...changed].flatMap(([pane, hasGrown]) => (hasGrown ? [pane] : []));
    for (const pane of grown) if (pane >= wasOpenFrom) watermark.open.set(pane, watermark.open.get(pane) || !backfill);

    if (this.haveFormerChanged)
      for (const window of this.closed.filter(({ isFormer }) => isFormer)) this.refresh(window);
    this.haveFormerChanged = false;
    const lastListed = this.closed.at(-1)?.end ?? EARLIEST;
    for (const start of watermark.startsOver(changed.keys(), from, watermark.grid.firstStart(lastListed), most))
      this.refresh(this.own(start));
    const revised = watermark.startsOver(grown, from, wasOpenFrom, most);
    for (const start of revised.reverse()) this.publish(this.own(start), moment, backfill);

    const panes = watermark.close(moment, tick);
    const closing = (some: Iterable<number>): number[] =>
      watermark.startsOver(some, Math.max(from, wasOpenFrom), watermark.openFrom, most).reverse();
    const live = new Set(closing([...panes].flatMap(([pane, isLive]) => (isLive ? [pane] : []))));
    const [ended, released] = [closing(panes.keys()), fleet.release(moment)];
    for (const start of ended) this.publish(this.own(start), moment, !live.has(start));
    for (const window of released) this.publish(window, moment, false);

    for (const { sent, ...bounds } of await fleet.forget(moment)) {
      const isNeeded = (part: Sent): boolean =>
        !!this.find(bounds) && !(fleet.isOnGrid(part, bounds) && this.hasPanes(bounds));
      fleet.free(sent.filter((part) => !isNeeded(part)));
      if (sent.some(isNeeded)) this.refresh(bounds, { sent: sent.filter(isNeeded) });
    }
    this.drop(this.closed.splice(0, Math.max(0, this.closed.length - most)));
    return [...ended.map((start) => this.own(start)), ...released];
  }

  /** Stops listing the windows that start before a time. */
  dropBefore(time: number): void {
    const first = this.closed.findIndex(({ start }) => start >= time);
    this.drop(this.closed.splice(0, first < 0 ? this.closed.length : first));
  }

  /** For a clock that has stepped back: the windows that it had closed too early are open again. */
  rewind(now: number): void {
    const { watermark, closed } = this;
    const { history, fleet, settings } = this;
    if (watermark.openFrom <= watermark.grid.firstStart(now + TOLERANCE)) return;
    const from = watermark.grid.firstStart(now - settings.window.lateness);
    history.rewind(from);
    watermark.openFrom = from;
    const reopen = (time: number): unknown => watermark.open.set(watermark.grid.pane(time).start, true);
    const later = { from, to: Infinity };
    for (const start of history.base.startsIn({ level: 0, ...later })) reopen(start);
    for (const segment of history.log.segmentsIn([later])) segment.scanTimes(later, reopen);
    const isEarly = (window: ListedWindow): boolean =>
      window.start >= from && this.isOwn(window) && !window.replicas && !fleet.windows.get(window);
    closed.splice(0, closed.length, ...closed.filter((window) => !isEarly(window)));
  }

  state(): WindowListState {
    const { closed, ownFrom, late, lateTold } = this;
    return { closed, watermark: this.watermark.state(), ownFrom, ...this.reportOnly.state(), late, lateTold };
  }

  /** Its state for a new grid, on which windows are listed from `ownFrom`. Those before that stay, as do replicas'. */
  stateFor(grid: Grid, ownFrom: number): WindowListState {
    const closed = this.closed.flatMap((window) => {
      const isReplaced = window.start >= ownFrom;
      if (this.hasPanes(window) && !isReplaced) return { ...window, isFormer: true };
      return isReplaced && this.hasPanes(window) && !window.sent && !grid.has(window) ? [] : window;
    });
    const watermark = { ...this.watermark.state(), openFrom: EARLIEST, open: [] };
    return { ...this.state(), closed, watermark, ownFrom };
  }

  private get panesFrom(): number {
    return Math.max(this.reportOnly.until, this.ownFrom, this.history.base.tiers.floors[0]);
  }

  private own(start: number): Bounds {
    return this.watermark.grid.window(start);
  }

  /** Lists a window, or its next revision, unless it waits for replicas or for events, or is older than the list. */
  private publish({ start, end }: Bounds, { now }: Moment, backfilled: boolean): void {
    const { fleet } = this;
    const bounds = { start, end };
    const [held, old] = [fleet.windows.get(bounds), this.find(bounds)];
    if (held?.released === null) return;
    if (!old && this.isOwn(bounds) && (!this.hasPanes(bounds) || this.watermark.awaitsEvents(start))) return;
    const replicas = held ? { shards: held.merger.shards(), missing: fleet.missing(held, now) } : old?.replicas;
    const revision = (old?.revision ?? -1) + 1;
    const window = { ...old, ...bounds, revision, late: this.late - this.lateTold, backfilled, replicas };
    this.lateTold = this.late;
    this.closed.splice(this.placeOf(bounds), old ? 1 : 0, window);
  }

  /** Makes a listed window a new object, with no new revision. */
  private refresh(bounds: Bounds, changes: Partial<ListedWindow> = {}): void {
    const old = this.find(bounds);
    if (old) this.closed[this.placeOf(bounds)] = { ...old, ...changes };
  }

  private drop(windows: readonly ListedWindow[]): void {
    for (const window of windows) {
      this.fleet.free(window.sent ?? []);
      this.reportOnly.free(window);
    }
  }

  private placeOf(bounds: Bounds): number {
    return countBefore(this.closed, (other) => isBefore(other, bounds));
  }
}
