import { countOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";

/** The most steps that one window may span. */
const MAX_STEPS = 500_000;

/**
 * Where windows lie on a line of times or event offsets: one starts at `origin` plus each multiple of `step`.
 * Panes are cut wherever a window starts or ends, so a step has at most two, also when it does not divide the length.
 */
export class Grid {
  constructor(
    lengthName: string,
    readonly length: number,
    readonly step: number = length,
    private readonly origin = 0,
  ) {
    if (countOption(lengthName, length) / countOption("step", step) > MAX_STEPS) {
      throw new InvalidOptionError("step", step, `is too small: a window may span ${MAX_STEPS} steps.`);
    }
  }

  /** The start of the last window that begins at or before `position`. */
  lastStart(position: number): number {
    return Math.floor((position - this.origin) / this.step) * this.step + this.origin;
  }

  /** The start of the first window that ends after `position`. */
  firstStart(position: number): number {
    return this.lastStart(position - this.length) + this.step;
  }

  /** The bounds of the pane that holds `position`. */
  pane(position: number): { start: number; end: number } {
    const lastStart = this.lastStart(position);
    const firstEnd = this.firstStart(position) + this.length;
    return { start: Math.max(lastStart, firstEnd - this.step), end: Math.min(lastStart + this.step, firstEnd) };
  }
}
