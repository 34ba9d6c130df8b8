// Some of a binary report's figures, at less cost than the whole.

import { needsScores } from "../../metrics/figures.js";
import { type BinaryCounts, f1, falsePositiveRate, precision, recall, specificity } from "../../metrics/ratios.js";
import { pickFigures } from "../shared/pick-figures.js";
import type { ReportOptions } from "../shared/types.js";
import { type BinaryState, binaryReport } from "./binary-report.js";
import type { SizedAuc } from "./live-auc.js";

/** The commonest are named first, since this is asked at every event and comparing is quicker than looking up. */
const needsMoreThanAuc = (name: string): boolean =>
  !(name === "auc" || name === "accuracy" || name === "precision" || name === "recall" || name === "f1") &&
  needsScores(name);

const UNKNOWN = { value: NaN, lower: NaN, upper: NaN, standardError: NaN };

/** Whether counts and an AUC are enough for some figures. */
export const needOnlyAuc = (figures: readonly string[]): boolean => !figures.some(needsMoreThanAuc);

/** Where an AUC comes from, if one is asked for. */
export interface AucSource {
  read(): SizedAuc;
}

/** Undefined if one of them is not read straight off the counts. Each has a line, since a computed key is slower. */
function plainFigures(state: BinaryState, source: AucSource, figures: readonly string[]): object | undefined {
  const { cells } = state;
  const counts: BinaryCounts = { tp: cells[6], fp: cells[2], fn: cells[4], tn: cells[0] };
  const right = counts.tn + counts.tp;
  const picked: Record<string, unknown> = {};
  for (const name of figures) {
    if (name === "accuracy") picked.accuracy = right / (right + (counts.fp + counts.fn));
    else if (name === "precision") picked.precision = precision(counts);
    else if (name === "recall") picked.recall = recall(counts);
    else if (name === "f1") picked.f1 = f1(counts);
    else if (name === "auc") picked.auc = source.read().auc;
    else if (name === "specificity") picked.specificity = specificity(counts);
    else if (name === "falsePositiveRate") picked.falsePositiveRate = falsePositiveRate(counts);
    else if (name === "confusion") picked.confusion = counts;
    else if (name === "count") picked.count = state.count;
    else return undefined;
  }
  return picked;
}

/** The `figures` of the options, which `needOnlyAuc`. */
export function binaryFigures(state: BinaryState, source: AucSource, options: ReportOptions): object {
  const { figures = [], confidence } = options;
  const plain = confidence === undefined && plainFigures(state, source, figures);
  if (plain) return plain;
  const isRanked = figures.some((name) => name === "auc" || name === "effectiveSampleSize" || name === "intervals");
  const { auc, size } = isRanked ? source.read() : { auc: UNKNOWN, size: 0 };
  const ranked = { auc, size, averagePrecision: UNKNOWN };
  const scores = { ranking: () => ranked, logLoss: NaN, brier: NaN, expectedCalibrationError: NaN };
  return pickFigures(binaryReport(state, scores, options), options);
}
