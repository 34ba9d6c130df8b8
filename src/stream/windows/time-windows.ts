import type { Batch } from "../../accumulators/shared/batch.js";
import { stored } from "../../accumulators/shared/snapshot.js";
import type { AnyAccumulator, RestoreOptions } from "../../accumulators/shared/types.js";
import { delayOption } from "../../base/checks.js";
import type { Duration } from "../../base/duration.js";
import type { Grid } from "./grid.js";
import { type Pane, Panes, type PanesState } from "./panes.js";
import { type CheckedPeriod, checkedPeriod, gridOf, type Period } from "./period.js";
import { TwoStacks } from "./two-stacks.js";
import { type ClosedWindow, NO_WINDOWS, type Windows } from "./window.js";

/** The shape of time windows. */
export interface TimeWindowShape extends Period {
  /** How far behind the newest time an event may be before its window is emitted. Default 0. */
  lateness?: Duration;
  /** How long after that, in event time, late events still revise the window. Default 0. */
  retain?: Duration;
}

/** A shape in milliseconds, with its defaults. */
export type CheckedShape = CheckedPeriod & { lateness: number; retain: number };

export function checkedShape(shape: TimeWindowShape): CheckedShape {
  const { lateness = 0, retain = 0 } = shape;
  return {
    ...checkedPeriod(shape),
    lateness: delayOption("lateness", lateness),
    retain: delayOption("retain", retain),
  };
}

/** `TimeWindows` as JSON data. Null stands for the beginning of time. */
export interface TimeWindowsState {
  panes: PanesState;
  newest: number | null;
  /** Null before any event. Without it, no window is known to start before the events do. */
  oldest?: number | null;
  openFrom: number | null;
  keptFrom: number | null;
  clockStart: number | null;
  late: number;
  changed: number[];
  revisions: [number, number][];
}

/**
 * Windows over time, driven by the times that it is told. `add` events, `advance` the time, and take what `due`
 * yields. The state is whole between any two yields, so a consumer may add events while it iterates.
 */
export class TimeWindows<A extends AnyAccumulator> implements Windows<A> {
  /** The greatest time seen. */
  newest = -Infinity;
  /** The least time of an event, or when the clock began to run. A window that starts before it is partial. */
  private oldest = Infinity;
  readonly grid: Grid;
  private readonly lateness: number;
  private readonly retain: number;
  private readonly panes: Panes<A>;
  private readonly stacks: TwoStacks<A>;
  /** Windows that start before this have been closed. */
  private openFrom = -Infinity;
  /** Windows that start before this take no more events. */
  private keptFrom = -Infinity;
  /** When the clock began to run. Only then are empty windows emitted. */
  private clockStart = -Infinity;
  private late = 0;
  /** The starts of closed windows that have had events since they were emitted, and of the panes that got them. */
  private readonly changed = new Set<number>();
  private readonly changedPanes = new Set<number>();
  /** The latest revision of each kept window. */
  private revisions = new Map<number, number>();

  constructor(make: () => A, shape: TimeWindowShape) {
    const { lateness, retain, ...period } = checkedShape(shape);
    this.grid = gridOf(period);
    this.lateness = lateness;
    this.retain = retain;
    this.panes = new Panes(make, this.grid);
    this.stacks = new TwoStacks(this.panes);
  }

  /** From now on every window is emitted, empty or not. */
  startClock(now: number): void {
    this.clockStart = this.oldest = this.newest = now;
    this.openFrom = this.keptFrom = this.grid.firstStart(now);
  }

  /** Counts an event in its windows. False when it is too late for all of them. */
  add(event: unknown, time: number): boolean {
    const { grid } = this;
    if (time < this.keptFrom) {
      // A bad event is bad before it is late.
      this.panes.make().add(event);
      this.late++;
      return false;
    }
    const pane = this.panes.add(time, event);
    this.stacks.amend(pane, event);
    const inClosedWindow = this.keptFrom < this.openFrom && pane < grid.plus(this.openFrom, grid.length - grid.step);
    if (inClosedWindow && !this.changedPanes.has(pane)) {
      this.changedPanes.add(pane);
      const last = Math.min(pane, this.openFrom - 1);
      for (let start = Math.max(grid.firstStart(pane), this.keptFrom); start <= last; start = grid.next(start))
        this.changed.add(start);
    }
    if (time < this.oldest) this.oldest = time;
    this.advance(time);
    return true;
  }

  /** The panes that it holds. */
  get held(): readonly Pane<A>[] {
    return this.panes.list;
  }

  /** Whether `addBatch` may be called: no window closes before the end, and no event needs a check of its own. */
  get takesBatches(): boolean {
    return this.lateness === Infinity && this.panes.takesBatches;
  }

