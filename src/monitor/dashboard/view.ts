import { BinaryAccumulator } from "../../accumulators/binary.js";
import { DEFAULT_CONFIDENCE } from "../../accumulators/options.js";
import { overallReport, type Report } from "../../accumulators/report.js";
import type { TaskAccumulator } from "../../accumulators/restore.js";
import { worstSlices } from "../../accumulators/worst-slices.js";
import type { ScoreBin } from "../../metrics/curves.js";
import { countText, figureText, nameText } from "../../render/format.js";
import { html, type Markup } from "../../render/markup.js";
import { figureCards, panel, qualityPanels, table, timePanel } from "../../render/panels.js";
import { scoreChart } from "../../render/score-plot.js";
import { description, figureName, mainFigures, sliceTable } from "../../render/summary.js";
import { timeChart } from "../../render/time-plot.js";
import { BLIND_SPOT, estimatedFigures } from "../../render/traffic-summary.js";
import type { Model } from "../ingest/model.js";
import type { AlertState } from "../notify/standing.js";
import { Query } from "../query/query.js";
import { allTime, during } from "../query/scope.js";
import type { Selection } from "../query/selection.js";
import { type ModelStatus, statusOf } from "../query/status.js";
import type { Reading } from "../service/hosted.js";
import type { Range } from "../storage/cells/tiers.js";
import { ago, banners, narrowing } from "./banners.js";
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

function slicePanel(report: Report): Markup | false {
  if (report.kind !== "sliced") return false;
  const metric = report.overall.kind === "binary" ? "f1" : "accuracy";
  const worst = worstSlices(report, { metric }).map(({ slice }) => slice);
  const note = `Lowest ${figureName(metric)} first, of the ${Object.keys(report.slices).length} slices. Those too small to judge are left out.`;
  return panel("Worst slices", table("Worst slices", sliceTable(report, mainFigures(report.overall), worst)), {
    wide: true,
    note,
  });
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
  const overTime = (
    title: string,
    legend: string[],
    values: (window: Point) => number[],
    counts?: string,
    note?: string,
  ): Markup =>
    panel(
      title,
      timeChart(
        closed.map((window) => ({ ...window, firing: false, values: values(window) })),
        { title, legend, timed: true, counts },
      ),
      { note },
    );
  const shares = ({ traffic: { predicted, count } }: Point): number[] =>
    classes.map((name) => (Object.hasOwn(predicted, name) ? predicted[name] : count > 0 ? 0 : NaN));
  const estimated = estimatedFigures(binary);
  const estimates = ({ traffic }: Point): number[] => estimated.map((name) => traffic.estimated?.[name] ?? NaN);
  const hasReference = model.settings.reference !== undefined;
  return html`<h2 class="part">Without labels</h2><div class="panels">
${overTime("Volume", [], (window) => [window.traffic.count], "predictions a window")}
${overTime(binary ? "Share predicted positive" : "Share of each predicted class", binary ? [] : classes, shares)}
${hasReference && overTime("Estimated figures", estimated.map(figureName), estimates, undefined, BLIND_SPOT)}
${hasReference && overTime("Drift from the reference", [], ({ traffic }) => [traffic.drift?.distance ?? NaN], "distance")}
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

/** The dashboard's view of a model: of all its events, or those of a range and a slice, as an alert's link names them. */
export async function dashboardView(reading: Reading, range: Range | undefined, selection: Selection): Promise<View> {
  const { name, model, judge, reference, now } = reading;
  const whole = new Query(model, range ? during(model, range) : allTime(model), selection);
  const isNarrowed = range !== undefined || (selection.only?.size ?? 0) > 0;
  const full = await whole.report({ confidence: DEFAULT_CONFIDENCE });
  const [accumulator, report] = [await whole.overall(), overallReport(full)];
  const status = await statusOf(name, model, now, isNarrowed ? undefined : whole);
  if (status.lastHeard === null && status.rejected === 0) return { top: "", rest: "", sample: sampleFor(accumulator) };

  const names = accumulator.kind === "binary" ? accumulator.options : {};
  const { alerts } = judge;
  const paths = mainFigures(report);
  const points = (await pointsOf(reading, paths, selection)).map((point) => ({
    ...point,
    firing: judge.firingOn(point).length > 0,
  }));
  const unsettled = points.some(({ settled }) => settled === false);
  const note = `Red marks the windows in which an alert fires. ${unsettled ? "Windows that are not yet settled show only their recall." : "The latest may still change as labels come in."}`;
  const waiting = model.settings.defaultLabel === undefined ? 0 : status.coverage.waiting.predictions;
  const caution =
    waiting > 0 &&
    html`<p class="caution"><b>Not yet settled.</b> ${countText(waiting)} predictions still wait for the default label. Until they have it, precision looks better than it is.</p>`;
  const warnings = [...judge.warnings, ...((await reference?.warnings(now)) ?? [])];
  const top = html`${banners(status, judge, warnings, now)}${caution}${isNarrowed && narrowing(name, whole)}<p class="soft">${description(report, names)}${!isNarrowed && " in the whole stream"}, with 95% intervals.</p>${figureCards(report)}
<div class="panels">${points.length > 0 && timePanel(points, { title: "Over time", legend: paths.map(figureName), timed: true }, note)}</div>`;
  const bins = (await whole.traffic.total()).accumulator.scoreBins();
  const rest = html`<div class="panels">${qualityPanels(accumulator, report, names)}${slicePanel(full)}</div>${trafficPanels(model, status, points, bins)}${feedPanels(status, alerts, now)}`;
  return { top: top.text, rest: rest.text, slider: sliderFor(accumulator) };
}
