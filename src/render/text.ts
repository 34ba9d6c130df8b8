import {
  type AnyReport,
  type Comparison,
  isComparison,
  isUnlabelled,
  overallReport,
  type UnlabelledReport,
} from "../accumulators/report.js";
import { comparisonCautions, comparisonSummary, differencePaths, regressionTable, verdictTable } from "./comparison.js";
import { countText } from "./format.js";
import { distinctNames } from "./names.js";
import { type ClassNames, cautions, description, type Headline, headlines, mainFigures } from "./summary.js";
import { classTable, confusionTable, MANY_CLASSES, matrixOf, sliceTable, weakestClasses } from "./tables.js";
import { tableText } from "./text-table.js";
import {
  changeTable,
  predictedTable,
  trafficCautions,
  trafficDescription,
  trafficHeadlines,
  trafficSlices,
  trafficTerms,
} from "./traffic-summary.js";

const MAX_MATRIX_CLASSES = 12;
const MAX_TABLE_CLASSES = 20;

function figuresText(figures: readonly Headline[]): string {
  const rows = figures.map(({ name, value, bounds, interval }) => [
    name,
    value,
    [bounds, interval && `(${interval})`].join(" ").trim(),
  ]);
  return tableText(rows, 3);
}

function trafficText(report: UnlabelledReport, names: ClassNames): string {
  const overall = overallReport(report);
  const changes = changeTable(overall);
  const slices = report.kind === "sliced" && trafficSlices(report);
  const parts = [
    trafficDescription(overall),
    overall.task === "binary" ? "" : tableText(predictedTable(overall)),
    figuresText(trafficHeadlines(overall)),
    changes ? tableText(changes) : "",
    ...(slices ? [tableText(slices.table), slices.note] : []),
    trafficTerms(overall, names).join(" "),
  ];
  return `${[...parts, ...trafficCautions(overall)].filter(Boolean).join("\n\n")}\n`;
}

function comparisonText(report: Comparison): string {
  const overall = overallReport(report);
  const worse = regressionTable(report, MAX_TABLE_CLASSES);
  const parts = [
    tableText(verdictTable(overall), 2),
    comparisonSummary(overall),
    worse && `${worse.sentence}\n${tableText(worse.table, 2)}`.trimEnd(),
    report.kind === "sliced" && tableText(sliceTable(report, differencePaths(overall))),
    ...comparisonCautions(overall),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/**
 * A report as text for a terminal or a log, laid out like scikit-learn's classification report. Undefined figures
 * read "n/a", and control characters in names are written out.
 *
 * @example console.log(renderText(accumulator.report(), { positive: "spam", negative: "ham" }))
 */
export function renderText(report: AnyReport, names: ClassNames = {}): string {
  if (isComparison(report)) return comparisonText(report);
  if (isUnlabelled(report)) return trafficText(report, names);
  const overall = overallReport(report);
  const parts = [description(overall, names)];

  const matrix = matrixOf(overall, names, MAX_MATRIX_CLASSES);
  if (matrix && !matrix.cut) {
    const labels = distinctNames(matrix.classes, 24);
    const rows = matrix.rows.map((row, k) => [labels[k], ...row.map(countText)]);
    parts.push(`Confusion matrix\n${tableText([["actual \\ predicted", ...labels], ...rows])}`);
  } else if (confusionTable(overall).length > 1) {
    parts.push(`Commonest mistakes\n${tableText(confusionTable(overall), 2)}`);
  }

  const ranked = overall.kind !== "binary" && overall.classes.length > MANY_CLASSES;
  const { table, averages } = classTable(
    overall,
    names,
    ranked ? weakestClasses(overall, MAX_TABLE_CLASSES) : undefined,
  );
  const heading = ranked ? `The ${MAX_TABLE_CLASSES} classes with the lowest F1\n` : "";
  parts.push(heading + tableText(averages.length > 0 ? [...table, [], ...averages] : table));

  parts.push(figuresText(headlines(overall)));
  if (report.kind === "sliced") parts.push(tableText(sliceTable(report, mainFigures(overall))));
  return `${[...parts, ...cautions(overall)].join("\n\n")}\n`;
}
