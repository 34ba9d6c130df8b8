// The panels that the HTML report and the dashboard share.

import { BinaryAccumulator } from "../accumulators/binary.js";
import { MultilabelAccumulator } from "../accumulators/multilabel.js";
import type { TaskReport } from "../accumulators/report.js";
import type { TaskAccumulator } from "../accumulators/restore.js";
import { COLOURS } from "./chart.js";
import { calibrationChart, precisionRecallChart, rocChart } from "./curve-plots.js";
import { heatMap, MAX_HEAT_CLASSES } from "./heat-map.js";
import { html, type Markup } from "./markup.js";
import { scoreChart } from "./score-plot.js";
import {
  type ClassNames,
  cautions,
  classTable,
  confusionTable,
  type Headline,
  headlines,
  mainFigures,
  matrixOf,
  type TextTable,
} from "./summary.js";
import { type TimeChartOptions, type TimePoint, timeChart } from "./time-plot.js";

const MAX_TABLE_CLASSES = 1000;

/** A titled card. */
export function panel(
  title: string,
  body: Markup,
  { note, wide }: { note?: string | false; wide?: boolean } = {},
): Markup {
  return html`<section${wide && html` class="wide"`}><h2>${title}</h2>${body}${note && html`<p><small>${note}</small></p>`}</section>`;
}

/** A table that scrolls, by keyboard too. */
export function table(name: string, [header, ...rows]: TextTable, footer: TextTable = []): Markup {
  const body = (some: TextTable): Markup[] =>
    some.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${name}"><table><thead><tr>${header.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead><tbody>${body(rows)}</tbody><tfoot>${body(footer)}</tfoot></table></div>`;
}

/** Some figures in large type, and any cautions. */
export function cards(figures: readonly Headline[], notes: readonly string[]): Markup {
  const each = figures.map(
    ({ name, value, bounds, interval }) =>
      html`<div><dt>${name}</dt><dd><b>${value}</b> <span class="soft">${bounds}</span><small>${interval}</small></dd></div>`,
  );
  return html`<dl class="figures">${each}</dl>${notes.map((note) => html`<p class="caution">${note}</p>`)}`;
}

/** The cards of a report's main figures. */
export function figureCards(report: TaskReport): Markup {
  return cards(headlines(report).slice(0, mainFigures(report).length), cautions(report));
}

/** A chart over time that spans the page, drawn a second time for a phone so that its text stays legible. */
export function timePanel(points: readonly TimePoint[], options: TimeChartOptions, note?: string): Markup {
  const body = html`<div class="wide-only">${timeChart(points, { ...options, width: 1160 })}</div><div class="narrow-only">${timeChart(points, options)}</div>`;
  return panel(options.title, body, { wide: true, note });
}

function curvePanels(accumulator: TaskAccumulator, report: TaskReport): Markup[] {
  if (accumulator instanceof BinaryAccumulator) {
    if (report.kind !== "binary" || Number.isNaN(report.auc.value)) return [];
    return [
      panel("ROC curve", rocChart(accumulator.rocCurve())),
      panel("Precision and recall", precisionRecallChart(accumulator.precisionRecallCurve())),
    ];
  }
  if (report.kind === "binary") return [];
  const ranked = report.classes.filter((name) => !Number.isNaN(report.perClass[name].auc.value));
  const shown = ranked
    .toSorted((a, b) => report.perClass[b].support - report.perClass[a].support)
    .slice(0, COLOURS.length);
  const note = `Each class against the rest${shown.length < ranked.length ? `, for the ${shown.length} largest` : ""}.`;
  if (shown.length === 0) return [];
  return [
    panel("ROC curve", rocChart(new Map(shown.map((name) => [name, accumulator.rocCurve(name)]))), { note }),
    panel(
      "Precision and recall",
      precisionRecallChart(new Map(shown.map((name) => [name, accumulator.precisionRecallCurve(name)]))),
      { note },
    ),
  ];
}

function scorePanels(accumulator: TaskAccumulator, report: TaskReport, names: ClassNames): Markup[] {
  if (accumulator instanceof MultilabelAccumulator || accumulator.scoreBins().length === 0) return [];
  const binary = report.kind === "binary";
  const curve = accumulator.reliabilityCurve();
  const legend = binary ? (matrixOf(report, names, 2)?.classes ?? []) : ["wrong predictions", "right predictions"];
  const note = `On the dashed line, ${binary ? "a score of 0.8 is positive" : "a confidence of 0.8 is right"} 80% of the time.`;
  return [
    ...(curve.length > 0 ? [panel("Calibration", calibrationChart(curve), { note })] : []),
    panel(binary ? "Scores by class" : "Confidence by outcome", scoreChart(accumulator.scoreBins(), legend)),
  ];
}

/** The matrix, curves and tables of one accumulator, as far as its events allow. */
export function qualityPanels(accumulator: TaskAccumulator, report: TaskReport, names: ClassNames): Markup {
  const matrix = matrixOf(report, names, MAX_HEAT_CLASSES);
  const mistakes = confusionTable(report);
  const classes = classTable(report, names, MAX_TABLE_CLASSES);
  const rest = headlines(report)
    .slice(mainFigures(report).length)
    .map(({ name, value, bounds, interval }) => [name, value, interval || bounds]);
  return html`${matrix && panel("Confusion matrix", heatMap(matrix), { note: matrix.cut ? "The classes that are confused most. Shade is the share of the row." : "Shade is the share of the row." })}
${curvePanels(accumulator, report)}${scorePanels(accumulator, report, names)}
${rest.length > 0 && panel("More figures", table("More figures", [["", "value", ""], ...rest]))}
${matrix?.cut !== false && mistakes.length > 1 && panel("Commonest mistakes", table("Commonest mistakes", mistakes))}
${report.kind !== "binary" && panel(classes.ranked ? "Classes, lowest F1 first" : "Classes", table("Classes", classes.table, classes.averages), { wide: true })}`;
}
