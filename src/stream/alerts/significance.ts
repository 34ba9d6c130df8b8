import { checkNames, countOption, numberOption, pathOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import { type Figure, figureAt, lowerIsBetter } from "../../metrics/figure.js";
import { type Interval, sureBounds } from "../../metrics/intervals.js";
import { shareScale } from "../../metrics/sample-size.js";

/** When to raise an alert. It needs `below`, `above` or both, or else a `baseline`. */
export interface AlertRule {
  /** A report path, such as `recall`, `auc` or `perClass.cat.f1`. */
  metric: string;
  below?: number;
  above?: number;
  /** A report of the model when it was healthy. Its own sampling error is allowed for. */
  baseline?: object;
  /** How much worse than the baseline the figure must be. Default 0. */
  drop?: number;
  /** How often a model that sits exactly at the limit may fail one judgement. Default 0.01. */
  falseAlarmRate?: number;
  /** How many windows in a row must fail. Default 1. */
  consecutive?: number;
}

/** One report, judged. `lower` and `upper` are the figure's one-sided bounds at the false alarm rate. */
export interface Verdict extends Interval {
  /** Undefined when the figure is, or when even the worst outcome could not have failed. */
  failed: boolean | undefined;
  value: number;
  /** The limit nearest the value; with a baseline, its figure less the drop. */
  limit: number;
}

/** One direction in which a figure can fail: -1 for too low, 1 for too high. */
interface Side {
  sign: number;
  limit: number;
  /** How far the limit itself is uncertain. */
  doubt: number;
}

function judgeable(rule: AlertRule, report: unknown, keys: readonly string[]): Figure {
  const figure = figureAt(report, keys);
  if (figure?.size !== undefined) return figure;
  const problem = figure
    ? "has no effective sample size to judge it by. Use a ratio or auc."
    : "is not a figure of this report.";
  throw new InvalidOptionError("metric", rule.metric, problem);
}

function sidesOf(rule: AlertRule, keys: readonly string[], rate: number): Side[] {
  const { below, above, baseline, drop } = rule;
  if ((baseline === undefined) === (below === undefined && above === undefined) || (drop !== undefined && !baseline)) {
    throw new InvalidOptionError("alert on", rule.metric, "needs below or above, or else a baseline with its drop.");
  }
  const metric = keys[keys.length - 1];
  if (baseline === undefined) {
    const least = shareScale(metric).fromShare(0);
    const inRange = (n: number): boolean => n >= least && n <= 1;
    const side = (name: string, limit: number | undefined, sign: number): Side[] =>
      limit === undefined ? [] : [{ sign, limit: numberOption(name, limit, `from ${least} to 1`, inRange), doubt: 0 }];
    const sides = [...side("below", below, -1), ...side("above", above, 1)];
    if (sides[0].limit > (sides[1]?.limit ?? 1))
      throw new InvalidOptionError("below", below, "must not be more than above.");
    return sides;
  }
  const healthy = judgeable(rule, baseline, keys);
  if (Number.isNaN(healthy.value)) throw new InvalidOptionError("metric", rule.metric, "is undefined in the baseline.");
  const sign = lowerIsBetter(metric) ? 1 : -1;
  const { lower, upper } = sureBounds(healthy, rate);
  const limit = healthy.value + sign * numberOption("drop", drop ?? 0, "from 0 to 1", (n) => n >= 0 && n <= 1);
  return [{ sign, limit, doubt: sign < 0 ? healthy.value - lower : upper - healthy.value }];
}

/** Checks a rule, and returns the exact one-sided binomial test that it stands for. */
export function alertTest(rule: AlertRule): (report: unknown) => Verdict {
  checkNames(rule, ["metric", "below", "above", "baseline", "drop", "falseAlarmRate", "consecutive"]);
  const { falseAlarmRate = 0.01, consecutive = 1 } = rule;
  countOption("consecutive", consecutive);
  const keys = pathOption("metric", rule.metric);
  const rate = numberOption("falseAlarmRate", falseAlarmRate, "above 0 and at most 0.5", (n) => n > 0 && n <= 0.5);
  const sides = sidesOf(rule, keys, rate);
  const bounds = (figure: Figure): Interval => sureBounds(figure, rate / sides.length);
  // Newcombe's way with two samples: their distances to their bounds add in quadrature.
  const fails = ({ sign, limit, doubt }: Side, value: number, { lower, upper }: Interval): boolean =>
    sign * (value - limit) > Math.hypot(doubt, sign < 0 ? upper - value : value - lower);

  return (report) => {
    const figure = judgeable(rule, report, keys);
    const { value } = figure;
    const interval = bounds(figure);
    const couldFail = (side: Side): boolean => {
      const worst = shareScale(figure.metric).fromShare(+(side.sign > 0));
      return fails(side, worst, bounds({ ...figure, value: worst, lower: worst, upper: worst }));
    };
    const { limit } = sides.reduce((a, b) => (Math.abs(b.limit - value) < Math.abs(a.limit - value) ? b : a));
    const failed = sides.some((side) => fails(side, value, interval));
    const judged = failed || (!Number.isNaN(value) && sides.some(couldFail));
    return { failed: judged ? failed : undefined, value, ...interval, limit };
  };
}
