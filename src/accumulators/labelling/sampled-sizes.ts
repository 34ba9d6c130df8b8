// The effective sample sizes of a report whose predicted classes weigh very differently.

import { sum } from "../../metrics/arithmetic.js";
import { type Cell, matrixFigures, tallyClasses } from "../../metrics/confusion.js";
import { type BinaryCounts, f1, falsePositiveRate, precision, recall, specificity } from "../../metrics/ratios.js";
import {
  cautiousSize,
  type Margins,
  marginsOf,
  type Stratum,
  sizeWithin,
  stratifiedSizes,
} from "../../metrics/strata.js";
import type { BinaryReport } from "../binary/binary-report.js";
import type { MulticlassReport } from "../classes/multiclass-report.js";
import type { Labelling, Matrix, Support } from "../shared/labelling.js";

/** Events' own weights are taken for sampling weights once one cell's are this many times another's. */
const FAR_HEAVIER = 10;
/** A class that no event was predicted to be of may have lost this many of its usual events by chance. */
const UNSEEN = 4;
const RATIOS = ["precision", "recall", "f1"] as const;

type Sizes = Record<string, number>;

const unitOf = ({ weight, squares }: Pick<Cell, "weight" | "squares">): number => (weight > 0 ? squares / weight : 0);
const greatest = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);
const ratiosOf = (counts: BinaryCounts): Sizes => ({
  precision: precision(counts),
  recall: recall(counts),
  f1: f1(counts),
});

function binaryFiguresOf(counts: BinaryCounts): Sizes {
  const { tn, fp, fn, tp } = counts;
  const cells = [tn, fp, fn, tp].map((weight, k) => ({ actual: k >> 1, predicted: k & 1, weight, squares: 0 }));
  const { accuracy, balancedAccuracy, mcc, kappa } = matrixFigures(cells, tallyClasses(cells, 2));
  const ofNegatives = { specificity: specificity(counts), falsePositiveRate: falsePositiveRate(counts) };
  return { ...ratiosOf(counts), ...ofNegatives, accuracy, balancedAccuracy, mcc, kappa };
}

/** Lowers each size to its limit. */
function limit(sizes: Sizes, limits: Sizes): void {
  for (const [name, size] of Object.entries(limits)) if (size < sizes[name]) sizes[name] = size;
}

/** What gives one class's strata: the events that were predicted to be of it, the rest, and the share of the first. */
function stratifier(
  { names, cells }: Matrix,
  { weights, predictions }: Support,
  { isProvisional, precedent }: Labelling,
): (k: number) => [Stratum, Stratum, Stratum] {
  const tallies = tallyClasses(cells, names.length);
  const units = names.map(() => 0);
  for (const cell of cells) units[cell.predicted] = Math.max(units[cell.predicted], unitOf(cell));
  const predicted = names.map((name) => predictions?.weights.get(name) ?? 0);
  const usualUnit = unitOf({ weight: sum(predicted, (each) => each), squares: predictions?.squares ?? 0 });
  for (const [k, name] of names.entries()) units[k] = Math.max(units[k], (weights?.get(name) ?? 1) * usualUnit);
  if (precedent?.hitUnit) units[1] = Math.max(units[1], precedent.hitUnit * (weights?.get(names[1]) ?? 1));
  const columns = tallies.map(({ tp, fp, squares }, k) => {
    // Events that wait for the default label are in no cell yet.
    const unseen = isProvisional ? Math.max(0, predicted[k] - tp - fp) : 0;
    const lost = k === 1 && precedent?.hitUnit && tp + fp + unseen === 0 ? UNSEEN * units[k] : 0;
    return { weight: tp + fp + unseen + lost, squares: squares.tp + squares.fp + (unseen + lost) * units[k] };
  });
  const all = { weight: sum(columns, ({ weight }) => weight), squares: sum(columns, ({ squares }) => squares) };
  const [heaviest, second] = units.toSorted((a, b) => b - a);
  const stratum = (hits: number, hitSquares: number, whole: typeof all, unit: number): Stratum => ({
    hits,
    hitSquares,
    misses: Math.max(0, whole.weight - hits),
    missSquares: Math.max(0, whole.squares - hitSquares),
    heaviest: unit,
  });
  return (k) => {
    const [{ tp, fn, squares }, own] = [tallies[k], columns[k]];
    const rest = { weight: all.weight - own.weight, squares: all.squares - own.squares };
    // Weighted up to its predictions, a class's share is as sure as theirs.
    const mix = weights
      ? stratum(own.weight, own.weight * usualUnit, { ...all, squares: all.weight * usualUnit }, usualUnit)
      : stratum(own.weight, own.squares, all, units[k]);
    return [
      stratum(tp, squares.tp, own, units[k]),
      stratum(fn, squares.fn, rest, units[k] === heaviest ? (second ?? 0) : heaviest),
      mix,
    ];
  };
}

