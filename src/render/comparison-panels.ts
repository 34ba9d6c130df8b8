// The panels on two models that the HTML report and the dashboard share.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import type { PairedAccumulator } from "../accumulators/paired/paired.js";
import { type Comparison, overallReport } from "../accumulators/report.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { CLASS_COLOURS, INK, NEUTRAL } from "./colours.js";
import { comparisonSummary, regressionTable, verdictTable } from "./comparison.js";
import { type Keyed, precisionRecallChart, rocChart } from "./curve-plots.js";
import { type Panel, picturePanel, tablePanel } from "./panel.js";
import { largestClasses } from "./panels.js";

const MAX_WORSE = 200;
/** Of many classes, the curves of this many are overlaid. */
const MAX_CLASSES = 4;

/** The verdicts, and the slices and classes that got worse. */
export function verdictPanels(comparison: Comparison): Panel[] {
  const overall = overallReport(comparison);
  const worse = regressionTable(comparison, MAX_WORSE);
  const hasWorse = worse !== undefined && worse.table.length > 0;
  const note = [comparisonSummary(overall), !hasWorse && worse?.sentence].filter(Boolean).join(" ");
  return [
    tablePanel("Verdicts", verdictTable(overall), { isWide: true, note }),
    ...(hasWorse ? [tablePanel("What got worse", worse.table, { isWide: true, note: worse.sentence })] : []),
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
