import { type AnyReport, isComparison, isUnlabelled, overallReport } from "../accumulators/report.js";
import type { AnyAccumulator } from "../accumulators/shared/types.js";
import { printable } from "./format.js";
import { html, Markup } from "./markup.js";
import { type Panel, panelMarkup, picturePanel, tablePanel } from "./panel.js";
import { type Content, comparisonContent, labelledContent, trafficContent } from "./report-content.js";
import { type Run, type Verdict, verdictHeading } from "./run.js";
import { STYLES } from "./styles.js";
import type { ClassNames } from "./summary.js";
import { sliceTable } from "./tables.js";
import { timeChart } from "./time-plot.js";
import { type AnyWindow, latestWindows, PARTIAL, WindowDigest } from "./windows.js";

/** What an HTML report shows besides its accumulator. */
export interface HtmlOptions extends ClassNames {
  title?: string;
  /** Adds sampling intervals at this level. */
  confidence?: number;
  /** For a `TrafficAccumulator`: the labelled accumulator that it is compared with. */
  reference?: AnyAccumulator;
  /** Adds the figures over time. A later window replaces an earlier one with the same bounds. */
  windows?: readonly AnyWindow[];
  /** Whether the windows' bounds are times (the default) or event offsets. */
  axis?: "time" | "events";
  /** Sentences to put under the title. */
  notes?: readonly string[];
}

function verdictMarkup(verdicts: readonly Verdict[]): Markup | false {
  const rows = verdicts.map(
    ({ condition, found, passed }) =>
      html`<tr><th scope="row">${printable(condition)}</th><td class="prose">${printable(found)}</td><td class="${passed ? "good" : "bad"}"><b>${passed ? "passed" : "FAILED"}</b></td></tr>`,
  );
  return (
    rows.length > 0 &&
    html`<section class="verdicts${verdicts.some(({ passed }) => !passed) && " alarm"}"><h2>${verdictHeading(verdicts)}</h2><table><thead><tr><th scope="col">condition</th><th scope="col">value</th><th scope="col">verdict</th></tr></thead><tbody>${rows}</tbody></table></section>`
  );
}

/** Figures that share an axis, with what they are called together. */
const CHARTS: [title: string, has: RegExp][] = [
  ["Share predicted positive over time", /^predicted\./],
  ["Drift over time", /^drift\./],
  ["Estimates over time", /^estimated\./],
  ["Over time", /^(?!predicted\.|drift\.|estimated\.)/],
];

/** Each chart is drawn a second time for a phone, so that its text stays legible. */
function windowPanels(digest: WindowDigest): Panel[] {
  const { points, paths, axis } = digest;
  const hasPartial = points.some(({ partial }) => partial);
  const charts = CHARTS.flatMap(([title, has]) => {
    const places = paths.flatMap((path, k) =>
      has.test(path) && points.some(({ values }) => Number.isFinite(values[k])) ? [k] : [],
    );
    const own = points.map((point) => ({ ...point, values: places.map((k) => point.values[k]) }));
    const drawn = (width: number): Markup => timeChart(own, { title, paths: places.map((k) => paths[k]), axis, width });
    const both = html`<div class="wide-only">${drawn(1160)}</div><div class="narrow-only">${drawn(340)}</div>`;
    const note = hasPartial ? `A ring is a partial window. ${PARTIAL}` : undefined;
    return places.length > 0 ? [picturePanel(title, both, { isWide: true, note })] : [];
  });
  const { table, note } = digest.table();
  return points.length > 0 ? [...charts, tablePanel("Windows", table, { isWide: true, note })] : [];
}

/** A page with no script, whose header has some sentences under the title. */
export function page(title: string, sentences: readonly string[], main: Markup): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${printable(title)}</title><style>${new Markup(STYLES)}</style></head>
<body><header><h1>${printable(title)}</h1>${sentences.map((text) => html`<p class="soft">${printable(text)}</p>`)}</header>
<main>${main}</main>
<footer><small>Made with metricfold.</small></footer></body></html>
`.text;
}

/** The page of some content. */
export function reportPage(content: Content, run: Run): string {
  const { title = "Classification report", notes = [], verdicts = [], warnings = [], windows } = run;
  const cards = content.figures.map(
    ({ name, value, bounds, interval }) =>
      html`<div><dt>${name}</dt><dd><b>${value}</b> <span class="soft">${bounds}</span><small>${interval}</small></dd></div>`,
  );
  const panels = [...(content.lead ?? []), ...(windows ? windowPanels(windows) : []), ...content.panels];
  const method = [...(run.method ?? []), ...content.method];
  const main = html`${verdictMarkup(verdicts)}${cards.length > 0 && html`<dl class="figures">${cards}</dl>`}${warnings.length > 0 && html`<div class="caution">${warnings.map((text) => html`<p>${printable(text)}</p>`)}</div>`}${content.cautions.map((note) => html`<p class="caution">${printable(note)}</p>`)}
<div class="panels">
${panels.map(panelMarkup)}<section class="wide"><h2>How the figures were made</h2><ul>${method.map((line) => html`<li>${printable(line)}</li>`)}</ul></section>
</div>`;
  return page(title, [content.summary, ...notes], main);
}

function ownContent(accumulator: AnyAccumulator, whole: AnyReport, options: Omit<HtmlOptions, "windows">): Content {
  if (isComparison(whole)) return comparisonContent(accumulator, whole, options);
  if (isUnlabelled(whole)) return trafficContent(accumulator, whole, options);
  return labelledContent(accumulator, overallReport(whole), options);
}

/** What a page says of a built-in accumulator, whose report under the options is `whole`. */
export function contentOf(
  accumulator: AnyAccumulator,
  whole: AnyReport,
  options: Omit<HtmlOptions, "windows">,
): Content {
  const { confidence } = options;
  const content = ownContent(accumulator, whole, options);
  if (whole.kind === "sliced" && !isUnlabelled(whole))
    content.panels.push(tablePanel("Slices", sliceTable(whole, content.paths), { isWide: true }));
  if (confidence !== undefined)
    content.method.push(`Ranges are ${+(confidence * 100).toFixed(4)}% sampling intervals.`);
  return content;
}

/**
 * A built-in accumulator as one HTML page with plots. It has no script and loads nothing.
 *
 * @example await writeFile("report.html", renderHtml(accumulator, { title: "Spam filter", confidence: 0.95 }))
 */
export function renderHtml(accumulator: AnyAccumulator, options: HtmlOptions = {}): string {
  const windows = new WindowDigest({ timed: options.axis !== "events" });
  for (const window of latestWindows(options.windows ?? [])) windows.add(window);
  const whole = accumulator.report({ confidence: options.confidence, reference: options.reference }) as AnyReport;
  return reportPage(contentOf(accumulator, whole, options), { title: options.title, notes: options.notes, windows });
}
