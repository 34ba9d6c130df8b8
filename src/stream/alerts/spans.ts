// A window may be judged over several spans of time that all end where it does.

import { sureBounds } from "../../metrics/intervals.js";
import type { Rule, Verdict } from "./rule.js";
import { excessOf } from "./significance.js";

/** Events speak against a failure only once this share as many of their labels are in, or they could just be early. */
const COMPARABLE_COVERAGE = 0.8;
/** The chance that a figure which has not changed is taken to have got better. */
const CHANCE_OF_FALSE_CHANGE = 0.01;

/** What a figure rests on. */
export interface Basis {
  start: number;
  /** The share of its predictions that have a label. */
  coverage: number;
  /** False when the labels so far are known to bias it, so that it must not be judged. */
  isFair: boolean;
}

/** The report of a window, or of the last few merged. */
export interface Span {
  report: unknown;
  basisOf(path: readonly string[]): Basis;
}

/** A verdict, with what it rests on. */
export interface Judgement extends Verdict, Basis {}

/** Whether some events have enough of their labels to speak against a failure. */
export function isComparable({ coverage }: Pick<Basis, "coverage">, failure: Basis): boolean {
  return coverage >= COMPARABLE_COVERAGE * failure.coverage;
}

/** A verdict on a span. One on an unfair figure counts as too little data. */
export function judgementOf(verdict: Verdict, basis: Basis): Judgement {
  return { ...verdict, ...basis, failed: basis.isFair ? verdict.failed : undefined };
}

/** Whether a shorter span shows that what a longer one failed on is over: it is within the limit, and surely better. */
function overrules(recent: Judgement, failure: Judgement): boolean {
  if (recent.failed !== false || excessOf(recent) > 0 || !isComparable(recent, failure)) return false;
  const { lower, upper } = sureBounds(recent.figure, CHANCE_OF_FALSE_CHANGE);
  return failure.side.sign < 0 ? lower > failure.figure.value : upper < failure.figure.value;
}

/** Of one key's judgements from the shortest span up: the first failure that stands, else the first pass. */
function decisive(judgements: readonly Judgement[]): Judgement {
  const stands = (each: Judgement, at: number): boolean =>
    each.failed === true && !judgements.slice(0, at).some((recent) => overrules(recent, each));
  return judgements.find(stands) ?? judgements.find(({ failed }) => failed === false) ?? judgements[0];
}

/** One judgement for each key of a rule, from spans that share its rate. They are listed from the shortest up. */
export function judgeSpans(rule: Rule, spans: readonly Span[]): Judgement[] {
  const byKey = new Map<string, Judgement[]>();
  for (const span of spans) {
    for (const verdict of rule.judge(span.report, spans.length)) {
      const list = byKey.get(verdict.key) ?? [];
      if (list.push(judgementOf(verdict, span.basisOf(verdict.path))) === 1) byKey.set(verdict.key, list);
    }
  }
  return Array.from(byKey.values(), decisive);
}
