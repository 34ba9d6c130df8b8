// `--choose-threshold`.

import { InvalidArgumentError } from "commander";
import type { TaskAccumulator } from "../accumulators/labelled.js";
import { PairedAccumulator } from "../accumulators/paired/paired.js";
import { overallOf } from "../accumulators/restore.js";
import type { AnyAccumulator } from "../accumulators/shared/types.js";
import { type OperatingPoint, plainestThreshold, type ThresholdGoal } from "../metrics/curves.js";
import { GOAL_FORMS, parseGoal } from "../metrics/goal-text.js";
import { counted, figureText } from "../render/format.js";
import { UsageError } from "./terminal.js";

/** A goal, and how it was written. */
export interface Goal {
  text: string;
  goal: ThresholdGoal;
}

/** What was chosen: the field of the JSON report, and the same in words. */
export interface Choice {
  chosenThreshold: object;
  sentences: string[];
}

const NONE = { tp: NaN, fp: NaN, fn: NaN, tn: NaN };
const UNMET: OperatingPoint = {
  threshold: NaN,
  confusion: NONE,
  precision: NaN,
  recall: NaN,
  f1: NaN,
  falsePositiveRate: NaN,
};

export function goal(text: string): Goal {
  const parsed = parseGoal(text);
  if (!parsed) throw new InvalidArgumentError(`It must be ${GOAL_FORMS}, in quotes so that the shell leaves > alone.`);
  return { text: text.replace(/\s/g, ""), goal: parsed };
}

function choose(accumulator: TaskAccumulator, { text, goal }: Goal, whose: string): Choice {
  if (accumulator.kind !== "binary") throw new UsageError("--choose-threshold is for the binary task, with labels.");
  const best = accumulator.bestThreshold(goal);
  const point = best ? { ...best, threshold: plainestThreshold(accumulator.thresholdBins(), best.threshold) } : UNMET;
  const { threshold, precision, recall, confusion } = point;
  const advice = threshold === Infinity ? "flag nothing" : `use --threshold ${threshold}`;
  const sentence = best
    ? `For ${text}${whose}, ${advice}: precision ${figureText(precision)}, recall ${figureText(recall)}, ${counted(confusion.fp, "false positive")} and ${counted(confusion.fn, "false negative")}.`
    : `No threshold gives ${text}${whose}.`;
  return { chosenThreshold: { goal: text, ...point }, sentences: [sentence] };
}

/** The best threshold on all events, or one for each of two models. No other figure changes. */
export function chooseThreshold(accumulator: AnyAccumulator, wanted: Goal): Choice {
  const overall: unknown = overallOf(accumulator);
  if (!(overall instanceof PairedAccumulator)) return choose(overall as TaskAccumulator, wanted, "");
  const baseline = choose(overall.baseline(), wanted, " from the baseline");
  const candidate = choose(overall.candidate(), wanted, " from the candidate");
  return {
    chosenThreshold: { baseline: baseline.chosenThreshold, candidate: candidate.chosenThreshold },
    sentences: [...baseline.sentences, ...candidate.sentences],
  };
}
