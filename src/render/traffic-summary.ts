// What the text report, the HTML report and the dashboard say of predictions that have no labels.

import type { SlicedReport } from "../accumulators/shared/types.js";
import { worstSlices } from "../accumulators/sliced/worst-slices.js";
import type { TrafficReport } from "../accumulators/traffic/traffic-report.js";
import { estimatedFigures } from "../metrics/figures.js";
import { counted, countText, differenceText, figureText, nameText } from "./format.js";
import { distinctNames, inNameOrder } from "./names.js";
import { type ClassNames, figureName, type Headline, headline, valueAt } from "./summary.js";
import { figureRow, OVERFLOW, sliceHeader, sliceNames, type TextTable } from "./tables.js";

/** To be said wherever an estimate is shown. */
export const BLIND_SPOT =
  "Estimates use no labels: they see a change in the inputs, and are blind to a change in what the inputs mean.";
const MAX_CLASSES = 20;

/** The paths of a report's main figures. */
export function trafficFigures({ task, drift, estimated }: TrafficReport): string[] {
  return [
    ...(task === "binary" ? ["predicted.positive"] : []),
    ...(drift ? ["drift.distance"] : []),
    ...(estimated ? estimatedFigures(task === "binary").map((name) => `estimated.${name}`) : []),
  ];
}

/** A slice's row, and under each of its estimates the same slice's figure in the reference, and the change. */
function rowsOf(name: string, report: TrafficReport, paths: readonly string[]): TextTable {
  const under = (title: string, group: string, text: (value: number) => string): string[] => [
    `  ${title}`,
    "",
    ...paths.map((path) =>
      path.startsWith("estimated.") ? text(valueAt(report, path.replace("estimated", group))) : "",
    ),
  ];
  const isCompared = Object.values(report.reference ?? {}).some(Number.isFinite);
  const rest = isCompared
    ? [under("in the reference", "reference", figureText), under("change", "change", differenceText)]
    : [];
  return [figureRow(name, report, paths), ...rest];
}

/** Up to `most` slices, the worst change first, and then those that are too small to judge or have no estimate. */
export function trafficSlices(
  report: SlicedReport<TrafficReport>,
  most = Infinity,
): { table: TextTable; note: string } {
  const { overall, slices, overflow, by } = report;
  const paths = trafficFigures(overall);
  const main = overall.task === "binary" ? "f1" : "accuracy";
  const ranked = overall.change ? worstSlices(report, { metric: `change.${main}`, limit: Infinity }) : [];
  const keys = [...new Set([...ranked.map(({ slice }) => slice), ...inNameOrder(Object.keys(slices))])];
  const isNew = (key: string): boolean =>
    Number.isFinite(overall.drift?.distance) && !Number.isFinite(slices[key].drift?.distance);
  const rows = sliceNames(report, keys.slice(0, most)).flatMap((name, k) => rowsOf(name, slices[keys[k]], paths));
  const rest = overflow.count > 0 ? [figureRow(OVERFLOW, overflow, paths)] : [];
  const notes = [
    ranked.length > 0 &&
      `Each slice is compared with itself in the reference. The worst change in ${figureName(main)} comes first, and slices too small to judge last.`,
    keys.length > most && `These are ${most} of ${keys.length}.`,
    keys.some(isNew) &&
      "A slice that the reference lacks has nothing to be compared with, so its drift and estimates are n/a.",
  ];
  return { table: [sliceHeader(by, paths), ...rows, ...rest], note: notes.filter(Boolean).join(" ") };
}

/** What a report's words mean. `quote` writes the name of a class. */
export function trafficTerms(
  { task, drift, scoredCount }: TrafficReport,
  { positive }: ClassNames,
  quote: (name: string) => string = nameText,
): string[] {
  const meaning =
    task === "binary" && scoredCount > 0
      ? "the greatest gap between the share of these scores, and of the reference's, below any value"
      : "the share of predictions that would have to change class to match the reference";
  return [
    ...(task === "binary" ? [`The positive class is ${positive === undefined ? "1, or true" : quote(positive)}.`] : []),
    ...(drift ? [`Drift runs from 0, for none, to 1. It is ${meaning}.`] : []),
  ];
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
  return trafficFigures(report).flatMap((path) => headline(report, path) ?? []);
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
