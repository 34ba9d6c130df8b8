// What the text report, the HTML report and the dashboard say of predictions that have no labels.

import type { TrafficReport } from "../accumulators/traffic/traffic-report.js";
import { estimatedFigures } from "../metrics/figures.js";
import { counted, countText, differenceText, figureText } from "./format.js";
import { distinctNames } from "./names.js";
import { figureName, type Headline, headline, valueAt } from "./summary.js";
import type { TextTable } from "./tables.js";

/** To be said wherever an estimate is shown. */
export const BLIND_SPOT =
  "Estimates use no labels: they see a change in the inputs, and are blind to a change in what the inputs mean.";
const MAX_CLASSES = 20;

/** The paths of a report's main figures. */
export function figuresIn({ task, drift, estimated }: TrafficReport): string[] {
  return [
    ...(task === "binary" ? ["predicted.positive"] : []),
    ...(drift ? ["drift.distance"] : []),
    ...(estimated ? estimatedFigures(task === "binary").map((name) => `estimated.${name}`) : []),
  ];
}

/** Those that are shown for each slice. One estimate stands beside the slice's own figure in the reference. */
export function sliceFiguresIn(report: TrafficReport): string[] {
  const main = report.task === "binary" ? "f1" : "accuracy";
  return [...figuresIn(report), ...(report.estimated ? [`reference.${main}`, `change.${main}`] : [])];
}

/** Each estimate against the reference's own figure. Undefined where there are none. */
export function changeTable({ task, reference, estimated, change }: TrafficReport): TextTable | undefined {
  if (!reference || !estimated || !change) return undefined;
  const rows = estimatedFigures(task === "binary").map((name) => [
    figureName(name),
    figureText(valueAt(reference, name)),
    figureText(valueAt(estimated, name)),
    differenceText(valueAt(change, name)),
  ]);
  return [["figure", "in the reference", "estimated", "change"], ...rows];
}

/** Those figures, ready to show. */
export function trafficHeadlines(report: TrafficReport): Headline[] {
  return figuresIn(report).flatMap((path) => headline(report, path) ?? []);
}

/** The size of the data and the spread of its scores, in a line. */
export function trafficDescription({ count, weight, scoreQuantiles }: TrafficReport): string {
  const scores = scoreQuantiles.map((score) => +score.toPrecision(3)).join(", ");
  const size = `${counted(count, "prediction")} with no labels${weight === count ? "" : `, total weight ${countText(weight)}`}`;
  return scores ? `${size}. The 10th, 50th and 90th percentiles of the score are ${scores}.` : `${size}.`;
}

/** What a reader should be told in words. */
export function trafficCautions({ count, scoredCount, estimated, withheld }: TrafficReport): string[] {
  if (!estimated) return [];
  if (withheld) return [withheld.message];
  if (scoredCount === count) return [BLIND_SPOT];
  return [`Only ${scoredCount} of ${count} predictions have a score. The estimates cover those alone.`, BLIND_SPOT];
}

/** The classes that are predicted most. */
export function predictedTable({ predicted }: TrafficReport): TextTable {
  const shares = Object.entries(predicted).sort((a, b) => b[1] - a[1]);
  const heading = shares.length > MAX_CLASSES ? `predicted (the commonest of ${shares.length})` : "predicted";
  const names = distinctNames(
    shares.slice(0, MAX_CLASSES).map(([name]) => name),
    60,
  );
  return [[heading, "share"], ...names.map((name, k) => [name, figureText(shares[k][1])])];
}
