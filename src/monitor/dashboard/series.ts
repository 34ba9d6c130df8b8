// A model's figures over time.

import { LRUCache } from "lru-cache";
import { MONTH } from "../../base/calendar.js";
import { MAIN_FIGURES, VOLUME } from "../../metrics/figures.js";
import { durationText } from "../../render/format.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Range } from "../query/cell-source.js";
import type { Drawing, Period } from "../query/chart.js";
import type { ListedWindow } from "../query/model-reader.js";
import type { Reports } from "../query/reports.js";
import type { Selection } from "../query/selection.js";
import type { AlertItem } from "../rules/alert-state.js";
import type { ModelView } from "../runtime/model-runner.js";
import { yieldIfBusy } from "../yield.js";
import { basisOf } from "./basis.js";
import { figuresAt } from "./measured.js";
import { trafficPaths } from "./question.js";
import type { Figures, Point, Series } from "./shapes.js";

/** With fewer labels than this share, a window is thinly labelled for good. */
const THIN = 0.1;
const MAX_CLASSES = 20;
const MAX_MARKERS = 50;
/** For how many questions a closed window's point is kept. */
const MAX_CACHED = 4;

type Content = Omit<Point, "start" | "slot" | "end" | "isOpen" | "firing" | "usual">;

/** A page asks every few seconds, and few closed windows have changed by then. */
const cache = new WeakMap<ListedWindow, LRUCache<string, Content>>();

/** Whether something that fires bears on the events of a selection. */
export function bearsOn({ slice }: Pick<AlertItem, "slice">, { only = new Map() }: Selection): boolean {
  if (only.size === 0) return true;
  const shared = Object.entries(slice ?? {}).filter(([field]) => only.has(field));
  return shared.length > 0 && shared.every(([field, value]) => only.get(field) === value);
}

/** Reads the points of one selection. */
export class PointReader {
  private readonly paths: string[];

  constructor(
    private readonly view: ModelView,
    private readonly selection: Selection,
    metric: string,
  ) {
    const { settings } = view.model;
    const twin = metric.replace(/^estimated\./, "");
    this.paths = [...new Set([...MAIN_FIGURES[settings.recipe.task], ...trafficPaths(settings), metric, twin])];
  }

  async windows(windows: readonly Bounds[]): Promise<Point[]> {
    const { model } = this.view;
    const points: Point[] = [];
    for (const { start, end } of windows) {
      const listed = model.listed({ start, end });
      const content = await (listed ? this.closed(listed) : this.read({ start, end }));
      if (!content) continue;
      const slot = Math.min(end - 1, Math.max(start, points.at(-1)?.end ?? end - model.settings.window.step));
      points.push({
        start,
        slot,
        end,
        isOpen: !listed,
        ...content,
        firing: this.rulesOf(this.view.rules.firingOn({ start, end })),
      });
    }
    return points;
  }

  async steps(steps: readonly Range[]): Promise<Point[]> {
    const { model, rules } = this.view;
    const points: Point[] = [];
    for (const { from, to } of steps) {
      const firing = this.rulesOf(rules.firingDuring({ start: from, end: to }));
      await yieldIfBusy();
      const content = this.contentOf(await model.reports(model.query({ from, to }, this.selection), this.selection));
      points.push({ start: from, slot: from, end: to, isOpen: to > model.now, ...content, firing });
    }
    return points;
  }

  private rulesOf(all: readonly (Pick<AlertItem, "slice"> & { rule: string })[]): string[] {
    return [...new Set(all.filter((each) => bearsOn(each, this.selection)).map(({ rule }) => rule))];
  }

  private async closed(window: ListedWindow): Promise<Content | undefined> {
    const asked = JSON.stringify([
      this.paths,
      [...(this.selection.only ?? [])],
      this.selection.weight,
      await this.view.model.contextVersion(),
    ]);
    const known = cache.get(window) ?? new LRUCache<string, Content>({ max: MAX_CACHED });
    const content = known.get(asked) ?? (await this.read(window));
    cache.set(window, known.set(asked, content));
    return content;
  }

  private async read(window: Bounds): Promise<Content | undefined> {
    await yieldIfBusy();
    const reports = await this.view.model.windowReports(window, this.selection);
    return reports && this.contentOf(reports);
  }

  private contentOf(reports: Reports): Content {
    const { predictions, labelled, waiting } = reports.coverage;
    const shares = Object.entries(reports.traffic.predicted);
    return {
      ...reports.coverage,
      isThin: reports.quality.provisional !== undefined || waiting > labelled || labelled < THIN * predictions,
      basis: basisOf(reports.quality, this.view.model.settings, this.selection, reports.coverage),
      figures: figuresAt(reports, this.paths),
      predicted: shares.slice(0, MAX_CLASSES),
      otherShare: shares.length > 0 && shares.length <= MAX_CLASSES ? 0 : NaN,
    };
  }
}

/** Some points with the usual bands of some figures, as far as learned rules watch those. */
function withUsual(
  points: readonly Point[],
  { rules }: ModelView,
  { only, weight }: Selection,
  paths: readonly string[],
): Point[] {
  const slice = only?.size ? Object.fromEntries(only) : undefined;
  const bands = paths.flatMap((metric) => {
    const bandOf = weight === undefined && rules.bandsOf({ metric, slice });
    return bandOf ? { metric, bandOf } : [];
  });
  // The volume of a point that is still open is not yet whole.
  const usualAt = (point: Point): Figures =>
    Object.fromEntries(
      bands.map(({ metric, bandOf }) => [metric, point.isOpen && metric === VOLUME ? undefined : bandOf(point)]),
    );
  return points.map((point) => (bands.length > 0 ? { ...point, usual: usualAt(point) } : point));
}

/** The points of a period's chart. */
export async function seriesOf(
  view: ModelView,
  period: Period,
  selection: Selection,
  metric: string,
  drawing: Drawing,
): Promise<Series> {
  const reader = new PointReader(view, selection, metric);
  const chart = view.model.chart(period, drawing);
  const { from, to } = chart;
  const points = await ("windows" in chart ? reader.windows(chart.windows) : reader.steps(chart.steps));
  return {
    from,
    to,
    each: "windows" in chart ? "a window" : chart.step === MONTH ? "a month" : durationText(chart.step),
    points: withUsual(points, view, selection, [...new Set([metric, "predicted.positive", VOLUME])]),
    markers: view.rules.markers.all.filter(({ time }) => time >= from && time <= to).slice(-MAX_MARKERS),
  };
}
