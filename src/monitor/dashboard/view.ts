import { BinaryAccumulator } from "../../accumulators/binary.js";
import { overallReport, type Report } from "../../accumulators/report.js";
import type { TaskAccumulator } from "../../accumulators/restore.js";
import { worstSlices } from "../../accumulators/worst-slices.js";
import type { ScoreBin } from "../../metrics/curves.js";
import { countText, figureText, nameText, timeText } from "../../render/format.js";
import { html, type Markup } from "../../render/markup.js";
import { figureCards, panel, qualityPanels, table, timePanel } from "../../render/panels.js";
import { scoreChart } from "../../render/score-plot.js";
import { description, figureName, mainFigures, sliceTable } from "../../render/summary.js";
import { timeChart } from "../../render/time-plot.js";
import type { Model } from "../ingest/model.js";
import type { AlertState } from "../notify/judge.js";
import { Query } from "../query/query.js";
import { allTime } from "../query/scope.js";
import { type ModelStatus, statusOf } from "../query/status.js";
import type { Reading } from "../service/hosted.js";
import { type Point, pointsOf } from "./points.js";

/** A model as the dashboard shows it. `top` and `rest` are HTML in which every name is escaped. */
export interface View {
  top: string;
  rest: string;
  /** A request body that the model would take, while it has had none. */
  sample?: string;
  slider?: { min: number; max: number; value: number };
}

const percent = (share: number): string => (Number.isNaN(share) ? "n/a" : `${(share * 100).toFixed(1)}%`);

