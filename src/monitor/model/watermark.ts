import type { Grid } from "../../stream/windows/grid.js";
import { gridOf } from "../../stream/windows/period.js";
import type { ModelSettings } from "../config/config.js";
import type { Moment } from "../ingest/commands.js";
import { EARLIEST } from "../storage/cells/tiers.js";

/** After this much silence, event time is taken to run on with the clock, so that the last window closes. */
const IDLE = 2000;

/** Panes by their starts. Each says whether it has had an event that was not part of a backfill. */
export type Panes = Map<number, boolean>;

/** A `Watermark` as JSON data. */
export interface WatermarkState {
  newest: number;
  newestArrived: number;
  openFrom: number;
  open: [number, boolean][];
}

/** Says when the windows of a model's own events close. None closes ahead of the clock. */
export class Watermark {
  readonly grid: Grid;
  /** Windows that start before this have been closed. */
  openFrom: number;
  /** The panes with events that lie in an open window. */
  readonly open: Panes;
  /** The greatest time of a prediction, and the steady time at which it came. */
  private newest: number;
  private newestArrived: number;

  constructor(
    private readonly shape: ModelSettings["window"],
    state?: WatermarkState,
  ) {
    this.grid = gridOf(shape);
    this.openFrom = state?.openFrom ?? EARLIEST;
    this.open = new Map(state?.open);
    this.newest = state?.newest ?? EARLIEST;
    this.newestArrived = state?.newestArrived ?? 0;
  }

  notePrediction(time: number, steady: number): void {
    if (time < this.newest) return;
    this.newest = time;
    this.newestArrived = steady;
  }

  /** Whether silence has lasted long enough to close a window with events. */
  isDue(moment: Moment): boolean {
    return this.startsOver(this.open.keys(), this.openFrom, this.limit(moment, true), 1).length > 0;
  }

  /** Closes the windows that events have ended or, on a `tick`, that silence has. Returns the panes that were open. */
  close(moment: Moment, tick: boolean): Panes {
    this.newest = Math.min(this.newest, moment.now);
    const limit = this.limit(moment, tick);
    if (limit <= this.openFrom) return new Map();
    const before = new Map(this.open);
    this.openFrom = limit;
    for (const pane of before.keys()) if (pane < limit) this.open.delete(pane);
    return before;
  }

  /** Whether the window that starts here is open, and has events. */
  awaitsEvents(start: number): boolean {
    return (
      start >= this.openFrom &&
      [...this.open.keys()].some((pane) => pane >= start && pane < this.grid.window(start).end)
    );
  }

  /** The starts of the open windows that have events, and no earlier such window that overlaps them. */
  openStarts(): number[] {
    const starts: number[] = [];
    let from = this.openFrom;
    for (const pane of [...this.open.keys()].sort((a, b) => a - b)) {
      const start = Math.max(from, this.grid.firstStart(pane));
      if (start > pane) continue;
      starts.push(start);
      from = this.grid.next(this.grid.lastStart(this.grid.window(start).end - 1));
    }
    return starts;
  }

  /** The last `most` starts, from `from` up to `to`, of the windows that hold any of some panes. Latest first. */
  startsOver(panes: Iterable<number>, from: number, to: number, most: number): number[] {
    const { grid } = this;
    const starts: number[] = [];
    let next = grid.lastStart(to - 1);
    for (const pane of [...panes].sort((a, b) => b - a)) {
      const first = Math.max(from, grid.firstStart(pane));
      for (next = Math.min(next, grid.lastStart(pane)); next >= first; next = grid.lastStart(next - 1))
        if (starts.push(next) >= most) return starts;
    }
    return starts;
  }

  state(): WatermarkState {
    const { newest, newestArrived, openFrom } = this;
    return { newest, newestArrived, openFrom, open: [...this.open] };
  }

  /** Silence closes only windows that have events, so a backlog that comes later is not judged piece by piece. */
  private limit({ now, steady }: Moment, tick: boolean): number {
    const { grid, newest } = this;
    const at = (time: number): number => grid.firstStart(Math.min(now, time) - this.shape.lateness);
    const silence = steady - this.newestArrived;
    if (!tick || silence < IDLE) return at(newest);
    const lastPane = [...this.open.keys()].reduce((a, b) => Math.max(a, b), EARLIEST);
    return Math.max(at(newest), Math.min(at(newest + silence), grid.next(grid.lastStart(lastPane))));
  }
}
