import { sum } from "../../metrics/arithmetic.js";
import { average, averageBounded, averageError, RATIOS } from "../../metrics/averages.js";
import { type Cell, type ClassTally, emptyTally, rarestSize } from "../../metrics/confusion.js";
import type { Auc, Bounded } from "../../metrics/ranking.js";
import { type ClassCounts, f1, fBeta, precision, recall } from "../../metrics/ratios.js";
import { classSizes, sizeFromError } from "../../metrics/sample-size.js";
import { ScoreSummary, type SizedRanking } from "../shared/score-summary.js";

/** The figures of one class against the rest, or their average over classes. */
export interface AverageFigures {
  precision: number;
  recall: number;
  f1: number;
  /** Present when `beta` was asked for. */
  fBeta?: number;
  auc: Auc;
  averagePrecision: Bounded;
  effectiveSampleSize: Record<"precision" | "recall" | "f1" | "auc", number>;
}

/** One class against the rest. */
export interface ClassFigures extends AverageFigures {
  /** The weight of the events that have this label. */
  support: number;
  confusion: ClassCounts;
}

/** The part of a report that goes class by class. */
export interface ClassBreakdown {
  classes: string[];
  perClass: Record<string, ClassFigures>;
  /** The plain mean over the classes seen as a label or a prediction. */
  macro: AverageFigures;
  /** From the counts of all classes pooled. */
  micro: AverageFigures;
  /** The mean weighted by support. */
  weighted: AverageFigures;
}

/** An accumulator's event counts, and its classes in report order. */
export interface CoreState {
  count: number;
  scoredCount: number;
  classes: string[];
  /** Whether the last of them is `other`, which averages leave out. */
  hasOther: boolean;
  /** Empty when no event had `scores`. */
  summaries: ScoreSummary[];
}

/** That, with the decisions on each class. */
export interface ClassState extends CoreState {
  tallies: ClassTally[];
  seen: boolean[];
  /** The confusion matrix, where each event has one class. */
  cells?: Cell[];
  /** The effective number of events. */
  eventSize: number;
}

const NO_SCORES = ScoreSummary.empty(4);

const isOther = ({ classes, hasOther }: ClassState, k: number): boolean => hasOther && k === classes.length - 1;

function figuresOf(tally: ClassTally, ranked: SizedRanking, beta: number | undefined): AverageFigures {
  return {
    precision: precision(tally),
    recall: recall(tally),
    f1: f1(tally),
    ...(beta !== undefined && { fBeta: fBeta(tally, beta) }),
    auc: ranked.auc,
    averagePrecision: ranked.averagePrecision,
    effectiveSampleSize: { ...classSizes(tally, tally.squares), auc: ranked.size },
  };
}

function averaged(
  state: ClassState,
  each: AverageFigures[],
  bySupport: boolean,
  zeroDivision: number,
  beta?: number,
): AverageFigures {
  const weights = state.tallies.map(({ tp, fn }, k) => (bySupport ? tp + fn : +(state.seen[k] && !isOther(state, k))));
  const fallback = bySupport ? state.eventSize : rarestSize(state.tallies);
  const mean = (name: "precision" | "recall" | "f1" | "fBeta"): number =>
    average(
      each.map((figures) => figures[name] ?? NaN),
      weights,
      zeroDivision,
    );
  const means = { precision: mean("precision"), recall: mean("recall"), f1: mean("f1") };
  const size = (name: keyof typeof RATIOS): number => {
    const error = averageError(RATIOS[name], state.tallies, { weights, bySupport, mean: means[name] }, state.cells);
    return sizeFromError(name, means[name], error, fallback);
  };
  const auc = averageBounded(
    each.map((figures) => figures.auc),
    weights,
  );
  // The classes' AUCs share their events. The mean of their errors is the most that the error of the mean can be.
  const standardError = average(
    each.map((figures) => figures.auc.standardError),
    weights,
    NaN,
  );
  return {
    ...means,
    ...(beta !== undefined && { fBeta: mean("fBeta") }),
    auc: { ...auc, standardError },
    averagePrecision: averageBounded(
      each.map((figures) => figures.averagePrecision),
      weights,
    ),
    effectiveSampleSize: {
      precision: size("precision"),
      recall: size("recall"),
      f1: size("f1"),
      auc: sizeFromError("auc", auc.value, standardError, fallback),
    },
  };
}

function pooled(state: ClassState, beta: number | undefined): AverageFigures {
  const { summaries, cells, eventSize } = state;
  const tallies = state.tallies.filter((_, k) => !isOther(state, k));
  const all = emptyTally();
  for (const cell of ["tp", "fp", "fn"] as const) {
    all[cell] = sum(tallies, (tally) => tally[cell]);
    all.squares[cell] = sum(tallies, (tally) => tally.squares[cell]);
  }
  const scores = (summaries[0] ?? NO_SCORES).clone();
  for (const summary of summaries.slice(1)) scores.merge(summary);
  const figures = figuresOf(all, scores.ranking(eventSize), beta);
  // One event gives a positive and its negatives together, which at worst doubles the variance.
  figures.auc.standardError *= Math.SQRT2;
  const sizes = figures.effectiveSampleSize;
  sizes.auc /= 2;
  if (cells) {
    // Here micro F1 is accuracy, and one wrong event is both a false alarm and a miss.
    sizes.f1 = sizeFromError("f1", figures.f1, Math.sqrt((figures.f1 * (1 - figures.f1)) / sizes.recall), sizes.recall);
  } else {
    for (const name of ["precision", "recall", "f1"] as const) sizes[name] = Math.min(sizes[name], eventSize);
  }
  return figures;
}

/** Each class's figures and their three averages. */
export function classBreakdown(state: ClassState, zeroDivision: number, beta: number | undefined): ClassBreakdown {
  const each = state.tallies.map((tally, k): ClassFigures => {
    const { tp, fp, fn } = tally;
    return {
      support: tp + fn,
      confusion: { tp, fp, fn },
      // No label is `other`, so it has counts and no ratios.
      ...figuresOf(isOther(state, k) ? emptyTally() : tally, (state.summaries[k] ?? NO_SCORES).ranking(), beta),
    };
  });
  return {
    classes: state.classes,
    // fromEntries defines own properties, so "__proto__" is a key like any other.
    perClass: Object.fromEntries(state.classes.map((name, k) => [name, each[k]])),
    macro: averaged(state, each, false, zeroDivision, beta),
    micro: pooled(state, beta),
    weighted: averaged(state, each, true, zeroDivision, beta),
  };
}
