// From the range that a page asks for to the cells that are read, and the steps that are drawn.

import type { Grid } from "../../stream/windows/grid.js";
import { gridOf } from "../../stream/windows/period.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import type { Range } from "../storage/cells/tiers.js";
import { allTime, type CellSource, during } from "./cell-source.js";
import { stepsOf } from "./steps.js";
import { windowBounds } from "./windows.js";

/** How many windows a page shows unasked. */
const LATEST = 60;
/** A chart has about this many points. */
const POINTS = { least: 24, most: 240 };
/** A range of fewer points than `below` is drawn with so many before and after it. */
const CONTEXT = { below: 12, before: 30, after: 10 };

/** The time that a page asks about. With neither field, it is the latest windows. */
export interface PeriodChoice {
  range?: Range;
  /** How far back from now. Infinity is all time. */
  last?: number;
}

/** What a chart of a period draws, which may reach beyond the period. */
export type Chart = Range & ({ windows: Bounds[] } | { step: number; steps: Range[] });

/** A range with both ends, its cells, and those of a range as long before it. */
export interface Period extends Range {
  cells: CellSource;
  before?: CellSource;
  /** Whether it was asked for as the latest windows. */
  isLatest?: boolean;
}

/** How wide the cells of each tier are that reach back to a time, the finest first. */
function widthsAt({ history }: Model, time: number): number[] {
  const { tiers, timedLevels } = history.base;
  const finest = Math.min(tiers.finestAt(Math.max(time, history.earliest)), tiers.allTime - 1);
  return timedLevels.slice(finest).map((level) => tiers.widthAt(level));
}

/** The step to draw a range in. It is one cell where it can be, since those are the quickest to read. */
function stepFor(model: Model, { from, to }: Range): number {
  const widths = widthsAt(model, from);
  const count = (width: number): number => (to - from) / width;
  const fitting = widths.findIndex((width) => count(width) <= POINTS.most);
  const finer = fitting < 0 ? widths.at(-1) : widths[fitting - 1];
  const isTooCoarse = fitting < 0 || count(widths[fitting]) < POINTS.least;
  if (finer === undefined || !isTooCoarse) return widths[fitting];
  return finer * Math.ceil(count(finer) / POINTS.most);
}

/** Steps of some width that start where the model's windows do. */
const gridFor = ({ settings }: Model, step: number): Grid => gridOf({ ...settings.window, duration: step, step });

/** The start of the step that holds a time. */
const stepStart = (model: Model, time: number, step: number): number => gridFor(model, step).lastStart(time);

/** A range that runs on with the events. `to` is only how far it is drawn. */
function openPeriod(model: Model, from: number, to: number): Period {
  const step = stepFor(model, { from, to });
  const cells = during(model, { from, to: Infinity });
  const length = Math.ceil((to - cells.from) / step) * step;
  return { from: cells.from, to, cells, before: during(model, { from: cells.from - length, to: cells.from }) };
}

/** What a choice of period comes to. */
export function periodOf(model: Model, { range, last }: PeriodChoice, now: number): Period {
  const { history, settings, fleet } = model;
  const windows = windowBounds(model);
  const { step } = settings.window;
  const endOf = (time: number): number => gridFor(model, step).pane(time).end;
  const newest = Math.max(endOf(history.latest), windows.findLast(({ end }) => end <= now)?.end ?? -Infinity);
  const oldest = Math.min(Math.max(history.earliest, history.keptFrom), windows[0]?.start ?? now);
  if (range) {
    const cells = during(model, range);
    const from = Number.isFinite(cells.from) ? cells.from : Math.min(oldest, cells.to - step);
    const to = Number.isFinite(cells.to) ? cells.to : Math.max(newest, endOf(now), from + step);
    return { from, to, cells, before: during(model, { from: from - (to - from), to: from }) };
  }
  if (last !== undefined && last < Infinity) {
    const to = Math.max(newest, endOf(now));
    return openPeriod(model, stepStart(model, now - last, stepFor(model, { from: now - last, to: now })), to);
  }
  // A replica's running total has no times, so only all time has it.
  if (last === Infinity || windows.length === 0 || fleet.hasUnplaced)
    return { from: oldest, to: Math.max(newest, oldest + step), cells: allTime(model) };
  const shown = windows.filter(({ end }) => end <= newest).slice(-LATEST);
  const from = (shown[0] ?? windows[0]).start;
  return { ...openPeriod(model, from, Math.max(newest, (shown[0] ?? windows[0]).end)), isLatest: true };
}

/** A short range with some of what came before and after it, as far as the cells are as fine. */
function withContext(model: Model, { from, to, isLatest }: Period): Range {
  const [width] = widthsAt(model, from);
  if (isLatest || to - from >= CONTEXT.below * width) return { from, to };
  const {
    base: { tiers },
    earliest,
    latest,
  } = model.history;
  const floor = Math.max(stepStart(model, earliest, width), tiers.floors[tiers.finestAt(from)]);
  return {
    from: Math.min(from, Math.max(floor, from - CONTEXT.before * width)),
    to: Math.max(to, Math.min(gridFor(model, width).pane(latest).end, to + CONTEXT.after * width)),
  };
}

/** A period in the model's own windows while those are listed and few enough, and else in steps. */
export function chartOf(model: Model, period: Period): Chart {
  const range = withContext(model, period);
  const { step: windowStep } = model.settings.window;
  const windows = windowBounds(model).filter(({ end }) => end > range.from && end - windowStep < range.to);
  const first = Math.max(range.from, model.history.earliest);
  if (period.isLatest || (first >= model.windows.listedFrom && windows.length <= POINTS.most))
    return { ...range, windows };
  const step = stepFor(model, range);
  const steps = stepsOf(model, { from: stepStart(model, first, step), to: range.to }, gridFor(model, step));
  return { ...range, step, steps: steps.map(({ from, to }) => ({ from: Math.max(from, range.from), to })) };
}
