import type { Evaluation, Span } from "../../stream/alerts/evaluation.js";
import { excessOf } from "../../stream/alerts/evaluation.js";
import type { Rule } from "../../stream/alerts/rule.js";
import { isComparable } from "../../stream/alerts/spans.js";
import { splitPath } from "../config/rules.js";
import type { JudgedWindow } from "../query/judged-times.js";
import { joined, type SliceSpan, type SpanReader, sliceOf } from "../query/span-reader.js";
import type { SliceName } from "../query/tallies.js";

/**
 * Looks through the windows after a failure for its recovery: a window at which the figure is back within its limit,
 * over the shortest span that has enough data to fire and enough of its labels.
 */
export class RecoverySearch {
  found: Evaluation | undefined;
  /** The end of the last window that it has seen. */
  until: number;
  private readonly slice: SliceName;
  /** The steps that a span may still need, oldest first, and the merge of all since the failure. */
  private steps: SliceSpan[] = [];
  private all: SliceSpan | undefined;

  constructor(
    private readonly rule: Rule,
    readonly failure: Evaluation,
  ) {
    this.slice = sliceOf(splitPath(failure.path).part);
    this.until = failure.start;
  }

  /** Whether a change to a window would undo what it has seen. */
  restsOn({ start, end }: JudgedWindow): boolean {
    return end > this.failure.start && start < this.until;
  }

  /** Takes the next window. */
  async see(window: JudgedWindow, reader: SpanReader): Promise<void> {
    const { failure, slice, steps } = this;
    this.until = window.end;
    const step = (await reader.newest(window)).get(slice);
    if (step && step.start > failure.start && step.start >= (steps.at(-1)?.end ?? -Infinity)) {
      steps.push(step);
      this.all = joined(this.all, step);
    }
    const whole = window.end > failure.window.end && (await reader.whole(window)).get(slice);
    if (!whole || !reader.hasEvidence(whole)) return;
    const evaluation = this.shortestEnough(window, whole, reader);
    if (!evaluation) return;
    this.steps = steps.filter(({ start }) => start >= evaluation.start);
    if (excessOf(evaluation) <= 0) [this.found, this.steps, this.all] = [evaluation, [], undefined];
  }

  private shortestEnough(
    { start, end, revision }: JudgedWindow,
    whole: SliceSpan,
    reader: SpanReader,
  ): Evaluation | undefined {
    const { rule, failure, slice } = this;
    const spanOf = (events: SliceSpan): Span => reader.spanOf(new Map([[slice, events]]));
    const evaluate = (span: Span): Evaluation => rule.evaluateAgain(span, { start, end, revision }, failure);
    const ifEnough = (events: SliceSpan): Evaluation | undefined => {
      const evaluation = evaluate(spanOf(events));
      return evaluation.failed !== undefined && isComparable(evaluation, failure) ? evaluation : undefined;
    };
    const alone = ifEnough(whole);
    if (alone || !this.all) return alone;
    // While all since the failure is too little, so is every part of it.
    if (evaluate(spanOf(this.all)).failed === undefined) return undefined;
    let merged: SliceSpan | undefined;
    for (const step of this.steps.toReversed()) {
      merged = joined(merged, step);
      const evaluation = merged.start < start && merged.end === end && ifEnough(merged);
      if (evaluation) return evaluation;
    }
    return undefined;
  }
}
