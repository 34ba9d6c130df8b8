// A model's figures over time.

import { overallReport } from "../../accumulators/report.js";
import { MAIN_FIGURES } from "../../metrics/figures.js";
import { durationText } from "../../render/format.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../ingest/model.js";
import type { Listed } from "../ingest/window-list.js";
import type { Subject } from "../notify/standing.js";
import { isFair } from "../query/coverage.js";
import { Query } from "../query/query.js";
import { during, ofWindow, pastWindows, type Scope } from "../query/scope.js";
import type { Selection } from "../query/selection.js";
import { stepsOf } from "../query/steps.js";
import { frozenFigures, windowBounds } from "../query/windows.js";
import type { Reading } from "../service/hosted.js";
import type { Range } from "../storage/cells/tiers.js";
import { pace } from "../turns.js";
import { figuresAt, needsLabels, type Reports, reportsOf } from "./measured.js";
import { type Period, POINTS, stepFor, stepStart, widthsAt } from "./period.js";
import { trafficPaths } from "./question.js";
import type { Point, Series } from "./shapes.js";

/** A range of fewer points than `below` is drawn with so many before and after it. */
const CONTEXT = { below: 12, before: 30, after: 10 };
/** With fewer labels than this share, a window is thinly labelled for good. */
const THIN = 0.1;
const MAX_CLASSES = 20;
/** For how many questions a closed window's point is kept. */
const MAX_CACHED = 4;

type Content = Omit<Point, "start" | "slot" | "end" | "isOpen" | "firing">;

/** A page asks every few seconds, and few closed windows have changed by then. */
const cache = new WeakMap<Listed, Map<string, Content>>();

/** Whether something that fires bears on the events of a selection. */
export function bearsOn({ slice }: Pick<Subject, "slice">, { only = new Map() }: Selection): boolean {
  if (only.size === 0) return true;
  const shared = Object.entries(slice ?? {}).filter(([field]) => only.has(field));
  return shared.length > 0 && shared.every(([field, value]) => only.get(field) === value);
}

/** Reads the points of one selection. Use it up within a turn. */
export class PointReader {
  private readonly paths: string[];

  constructor(
    private readonly reading: Reading,
    private readonly selection: Selection,
    metric: string,
  ) {
    const { settings } = reading.model;
    const twin = metric.replace(/^estimated\./, "");
    this.paths = [...new Set([...MAIN_FIGURES[settings.recipe.task], ...trafficPaths(settings), metric, twin])];
  }

  async windows(windows: readonly Bounds[]): Promise<Point[]> {
    const { model } = this.reading;
    const points: Point[] = [];
    for (const { start, end } of windows) {
      const listed = model.windows.find({ start, end });
      if (listed?.frozen && this.selection.only?.size) continue;
      const content = await (listed ? this.closed(listed) : this.read(ofWindow(model, { start, end }, true)));
      const slot = Math.min(end - 1, Math.max(start, points.at(-1)?.end ?? end - model.settings.window.step));
      points.push({ start, slot, end, isOpen: !listed, ...content, firing: this.firingOn([{ start, end }]) });
    }
    return points;
  }

  async steps(steps: readonly Range[]): Promise<Point[]> {
    const { model, now } = this.reading;
    const judged = pastWindows(model, now);
    const points: Point[] = [];
    for (const { from, to } of steps) {
      const firing = this.firingOn(judged.filter(({ end }) => end > from && end <= to));
      const content = await this.read(during(model, { from, to }));
      points.push({ start: from, slot: from, end: to, isOpen: to > now, ...content, firing });
    }
    return points;
  }

  private firingOn(windows: readonly Bounds[]): string[] {
    const all = windows.flatMap((window) => this.reading.judge.firingOn(window));
    return [...new Set(all.filter((each) => bearsOn(each, this.selection)).map(({ rule }) => rule))];
  }

  private async closed(window: Listed): Promise<Content> {
    const { model, reference, now } = this.reading;
    if (window.frozen) {
      const { report, traffic, coverage } = frozenFigures(model, window.frozen);
      return this.contentOf({ quality: overallReport(report), traffic, coverage });
    }
    const asked = JSON.stringify([this.paths, [...(this.selection.only ?? [])], reference?.version(now)]);
    const known = cache.get(window) ?? new Map<string, Content>();
    const content = known.get(asked) ?? (await this.read(ofWindow(model, window, false)));
    if (!known.has(asked) && known.size >= MAX_CACHED) known.clear();
    cache.set(window, known.set(asked, content));
    return content;
  }

  private async read(scope: Scope): Promise<Content> {
    const { model, reference, now } = this.reading;
    const selection = { only: this.selection.only };
    const references = await reference?.for(selection, false, now);
    await pace();
    return this.contentOf(await reportsOf(new Query(model, scope, selection), references?.(undefined)));
  }

  /** A window that is not yet settled has, of the figures that need labels, only its recall. */
  private contentOf(reports: Reports): Content {
    const { predictions, labelled, waiting } = reports.coverage;
    const settled = this.reading.model.settings.defaultLabel === undefined || waiting === 0;
    const shares = Object.entries(reports.traffic.predicted);
    const fair = this.paths.filter((path) => !needsLabels(path) || isFair(path.split(".").at(-1), settled));
    return {
      ...reports.coverage,
      isThin: !settled || waiting > labelled || labelled < THIN * predictions,
      figures: figuresAt(reports, fair),
      predicted: shares.slice(0, MAX_CLASSES),
      otherShare: shares.length > 0 && shares.length <= MAX_CLASSES ? 0 : NaN,
    };
  }
}

/** A short range with some of what came before and after it, as far as the cells are as fine. */
function withContext(model: Model, { from, to, isLatest }: Period): Range {
  const [width] = widthsAt(model, from);
  if (isLatest || to - from >= CONTEXT.below * width) return { from, to };
  const { tiers, earliest, latest } = model.history;
  const floor = Math.max(stepStart(model, earliest, width), tiers.floors[tiers.finestAt(from)]);
  return {
    from: Math.min(from, Math.max(floor, from - CONTEXT.before * width)),
    to: Math.max(to, Math.min(stepStart(model, latest, width) + width, to + CONTEXT.after * width)),
  };
}

/** A period in the model's own windows while those are listed and few enough, and else in steps. */
export async function seriesOf(
  reading: Reading,
  period: Period,
  selection: Selection,
  metric: string,
): Promise<Series> {
  const { model } = reading;
  const reader = new PointReader(reading, selection, metric);
  const range = withContext(model, period);
  const { step: windowStep } = model.settings.window;
  const windows = windowBounds(model).filter(({ end }) => end > range.from && end - windowStep < range.to);
  const isListed = Math.max(range.from, model.history.earliest) >= model.windows.listedFrom;
  if (period.isLatest || (isListed && windows.length <= POINTS.most))
    return { ...range, each: "window", points: await reader.windows(windows) };
  const step = stepFor(model, range);
  const first = stepStart(model, Math.max(range.from, model.history.earliest), step);
  const steps = stepsOf(model, { from: first, to: range.to }, step).map(({ from, to }) => ({
    from: Math.max(from, range.from),
    to,
  }));
  return { ...range, each: durationText(step), points: await reader.steps(steps) };
}
