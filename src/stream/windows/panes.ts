import { restore } from "../../accumulators/restore.js";
import { type Batch, pickRows, rowReader } from "../../accumulators/shared/batch.js";
import type { AnyAccumulator, RestoreOptions, SnapshotHeader } from "../../accumulators/shared/types.js";
import { InvalidEventError } from "../../base/errors.js";
import { countBefore } from "../../base/sorted.js";
import { ClassGuard, needsGuard } from "./class-guard.js";
import type { Grid } from "./grid.js";

/** The most panes that are held at once. */
const MAX_PANES = 1_000_001;

/** Fewer rows than this are added faster one by one than as a batch. */
const FEW_ROWS = 16;

interface TakesBatches {
  addBatch(batch: Batch): unknown;
}

/** The events of one stretch of the line. */
export interface Pane<A> {
  start: number;
  end: number;
  accumulator: A;
}

/** Panes as JSON data: each one's start and snapshot. */
export type PanesState = [number, SnapshotHeader][];

/** The panes that hold any event, in order. */
export class Panes<A extends AnyAccumulator> {
  readonly list: Pane<A>[] = [];
  private recent: Pane<A> | undefined = undefined;
  private readonly guard: ClassGuard | undefined;

  constructor(
    readonly make: () => A,
    private readonly grid: Grid,
  ) {
    this.guard = grid.step < grid.length && needsGuard(make()) ? new ClassGuard(make, this.list) : undefined;
  }

  /** Adds an event to its pane, and returns where that starts. A refused event leaves no empty pane. */
  add(position: number, event: unknown): number {
    const { recent, guard } = this;
    if (guard) this.check(guard, position, event);
    if (recent !== undefined && position >= recent.start && position < recent.end) {
      recent.accumulator.add(event);
      return recent.start;
    }
    let pane = this.find(position);
    if (pane === undefined) pane = this.insert(position, this.make().add(event));
    else pane.accumulator.add(event);
    this.recent = pane;
    return pane.start;
  }

  get takesBatches(): boolean {
    return this.guard === undefined;
  }

  /** Adds good rows to the panes of their positions. The accumulators need an `addBatch`. */
  addBatch(batch: Batch, positions: readonly number[]): void {
    const groups = new Map<Pane<A>, number[]>();
    for (let from = 0, to = 0; from < positions.length; from = to) {
      const pane = this.find(positions[from]) ?? this.insert(positions[from], this.make());
      const { start, end } = pane;
      do to++;
      while (to < positions.length && positions[to] >= start && positions[to] < end);
      if (to - from === positions.length && to >= FEW_ROWS) {
        (pane.accumulator as A & TakesBatches).addBatch(batch);
        return;
      }
      const rows = groups.get(pane) ?? [];
      for (let row = from; row < to; row++) rows.push(row);
      groups.set(pane, rows);
    }
    const eventAt = rowReader(batch, Object.keys(batch));
    for (const [{ accumulator }, own] of groups) {
      if (own.length < FEW_ROWS) for (const row of own) accumulator.add(eventAt(row));
      else (accumulator as A & TakesBatches).addBatch(pickRows(batch, own));
    }
  }

  /** The index of the first pane that starts at or after `position`. */
  indexFrom(position: number): number {
    return countBefore(this.list, ({ start }) => start < position);
  }

  dropBefore(position: number): void {
    this.list.splice(0, this.indexFrom(position));
    this.recent = undefined;
    this.guard?.refresh();
  }

  state(): PanesState {
    return this.list.map(({ start, accumulator }) => [start, accumulator.toJSON()]);
  }

  /** Merges stored panes into these. */
  load(state: PanesState, options?: RestoreOptions): void {
    for (const [start, snapshot] of state) {
      (this.find(start) ?? this.insert(start, this.make())).accumulator.merge(restore<A>(snapshot, options));
    }
    this.guard?.refresh(true);
  }

  private check(guard: ClassGuard, position: number, event: unknown): void {
    const { grid } = this;
    guard.check(event, () =>
      this.list.slice(
        this.indexFrom(grid.firstStart(position)),
        this.indexFrom(grid.window(grid.lastStart(position)).end),
      ),
    );
  }

  private find(position: number): Pane<A> | undefined {
    const { start } = this.grid.pane(position);
    const pane = this.list.at(this.indexFrom(start));
    return pane?.start === start ? pane : undefined;
  }

  private insert(position: number, accumulator: A): Pane<A> {
    if (this.list.length >= MAX_PANES) {
      throw new InvalidEventError("time", position, `would open more than ${MAX_PANES} panes. Use a longer step.`);
    }
    const { start, end } = this.grid.pane(position);
    const pane = { start, end, accumulator };
    this.list.splice(this.indexFrom(start), 0, pane);
    return pane;
  }
}
