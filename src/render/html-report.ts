import { isUnlabelled, overallReport, type Report, type UnlabelledReport } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import type { TrafficAccumulator } from "../accumulators/traffic.js";
import type { AnyAccumulator } from "../accumulators/types.js";
import type { ScoreBin } from "../metrics/curves.js";
import { printable } from "./format.js";
import { html, Markup } from "./markup.js";
import { cards, figureCards, panel, qualityPanels, table, timePanel } from "./panels.js";
import { scoreChart } from "./score-plot.js";
import { STYLES } from "./styles.js";
import { type ClassNames, description, figureName, mainFigures, sliceTable, valueAt } from "./summary.js";
import type { TimePoint } from "./time-plot.js";
import {
  figuresIn,
  predictedTable,
  trafficCautions,
  trafficDescription,
  trafficHeadlines,
  windowFigures,
} from "./traffic-summary.js";

/** A window, as `windowedMetrics` emits it. */
export interface PlottedWindow<R = Report> {
  start: number;
  end: number;
  report: R;
}

/** What an HTML report shows besides its accumulator. */
export interface HtmlOptions extends ClassNames {
  title?: string;
  /** Adds sampling intervals at this level. */
  confidence?: number;
  /** For a `TrafficAccumulator`: the labelled accumulator that it is compared with. */
  reference?: AnyAccumulator;
  /** Adds the figures over time. A later window replaces an earlier one with the same bounds. */
  windows?: readonly PlottedWindow<Report | UnlabelledReport>[];
  /** Whether the windows' bounds are times (the default) or event offsets. */
  axis?: "time" | "events";
  /** Sentences to put under the title. */
  notes?: readonly string[];
}

/** The latest version of each window, in order, with the figures at `paths`. */
export function timePoints(
  windows: readonly PlottedWindow<Report | UnlabelledReport>[],
  paths: readonly string[],
): TimePoint[] {
  const latest = new Map(windows.map((window) => [`${window.start}/${window.end}`, window]));
  return Array.from(latest.values(), ({ start, end, report }) => ({
    start,
    end,
    values: paths.map((path) => valueAt(report, path)),
  })).sort((a, b) => a.end - b.end);
}

/** What a page says of one kind of report. `paths` are its main figures. */
interface Content {
  summary: string;
  top: Markup;
  panels: Markup;
  paths: string[];
}

function labelledContent(accumulator: AnyAccumulator, whole: Report, options: HtmlOptions): Content {
  const [task, report] = [overallOf(accumulator), overallReport(whole)];
  const own = task.kind === "binary" ? task.options : undefined;
  const names = { positive: options.positive ?? own?.positive, negative: options.negative ?? own?.negative };
  const panels = qualityPanels(task, report, names);
  return { summary: description(report, names), top: figureCards(report), panels, paths: mainFigures(report) };
}

function trafficContent(accumulator: AnyAccumulator, whole: UnlabelledReport, { reference }: HtmlOptions): Content {
  const report = overallReport(whole);
  const binsOf = (each: AnyAccumulator): ScoreBin[] => (overallOf(each) as object as TrafficAccumulator).scoreBins();
  const on = (side: "negative" | "positive", bins: ScoreBin[]): ScoreBin[] =>
    bins.map((bin) => ({ ...bin, negative: 0, positive: 0, [side]: bin.negative + bin.positive }));
  const bins = [...on("negative", binsOf(accumulator)), ...(reference ? on("positive", binsOf(reference)) : [])];
  const scores = scoreChart(
    bins.sort((a, b) => a.least - b.least),
    reference ? ["these predictions", "the reference"] : [],
  );
  return {
    summary: trafficDescription(report),
    top: cards(trafficHeadlines(report), trafficCautions(report)),
    panels: html`${bins.length > 0 && panel("Spread of scores", scores)}${panel("Predicted classes", table("Predicted classes", predictedTable(report)))}`,
    paths: figuresIn(report),
  };
}

/** `renderHtml` for windows that have been cut down to their main figures. */
export function htmlReport(accumulator: AnyAccumulator, options: HtmlOptions, points: readonly TimePoint[]): string {
  const { title = "Classification report", confidence, reference, notes = [] } = options;
  const whole = accumulator.report({ confidence, reference }) as Report | UnlabelledReport;
  const { summary, top, panels, paths } = isUnlabelled(whole)
    ? trafficContent(accumulator, whole, options)
    : labelledContent(accumulator, whole, options);
  const overTime = { title: "Over time", legend: paths.map(figureName), timed: options.axis !== "events" };
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${printable(title)}</title><style>${new Markup(STYLES)}</style></head>
<body><header><h1>${printable(title)}</h1><p class="soft">${summary}</p>${notes.map((note) => html`<p class="soft">${printable(note)}</p>`)}</header>
<main>${top}<div class="panels">
${points.length > 0 && timePanel(points, overTime)}
${panels}
${whole.kind === "sliced" && panel("Slices", table("Slices", sliceTable(whole, paths)), { wide: true })}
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
  const report = overallReport(accumulator.report({ reference: options.reference }) as Report | UnlabelledReport);
  return htmlReport(accumulator, options, timePoints(options.windows ?? [], windowFigures(report)));
}
