// Windows as rows of a table and points of a chart. Wherever it is shown, a window is named by its start.

import { type AnyReport, overallReport, type Report } from "../accumulators/report.js";
import { offsetAt } from "../base/calendar.js";
import { MAIN_FIGURES } from "../metrics/figures.js";
import { differencePaths } from "./comparison.js";
import { timeText } from "./format.js";
import { valueAt } from "./summary.js";
import { figureHeader, figureRow, sliceRows, type TextTable } from "./tables.js";
import type { TimePoint, WindowAxis } from "./time-plot.js";
import { figuresIn } from "./traffic-summary.js";

/** The longest name of a slice under a window. */
export const MAX_SLICE_NAME = 36;
/** The most rows in a report's table of windows. */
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
  return report.kind === "traffic" ? figuresIn(report) : MAIN_FIGURES[report.kind];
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

/** What an HTML report keeps of its windows, whose reports may be too large to hold. */
export class WindowDigest {
  /** The figures that each point has. */
  paths: readonly string[] = [];
  readonly points: TimePoint[] = [];
  readonly table: TextTable = [];
  /** How many windows the table has. */
  listed = 0;

  constructor(readonly axis: WindowAxis) {}

  add(window: AnyWindow): void {
    if (this.points.length === 0) {
      this.paths = windowFigures(window.report);
      this.table.push(windowHeader(window, this.axis));
    }
    this.points.push(pointOf(window, this.paths));
    if (this.table.length > MAX_ROWS) return;
    for (const row of windowRows(window, this.axis)) this.table.push(row);
    this.listed++;
  }
}
