import { overallReport, type Report } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import type { AnyAccumulator } from "../accumulators/types.js";
import { printable } from "./format.js";
import { html, Markup } from "./markup.js";
import { figureCards, panel, qualityPanels, table, timePanel } from "./panels.js";
import { STYLES } from "./styles.js";
import { type ClassNames, description, figureName, MAIN_FIGURES, mainFigures, sliceTable, valueAt } from "./summary.js";
import type { TimePoint } from "./time-plot.js";

/** A window, as `windowedMetrics` emits it. */
export interface PlottedWindow {
  start: number;
  end: number;
  report: Report;
}

/** What an HTML report shows besides its accumulator. */
export interface HtmlOptions extends ClassNames {
  title?: string;
  /** Adds sampling intervals at this level. */
  confidence?: number;
  /** Adds the figures over time. A later window replaces an earlier one with the same bounds. */
  windows?: readonly PlottedWindow[];
  /** Whether the windows' bounds are times (the default) or event offsets. */
  axis?: "time" | "events";
  /** Sentences to put under the title. */
  notes?: readonly string[];
}

/** The latest version of each window, in order, with the figures at `paths`. */
export function timePoints(windows: readonly PlottedWindow[], paths: readonly string[]): TimePoint[] {
  const latest = new Map(windows.map((window) => [`${window.start}/${window.end}`, window]));
  return Array.from(latest.values(), ({ start, end, report }) => ({
    start,
    end,
    values: paths.map((path) => valueAt(report, path)),
  })).sort((a, b) => a.end - b.end);
}

/** `renderHtml` for windows that have been cut down to their task's `MAIN_FIGURES`. */
export function htmlReport(accumulator: AnyAccumulator, options: HtmlOptions, points: readonly TimePoint[]): string {
  const { title = "Classification report", confidence, notes = [] } = options;
  const whole = accumulator.report({ confidence }) as Report;
  const [task, report] = [overallOf(accumulator), overallReport(whole)];
  const own = task.kind === "binary" ? task.options : undefined;
  const names = { positive: options.positive ?? own?.positive, negative: options.negative ?? own?.negative };
  const overTime = {
    title: "Over time",
    legend: mainFigures(report).map(figureName),
    timed: options.axis !== "events",
  };
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${printable(title)}</title><style>${new Markup(STYLES)}</style></head>
<body><header><h1>${printable(title)}</h1><p class="soft">${description(report, names)}</p>${notes.map((note) => html`<p class="soft">${printable(note)}</p>`)}</header>
<main>${figureCards(report)}<div class="panels">
${points.length > 0 && timePanel(points, overTime)}
${qualityPanels(task, report, names)}
${whole.kind === "sliced" && panel("Slices", table("Slices", sliceTable(whole)), { wide: true })}
</div></main>
<footer><small>Made with metricfold. ± is the most that binning the scores can have moved a figure.${confidence !== undefined && ` Ranges are ${+(confidence * 100).toFixed(4)}% sampling intervals.`}</small></footer></body></html>
`.text;
}

/**
 * A built-in accumulator as one HTML page with plots. It has no script and loads nothing.
 *
 * @example await writeFile("report.html", renderHtml(accumulator, { title: "Spam filter", confidence: 0.95 }))
 */
export function renderHtml(accumulator: AnyAccumulator, options: HtmlOptions = {}): string {
  return htmlReport(accumulator, options, timePoints(options.windows ?? [], MAIN_FIGURES[overallOf(accumulator).kind]));
}
