// The panels on two models that the HTML report and the dashboard share.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import type { PairedAccumulator } from "../accumulators/paired/paired.js";
import type { PairedReport } from "../accumulators/paired/paired-report.js";
import { type Comparison, overallReport } from "../accumulators/report.js";
import type { SlicedReport } from "../accumulators/shared/types.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { CLASS_COLOURS, INK, NEUTRAL } from "./colours.js";
import { comparisonSummary, regressionTable, sliceVerdictTable, verdictTable } from "./comparison.js";
import { type Keyed, precisionRecallChart, rocChart } from "./curve-plots.js";
import { type Panel, picturePanel, tablePanel } from "./panel.js";
import { largestClasses } from "./panels.js";
import type { TextTable } from "./tables.js";

const MAX_WORSE = 200;
/** Of many classes, the curves of this many are overlaid. */
const MAX_CLASSES = 4;

/** A table that ends with the cells of a difference, with that and its interval first, so that a phone shows them. */
function differenceFirst([header, ...rows]: TextTable): TextTable {
  const moved = (row: string[], joined: (difference: string, interval: string) => string): string[] => {
    const [baseline, candidate, difference, interval, p] = row.slice(-5);
    return [...row.slice(0, -5), joined(difference, interval), baseline, candidate, p];
  };
  return [
    moved(header, (difference, interval) => `${difference}, ${interval}`),
    ...rows.map((row) => moved(row, (difference, interval) => `${difference}\n${interval}`)),
  ];
}

/** Each slice's verdict on one figure, or on the first if it is not one that is compared. */
export function slicesComparedPanel(comparison: SlicedReport<PairedReport>, metric: string): Panel {
  const { name, table } = sliceVerdictTable(comparison, metric);
  const note = `Each slice's ${name} by itself. Among many slices, about one in twenty has a verdict by chance.`;
  return tablePanel("Slices", differenceFirst(table), { isWide: true, note });
}

/** The verdicts, and the slices and classes that got worse. */
export function verdictPanels(comparison: Comparison): Panel[] {
  const overall = overallReport(comparison);
  const worse = regressionTable(comparison, MAX_WORSE);
  const hasWorse = worse !== undefined && worse.table.length > 0;
  const note = [comparisonSummary(overall), !hasWorse && worse?.sentence].filter(Boolean).join(" ");
  return [
    tablePanel("Verdicts", differenceFirst(verdictTable(overall)), { isWide: true, note }),
    ...(hasWorse
      ? [tablePanel("What got worse", differenceFirst(worse.table), { isWide: true, note: worse.sentence })]
      : []),
  ];
}

/** Both models' curves on the same axes. The baseline's are dashed. */
export function overlaidCurves(paired: PairedAccumulator, baseline: TaskReport): Panel[] {
  const sides = [paired.baseline(), paired.candidate()];
  const classes = baseline.kind === "binary" ? [""] : largestClasses(baseline).slice(0, MAX_CLASSES);
  const keyed = <Point>(curveOf: (side: TaskAccumulator, name: string) => Point[]): Keyed<Point> => ({
    legend: classes.flatMap((name, k) =>
      ["baseline", "candidate"].map((side, at) => ({
        name: baseline.kind === "binary" ? side : `${name}, ${side}`,
        colour: baseline.kind === "binary" ? [NEUTRAL, INK][at] : CLASS_COLOURS[k],
        dashed: at === 0,
      })),
    ),
    all: classes.flatMap((name) => sides.map((side) => curveOf(side, name))),
  });
  const roc = keyed((side, name) => side.rocCurve(name));
  if (roc.all.every(({ length }) => length === 0)) return [];
  const each =
    baseline.kind === "binary" ? undefined : `Each of ${classes.length} of the largest classes against the rest.`;
  return [
    picturePanel("ROC curve", rocChart(roc), {
      note: [each, "A model with no skill would follow the diagonal."].join(" ").trim(),
    }),
    picturePanel("Precision and recall", precisionRecallChart(keyed((side, name) => side.precisionRecallCurve(name))), {
      note: each,
    }),
  ];
}
