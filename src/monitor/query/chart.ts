// The points that a period is drawn in.

import { DAY, HOUR } from "../../base/calendar.js";
import type { Grid } from "../../stream/windows/grid.js";
import { checkedPeriod, gridOf } from "../../stream/windows/period.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import { Refusal } from "../refusal.js";
import type { Range } from "../storage/cells/tiers.js";
import { type CellSource, during, hasBase } from "./cell-source.js";
import { stepsOf } from "./steps.js";
import { windowBounds } from "./windows.js";

/** A chart has about this many points. */
const POINTS = { least: 24, most: 240 };
/** The most that it may be asked for. */
const MAX_POINTS = 1000;
/** A range of fewer points than `below` is drawn with so many before and after it. */
const CONTEXT = { below: 12, before: 30, after: 10 };
/** Steps that a window may be cut into, from its events. */
const FINE_STEPS = [DAY, 6 * HOUR, HOUR, HOUR / 4, HOUR / 12, 60_000];

export const CALENDAR_STEPS = ["1d", "1w", "1mo"] as const;

/** A range with both ends, its cells, and those of the range before it if it has one. */
export interface Period extends Range {
  /** `labelled` is the latest time that has labels, where the latest windows have none. */
  kind: "latest" | "labelled" | "recent" | "range" | "all";
  cells: CellSource;
  before?: CellSource;
  /** What was asked for, which coarse cells may have widened. */
  asked?: Range;
  /** What to draw it in, if that is finer than the model's windows. */
  step?: number;
  /** Whether what is asked of it can be told only from kept events. */
  needsEvents: boolean;
}

/** How a period is to be drawn. */
export interface Drawing {
  /** A day, a week or a month of the model's zone. */
  step?: (typeof CALENDAR_STEPS)[number];
  withBefore?: boolean;
}

/** What a chart of a period draws, which may reach beyond the period. */
export type Chart = Range & ({ windows: Bounds[] } | { step: number; steps: Range[] });

/** How wide the cells of each tier are that reach back to a time, the finest first. */
function widthsAt({ history }: Model, time: number): number[] {
  const { tiers, timedLevels } = history.base;
  const finest = Math.min(tiers.finestAt(Math.max(time, history.earliest)), tiers.allTime - 1);
  return timedLevels.slice(finest).map((level) => tiers.widthAt(level));
}

/** The step to draw a range in. It is one cell where it can be, since those are the quickest to read. */
export function stepFor(model: Model, { from, to }: Range): number {
  const widths = widthsAt(model, from);
  const count = (width: number): number => (to - from) / width;
  const fitting = widths.findIndex((width) => count(width) <= POINTS.most);
  const finer = fitting < 0 ? widths.at(-1) : widths[fitting - 1];
  const isTooCoarse = fitting < 0 || count(widths[fitting]) < POINTS.least;
  if (finer === undefined || !isTooCoarse) return widths[fitting];
  return finer * Math.ceil(count(finer) / POINTS.most);
}

/** A step within the model's windows, for a range that has too few of those and all of its events kept. */
export function stepWithin(model: Model, range: Range): number | undefined {
  const isEnough = (step: number): boolean => range.to - range.from >= CONTEXT.below * step;
  return isEnough(stepFor(model, range)) || hasBase(during(model, range)) ? undefined : FINE_STEPS.find(isEnough);
}

/** Steps of some width that start where the model's windows do. */
export const gridFor = ({ settings }: Model, step: number): Grid =>
  gridOf({ ...settings.window, duration: step, step });

/** A short range with some of what came before and after it, as far as the cells are as fine. */
function withContext(model: Model, { from, to, kind, needsEvents }: Period): Range {
  const [width] = widthsAt(model, from);
  if (kind !== "range" || to - from >= CONTEXT.below * width) return { from, to };
  const { base, earliest, latest } = model.history;
  const grid = gridFor(model, width);
  const floor = Math.max(grid.lastStart(earliest), base.tiers.floors[base.tiers.finestAt(from)]);
  const wider = {
    from: Math.min(from, Math.max(floor, from - CONTEXT.before * width)),
    to: Math.max(to, Math.min(grid.pane(latest).end, to + CONTEXT.after * width)),
  };
  return needsEvents && hasBase(during(model, wider)) ? { from, to } : wider;
}

/** A range in the steps of a grid, less those before the first event. */
function inSteps(model: Model, range: Range, grid: Grid): Chart {
  const from = Math.max(range.from, grid.lastStart(Math.min(model.history.earliest, range.to)));
  const count = Math.ceil((range.to - from) / grid.step);
  if (count > MAX_POINTS)
    throw new Refusal(
      "bad-request",
      `That is ${count} points, and a chart has ${MAX_POINTS} at most. Choose longer ones.`,
    );
  return { ...range, step: grid.step, steps: stepsOf(model, { from, to: range.to }, grid) };
}

/** A period in the model's own windows while those are listed and few enough, and else in steps. */
export function chartOf(model: Model, period: Period, { step, withBefore }: Drawing): Chart {
  const { from, to, before, kind } = period;
  const { step: windowStep, timeZone } = model.settings.window;
  const range = withBefore && before ? { from: before.from, to } : withContext(model, period);
  if (step !== undefined) return inSteps(model, range, gridOf(checkedPeriod({ duration: step, timeZone })));
  if (period.step !== undefined) return inSteps(model, { from, to }, gridFor(model, period.step));
  const windows = windowBounds(model).filter(({ end }) => end > range.from && end - windowStep < range.to);
  const isListed = model.windows.listsAllFrom(range.from);
  if (kind === "latest" || (isListed && windows.length <= POINTS.most)) return { ...range, windows };
  return inSteps(model, range, gridFor(model, stepFor(model, range)));
}