function ago(time: number | null, now: number): string {
  if (time === null) return "never";
  const seconds = Math.round((now - time) / 1000);
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min ago` : `${Math.round(seconds / 3600)} h ago`;
}

function banners({ quiet, lastHeard }: ModelStatus, alerts: readonly AlertState[], now: number): Markup {
  const firing = alerts.filter(({ status }) => status === "firing");
  return html`${quiet && html`<p class="caution dead"><b>The feed is dead.</b> Last prediction: ${ago(lastHeard, now)}. These figures are not current.</p>`}
${firing.map(({ name, value, end, since }) => html`<p class="caution firing"><b>Alert firing: ${nameText(name, 120)}.</b> It is ${figureText(value)} in the window that ended ${timeText(end ?? NaN)} UTC. It began ${ago(since, now)}.</p>`)}`;
}

function slicePanel(report: Report): Markup | false {
  if (report.kind !== "sliced") return false;
  const metric = report.overall.kind === "binary" ? "f1" : "accuracy";
  const worst = worstSlices(report, { metric }).map(({ slice }) => slice);
  const note = `Lowest ${figureName(metric)} first, of the ${Object.keys(report.slices).length} slices. Those too small to judge are left out.`;
  return panel("Worst slices", table("Worst slices", sliceTable(report, worst)), { wide: true, note });
}

function trafficPanels(
  model: Model,
  { traffic }: ModelStatus,
  windows: readonly Point[],
  bins: ScoreBin[],
): Markup | false {
  if (traffic.count === 0) return false;
  const binary = model.settings.recipe.task === "binary";
  const classes = binary ? ["positive"] : Object.keys(traffic.predicted).slice(0, 6);
  const closed = windows.some(({ partial }) => !partial) ? windows.filter(({ partial }) => !partial) : windows;
  const overTime = (title: string, legend: string[], values: (window: Point) => number[], counts?: string): Markup =>
    panel(
      title,
      timeChart(
        closed.map((window) => ({ ...window, firing: false, values: values(window) })),
        { title, legend, timed: true, counts },
      ),
    );
  const shares = ({ traffic: { predicted, count } }: Point): number[] =>
    classes.map((name) => (Object.hasOwn(predicted, name) ? predicted[name] : count > 0 ? 0 : NaN));
  return html`<h2 class="part">Without labels</h2><div class="panels">
${overTime("Volume", [], (window) => [window.traffic.count], "predictions a window")}
${overTime(binary ? "Share predicted positive" : "Share of each predicted class", binary ? [] : classes, shares)}
${bins.length > 0 && panel("Spread of all scores", scoreChart(bins, []))}</div>`;
}

function feedPanels(
  { coverage, traffic, count, late, rejected, shards }: ModelStatus,
  alerts: readonly AlertState[],
  now: number,
): Markup {
  const counts = {
    predictions: traffic.count,
    "labelled events": count,
    "too late for their window": late,
    rejected,
    "predictions waiting": coverage.waiting.predictions,
    "labels waiting": coverage.waiting.labels,
    "predictions never labelled": coverage.unmatched.predictions,
    "labels never matched": coverage.unmatched.labels,
    "repeated ids": coverage.duplicates,
  };
  const listing = (title: string, header: string[], rows: string[][], note?: string): Markup | false =>
    rows.length > 0 && panel(title, table(title, [header, ...rows]), { note });
  const byClass = Object.entries(coverage.byPrediction)
    .sort((a, b) => b[1].predictions - a[1].predictions)
    .slice(0, 20);
  return html`<h2 class="part">The feed</h2><div class="panels">
${listing(
  "Counts",
  ["", "count"],
  Object.entries(counts).map(([name, value]) => [name, countText(value)]),
)}
${listing(
  "Label coverage",
  ["predicted", "events", "labelled"],
  byClass.map(([name, of]) => [nameText(name, 24), countText(of.predictions), percent(of.coverage)]),
  "Where coverage differs by class, the labelled events are a biased sample. If mostly flagged cases get reviewed, recall looks better than it is.",
)}
${listing(
  "Alerts",
  ["rule", "status", "value"],
  alerts.map(({ name, status, value }) => [nameText(name, 28), status, figureText(value)]),
)}
${listing(
  "Replicas",
  ["shard", "last heard", "state"],
  shards.map(({ name, lastHeard, quiet }) => [nameText(name, 24), ago(lastHeard, now), quiet ? "quiet" : "reporting"]),
)}</div>`;
}

function sampleFor(accumulator: TaskAccumulator): string {
  if (accumulator instanceof BinaryAccumulator)
    return JSON.stringify([{ label: accumulator.options.positive ?? 1, score: 0.9 }]);
  const name = accumulator.options.classes?.[0] ?? "cat";
  const label = accumulator.kind === "multilabel" ? [name] : name;
  return JSON.stringify([{ label, prediction: label }]);
}

function sliderFor(accumulator: TaskAccumulator): View["slider"] {
  const bins = accumulator instanceof BinaryAccumulator ? accumulator.scoreBins() : [];
  if (bins.length === 0 || accumulator.kind !== "binary") return undefined;
  const [least, greatest] = [bins[0].least, bins[bins.length - 1].greatest];
  const [min, max] = least >= 0 && greatest <= 1 ? [0, 1] : [Math.floor(least), Math.floor(greatest) + 1];
  return { min, max, value: accumulator.options.threshold };
}

/** The dashboard's view of a model. */
export async function dashboardView({ name, model, judge, now }: Reading): Promise<View> {
  const whole = new Query(model, allTime(model));
  const full = await whole.report({ confidence: 0.95 });
  const [accumulator, report] = [await whole.overall(), overallReport(full)];
  const status = await statusOf(name, model, now, whole);
  if (status.lastHeard === null && status.rejected === 0) return { top: "", rest: "", sample: sampleFor(accumulator) };

  const names = accumulator.kind === "binary" ? accumulator.options : {};
  const { alerts } = judge;
  const paths = mainFigures(report);
  const firingOn = judge.firingOn();
  const points = (await pointsOf(model, paths, now)).map((point) => ({ ...point, firing: firingOn(point).length > 0 }));
  const unsettled = points.some(({ settled }) => settled === false);
  const note = `Red marks the windows in which an alert fires. ${unsettled ? "Windows that are not yet settled show only their recall." : "The latest may still change as labels come in."}`;
  const waiting = model.settings.defaultLabel === undefined ? 0 : status.coverage.waiting.predictions;
  const caution =
    waiting > 0 &&
    html`<p class="caution"><b>Not yet settled.</b> ${countText(waiting)} predictions still wait for the default label. Until they have it, precision looks better than it is.</p>`;
  const top = html`${banners(status, alerts, now)}${caution}<p class="soft">${description(report, names)} in the whole stream, with 95% intervals.</p>${figureCards(report)}
<div class="panels">${points.length > 0 && timePanel(points, { title: "Over time", legend: paths.map(figureName), timed: true }, note)}</div>`;
  const bins = (await whole.traffic()).scoreBins();
  const rest = html`<div class="panels">${qualityPanels(accumulator, report, names)}${slicePanel(full)}</div>${trafficPanels(model, status, points, bins)}${feedPanels(status, alerts, now)}`;
  return { top: top.text, rest: rest.text, slider: sliderFor(accumulator) };
}
