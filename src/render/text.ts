import stringWidth from "string-width";
import { isUnlabelled, overallReport, type Report, type UnlabelledReport } from "../accumulators/report.js";
import { countText, nameText } from "./format.js";
import {
  type ClassNames,
  cautions,
  classTable,
  confusionTable,
  description,
  type Headline,
  headlines,
  mainFigures,
  matrixOf,
  sliceTable,
  type TextTable,
} from "./summary.js";
import { figuresIn, predictedTable, trafficCautions, trafficDescription, trafficHeadlines } from "./traffic-summary.js";

const MAX_MATRIX_CLASSES = 12;
const MAX_TABLE_CLASSES = 20;

/** A table with its first `leftColumns` flush left and the rest flush right. */
function tableText(table: TextTable, leftColumns = 1): string {
  const widths: number[] = [];
  const measured = table.map((row) => row.map((cell) => (/^[ -~]*$/.test(cell) ? cell.length : stringWidth(cell))));
  for (const row of measured) for (const [k, width] of row.entries()) widths[k] = Math.max(widths[k] ?? 0, width);
  const line = (row: string[], i: number): string =>
    row
      .map((cell, k) => {
        const gap = " ".repeat(widths[k] - measured[i][k]);
        return k < leftColumns ? cell + gap : gap + cell;
      })
      .join("  ")
      .trimEnd();
  return table.map(line).join("\n");
}

function figuresText(figures: readonly Headline[]): string {
  const rows = figures.map(({ name, value, bounds, interval }) => [
    name,
    value,
    [bounds, interval && `(${interval})`].join(" ").trim(),
  ]);
  return tableText(rows, 3);
}

function trafficText(report: UnlabelledReport): string {
  const overall = overallReport(report);
  const paths = figuresIn(overall);
  const parts = [
    trafficDescription(overall),
    overall.task === "binary" ? "" : tableText(predictedTable(overall)),
    figuresText(trafficHeadlines(overall)),
    report.kind === "sliced" ? tableText(sliceTable(report, paths)) : "",
  ];
  return `${[...parts, ...trafficCautions(overall)].filter(Boolean).join("\n\n")}\n`;
}

/**
 * A report as text for a terminal or a log, laid out like scikit-learn's classification report. Undefined figures
 * read "n/a", and control characters in names are written out.
 *
 * @example console.log(renderText(accumulator.report(), { positive: "spam", negative: "ham" }))
 */
export function renderText(report: Report | UnlabelledReport, names: ClassNames = {}): string {
  if (isUnlabelled(report)) return trafficText(report);
  const overall = overallReport(report);
  const parts = [description(overall, names)];

  const matrix = matrixOf(overall, names, MAX_MATRIX_CLASSES);
  if (matrix && !matrix.cut) {
    const labels = matrix.classes.map((name) => nameText(name, 24));
    const rows = matrix.rows.map((row, k) => [labels[k], ...row.map(countText)]);
    parts.push(`Confusion matrix\n${tableText([["actual \\ predicted", ...labels], ...rows])}`);
  } else if (confusionTable(overall).length > 1) {
    parts.push(`Commonest mistakes\n${tableText(confusionTable(overall), 2)}`);
  }

  const { table, averages, ranked } = classTable(overall, names, MAX_TABLE_CLASSES);
  const heading = ranked ? `The ${MAX_TABLE_CLASSES} classes with the lowest F1\n` : "";
  parts.push(heading + tableText(averages.length > 0 ? [...table, [], ...averages] : table));

  parts.push(figuresText(headlines(overall)));
  if (report.kind === "sliced") parts.push(tableText(sliceTable(report, mainFigures(overall))));
  return `${[...parts, ...cautions(overall)].join("\n\n")}\n`;
}