  /** Counts rows that are known to be good, at these times. */
  addBatch(batch: Batch, times: readonly number[]): void {
    this.panes.addBatch(batch, times);
    let { oldest, newest } = this;
    for (let i = 0; i < times.length; i++) {
      if (times[i] < oldest) oldest = times[i];
      if (times[i] > newest) newest = times[i];
    }
    [this.oldest, this.newest] = [oldest, newest];
  }

  /** Moves the newest time on without an event, so that windows can close. */
  advance(time: number): void {
    if (time > this.newest) this.newest = time;
  }

  /** The `newest` time at which a window next closes or stops being kept. */
  get deadline(): number {
    const { grid } = this;
    const expiring = this.retain === Infinity ? Infinity : grid.plus(this.keptFrom, grid.length) + this.retain;
    return Math.min(grid.plus(this.openFrom, grid.length), expiring) + this.lateness;
  }

  /** Whether `revised` would yield anything. */
  get hasRevisions(): boolean {
    return this.changed.size > 0;
  }

  /** The windows that time has closed, after the revisions that were waiting. */
  due(): Iterable<ClosedWindow<A>> {
    if (this.newest < this.deadline) return NO_WINDOWS;
    const watermark = this.newest - this.lateness;
    return this.closeBefore(this.grid.firstStart(watermark), this.grid.firstStart(watermark - this.retain));
  }

  /** For a silence or the end of a stream: closes every window that has events, and expires none. */
  *flush(): Generator<ClosedWindow<A>> {
    const afterLast = this.grid.next(this.grid.lastStart(this.panes.list.at(-1)?.start ?? -Infinity));
    yield* this.closeBefore(afterLast, this.retain === 0 ? afterLast : this.keptFrom);
  }

  /** Each window that late events have changed, once, oldest first. */
  *revised(): Generator<ClosedWindow<A>> {
    while (this.changed.size > 0) {
      const stacks = new TwoStacks(this.panes);
      this.changedPanes.clear();
      for (const start of [...this.changed].sort((a, b) => a - b)) {
        if (this.changed.delete(start)) yield this.emit(start, stacks);
        // The consumer added a late event, which these stacks have not seen.
        if (this.changedPanes.size > 0) break;
      }
    }
  }

  state(): TimeWindowsState {
    return {
      panes: this.panes.state(),
      newest: stored(this.newest),
      oldest: this.oldest === -Infinity ? undefined : stored(this.oldest),
      openFrom: stored(this.openFrom),
      keptFrom: stored(this.keptFrom),
      clockStart: stored(this.clockStart),
      late: this.late,
      changed: [...this.changed],
      revisions: [...this.revisions],
    };
  }

  /** Takes in a `state()`. While no window has closed, several may be taken in, and their events add up. */
  load(state: TimeWindowsState, options?: RestoreOptions): this {
    this.panes.load(state.panes, options);
    this.advance(state.newest ?? -Infinity);
    this.openFrom = state.openFrom ?? -Infinity;
    this.keptFrom = state.keptFrom ?? -Infinity;
    this.clockStart = state.clockStart ?? -Infinity;
    this.oldest = Math.min(this.oldest, state.oldest === undefined ? this.clockStart : (state.oldest ?? Infinity));
    this.late = state.late;
    for (const start of state.changed) this.changed.add(start);
    this.revisions = new Map(state.revisions);
    return this;
  }

  private *closeBefore(limit: number, keptFrom: number): Generator<ClosedWindow<A>> {
    for (;;) {
      yield* this.revised();
      const start = this.clockStart > -Infinity ? this.openFrom : this.nextWithEvents(this.openFrom);
      if (start >= limit) break;
      this.openFrom = this.grid.next(start);
      if (this.retain === 0) this.keptFrom = this.openFrom;
      yield this.emit(start, this.stacks);
    }
    this.openFrom = Math.max(this.openFrom, limit);
    this.keptFrom = Math.max(this.keptFrom, keptFrom);
    this.panes.dropBefore(this.keptFrom);
    for (const start of this.revisions.keys()) {
      if (start >= this.keptFrom) break;
      this.revisions.delete(start);
    }
  }

  /** The first window from `from` on that has events: a jump, so that a long gap costs nothing. */
  private nextWithEvents(from: number): number {
    for (let i = this.panes.indexFrom(from); i < this.panes.list.length; i++) {
      const pane = this.panes.list[i].start;
      const start = Math.max(from, this.grid.firstStart(pane));
      // With a step longer than the windows, a pane may lie between two of them.
      if (start <= pane) return start;
    }
    return Infinity;
  }

  private emit(start: number, stacks: TwoStacks<A>): ClosedWindow<A> {
    const { end } = this.grid.window(start);
    const accumulator = stacks.merged(start, end);
    const revision = (this.revisions.get(start) ?? -1) + 1;
    if (this.retain > 0) this.revisions.set(start, revision);
    const { late } = this;
    this.late = 0;
    return { start, end, accumulator, partial: start < this.oldest || end > this.newest, revision, late };
  }
}
