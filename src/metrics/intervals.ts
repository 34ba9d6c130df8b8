import { formatPath } from "../base/path.js";
import { criticalValue, wilsonUpper } from "./binomial.js";
import { type Figure, figureAt } from "./figure.js";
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
export function intervalOf(figure: Figure, reach: (share: number, size: number) => number): Interval {
  if (Number.isNaN(figure.value)) return { lower: NaN, upper: NaN };
  const { toShare, fromShare } = shareScale(figure.metric);
  const size = figure.size ?? 0;
  return {
    lower: Math.min(figure.lower, fromShare(1 - reach(1 - toShare(figure.lower), size))),
    upper: Math.max(figure.upper, fromShare(reach(toShare(figure.upper), size))),
  };
}

/** Wilson intervals for every figure that has an effective sample size, by path. */
export function samplingIntervals(
  report: Judged & { macro?: Judged; micro?: Judged; weighted?: Judged; perClass?: Record<string, Judged> },
  confidence: number,
): Record<string, Interval> {
  const z = criticalValue((1 - confidence) / 2);
  const intervals: Record<string, Interval> = {};
  const visit = (node: Judged | undefined, ...keys: string[]): void => {
    for (const metric of Object.keys(node?.effectiveSampleSize ?? {})) {
      const figure = figureAt(node, [metric]);
      if (figure) intervals[formatPath([...keys, metric])] = intervalOf(figure, (share, n) => wilsonUpper(share, n, z));
    }
  };
  visit(report);
  for (const average of ["macro", "micro", "weighted"] as const) visit(report[average], average);
  for (const [name, node] of Object.entries(report.perClass ?? {})) visit(node, "perClass", name);
  return intervals;
}