/** The size of an average of the classes' figures. A ratio of few heavy events is biased by about its variance. */
function averageSize(report: MulticlassReport, average: "macro" | "weighted", metric: (typeof RATIOS)[number]): number {
  const classes = Object.values(report.perClass).filter((each) => !Number.isNaN(each[metric]));
  const weightOf = ({ support }: (typeof classes)[number]): number => (average === "macro" ? 1 : support);
  const total = sum(classes, weightOf);
  const parts = classes.map((each) => ({
    share: weightOf(each) / total,
    margins: marginsOf(metric, each[metric], each.effectiveSampleSize[metric]),
  }));
  const value = report[average][metric];
  const margins = [value, 1 - value].map((room, side) => {
    const chance = Math.sqrt(sum(parts, ({ share, margins }) => (share * margins[side]) ** 2));
    const bias = sum(parts, ({ share, margins }) => (share * margins[side] ** 2) / 2);
    return Math.min(
      chance + bias,
      sum(parts, ({ share, margins }) => share * margins[side]),
      room,
    );
  });
  return sizeWithin(metric, value, [margins as Margins]);
}

function limitMulticlass(
  report: MulticlassReport,
  { names, cells }: Matrix,
  strataOf: ReturnType<typeof stratifier>,
): void {
  const strata = names.map((_, k) => strataOf(k));
  for (const [k, name] of names.entries())
    if (Object.hasOwn(report.perClass, name))
      limit(report.perClass[name].effectiveSampleSize, stratifiedSizes(strata[k], ratiosOf));
  for (const average of ["macro", "weighted"] as const)
    for (const metric of RATIOS)
      limit(report[average].effectiveSampleSize, { [metric]: averageSize(report, average, metric) });
  const [right, wrong] = [true, false].map((is) => cells.filter((cell) => (cell.actual === cell.predicted) === is));
  const accuracy = cautiousSize({
    hits: sum(right, ({ weight }) => weight),
    hitSquares: sum(right, ({ squares }) => squares),
    misses: sum(wrong, ({ weight }) => weight),
    missSquares: sum(wrong, ({ squares }) => squares),
    heaviest: greatest(strata.map(([{ heaviest }]) => heaviest)),
  });
  const sizes = report.effectiveSampleSize;
  const shrunk = (own: Sizes, names: readonly string[]): Sizes =>
    Object.fromEntries(names.map((name) => [name, (own[name] * accuracy) / sizes.accuracy]));
  limit(report.micro.effectiveSampleSize, shrunk(report.micro.effectiveSampleSize, RATIOS));
  const balancedAccuracy = report.macro.effectiveSampleSize.recall;
  limit(sizes, { ...shrunk(sizes, ["mcc", "kappa"]), accuracy, balancedAccuracy });
}

/** Whether the events of one cell weigh far more than those of another. */
export function hasSamplingWeights({ cells }: Matrix): boolean {
  const units = cells.map(unitOf).filter((unit) => unit > 0);
  const heaviest = greatest(units);
  return units.some((unit) => FAR_HEAVIER * unit <= heaviest);
}

/** Lowers the sample sizes of a report, so that its intervals and the tests of alerts hold. */
export function limitSizes(
  report: BinaryReport | MulticlassReport,
  matrix: Matrix,
  support: Support,
  labelling: Labelling,
): void {
  const strataOf = stratifier(matrix, support, labelling);
  if (report.kind === "multiclass") limitMulticlass(report, matrix, strataOf);
  else {
    const [sizes, limits] = [report.effectiveSampleSize, stratifiedSizes(strataOf(1), binaryFiguresOf)];
    limit(sizes, { ...limits, auc: (sizes.auc * limits.recall) / sizes.recall });
  }
}
