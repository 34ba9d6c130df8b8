// A report that is short enough for a pull request.

import {
  type AnyReport,
  type Comparison,
  isComparison,
  isUnlabelled,
  overallReport,
  type Report,
} from "../accumulators/report.js";
import type { SlicedReport } from "../accumulators/shared/types.js";
import { worstSlices } from "../accumulators/sliced/worst-slices.js";
import { comparisonCautions, comparisonSummary, regressionTable, verdictTable } from "./comparison.js";
import { counted, nameText } from "./format.js";
import { sliceName } from "./names.js";
import { type Run, verdictHeading } from "./run.js";
import {
  type ClassNames,
  cautions,
  description,
  figureName,
  type Headline,
  headlines,
  mainFigures,
} from "./summary.js";
import { type Counted, figureHeader, figureRow, type TextTable } from "./tables.js";
import {
  changeTable,
  trafficCautions,
  trafficDescription,
  trafficHeadlines,
  trafficSlices,
  trafficTerms,
} from "./traffic-summary.js";

/** The most rows of a list, and the most characters of a sentence. */
const MAX_ROWS = 10;
const MAX_SENTENCE = 600;

const MARKED = new Map([
  ["better", "✅ better"],
  ["worse", "❌ **worse**"],
]);

/** Text that is shown as it is. In a code span it can be no link, tag, mention or emoji. */
export function code(text: string): string {
  const shown = nameText(text, MAX_SENTENCE);
  const fence = "`".repeat(1 + Math.max(0, ...Array.from(shown.matchAll(/`+/g), ([run]) => run.length)));
  return fence.length > 1 ? `${fence} ${shown} ${fence}` : fence + shown + fence;
}

/** The first few of some sentences, as a list. */
export function bullets(sentences: readonly string[]): string {
  const listed = sentences.slice(0, 2 * MAX_ROWS).map((text) => `- ${code(text.trim())}`);
  const more = sentences.length > listed.length ? [`- and ${sentences.length - listed.length} more`] : [];
  return [...listed, ...more].join("\n");
}

/** A table whose first `named` columns hold users' text. */
function table([header, ...rows]: TextTable, named = 0, left = 1): string {
  // Renderers disagree on a backslash before an escaped bar, so that one is written out.
  const escaped = (cell: string): string => cell.replaceAll("\\|", "\\u005c|").replaceAll("|", "\\|");
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const body = rows.map((row) => line(row.map((cell, k) => escaped(k < named ? code(cell) : cell.replace("\n", " ")))));
  return [line(header), line(header.map((_, k) => (k < left ? "---" : "--:"))), ...body].join("\n");
}

function figureTable(figures: readonly Headline[]): string {
  const rows = figures.map(({ name, value, bounds, interval }) => [name, `${value} ${bounds}`.trim(), interval]);
  const hasIntervals = figures.some(({ interval }) => interval);
  return table([["figure", "value", "interval"], ...rows].map((row) => row.slice(0, hasIntervals ? 3 : 2)));
}

function worstSliceParts(report: SlicedReport<Counted>, paths: readonly string[], metric: string): string[] {
  const worst = worstSlices(report, { metric, limit: MAX_ROWS });
  const rows = worst.map(({ slice, report: own }) => figureRow(sliceName(slice, report.by), own, paths));
  const sentence = `The worst by ${figureName(metric)}, of ${counted(Object.keys(report.slices).length, "slice")}. Those too small to judge are left out.`;
  return rows.length > 0 ? [sentence, table([figureHeader("slice", paths), ...rows], 1)] : [];
}

function comparisonParts(report: Comparison): string[] {
  const overall = overallReport(report);
  const [header, ...rows] = verdictTable(overall);
  const stressed = rows.map(([name, verdict, ...rest]) => [name, MARKED.get(verdict) ?? verdict, ...rest]);
  const worse = regressionTable(report, MAX_ROWS);
  return [
    table([header, ...stressed], 0, 2),
    comparisonSummary(overall),
    ...(worse ? [worse.sentence] : []),
    ...(worse?.table.length ? [table(worse.table, 1, 2)] : []),
    ...comparisonCautions(overall),
  ];
}

function labelledParts(report: Report, { positive }: ClassNames): string[] {
  const overall = overallReport(report);
  const paths = mainFigures(overall);
  return [
    `${description(overall, {})}.${positive === undefined ? "" : ` The positive class is ${code(positive)}.`}`,
    figureTable(headlines(overall).slice(0, paths.length)),
    ...(report.kind === "sliced" ? worstSliceParts(report, paths, overall.kind === "binary" ? "f1" : "accuracy") : []),
    ...cautions(overall),
  ];
}

function partsOf(report: AnyReport, names: ClassNames): string[] {
  if (isComparison(report)) return comparisonParts(report);
  if (!isUnlabelled(report)) return labelledParts(report, names);
  const overall = overallReport(report);
  const slices = report.kind === "sliced" && overall.estimated && trafficSlices(report, MAX_ROWS);
  const changes = changeTable(overall);
  return [
    trafficDescription(overall),
    figureTable(trafficHeadlines(overall)),
    ...(changes ? [table(changes)] : []),
    ...(slices ? [slices.note, table([slices.table[0].with(0, "slice"), ...slices.table.slice(1)], 1)] : []),
    ...trafficTerms(overall, names, code),
    ...trafficCautions(overall),
  ];
}

/** The verdicts, the findings and the main figures, in GitHub's Markdown. */
export function markdownReport(
  report: AnyReport,
  names: ClassNames,
  { title = "", notes = [], verdicts = [], warnings = [] }: Run,
): string {
  const gates = verdicts.map(({ condition, found, passed }) => [condition, found, passed ? "passed" : "**FAILED**"]);
  const parts = [
    `### ${code(title)}`,
    ...notes,
    ...(gates.length > 0
      ? [`**${verdictHeading(verdicts)}**`, table([["condition", "value", "verdict"], ...gates], 1, 3)]
      : []),
    ...(warnings.length > 0 ? ["**Findings and warnings**", bullets(warnings)] : []),
    ...partsOf(report, names),
  ];
  return `${parts.join("\n\n")}\n`;
}
