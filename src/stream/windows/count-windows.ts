import type { BinaryEvent } from "../../accumulators/binary/binary.js";
import { SlidingBinary, type SlidingBinaryState } from "../../accumulators/binary/sliding-binary.js";
import type { AnyAccumulator, RestoreOptions } from "../../accumulators/shared/types.js";
import { Grid } from "./grid.js";
import { Panes, type PanesState } from "./panes.js";
import { TwoStacks } from "./two-stacks.js";
import { type ClosedWindow, NO_WINDOWS, type Windows } from "./window.js";

/** `CountWindows` as JSON data. */
export interface CountWindowsState {
  seen: number;
  panes: PanesState;
  sliding?: SlidingBinaryState;
}

/** The last `count` events, after every `step`. With `figures`, a window may give only those, and only until the next event. */
export class CountWindows<A extends AnyAccumulator> implements Windows<A> {
  private readonly grid: Grid;
  private readonly panes: Panes<A>;
  private readonly stacks: TwoStacks<A>;
  private readonly closed: ClosedWindow<A>[] = [];
  /** Takes the place of the panes, where it can. */
  private readonly sliding: SlidingBinary | undefined;
  private seen = 0;
  private nextEnd: number;

  constructor(make: () => A, shape: { count: number; step?: number; figures?: readonly string[] }) {
    const { count, step } = shape;
    this.grid = new Grid("count", count, step, -count);
    this.panes = new Panes(make, this.grid);
    this.stacks = new TwoStacks(this.panes);
    this.sliding = SlidingBinary.serving(make, shape);
    this.nextEnd = this.grid.step;
  }

  /** Whether it keeps the events themselves, in place of panes. */
  get keepsEvents(): boolean {
    return this.sliding !== undefined;
  }

  add(event: unknown): boolean {
    if (this.sliding) this.sliding.add(event as BinaryEvent);
    else this.panes.add(this.seen, event);
    if (++this.seen === this.nextEnd) this.closed.push(this.close());
    return true;
  }

  due(): Iterable<ClosedWindow<A>> {
    return this.closed.length === 0 ? NO_WINDOWS : this.closed.splice(0);
  }

  /** The window that the end of the stream cuts short, if it has an event that no window has had. */
  flush(): Iterable<ClosedWindow<A>> {
    const { step, length } = this.grid;
    if (this.seen > this.nextEnd - Math.min(step, length)) this.closed.push(this.close());
    return this.due();
  }

  state(): CountWindowsState {
    return { seen: this.seen, panes: this.panes.state(), sliding: this.sliding?.state() };
  }

  /** Fills fresh windows from `state()`. */
  load({ seen, panes, sliding }: CountWindowsState, options?: RestoreOptions): this {
    this.seen = seen;
    this.nextEnd = this.grid.firstStart(seen) + this.grid.length;
    this.panes.load(panes, options);
    if (sliding) this.sliding?.load(sliding);
    return this;
  }

  private close(): ClosedWindow<A> {
    const { step, length } = this.grid;
    const from = this.nextEnd - length;
    const accumulator = this.sliding ? (this.sliding.startAt(from) as object as A) : this.mergedFrom(from);
    const start = Math.max(0, from);
    this.nextEnd += step;
    return { start, end: this.seen, accumulator, partial: this.seen - start < length, revision: 0, late: 0 };
  }

  private mergedFrom(from: number): A {
    const accumulator = this.stacks.merged(from, this.nextEnd);
    this.panes.dropBefore(from + this.grid.step);
    return accumulator;
  }
}
