// Limits that come from a figure's own past. They are tested as any other: see significance.ts.

import { clamp } from "../../metrics/arithmetic.js";
import { criticalValue, studentValue, wilsonUpper } from "../../metrics/binomial.js";
import type { Figure } from "../../metrics/figure-at.js";
import { VOLUME } from "../../metrics/figures.js";
import { shareScale } from "../../metrics/sample-size.js";
import { movedCount, movedShare } from "../../metrics/wobble.js";
import { excessOf, type Side } from "./evaluation.js";

/** What a figure's past says of one span. */
export interface Usual {
  /** A share and the trials behind it, or a volume and how many like spans it is the mean of. */
  mean: number;
  size: number;
  wobble: number;
}

/** How many standard deviations leave some chance: of a known variance, and of a wobble that was measured. */
export interface Strictness {
  tail: number;
  z: number;
  t: number;
}

const MAX_REMEMBERED = 10_000;
const remembered = new Map<string, Strictness>();

export function strictnessOf(tail: number, degrees: number): Strictness {
  const key = `${tail} ${degrees}`;
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  const strictness = remembered.get(key) ?? { tail, z: criticalValue(tail), t: studentValue(tail, degrees) };
  remembered.set(key, strictness);
  return strictness;
}

/** The end of Wilson's interval on one side. */
const wilsonEnd = (share: number, size: number, z: number, sign: number): number =>
  sign > 0 ? wilsonUpper(share, size, z) : 1 - wilsonUpper(1 - share, size, z);

/** The side on which a figure is `drop` worse than usual. For a volume, `drop` is a share of the usual one. */
export function learnedSide(
  metric: string,
  { mean, size, wobble }: Usual,
  sign: number,
  drop: number,
  { z, t }: Pick<Strictness, "z" | "t">,
): Side {
  if (metric === VOLUME) {
    const moved = movedCount(mean, sign * t * Math.sqrt(wobble * (1 + 1 / size)));
    const doubt = Math.sqrt((z * z * mean) / size + (moved - mean) ** 2);
    return { sign, usual: mean, limit: mean * (1 + sign * drop), doubt };
  }
  const { fromShare } = shareScale(metric);
  const usual = fromShare(mean);
  const [error, moved] = [wilsonEnd(mean, size, z, sign), movedShare(mean, sign * t * Math.sqrt(wobble))];
  return {
    sign,
    usual,
    limit: usual + sign * drop,
    doubt: Math.hypot(fromShare(error) - usual, fromShare(moved) - usual),
  };
}

/** About how far chance could have moved a figure to a side, by so many standard deviations. */
export function roughMargin({ metric, value, size = 0 }: Figure, sign: number, z: number): number {
  if (metric === VOLUME) return z * Math.sqrt(value);
  const { toShare, fromShare } = shareScale(metric);
  return Math.abs(fromShare(wilsonEnd(toShare(value), size, z, -sign)) - value);
}

const logRatio = (count: number, expected: number): number => (count > 0 ? count * Math.log(count / expected) : 0);

/**
 * False for nearly all figures that the exact test would pass, at a small part of its cost. A binomial tail is at least the
 * normal one of the root of its deviance (Zubkov and Serov, 2013).
 */
export function mayFail(figure: Figure, side: Side, z: number): boolean {
  const { metric, value, size = 0 } = figure;
  const excess = excessOf({ figure, side });
  if (!(excess > side.doubt)) return false;
  const bound = value - side.sign * Math.sqrt(excess ** 2 - side.doubt ** 2);
  if (metric === VOLUME) return 2 * (logRatio(value, bound) + bound - value) > 0.9 * z * z;
  const { toShare } = shareScale(metric);
  const [share, rate] = [toShare(value), clamp(toShare(bound), 0, 1)];
  return 2 * size * (logRatio(share, rate) + logRatio(1 - share, 1 - rate)) > 0.9 * z * z;
}
