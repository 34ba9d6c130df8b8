import type { Calendar } from "../../base/calendar.js";
import { countOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import type { Bounds } from "./window.js";

/** The most steps that one window may span. */
const MAX_STEPS = 500_000;

/**
 * Where windows lie on a line of times or event offsets: one starts at `origin` plus each multiple of `step`.
 * Panes are cut wherever a window starts or ends, so a step has at most two, also when it does not divide the length.
 * With a calendar, those three are whole units of it at their usual length, so move a bound only with `plus`.
 */
export class Grid {
  constructor(
    lengthName: string,
    readonly length: number,
    readonly step: number = length,
    private readonly origin = 0,
    readonly calendar?: Calendar,
  ) {
    if (countOption(lengthName, length) / countOption("step", step) > MAX_STEPS) {
      throw new InvalidOptionError("step", step, `is too small: a window may span ${MAX_STEPS} steps.`);
    }
  }

  /** A bound of a window or a pane, moved by some steps or lengths. */
  plus(bound: number, by: number): number {
    const { calendar } = this;
    return calendar ? calendar.startOf(calendar.unitAt(bound) + Math.round(by / calendar.unit)) : bound + by;
  }

  /** The start of the window after the one that starts here. */
  next(start: number): number {
    return this.plus(start, this.step);
  }

  /** The window that starts here. */
  window(start: number): Bounds {
    return { start, end: this.plus(start, this.length) };
  }

  /** Whether some bounds are those of a window. */
  has({ start, end }: Bounds): boolean {
    return this.lastStart(start) === start && this.plus(start, this.length) === end;
  }

  /** The start of the last window that begins at or before `position`. */
  lastStart(position: number): number {
    return this.startNear(position, 0, 0);
  }

  /** The start of the first window that ends after `position`. */
  firstStart(position: number): number {
    return this.startNear(position, this.length, this.step);
  }

  /** The bounds of the pane that holds `position`. */
  pane(position: number): Bounds {
    const { length, step } = this;
    return {
      start: Math.max(this.lastStart(position), this.startNear(position, length, length)),
      end: Math.min(this.startNear(position, 0, step), this.startNear(position, length, length + step)),
    };
  }

  /** The last start at or before `position - back`, plus `ahead`. */
  private startNear(position: number, back: number, ahead: number): number {
    const { calendar, origin, step } = this;
    const unit = calendar?.unit ?? 1;
    const place = calendar ? calendar.unitAt(position) : position;
    const start =
      Math.floor((place - (back + origin) / unit) / (step / unit)) * (step / unit) + (origin + ahead) / unit;
    return calendar ? calendar.startOf(start) : start;
  }
}
