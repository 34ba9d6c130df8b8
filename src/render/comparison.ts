// What the text report, the HTML report, Markdown and the dashboard say of two models.

import { LEAST, type PairedReport } from "../accumulators/paired/paired-report.js";
import { differenceAt, regressionsIn } from "../accumulators/regressions.js";
import { type Comparison, overallReport } from "../accumulators/report.js";
import type { SlicedReport } from "../accumulators/shared/types.js";
import type { Difference } from "../metrics/difference.js";
import { MAIN_FIGURES } from "../metrics/figures.js";
import { counted, countText, differenceText, figureText, nameText } from "./format.js";
import { sliceName } from "./names.js";
import { figureName, MORE_FIGURES, valueAt } from "./summary.js";
import { type TextTable, VERDICT_HEADER } from "./tables.js";

const VERDICTS: Record<Difference["verdict"], string> = {
  better: "better",
  worse: "worse",
  "not-shown": "not shown either way",
  undefined: "n/a",
};

/** The paths of the main figures' differences. */
export const differencePaths = ({ baseline }: PairedReport): string[] =>
  MAIN_FIGURES[baseline.kind].map((path) => `difference.${path}`);

function pText(p: number): string {
  return p < 0.0001 ? "< 0.0001" : p.toFixed(p < 0.01 ? 4 : 3);
}

function cellsOf(baseline: number, candidate: number, { value, lower, upper, pValue, verdict }: Difference): string[] {
  const sureness =
    verdict === "undefined" ? ["n/a", "n/a"] : [`${differenceText(lower)} to ${differenceText(upper)}`, pText(pValue)];
  const places = (figure: number): string => (Number.isFinite(figure) ? figure.toFixed(4) : figureText(NaN));
  return [places(baseline), places(candidate), differenceText(value), ...sureness];
}

const headerOf = ({ confidence }: PairedReport): string[] => [
  "baseline",
  "candidate",
  "difference",
  `${+(confidence * 100).toFixed(4)}% interval`,
  "p",
];

/** A row for each figure that either model has, with the verdict on the candidate. */
export function verdictTable(report: PairedReport): TextTable {
  const rows = [...MAIN_FIGURES[report.baseline.kind], ...MORE_FIGURES].flatMap((path) => {
    const difference = differenceAt(report, path.split("."));
    const [baseline, candidate] = [report.baseline, report.candidate].map((side) => valueAt(side, path));
    if (!difference || (Number.isNaN(baseline) && Number.isNaN(candidate))) return [];
    return [[figureName(path), VERDICTS[difference.verdict], ...cellsOf(baseline, candidate, difference)]];
  });
  return [["figure", VERDICT_HEADER, ...headerOf(report)], ...rows];
}

/** The same for one figure of each slice, with the greatest difference first. */
export function sliceVerdictTable(
  { by, overall, slices }: SlicedReport<PairedReport>,
  metric: string,
): { name: string; table: TextTable } {
  const path = differenceAt(overall, metric.split(".")) ? metric : MAIN_FIGURES[overall.baseline.kind][0];
  const all = Object.entries(slices).flatMap(([key, report]) => {
    const difference = differenceAt(report, path.split("."));
    return difference ? { key, report, difference } : [];
  });
  const rows = all
    .sort((a, b) => (Math.abs(b.difference.value) || 0) - (Math.abs(a.difference.value) || 0))
    .map(({ key, report: { baseline, candidate }, difference }) => [
      nameText(sliceName(key, by), 120),
      VERDICTS[difference.verdict],
      ...cellsOf(valueAt(baseline, path), valueAt(candidate, path), difference),
    ]);
  return {
    name: figureName(path),
    table: [[nameText(by.join(", ")), VERDICT_HEADER, ...headerOf(overall)], ...rows],
  };
}

/** The size of the data, and how many events have changed sides. */
export function comparisonSummary({ count, changed, baseline }: PairedReport): string {
  const unit = baseline.weight === count ? "" : ", by weight";
  return `Of ${counted(count, "event")}, the candidate fixes ${countText(changed.fixed)} and breaks ${countText(changed.broken)}${unit}.`;
}

/** A sentence on the slices and classes that got worse, and the `most` surest of them. Undefined if there are none to test. */
export function regressionTable(
  comparison: Comparison,
  most: number,
): { sentence: string; table: TextTable } | undefined {
  const { worse, tested } = regressionsIn(comparison);
  const by = comparison.kind === "sliced" ? comparison.by : [];
  const overall = overallReport(comparison);
  const what = [by.length > 0 && "slice", overall.baseline.kind !== "binary" && "class"].filter(Boolean).join(" or ");
  if (!what) return undefined;
  const allowing = `allowing for the ${counted(tested, "figure")} that could be tested`;
  const rows = worse.slice(0, most).map((part) => {
    const slice =
      part.slice !== undefined && (by.length > 1 ? sliceName(part.slice, by) : `${by[0]} ${nameText(part.slice, 120)}`);
    const name = nameText(slice || `class ${nameText(part.class ?? "", 120)}`, 160);
    return [name, figureName(part.figure), ...cellsOf(part.baseline, part.candidate, part.difference)];
  });
  const cut = worse.length > most ? ` These are the surest ${most} of ${worse.length}.` : "";
  return {
    sentence:
      worse.length > 0 ? `These got worse, ${allowing}.${cut}` : `No ${what} is shown to be worse, ${allowing}.`,
    table: worse.length > 0 ? [[what, "figure", ...headerOf(overall)], ...rows] : [],
  };
}

/** What a reader should be told in words. */
export function comparisonCautions(report: PairedReport): string[] {
  if (report.withheld) return [`There is no verdict. ${report.withheld.message}`];
  const lacking = verdictTable(report).some(
    ([, verdict, , , difference]) => verdict === VERDICTS.undefined && difference !== "n/a",
  );
  if (!lacking) return [];
  return [
    `An interval is n/a when there is too little to go on. It needs ${LEAST.events} events, more than ${LEAST.groups} clusters, and ${LEAST.trials} of what its figure is a share of.`,
  ];
}
