// A model's figures over time.

import { LRUCache } from "lru-cache";
import { MAIN_FIGURES } from "../../metrics/figures.js";
import { durationText } from "../../render/format.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Range } from "../query/cell-source.js";
import type { ListedWindow } from "../query/model-reader.js";
import type { Period } from "../query/period.js";
import type { Reports } from "../query/reports.js";
import type { Selection } from "../query/selection.js";
import type { AlertItem } from "../rules/alert-state.js";
import type { ModelView } from "../runtime/model-runner.js";
import { yieldIfBusy } from "../yield.js";
import { figuresAt } from "./measured.js";
import { trafficPaths } from "./question.js";
import type { Point, Series } from "./shapes.js";

/** With fewer labels than this share, a window is thinly labelled for good. */
const THIN = 0.1;
const MAX_CLASSES = 20;
/** For how many questions a closed window's point is kept. */
const MAX_CACHED = 4;

type Content = Omit<Point, "start" | "slot" | "end" | "isOpen" | "firing">;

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
    private readonly selection: Pick<Selection, "only">,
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
      points.push({ start, slot, end, isOpen: !listed, ...content, firing: this.firingOn([{ start, end }]) });
    }
    return points;
  }

  async steps(steps: readonly Range[]): Promise<Point[]> {
    const { model } = this.view;
    const judged = model.pastWindows;
    const points: Point[] = [];
    for (const { from, to } of steps) {
      const firing = this.firingOn(judged.filter(({ end }) => end > from && end <= to));
      await yieldIfBusy();
      const content = this.contentOf(await model.reports(model.query({ from, to }, this.selection), this.selection));
      points.push({ start: from, slot: from, end: to, isOpen: to > model.now, ...content, firing });
    }
    return points;
  }

  private firingOn(windows: readonly Bounds[]): string[] {
    const all = windows.flatMap((window) => this.view.rules.firingOn(window));
    return [...new Set(all.filter((each) => bearsOn(each, this.selection)).map(({ rule }) => rule))];
  }

  private async closed(window: ListedWindow): Promise<Content | undefined> {
    const asked = JSON.stringify([
      this.paths,
      [...(this.selection.only ?? [])],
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
      figures: figuresAt(reports, this.paths),
      predicted: shares.slice(0, MAX_CLASSES),
      otherShare: shares.length > 0 && shares.length <= MAX_CLASSES ? 0 : NaN,
    };
  }
}

/** The points of a period's chart. */
export async function seriesOf(
  view: ModelView,
  period: Period,
  selection: Pick<Selection, "only">,
  metric: string,
): Promise<Series> {
  const reader = new PointReader(view, selection, metric);
  const chart = view.model.chart(period);
  const { from, to } = chart;
  if ("windows" in chart) return { from, to, each: "window", points: await reader.windows(chart.windows) };
  return { from, to, each: durationText(chart.step), points: await reader.steps(chart.steps) };
}
