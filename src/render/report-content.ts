// What the HTML report says of each kind of accumulator.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import { SIDES } from "../accumulators/paired/pair.js";
import type { PairedAccumulator } from "../accumulators/paired/paired.js";
import { type Comparison, overallReport, type UnlabelledReport } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import type { AnyAccumulator } from "../accumulators/shared/types.js";
import type { TaskReport } from "../accumulators/task-report.js";
import type { TrafficAccumulator } from "../accumulators/traffic/traffic.js";
import type { ScoreBin } from "../metrics/curves.js";
import { comparisonCautions, differencePaths } from "./comparison.js";
import { overlaidCurves, verdictPanels } from "./comparison-panels.js";
import { nameText } from "./format.js";
import { type Panel, picturePanel, tablePanel } from "./panel.js";
import { absences, detailPanels, matrixPanel, mistakePanels } from "./panels.js";
import { compared, scoreChart } from "./score-plot.js";
import { type ClassNames, cautions, description, type Headline, headlines, mainFigures } from "./summary.js";
import { matrixOf } from "./tables.js";
import { thresholdInUse, thresholdTable } from "./thresholds.js";
import {
  changeTable,
  predictedTable,
  trafficCautions,
  trafficDescription,
  trafficFigures,
  trafficHeadlines,
  trafficSlices,
  trafficTerms,
} from "./traffic-summary.js";

/** The most classes that a report lists. */
const MAX_CLASSES = 20_000;
const MAX_MATRIX_CLASSES = 12;

/** What a page says of a report. `paths` are its main figures, and `method` says how they were made. */
export interface Content {
  summary: string;
  figures: Headline[];
  cautions: string[];
  /** Panels that come before those of the windows. */
  lead?: Panel[];
  panels: Panel[];
  paths: string[];
  method: string[];
}

function methodOf(task: TaskAccumulator, report: TaskReport, { positive }: ClassNames): string[] {
  if (task.kind === "multilabel" && report.scoredCount > 0)
    return [
      `An event with no prediction of its own is given each label whose score is ${task.options.threshold} or more.`,
    ];
  if (task.kind !== "binary" || report.kind !== "binary") return [];
  const threshold = thresholdInUse(task, report);
  const ofClass = `The positive class is ${positive === undefined ? "1, or true" : nameText(positive)}.`;
  if (report.withheld) return [ofClass];
  return [
    ofClass,
    threshold === undefined
      ? "The predictions came with the events, and are not made from the scores here."
      : `The threshold is ${threshold}: an event with that score or more is predicted positive.`,
  ];
}

function namesOf(task: TaskAccumulator, given: ClassNames): ClassNames {
  const own = task.kind === "binary" ? task.options : undefined;
  return { positive: given.positive ?? own?.positive, negative: given.negative ?? own?.negative };
}

export function labelledContent(accumulator: AnyAccumulator, report: TaskReport, given: ClassNames): Content {
  const task = overallOf(accumulator);
  const names = namesOf(task, given);
  const paths = mainFigures(report);
  const panels = [...mistakePanels(report, names, MAX_CLASSES), ...detailPanels(task, report, names, MAX_CLASSES)];
  if (task.kind === "binary" && report.kind === "binary" && !Number.isNaN(report.auc.value)) {
    const note = "Each is the best on these scored events, so it may do a little worse on new ones.";
    panels.push(tablePanel("Thresholds", thresholdTable(task, report), { isWide: true, note }));
  }
  return {
    summary: description(report, names),
    figures: headlines(report).slice(0, paths.length),
    cautions: cautions(report),
    panels,
    paths,
    method: [
      ...methodOf(task, report, names),
      ...(report.scoredCount > 0 ? ["± is the most that binning the scores can have moved a figure."] : []),
      ...absences(task, report),
    ],
  };
}

export function trafficContent(
  accumulator: AnyAccumulator,
  whole: UnlabelledReport,
  { reference, positive }: ClassNames & { reference?: AnyAccumulator },
): Content {
  const report = overallReport(whole);
  const slices = whole.kind === "sliced" && trafficSlices(whole);
  const names = { positive: positive ?? (overallOf(accumulator).options as ClassNames).positive };
  const binsOf = (each: AnyAccumulator): ScoreBin[] => (overallOf(each) as object as TrafficAccumulator).scoreBins();
  const [bins, changes] = [binsOf(accumulator), changeTable(report)];
  const layers = compared(
    { name: "these predictions", bins },
    reference && { name: "the reference", bins: binsOf(reference) },
  );
  return {
    summary: trafficDescription(report),
    figures: trafficHeadlines(report),
    cautions: trafficCautions(report),
    panels: [
      ...(changes ? [tablePanel("Against the reference", changes)] : []),
      ...(bins.length > 0 ? [picturePanel("Spread of scores", scoreChart(layers))] : []),
      tablePanel("Predicted classes", predictedTable(report)),
      ...(slices ? [tablePanel("Slices", slices.table, { isWide: true, note: slices.note })] : []),
    ],
    paths: trafficFigures(report),
    method: [
      ...trafficTerms(report, names),
      ...(bins.length > 0 ? [] : ["The spread of scores is not drawn, since no prediction has one."]),
    ],
  };
}

export function comparisonContent(accumulator: AnyAccumulator, whole: Comparison, given: ClassNames): Content {
  const report = overallReport(whole);
  const paired = overallOf(accumulator) as object as PairedAccumulator;
  const curves = overlaidCurves(paired, report.baseline);
  const sides = [paired.baseline(), paired.candidate()];
  const names = namesOf(sides[0], given);
  const matrices = SIDES.flatMap((side) => {
    const matrix = matrixOf(report[side], names, MAX_MATRIX_CLASSES);
    return matrix && !matrix.cut ? [matrixPanel(`The ${side}'s confusion matrix`, matrix)] : [];
  });
  const [first, second] = SIDES.map((side, k) => methodOf(sides[k], report[side], names));
  return {
    summary: description(report.baseline, names),
    figures: [],
    cautions: comparisonCautions(report),
    lead: verdictPanels(whole),
    panels: [...curves, ...matrices],
    paths: differencePaths(report),
    method: [
      ...first.map((line) => (second.includes(line) ? line : `For the baseline: ${line}`)),
      ...second.filter((line) => !first.includes(line)).map((line) => `For the candidate: ${line}`),
      "A difference is the candidate's figure less the baseline's. Its interval comes from leaving out one group of events at a time.",
      ...(curves.length > 0 ? [] : ["There are no curves, since neither model has a score for each class."]),
    ],
  };
}
