// The exact one-sided test of one figure against its limits.

import type { Figure } from "../../metrics/figure-at.js";
import { lowerIsBetter, VOLUME } from "../../metrics/figures.js";
import { sureBounds } from "../../metrics/intervals.js";
import { shareScale } from "../../metrics/sample-size.js";
import type { Evaluation, Side } from "./evaluation.js";
import { excessOf } from "./evaluation.js";

/** The directions in which a figure gets worse. A class's share of the predictions has no better one. */
export function worseSigns(metric: string): number[] {
  return metric === "share" ? [-1, 1] : [lowerIsBetter(metric) ? 1 : -1];
}

/** The sides on which a figure is `drop` away from a healthy one. */
export function sidesFrom(healthy: Figure, signs: readonly number[], drop: number, rate: number): Side[] {
  const { value: usual } = healthy;
  const { lower, upper } = sureBounds(healthy, rate / signs.length);
  return signs.map((sign) => ({
    sign,
    usual,
    limit: usual + sign * drop,
    doubt: sign < 0 ? usual - lower : upper - usual,
  }));
}

/** A value as far past a limit as the figure can be, or far enough. */
function worstValue({ metric, uncertainty }: Figure, { sign, limit }: Side): number {
  if (metric === VOLUME) return sign < 0 ? 0 : 2 * limit + 100;
  return uncertainty ? limit + sign : shareScale(metric).fromShare(+(sign > 0));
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
  const tail = rate / sides.length;
  const couldFail = (side: Side): boolean => {
    const worst = worstValue(figure, side);
    return fails({ ...figure, value: worst, lower: worst, upper: worst }, side, tail);
  };
  const side = sides.reduce((a, b) => (excessOf({ figure, side: b }) > excessOf({ figure, side: a }) ? b : a));
  const failed = sides.some((each) => fails(figure, each, tail));
  const isJudged = failed || (!Number.isNaN(figure.value) && sides.some(couldFail));
  return { figure, side, tail, failed: isJudged ? failed : undefined };
}
