import type { Rule, Verdict } from "../../stream/alerts/rule.js";
import { excessOf } from "../../stream/alerts/significance.js";
import { isComparable, type Judgement, judgementOf } from "../../stream/alerts/spans.js";
import type { Ruling } from "../../stream/alerts/timeline.js";
import { splitPath } from "../config/rules.js";
import type { Listed } from "../ingest/window-list.js";
import type { SliceName } from "../query/tallies.js";
import { type Evidence, joined, type Piece, sliceOf } from "./evidence.js";

/**
 * Looks through the windows after a failure for its recovery: a window at which the figure is back within its limit,
 * over the shortest span that has enough data to fire and enough of its labels.
 */
export class RecoverySearch {
  found: Ruling | undefined;
  /** The end of the last window that it has seen. */
  until: number;
  private readonly slice: SliceName;
  /** The steps that a span may still need, oldest first, and the merge of all since the failure. */
  private steps: Piece[] = [];
  private all: Piece | undefined;

  constructor(
    private readonly rule: Rule,
    readonly failure: Ruling,
  ) {
    this.slice = sliceOf(splitPath(failure.judgement.path).part);
    this.until = failure.judgement.start;
  }

  /** Whether a change to a window would undo what it has seen. */
  restsOn({ end }: Listed): boolean {
    return end > this.failure.judgement.start && end <= this.until;
  }

  /** Takes the next window. */
  async see(window: Listed, evidence: Evidence): Promise<void> {
    const { failure, slice, steps } = this;
    this.until = window.end;
    const step = (await evidence.newest(window)).get(slice);
    if (step && step.start > failure.judgement.start && step.start >= (steps.at(-1)?.end ?? -Infinity)) {
      steps.push(step);
      this.all = joined(this.all, step);
    }
    const whole = window.end > failure.window.end && (await evidence.whole(window)).get(slice);
    if (!whole || whole.coverage.labelled === 0) return;
    const judgement = this.shortestEnough(whole, evidence);
    if (!judgement) return;
    this.steps = steps.filter(({ start }) => start >= judgement.start);
    if (excessOf(judgement) > 0) return;
    const { start, end, revision } = window;
    [this.found, this.steps, this.all] = [{ judgement, window: { start, end, revision }, streak: 0 }, [], undefined];
  }

  private shortestEnough(window: Piece, evidence: Evidence): Judgement | undefined {
    const failure = this.failure.judgement;
    const verdictOn = (piece: Piece): Verdict =>
      this.rule.judgeAgain(evidence.spanOf(new Map([[this.slice, piece]])).report, failure);
    const ifEnough = (piece: Piece): Judgement | undefined => {
      const basis = evidence.basisOf(piece, failure.path);
      const judgement = basis.isFair && isComparable(basis, failure) ? judgementOf(verdictOn(piece), basis) : undefined;
      return judgement?.failed === undefined ? undefined : judgement;
    };
    const alone = ifEnough(window);
    // While all since the failure is too little, so is every part of it.
    if (alone || !this.all || verdictOn(this.all).failed === undefined) return alone;
    let span: Piece | undefined;
    for (const step of this.steps.toReversed()) {
      span = joined(span, step);
      const judgement = span.start < window.start && span.end === window.end && ifEnough(span);
      if (judgement) return judgement;
    }
    return undefined;
  }
}
