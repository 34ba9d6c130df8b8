import { formatPath } from "../../base/path.js";
import type { Interval } from "../../metrics/intervals.js";
import { sureBounds } from "../../metrics/intervals.js";
import { type Evaluation, worstFirst } from "./evaluation.js";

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

/** An evaluation as users are given it. `streak` is that of its failure. */
function alertFigure(evaluation: Evaluation, streak: number): AlertFigure {
  const { path, figure, side, tail, start, window } = evaluation;
  return {
    metric: formatPath(path),
    value: figure.value,
    ...sureBounds(figure, tail),
    limit: side.limit,
    streak: evaluation.failed ? streak : 0,
    start,
    end: window.end,
    revision: window.revision,
  };
}

/** What a status rests on. */
export interface Verdict {
  /** For each key that fires, its failure. */
  firing: readonly Evaluation[];
  /** What is shown while none does. */
  otherwise: Evaluation | undefined;
  streakOf(failure: Evaluation): number;
}

/** The status of a rule, which lists its keys if it `hasKeys`. */
export function alertOf(
  { metric, below, above }: { metric: string; below?: number; above?: number },
  hasKeys: boolean,
  { firing, otherwise, streakOf }: Verdict,
): Alert {
  const failing = firing.toSorted(worstFirst);
  const figureOf = (each: Evaluation): AlertFigure => alertFigure(each, streakOf(each));
  const shown: Evaluation | undefined = failing[0] ?? otherwise;
  const calm = shown?.failed === undefined ? "insufficient-data" : "ok";
  const unknown = { value: NaN, lower: NaN, upper: NaN, limit: below ?? above ?? NaN, streak: 0 };
  const alert: Alert = { status: failing.length > 0 ? "firing" : calm, ...(shown ? figureOf(shown) : unknown), metric };
  if (hasKeys) alert.failing = failing.map((each) => ({ key: each.key, ...figureOf(each) }));
  return alert;
}
