import type { ThresholdGoal } from "./curves.js";

/** The ways to write a goal. */
export const GOAL_FORMS = "f1, youden, recall>=0.9, precision>=0.9 or cost=1:20";

/** The goal in text such as `recall>=0.9`, or `cost=1:20` for a false positive against a false negative. */
export function parseGoal(text: string): ThresholdGoal | undefined {
  const plain = text.replace(/\s/g, "").toLowerCase();
  if (plain === "f1" || plain === "youden") return plain;
  const [, figure, level] = /^(recall|precision)>=(.+)$/.exec(plain) ?? [];
  if (+level >= 0 && +level <= 1) return figure === "recall" ? { minRecall: +level } : { minPrecision: +level };
  const [, fp, fn] = (/^cost=(.+):(.+)$/.exec(plain) ?? []).map(Number);
  return fp > 0 && fn > 0 && fp + fn < Infinity ? { cost: { fp, fn } } : undefined;
}
