// The exact one-sided test of one figure against its limits.

import type { Figure } from "../../metrics/figure-at.js";
import { lowerIsBetter } from "../../metrics/figures.js";
import { sureBounds } from "../../metrics/intervals.js";
import { shareScale } from "../../metrics/sample-size.js";
import type { Evaluation, Side } from "./evaluation.js";
import { excessOf } from "./evaluation.js";

/** The side on which a figure is `drop` worse than a healthy one. */
export function sideFrom(healthy: Figure, drop: number, rate: number): Side {
  const sign = lowerIsBetter(healthy.metric) ? 1 : -1;
  const { lower, upper } = sureBounds(healthy, rate);
  return { sign, limit: healthy.value + sign * drop, doubt: sign < 0 ? healthy.value - lower : upper - healthy.value };
}

function fails(figure: Figure, side: Side, tail: number): boolean {
  const excess = excessOf({ figure, side });
  // Most figures are within their limit, and bounds cost far more than the rest of a judgement.
  if (!(excess > 0)) return false;
  const { lower, upper } = sureBounds(figure, tail);
  // Newcombe's way with two samples: their distances to their bounds add in quadrature.
  return excess > Math.hypot(side.doubt, side.sign < 0 ? upper - figure.value : figure.value - lower);
}

/** Tests a figure, so that one at a limit fails with chance `rate` at most. */
export function testFigure(
  figure: Figure,
  sides: readonly Side[],
  rate: number,
): Pick<Evaluation, "figure" | "side" | "tail" | "failed"> {
  const { value, metric } = figure;
  const tail = rate / sides.length;
  const couldFail = (side: Side): boolean => {
    const worst = figure.uncertainty ? side.limit + side.sign : shareScale(metric).fromShare(+(side.sign > 0));
    return fails({ ...figure, value: worst, lower: worst, upper: worst }, side, tail);
  };
  const side = sides.reduce((a, b) => (excessOf({ figure, side: b }) > excessOf({ figure, side: a }) ? b : a));
  const failed = sides.some((each) => fails(figure, each, tail));
  const isJudged = failed || (!Number.isNaN(value) && sides.some(couldFail));
  return { figure, side, tail, failed: isJudged ? failed : undefined };
}
