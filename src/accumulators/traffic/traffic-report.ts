import { InvalidOptionError, showList } from "../../base/errors.js";
import { formatPath } from "../../base/path.js";
import type { Bins } from "../../histogram/bins.js";
import { classDistance, type Distance, scoreDistance, weightAt, weightIn } from "../../metrics/drift.js";
import { calibrated, type Estimate, estimatedAuc, estimatedRate, estimatedRatio } from "../../metrics/estimates.js";
import { stuckScores, unlabelledScores } from "../../metrics/extrapolation.js";
import { figureAt } from "../../metrics/figure-at.js";
import { intervalsAt } from "../../metrics/intervals.js";
import { DECISIONS, decisionOf } from "../shared/binary-classes.js";
import type { ReportBasics, Task } from "../shared/types.js";
import type { Estimated, Reference, Spread } from "./reference.js";

/** What can be said of predictions before their labels come. docs/guides/estimates.md gives the meaning of each figure. */
export interface TrafficReport extends ReportBasics {
  kind: "traffic";
  /** The task of the options or the reference. Without either, it is binary while every class could be a decision. */
  task: Task;
  /** The share of each predicted class, commonest first. A binary model's are `positive` and `negative`. */
  predicted: Record<string, number>;
  /** The 10th, 50th and 90th percentiles, to the width of a bin. Empty without scores. */
  scoreQuantiles: number[];
  /** With a `reference`: how far the scores, or else the predicted classes, lie from its own, from 0 to 1. */
  drift?: { distance: number };
  /** With a `reference`. These see a change in the inputs, and are blind to a change in what the inputs mean. */
  estimated?: Estimated;
  /** Why every estimate is undefined, where the scores are the cause. */
  withheld?: { code: "stuck-scores" | "unlabelled-scores"; message: string };
  /** The same figures of the reference itself, measured by its labels. */
  reference?: Estimated;
  /** Each estimate less the reference's figure. */
  change?: Estimated;
  /** How many unweighted trials each figure is worth. Intervals and alerts rest on it. */
  effectiveSampleSize: { predicted: number; drift?: { distance: number }; estimated?: Estimated };
}

/** Some traffic, as its report needs it. */
export interface TrafficSummary extends Spread, Omit<ReportBasics, "intervals"> {
  task: Task;
  /** What one scored event weighs, unflagged and flagged. */
  units: number[];
}

const UNKNOWN: Distance = { value: NaN, upper: NaN, size: 0 };

function quantiles(bins: Bins): number[] {
  const total = weightIn(bins);
  return (total === 0 ? [] : [0.1, 0.5, 0.9]).map((share) => {
    let left = share * total;
    let at = 0;
    for (; left > weightAt(bins, at); at += 4) left -= weightAt(bins, at);
    const part = left / weightAt(bins, at);
    return bins[at + 2] * (1 - part) + bins[at + 3] * part;
  });
}

/** Shares by class as shares by decision. Throws if some class is no decision. */
export function byDecision(shares: ReadonlyMap<string, number>): Map<string, number> {
  const others = [...shares.keys()].filter((name) => decisionOf(name) === undefined);
  if (others.length > 0)
    throw new InvalidOptionError(
      "reference",
      undefined,
      `is binary, and the traffic predicts ${showList(others)}. Name the positive class with the positive option.`,
    );
  const sides = [0, 0];
  for (const [name, share] of shares) sides[decisionOf(name) ?? 0] += share;
  return new Map(shares.size > 0 ? DECISIONS.map((name, side) => [name, sides[side]]) : []);
}

function driftOf(traffic: TrafficSummary, { task, spread }: Reference): Distance {
  if (!spread || traffic.weight === 0) return UNKNOWN;
  if (task === "binary" && traffic.bins.length > 0 && spread.bins.length > 0)
    return scoreDistance(traffic.bins, traffic.scoredSize, spread.bins, spread.scoredSize);
  return classDistance(traffic.shares, traffic.size, spread.shares, spread.size);
}

