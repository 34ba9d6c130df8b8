// From the range that a page asks for to the cells that are read.

import { MONTH, monthsOf } from "../../base/calendar.js";
import type { Model } from "../model/model.js";
import type { Range } from "../storage/cells/tiers.js";
import { allTime, type CellSource, during, hasBase } from "./cell-source.js";
import { gridFor, type Period, stepFor, stepWithin } from "./chart.js";
import { Counts } from "./counts.js";
import { needsEvents, type Selection } from "./selection.js";
import { windowBounds } from "./windows.js";

/** How many windows a page shows unasked. */
const LATEST = 60;
/** Where only coarse cells are left, the range before may be this many times as long as the range. */
const LONGEST_BEFORE = 1.1;

/** The time that a page asks about. With neither field, it is the latest windows. */
export interface PeriodChoice {
  range?: Range;
  /** How far back from now. Infinity is all time. */
  last?: number;
  selection: Selection;
}

type Chosen = Omit<Period, "before" | "needsEvents">;

/** A range that runs on with the events. `to` is only how far it is drawn. */
function openPeriod(model: Model, from: number, to: number): Omit<Chosen, "kind"> {
  const cells = during(model, { from, to: Infinity });
  return { from: cells.from, to, cells, asked: { from, to } };
}

/** Where the events start and end, in whole windows. */
export function extentOf(model: Model, now: number): Range {
  const { history, settings } = model;
  const windows = windowBounds(model);
  const latest = gridFor(model, settings.window.step).pane(history.latest).end;
  return {
    from: Math.min(Math.max(history.earliest, history.keptFrom), windows[0]?.start ?? now),
    to: Math.max(latest, windows.findLast(({ end }) => end <= now)?.end ?? -Infinity),
  };
}

/** The latest windows or, if none of them has a label yet, twice as far back as it takes to find one. */
async function latestPeriod(model: Model, { from: oldest, to: newest }: Range): Promise<Chosen> {
  const windows = windowBounds(model);
  const [first = windows[0]] = windows.filter(({ end }) => end <= newest).slice(-LATEST);
  const to = Math.max(newest, first.end);
  const latest: Chosen = { ...openPeriod(model, first.start, to), kind: "latest" };
  if (model.arrivals.lastLabel === undefined) return latest;
  for (let length = to - first.start; to - length / 2 > oldest; length *= 2) {
    const { accumulator } = await new Counts(during(model, { from: to - length, to: Infinity })).quality.total();
    if (accumulator.count === 0) continue;
    if (to - length === first.start) break;
    const from = Math.max(oldest, to - 2 * length);
    return { ...openPeriod(model, gridFor(model, stepFor(model, { from, to })).lastStart(from), to), kind: "labelled" };
  }
  return latest;
}

async function chosenPeriod(model: Model, { range, last }: PeriodChoice, now: number): Promise<Chosen> {
  const { step } = model.settings.window;
  const extent = extentOf(model, now);
  if (range) {
    const cells = during(model, range);
    const from = Number.isFinite(cells.from) ? cells.from : Math.min(extent.from, cells.to - step);
    const to = Number.isFinite(cells.to)
      ? cells.to
      : Math.max(extent.to, gridFor(model, step).pane(now).end, from + step);
    const asked = { from: Math.max(from, range.from), to: Math.min(to, range.to) };
    return { from, to, cells, asked, kind: "range" };
  }
  if (last !== undefined && last < Infinity) {
    const fine = stepWithin(model, { from: now - last, to: now });
    const grid = gridFor(model, fine ?? stepFor(model, { from: now - last, to: now }));
    const to = gridFor(model, fine ?? step).pane(Math.max(now, model.history.latest)).end;
    return { ...openPeriod(model, grid.lastStart(now - last), to), kind: "recent", step: fine };
  }
  // A replica's running total has no times, so only all time has it.
  if (last === Infinity || windowBounds(model).length === 0 || model.fleet.hasUnplaced)
    return { ...extent, to: Math.max(extent.to, extent.from + step), cells: allTime(model), kind: "all" };
  return latestPeriod(model, extent);
}

/** The cells of the range that ends where a period starts: the month before a month, and else one as long. */
function rangeBefore(model: Model, { from, to, kind }: Chosen): CellSource | undefined {
  if (kind === "all") return undefined;
  const months = monthsOf(model.settings.window.timeZone);
  const month = months.unitAt(from);
  const isMonth = to - from < 2 * MONTH && from === months.startOf(month) && to === months.startOf(month + 1);
  const step = kind === "range" ? 1 : Math.min(to - from, stepFor(model, { from, to }));
  const start = isMonth ? months.startOf(month - 1) : from - Math.ceil((to - from) / step) * step;
  const cells = during(model, { from: start, to: from });
  const fits = cells.to === from && from - cells.from <= LONGEST_BEFORE * (from - start);
  return fits && !cells.partialReasons.includes("not-kept") ? cells : undefined;
}

/** What a choice of period comes to. */
export async function periodOf(model: Model, choice: PeriodChoice, now: number): Promise<Period> {
  const period = await chosenPeriod(model, choice, now);
  const before = rangeBefore(model, period);
  const ofEvents = needsEvents(model.settings.recipe.by, choice.selection);
  return { ...period, needsEvents: ofEvents, before: before && ofEvents && hasBase(before) ? undefined : before };
}
