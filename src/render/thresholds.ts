// What a binary model's threshold is, and what others would give.

import type { BinaryAccumulator } from "../accumulators/binary/binary.js";
import type { BinaryReport } from "../accumulators/binary/binary-report.js";
import { followsThreshold, plainestThreshold, type ThresholdGoal } from "../metrics/curves.js";
import { type BinaryCounts, f1, precision, recall } from "../metrics/ratios.js";
import { countText, figureText } from "./format.js";
import type { TextTable } from "./tables.js";

const LEVELS = [0.8, 0.9, 0.95, 0.99];

const GOALS: [name: string, goal: ThresholdGoal][] = [
  ["best F1", "f1"],
  ...LEVELS.map((minRecall): [string, ThresholdGoal] => [`recall of ${minRecall}`, { minRecall }]),
  ...LEVELS.map((minPrecision): [string, ThresholdGoal] => [`precision of ${minPrecision}`, { minPrecision }]),
];

/** The threshold that the decisions were made at. Undefined if they came with the events, and are not its. */
export function thresholdInUse(accumulator: BinaryAccumulator, report: BinaryReport): number | undefined {
  const { threshold } = accumulator.options;
  const isIt = report.scoredCount > 0 && followsThreshold(report.confusion, accumulator.confusionAt(threshold));
  return isIt ? threshold : undefined;
}

/** The threshold in use, and the best for each of the usual goals. */
export function thresholdTable(accumulator: BinaryAccumulator, report: BinaryReport): TextTable {
  const bins = accumulator.thresholdBins();
  const row = (name: string, threshold: string, counts: BinaryCounts): string[] => [
    name,
    threshold,
    ...[precision, recall, f1].map((figure) => figureText(figure(counts))),
    ...[counts.tp + counts.fp, counts.fp, counts.fn].map(countText),
  ];
  return [
    ["chosen for", "threshold", "precision", "recall", "F1", "flagged", "false positives", "false negatives"],
    row("in use", String(thresholdInUse(accumulator, report) ?? "given predictions"), report.confusion),
    ...GOALS.map(([name, goal]) => {
      const point = accumulator.bestThreshold(goal);
      if (!point) return [name, "none reaches it", ...Array<string>(6).fill("")];
      return row(name, String(plainestThreshold(bins, point.threshold)), point.confusion);
    }),
  ];
}
