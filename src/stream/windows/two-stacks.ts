import type { AnyAccumulator } from "../../accumulators/shared/types.js";
import type { Panes } from "./panes.js";

/** Up to this many panes, every partial merge is kept. */
const KEEP_ALL = 32;

/**
 * Merges a sliding range of panes in a few merges a step, and never subtracts. A range is a suffix of the panes
 * before `pivot` plus the running merge of those after it. Keeping every suffix would cost a full histogram a pane,
 * so only one in √n is kept, and the stretch up to the next is worked out when the range gets there.
 */
export class TwoStacks<A extends AnyAccumulator> {
  private pivot = -Infinity;
  /** Merges of [from, pivot), longest last. */
  private suffixes: { from: number; accumulator: A }[] = [];
  /** The merge of [pivot, end). */
  private running: A | undefined = undefined;
  private end = -Infinity;

  constructor(private readonly panes: Panes<A>) {}

  /** A fresh merge of the panes in [start, end). Neither bound may be below the last call's. */
  merged(start: number, end: number): A {
    const { panes } = this;
    if (start >= this.pivot) {
      this.pivot = end;
      this.suffixes = [];
      this.running = undefined;
    } else {
      for (let i = panes.indexFrom(this.end), stop = panes.indexFrom(end); i < stop; i++) {
        this.running = (this.running ?? panes.make()).merge(panes.list[i].accumulator);
      }
    }
    this.end = end;
    const whole = this.suffixFrom(start)?.clone() ?? panes.make();
    return this.running ? whole.merge(this.running) : whole;
  }

  /** Counts an event that has just gone into a pane which may already be merged here. */
  amend(paneStart: number, event: unknown): void {
    if (paneStart >= this.end) return;
    if (paneStart >= this.pivot) {
      this.running = (this.running ?? this.panes.make()).add(event);
    } else {
      for (const { from, accumulator } of this.suffixes) if (from <= paneStart) accumulator.add(event);
    }
  }

  private suffixFrom(start: number): A | undefined {
    const { panes, suffixes } = this;
    while ((suffixes.at(-1)?.from ?? start) < start) suffixes.pop();
    const first = panes.indexFrom(start);
    const count = panes.indexFrom(suffixes.at(-1)?.from ?? this.pivot) - first;
    const stride = count <= KEEP_ALL ? 1 : Math.ceil(Math.sqrt(count));
    let accumulator: A | undefined;
    for (let i = count - 1; i >= 0; i--) {
      const pane = panes.list[first + i];
      accumulator =
        (accumulator ?? suffixes.at(-1)?.accumulator.clone())?.merge(pane.accumulator) ?? pane.accumulator.clone();
      if (i % stride !== 0) continue;
      suffixes.push({ from: pane.start, accumulator });
      accumulator = undefined;
    }
    return suffixes.at(-1)?.accumulator;
  }
}
