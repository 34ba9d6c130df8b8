import type { Model } from "../model/model.js";
import { Refusal } from "../refusal.js";
import type { Range } from "../storage/cells/tiers.js";

/** The most steps in one series, and the most cells that it may read. */
const MAX_STEPS = 10_000;
const MAX_CELLS = 500_000;

/**
 * A range cut into steps. A cut inside a cell moves on to the cell's end, so no event is in two steps, and steps that
 * lie in one cell become one. Throws if the series is past a limit.
 */
export function stepsOf({ history }: Model, { from, to }: Range, step: number): Range[] {
  const count = Math.ceil((to - from) / step);
  if (count > MAX_STEPS)
    throw new Refusal(
      "bad-request",
      `That is ${count} steps, and the limit is ${MAX_STEPS}. Use a longer step or a shorter range.`,
    );
  const steps: Range[] = [];
  let cells = 0;
  for (let k = 1, start = from; k <= count; k++) {
    const end = Math.min(to, from + k * step);
    if (end <= start) continue;
    const cover = history.tiers.cover({ from: start, to: end });
    steps.push({ from: cover.from, to: cover.to });
    cells += history.quality.cellsIn(cover.extents);
    start = cover.to;
  }
  if (cells <= MAX_CELLS) return steps;
  throw new Refusal(
    "bad-request",
    `That reads ${cells} cells, and the limit is ${MAX_CELLS}. Use a longer step or a shorter range.`,
  );
}
