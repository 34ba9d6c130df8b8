import { codeOf, messageOf } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import type { FigureRule } from "../config/rules.js";
import type { YieldLock } from "../lock.js";
import type { JudgedWindow } from "../query/judged-times.js";
import type { Change, ModelReader } from "../query/model-reader.js";
import type { SpanReader, SpanView } from "../query/span-reader.js";
import type { Judgement, Review } from "./judgement.js";
import { DailyFigures } from "./learned/daily-figures.js";
import { LearnedEvaluator } from "./learned/learned-evaluator.js";
import { RuleEvaluator } from "./rule-evaluator.js";

export type Evaluator = RuleEvaluator | LearnedEvaluator;

/** A review in which rules with the same view get the same reader. */
export function reviewOf(model: ModelReader, pause: YieldLock, incidentsOf: Review["incidentsOf"]): Review {
  const readers = new Map<string, Promise<SpanReader>>();
  const spans = (view: SpanView): Promise<SpanReader> => {
    const reader = readers.get(JSON.stringify(view)) ?? model.spans(view);
    readers.set(JSON.stringify(view), reader);
    return reader;
  };
  return { model, pause, incidentsOf, spans };
}

/** The evaluators of some rules, which share what they read. One rule's fault stops no other. */
export class Evaluators {
  readonly withLimits: RuleEvaluator[];
  readonly learned: LearnedEvaluator[];
  /** The rules that could not be judged when they were last tried, with the cause. */
  readonly faults = new Map<Evaluator, string>();
  /** Whether some learned rule has yet to read all its days. */
  isReading = false;
  private readonly figures = new Map<string, DailyFigures>();

  constructor(rules: readonly FigureRule[], settings: ModelSettings) {
    const figuresOf = (view: SpanView): DailyFigures => {
      const figures = this.figures.get(JSON.stringify(view)) ?? new DailyFigures(view, settings);
      this.figures.set(JSON.stringify(view), figures);
      return figures;
    };
    this.withLimits = rules.flatMap((rule) => (rule.learned ? [] : new RuleEvaluator(rule, settings)));
    this.learned = rules.flatMap((rule) => (rule.learned ? new LearnedEvaluator(rule, settings, figuresOf) : []));
  }

  get all(): Evaluator[] {
    return [...this.withLimits, ...this.learned];
  }

  /** Judges the rules with limits. It goes a window at a time through all of them, so that each window is read once. */
  async judgeWindows(
    review: Review,
    changes: readonly Change[],
    history?: JudgedWindow[],
  ): Promise<Map<Evaluator, Judgement>> {
    const { withLimits } = this;
    const due: [RuleEvaluator, JudgedWindow][] = [];
    for (const each of withLimits) {
      this.faults.delete(each);
      await this.attempt(each, async () => {
        for (const window of await each.begin(review, changes, history)) due.push([each, window]);
      });
    }
    const reach = Math.max(0, ...withLimits.map((each) => each.reach));
    for (const [each, window] of due.sort((a, b) => a[1].end - b[1].end)) {
      const reader = await review.spans(each.view);
      reader.forgetUntil(reader.before(window, reach) - 1);
      await this.attempt(each, () => each.judge(window, reader));
      await review.pause();
    }
    const found = new Map<Evaluator, Judgement>();
    for (const each of withLimits)
      await this.attempt(each, async () => void found.set(each, await each.finish(review)));
    return found;
  }

  /** Judges the learned rules that have something new. One that is still reading when `isOverdue` is left for the next call. */
  async judgeHours(
    review: Review,
    changes: readonly Change[],
    restarts: readonly number[],
    isOverdue: () => boolean,
  ): Promise<Map<Evaluator, Judgement>> {
    const { learned, figures } = this;
    for (const each of figures.values()) await each.noteChanges(changes, review);
    for (const each of learned) each.noteChanges(changes, restarts);
    const found = new Map<Evaluator, Judgement>();
    this.isReading = false;
    for (const each of learned.filter((one) => one.isDue(review.model))) {
      this.faults.delete(each);
      await this.attempt(each, async () => {
        if (await each.read(review, isOverdue)) found.set(each, await each.judge(review));
        else this.isReading = true;
      });
    }
    if (!this.isReading)
      for (const each of figures.values()) each.forgetBefore(Math.min(...learned.map((one) => one.neededFrom)));
    return found;
  }

  /** A review that is cut short may have judged a window, and not yet the later ones that look back at it. */
  forget(): void {
    for (const each of this.all) each.forget();
  }

  /** Does some of a rule's work, unless it has failed in this review. */
  private async attempt(evaluator: Evaluator, work: () => Promise<void>): Promise<void> {
    try {
      if (!this.faults.has(evaluator)) await work();
    } catch (error) {
      // The model has stopped, has been deleted, or cannot be read just now.
      if (["damaged", "not-found", "unavailable", "rebuilding"].includes(codeOf(error) ?? "")) throw error;
      this.faults.set(evaluator, messageOf(error));
      evaluator.forget();
    }
  }
}
