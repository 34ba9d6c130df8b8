// From the range that a page asks for to the cells that are read, and the steps that are drawn.

import type { Model } from "../ingest/model.js";
import { allTime, during, type Scope } from "../query/scope.js";
import { windowBounds } from "../query/windows.js";
import type { Range } from "../storage/cells/tiers.js";
import type { Question } from "./question.js";

/** How many windows a page shows unasked. */
const LATEST = 60;
/** A chart has about this many points. */
export const POINTS = { least: 24, most: 240 };

/** A range with both ends, its cells, and those of a range as long before it. */
export interface Period extends Range {
  scope: Scope;
  before?: Scope;
  /** Whether it was asked for as the latest windows. */
  isLatest?: boolean;
}

/** How wide the cells of each tier are that reach back to a time, the finest first. */
export function widthsAt({ history, settings }: Model, time: number): number[] {
  const { tiers, timedLevels } = history;
  const finest = Math.min(tiers.finestAt(Math.max(time, history.earliest)), tiers.allTime - 1);
  return timedLevels.slice(finest).map((level) => {
    const { start, end } = tiers.spanAt(level, time);
    return level === 0 ? settings.window.step : end - start;
  });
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

/** The start of the step that holds a time. */
export function stepStart({ settings }: Model, time: number, step: number): number {
  const { origin } = settings.window;
  return Math.floor((time - origin) / step) * step + origin;
}

/** A range that runs on with the events. `to` is only how far it is drawn. */
function openPeriod(model: Model, from: number, to: number): Period {
  const step = stepFor(model, { from, to });
  const scope = during(model, { from, to: Infinity });
  const length = Math.ceil((to - scope.from) / step) * step;
  return { from: scope.from, to, scope, before: during(model, { from: scope.from - length, to: scope.from }) };
}

/** What a question's range comes to. */
export function periodOf(model: Model, { range, last }: Question, now: number): Period {
  const { history, settings, fleet } = model;
  const windows = windowBounds(model);
  const { step } = settings.window;
  const endOf = (time: number): number => stepStart(model, time, step) + step;
  const newest = Math.max(endOf(history.latest), windows.findLast(({ end }) => end <= now)?.end ?? -Infinity);
  const oldest = Math.min(Math.max(history.earliest, history.tiers.keptFrom), windows[0]?.start ?? now);
  if (range) {
    const scope = during(model, range);
    const from = Number.isFinite(scope.from) ? scope.from : Math.min(oldest, scope.to - step);
    const to = Number.isFinite(scope.to) ? scope.to : Math.max(newest, endOf(now), from + step);
    return { from, to, scope, before: during(model, { from: from - (to - from), to: from }) };
  }
  if (last !== undefined && last < Infinity) {
    const to = Math.max(newest, endOf(now));
    return openPeriod(model, stepStart(model, now - last, stepFor(model, { from: now - last, to: now })), to);
  }
  // A replica's running total has no times, so only all time has it.
  if (last === Infinity || windows.length === 0 || fleet.hasUnplaced)
    return { from: oldest, to: Math.max(newest, oldest + step), scope: allTime(model) };
  const shown = windows.filter(({ end }) => end <= newest).slice(-LATEST);
  const from = (shown[0] ?? windows[0]).start;
  return { ...openPeriod(model, from, Math.max(newest, (shown[0] ?? windows[0]).end)), isLatest: true };
}
