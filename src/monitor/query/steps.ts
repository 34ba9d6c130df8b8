import { DAY, MONTH } from "../../base/calendar.js";
import { sum } from "../../metrics/arithmetic.js";
import { Grid } from "../../stream/windows/grid.js";
import { checkedPeriod, gridOf } from "../../stream/windows/period.js";
import type { Model } from "../model/model.js";
import { Refusal } from "../refusal.js";
import type { Range } from "../storage/cells/tiers.js";
import { during } from "./cell-source.js";
import { checkEventCount } from "./event-limits.js";

/** The most steps in one series, and the most cells that it may read. */
const MAX_STEPS = 10_000;
const MAX_CELLS = 500_000;

/** Where a series is cut. Months are always a calendar's, and so are days and weeks in a zone. Other steps run from `from`. */
export function stepGrid(step: number, from: number, timeZone: string | undefined): Grid {
  const isCalendar = step % MONTH === 0 || (timeZone !== undefined && step % DAY === 0);
  return isCalendar ? gridOf(checkedPeriod({ duration: step, timeZone })) : new Grid("step", step, step, from);
}

/**
 * A range cut into steps. A cut inside a cell of a base moves on to the cell's end, so no event is in two steps, and
 * steps that lie in one cell become one. Throws if the series is past a limit.
 */
export function stepsOf(model: Model, { from, to }: Range, grid: Grid): Range[] {
  const count = Math.ceil((to - from) / grid.step);
  if (count > MAX_STEPS)
    throw new Refusal(
      "bad-request",
      `That is ${count} steps, and the limit is ${MAX_STEPS}. Use a longer step or a shorter range.`,
    );
  const steps: Range[] = [];
  const index = model.history.index.series("quality");
  const uncovered: Range[][] = [];
  let cells = 0;
  for (let [start, cut] = [from, grid.lastStart(from)]; start < to; ) {
    cut = grid.next(cut);
    if (cut <= start) continue;
    const step = during(model, { from: start, to: Math.min(to, cut) });
    steps.push({ from: step.from, to: step.to });
    const cover = index.cover(step);
    cells += index.cellsIn(cover.extents) + sum(step.bases, ([base, own]) => base.series("quality").cellsIn(own));
    if (cover.uncovered.length > 0) uncovered.push(cover.uncovered);
    start = step.to;
  }
  // A step that the index does not cover has its cells made of events, at most one for each slice.
  checkEventCount(model, uncovered.flat(), () => index.staleCount > 0);
  const slices = Math.min(model.fields.slices.length, model.history.index.layout.maxSlices);
  cells += Math.min(uncovered.length * slices, model.history.log.countIn(uncovered.flat()));
  if (cells <= MAX_CELLS) return steps;
  throw new Refusal(
    "bad-request",
    `That reads ${cells} cells, and the limit is ${MAX_CELLS}. Use a longer step or a shorter range.`,
  );
}
