import { formatPath } from "../base/path.js";
import { criticalValue, exactUpper, wilsonUpper } from "./binomial.js";
import { marginOf } from "./difference.js";
import { distanceMargin } from "./drift.js";
import { type Figure, figureAt } from "./figure-at.js";
import { DISTANCE, VOLUME } from "./figures.js";
import { shareScale } from "./sample-size.js";

/** Where the figure of the population behind the events probably lies. NaN at both ends when the figure is. */
export interface Interval {
  lower: number;
  upper: number;
}

interface Judged {
  effectiveSampleSize: object;
}

/** A figure's interval, given how far up a share of some size may reach. It starts from the histogram's bounds. */
function intervalOf(figure: Figure, reach: (share: number, size: number) => number): Interval {
  if (Number.isNaN(figure.value)) return { lower: NaN, upper: NaN };
  const { toShare, fromShare } = shareScale(figure.metric);
  const size = figure.size ?? 0;
  return {
    lower: Math.min(figure.lower, fromShare(1 - reach(1 - toShare(figure.lower), size))),
    upper: Math.max(figure.upper, fromShare(reach(toShare(figure.upper), size))),
  };
}

/** The interval of a distance between two samples. Each end fails with chance `tail` at most. */
function distanceInterval({ lower, upper, size = 0 }: Figure, tail: number): Interval {
  const margin = distanceMargin(size, tail);
  return { lower: Math.max(0, lower - margin), upper: Math.min(1, upper + margin) };
}

/** The same for the rate behind a Poisson count, which is a count of hits in very many trials. */
function countInterval({ value }: Figure, tail: number): Interval {
  const trials = Math.max(1e9, 1e4 * value);
  return {
    lower: trials * (1 - exactUpper(1 - value / trials, trials, tail)),
    upper: trials * exactUpper(value / trials, trials, tail),
  };
}

/** Bounds that the truth passes with chance `tail` at most, on each side. Alerts rest on these. */
export function sureBounds(figure: Figure, tail: number): Interval {
  if (figure.metric === DISTANCE) return distanceInterval(figure, tail);
  if (figure.metric === VOLUME) return countInterval(figure, tail);
  if (figure.uncertainty) {
    const margin = marginOf(figure.uncertainty, tail);
    return { lower: figure.value - margin, upper: figure.value + margin };
  }
  return intervalOf(figure, (share, size) => exactUpper(share, size, tail));
}

/** What gives figures their intervals at a level: Wilson's for all but a distance or, with `isExact`, the exact ones. */
export function intervalsAt(confidence: number, isExact = false): (figure: Figure) => Interval {
  if (isExact) return (figure) => sureBounds(figure, (1 - confidence) / 2);
  const z = criticalValue((1 - confidence) / 2);
  return (figure) =>
    figure.metric === DISTANCE
      ? distanceInterval(figure, 1 - confidence)
      : intervalOf(figure, (share, size) => wilsonUpper(share, size, z));
}

/** Those intervals for every figure that has an effective sample size, by path. */
export function samplingIntervals(
  report: Judged & { macro?: Judged; micro?: Judged; weighted?: Judged; perClass?: Record<string, Judged> },
  confidence: number,
  isExact = false,
): Record<string, Interval> {
  const intervalFor = intervalsAt(confidence, isExact);
  const intervals: Record<string, Interval> = {};
  const visit = (node: Judged | undefined, ...keys: string[]): void => {
    for (const metric of Object.keys(node?.effectiveSampleSize ?? {})) {
      const figure = figureAt(node, [metric]);
      if (figure) intervals[formatPath([...keys, metric])] = intervalFor(figure);
    }
  };
  visit(report);
  for (const average of ["macro", "micro", "weighted"] as const) visit(report[average], average);
  for (const [name, node] of Object.entries(report.perClass ?? {})) visit(node, "perClass", name);
  return intervals;
}
