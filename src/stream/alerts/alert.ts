import { formatPath } from "../../base/path.js";
import type { Interval } from "../../metrics/intervals.js";
import { sureBounds } from "../../metrics/intervals.js";
import type { Bounds } from "../windows/window.js";
import type { Span } from "./evaluation.js";
import { type Evaluation, type Revision, worstFirst } from "./evaluation.js";
import type { Policy } from "./policies.js";
import type { Rule } from "./rule.js";
import { evaluateSpans } from "./spans.js";
import { Timeline } from "./timeline.js";

/** `firing` when the evidence passes the false alarm rate; `insufficient-data` when nothing could have. */
export type AlertStatus = "firing" | "ok" | "insufficient-data";

/** One figure, judged. `lower` and `upper` are its one-sided bounds at the false alarm rate. */
export interface AlertFigure extends Interval {
  metric: string;
  value: number;
  /** The limit nearest the value; with a baseline, its figure less the drop. */
  limit: number;
  /** How many judgements in a row have failed, up to and with this one. */
  streak: number;
  /** The window's, where one was judged. */
  start?: number;
  end?: number;
  revision?: number;
}

/** A slice or class that fires. Its `metric` has its name in place of the `*`. */
export interface FailingKey extends AlertFigure {
  key: string;
}

/** The judgement of one report or window. With a `*`, the figure is that of the worst slice or class. */
export interface Alert extends AlertFigure {
  status: AlertStatus;
  /** For a rule with a `*`: those that fire, worst first. */
  failing?: FailingKey[];
}

/** Judges windows by one rule, key by key. The policy says when a key that has fired clears. */
export class AlertEngine {
  readonly timeline: Timeline;
  private current: Bounds | undefined;

  constructor(
    readonly rule: Rule,
    private readonly policy: Policy,
  ) {
    this.timeline = new Timeline(rule.consecutive);
  }

  /** Judges a window, or its revision, over its spans from the shortest up. */
  judge(window: Revision, spans: readonly Span[]): void {
    this.timeline.put(window, evaluateSpans(this.rule, window, spans));
    this.current = window;
  }

  /** The rule's status, and the evaluations of the keys that fire, worst first. */
  status(): { alert: Alert; firing: Evaluation[] } {
    const { options, hasWildcard } = this.rule;
    const { firing, otherwise } = this.policy(this.timeline, this.current);
    firing.sort(worstFirst);
    const shown: Evaluation | undefined = firing[0] ?? otherwise;
    const calm = shown?.failed === undefined ? "insufficient-data" : "ok";
    const unknown = { value: NaN, lower: NaN, upper: NaN, limit: options.below ?? options.above ?? NaN, streak: 0 };
    const alert: Alert = {
      status: firing.length > 0 ? "firing" : calm,
      ...(shown ? this.figureOf(shown) : unknown),
      metric: options.metric,
    };
    if (hasWildcard) alert.failing = firing.map((each) => ({ key: each.key, ...this.figureOf(each) }));
    return { alert, firing };
  }

  private figureOf(evaluation: Evaluation): AlertFigure {
    const { path, figure, side, tail, start, window } = evaluation;
    return {
      metric: formatPath(path),
      value: figure.value,
      ...sureBounds(figure, tail),
      limit: side.limit,
      streak: evaluation.failed ? this.timeline.streakOf(evaluation) : 0,
      start,
      end: window.end,
      revision: window.revision,
    };
  }
}
