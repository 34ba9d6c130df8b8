// A window may be judged over several spans of time that all end where it does.

import { sureBounds } from "../../metrics/intervals.js";
import type { Evaluation, Revision, Span } from "./evaluation.js";
import { excessOf } from "./evaluation.js";
import type { Rule } from "./rule.js";

/** Events speak against a failure only once this share as many of their labels are in, or they could just be early. */
const COMPARABLE_COVERAGE = 0.8;
/** The chance that a figure which has not changed is taken to have got better. */
const CHANCE_OF_FALSE_CHANGE = 0.01;

/** Whether some events have enough of their labels to speak against a failure. */
export function isComparable({ coverage }: Evaluation, failure: Evaluation): boolean {
  return coverage >= COMPARABLE_COVERAGE * failure.coverage;
}

/** Whether a shorter span shows that what a longer one failed on is over: it is within the limit, and surely better. */
function overrules(recent: Evaluation, failure: Evaluation): boolean {
  if (recent.failed !== false || excessOf(recent) > 0 || !isComparable(recent, failure)) return false;
  const { lower, upper } = sureBounds(recent.figure, CHANCE_OF_FALSE_CHANGE);
  return failure.side.sign < 0 ? lower > failure.figure.value : upper < failure.figure.value;
}

/** Of one key's evaluations from the shortest span up: the first failure that stands, else the first pass. */
function decisive(evaluations: readonly Evaluation[]): Evaluation {
  const stands = (each: Evaluation, at: number): boolean =>
    each.failed === true && !evaluations.slice(0, at).some((recent) => overrules(recent, each));
  return evaluations.find(stands) ?? evaluations.find(({ failed }) => failed === false) ?? evaluations[0];
}

/** One evaluation for each key of a rule, from spans that share its rate. They are listed from the shortest up. */
export function evaluateSpans(rule: Rule, window: Revision, spans: readonly Span[]): Evaluation[] {
  const byKey = new Map<string, Evaluation[]>();
  for (const span of spans) {
    for (const evaluation of rule.evaluate(span, window, spans.length)) {
      const list = byKey.get(evaluation.key) ?? [];
      if (list.push(evaluation) === 1) byKey.set(evaluation.key, list);
    }
  }
  return Array.from(byKey.values(), decisive);
}
