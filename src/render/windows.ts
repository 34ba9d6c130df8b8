// Windows as rows of a table and points of a chart. Wherever it is shown, a window is named by its start.

import { type AnyReport, overallReport, type Report } from "../accumulators/report.js";
import { worstSlices } from "../accumulators/sliced/worst-slices.js";
import { offsetAt } from "../base/calendar.js";
import { DISTANCE, MAIN_FIGURES } from "../metrics/figures.js";
import { differencePaths } from "./comparison.js";
import { timeText } from "./format.js";
import { valueAt } from "./summary.js";
import { figureHeader, figureRow, sliceRows, type TextTable } from "./tables.js";
import type { TimePoint, WindowAxis } from "./time-plot.js";
import { trafficFigures } from "./traffic-summary.js";

/** The longest name of a slice under a window. */
export const MAX_SLICE_NAME = 36;
/** The most windows in a report's table, and the most rows of slices under them. */
const MAX_ROWS = 5000;

export const PARTIAL = "The events do not span all of a partial window, so it may hold too few to judge by.";

/** A window, as `windowedMetrics` emits it. */
export interface PlottedWindow<R = Report> {
  start: number;
  end: number;
  report: R;
  partial?: boolean;
}

export type AnyWindow = PlottedWindow<AnyReport>;

/** The paths of the figures that are shown for each window. */
function windowFigures(whole: AnyReport): string[] {
  const report = overallReport(whole);
  if (report.kind === "paired") return differencePaths(report);
  return report.kind === "traffic" ? trafficFigures(report) : MAIN_FIGURES[report.kind];
}

/** What a window is called. */
export function windowName({ start, end }: AnyWindow, { timed, timeZone }: WindowAxis): string {
  return timed ? timeText(start + offsetAt(start, timeZone)) : `${start} to ${end}`;
}

/** The header of the rows of windows that are like this one. */
export function windowHeader({ report }: AnyWindow, { timed, timeZone = "UTC" }: WindowAxis): string[] {
  return figureHeader(timed ? `window start (${timeZone})` : "window", windowFigures(report));
}

/** A window's row, and then one for each of its slices. */
export function windowRows(window: AnyWindow, axis: WindowAxis): TextTable {
  const { report, partial } = window;
  const overall = overallReport(report);
  const paths = windowFigures(overall);
  const slices = report.kind === "sliced" ? sliceRows(report, paths, MAX_SLICE_NAME) : [];
  return [
    figureRow(windowName(window, axis) + (partial ? " (partial)" : ""), overall, paths),
    ...slices.map(([name, ...cells]) => [`  ${name}`, ...cells]),
  ];
}

/** The latest version of each window, in order. */
export function latestWindows(windows: readonly AnyWindow[]): AnyWindow[] {
  const latest = new Map(windows.map((window) => [`${window.start}/${window.end}`, window]));
  return [...latest.values()].sort((a, b) => a.end - b.end);
}

/** A window's figures at some paths. */
export function pointOf({ start, end, partial, report }: AnyWindow, paths: readonly string[]): TimePoint {
  return { start, end, partial, values: paths.map((path) => valueAt(report, path)) };
}

/** How well the model did in a window, in all and in its worst slice that is large enough to judge. Lower is worse. */
function meritOf({ report }: AnyWindow, paths: readonly string[]): number {
  const metric = paths.find((path) => path.endsWith("f1")) ?? paths.find((path) => path.endsWith("accuracy"));
  if (metric === undefined) return -(valueAt(overallReport(report), DISTANCE) || 0);
  const overall = valueAt(overallReport(report), metric);
  const [worst] = report.kind === "sliced" ? worstSlices<object>(report, { metric, limit: 1 }) : [];
  return Number.isNaN(overall) ? Number.MAX_VALUE : overall + (worst?.value ?? overall);
}

/** A window's own row, and those of its slices while there is room for them. */
interface Listed {
  row: string[];
  slices: TextTable;
  hasFailed: boolean;
  merit: number;
}

/** What an HTML report keeps of its windows, whose reports may be too large to hold. Past its limits, it keeps the worst. */
export class WindowDigest {
  /** The figures that each point has. */
  paths: readonly string[] = [];
  readonly points: TimePoint[] = [];
  private header: string[] = [];
  private listed: Listed[] = [];
  private rowsSinceCut = 0;
  private lacksSlices = false;

  constructor(readonly axis: WindowAxis) {}

  /** One that has failed a condition is among the worst, whatever its figures. */
  add(window: AnyWindow, hasFailed = false): void {
    if (this.points.length === 0)
      [this.paths, this.header] = [windowFigures(window.report), windowHeader(window, this.axis)];
    this.points.push(pointOf(window, this.paths));
    const [row, ...slices] = windowRows(window, this.axis);
    this.listed.push({ row, slices, hasFailed, merit: meritOf(window, this.paths) });
    this.rowsSinceCut += 1 + slices.length;
    if (this.rowsSinceCut > MAX_ROWS) this.cut();
  }

  /** The windows in their order, and what has been left out. */
  table(): { table: TextTable; note?: string } {
    this.cut();
    const { listed, points } = this;
    const notes = [
      listed.length < points.length && `These are the worst ${listed.length} of ${points.length} windows.`,
      this.lacksSlices &&
        `Slices are listed for the worst ${listed.filter(({ slices }) => slices.length > 0).length} windows alone.`,
    ];
    return {
      table: [this.header, ...listed.flatMap(({ row, slices }) => [row, ...slices])],
      note: notes.filter(Boolean).join(" ") || undefined,
    };
  }

  private cut(): void {
    const worst = this.listed.toSorted((a, b) => +b.hasFailed - +a.hasFailed || a.merit - b.merit).slice(0, MAX_ROWS);
    let rows = 0;
    for (const each of worst) {
      const isFull = rows > 0 && rows + each.slices.length > MAX_ROWS;
      rows += each.slices.length;
      this.lacksSlices ||= isFull;
      if (isFull) each.slices = [];
    }
    const kept = new Set(worst);
    [this.listed, this.rowsSinceCut] = [this.listed.filter((each) => kept.has(each)), 0];
  }
}