function whyWithheld(
  { bins, scoredSize }: TrafficSummary,
  { calibration, extrapolates }: Reference,
): TrafficReport["withheld"] {
  if (!calibration || extrapolates) return undefined;
  const [percent, short] = [
    (share: number): string => `${+(100 * share).toPrecision(2)}%`,
    (score: number): number => +score.toPrecision(4),
  ];
  const stuck = stuckScores(bins, scoredSize, calibration);
  if (stuck) {
    const message = `At least ${percent(stuck.share)} of the scores are ${short(stuck.to)}, which few or none were in the reference. The model looks stuck, so there is no estimate.`;
    return { code: "stuck-scores", message };
  }
  const gap = unlabelledScores(bins, scoredSize, calibration, calibration.size);
  return (
    gap && {
      code: "unlabelled-scores",
      message: `${percent(gap.share)} of the scores lie from ${short(gap.from)} to ${short(gap.to)}, where the reference has no labels, so there is no estimate. Label some rows with such scores.`,
    }
  );
}

function estimatesOf(
  { bins, units }: TrafficSummary,
  { task, calibration }: Pick<Reference, "task" | "calibration">,
): Record<keyof Estimated, Estimate> {
  const unknown = { accuracy: UNKNOWN, precision: UNKNOWN, recall: UNKNOWN, f1: UNKNOWN, auc: UNKNOWN };
  if (!calibration || bins.length === 0) return unknown;
  const traffic = calibrated(bins, units, calibration);
  if (task === "multiclass") return { ...unknown, accuracy: estimatedRate(traffic) };
  return {
    accuracy: estimatedRatio("accuracy", traffic),
    precision: estimatedRatio("precision", traffic),
    recall: estimatedRatio("recall", traffic),
    f1: estimatedRatio("f1", traffic),
    auc: estimatedAuc(traffic),
  };
}

/** Adds the estimates to a report, beside the reference's own figures. */
function addEstimates(report: TrafficReport, traffic: TrafficSummary, reference: Reference): void {
  const withheld = whyWithheld(traffic, reference);
  const estimates = estimatesOf(traffic, withheld ? { task: reference.task } : reference);
  const each = (of: (name: keyof Estimated) => number): Estimated =>
    Object.fromEntries(
      Object.keys(estimates).map((name) => [name, of(name as keyof Estimated)]),
    ) as object as Estimated;
  const own = each((name) => reference.figures?.[name] ?? NaN);
  report.estimated = each((name) => estimates[name].value);
  report.effectiveSampleSize.estimated = each((name) => estimates[name].size);
  Object.assign(
    report,
    { reference: own, change: each((name) => estimates[name].value - own[name]) },
    withheld && { withheld },
  );
}

/** The report of some traffic. With a reference, it has drift and estimates. */
export function trafficReport(traffic: TrafficSummary, reference?: Reference, confidence?: number): TrafficReport {
  const { task, count, scoredCount, weight, shares, bins, size } = traffic;
  const report: TrafficReport = {
    kind: "traffic",
    task,
    count,
    scoredCount,
    weight,
    predicted: Object.fromEntries([...shares].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))),
    scoreQuantiles: quantiles(bins),
    effectiveSampleSize: { predicted: size },
  };
  const drift = reference && driftOf(traffic, reference);
  if (reference && drift) {
    report.drift = { distance: drift.value };
    report.effectiveSampleSize.drift = { distance: drift.size };
    if (!reference.isUnlabelled) addEstimates(report, traffic, reference);
  }
  if (confidence === undefined) return report;

  const intervalFor = intervalsAt(confidence);
  report.intervals = {};
  for (const group of ["predicted", "drift", "estimated"] as const) {
    for (const name of Object.keys(report[group] ?? {})) {
      const figure = figureAt(report, [group, name]);
      if (figure && drift && group === "drift") figure.upper = drift.upper;
      if (figure) report.intervals[formatPath([group, name])] = intervalFor(figure);
    }
  }
  return report;
}
