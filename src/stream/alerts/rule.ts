import { checkNames, countOption, numberOption, pathOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import { keyOfValues } from "../../base/keys.js";
import { parsePattern } from "../../base/path.js";
import { type Figure, figureAt, pathsMatching } from "../../metrics/figure-at.js";
import { DISTANCE, VOLUME } from "../../metrics/figures.js";
import { shareScale } from "../../metrics/sample-size.js";
import type { Evaluation, Revision, Side, Span } from "./evaluation.js";
import { sidesFrom, testFigure, worseSigns } from "./significance.js";

/** When to raise an alert. It needs `below`, `above` or both, or else a `baseline`. */
export interface AlertRule {
  /** A report path, such as `recall` or `perClass.cat.f1`. A `*`, as in `slices.*.recall`, is every slice or class. */
  metric: string;
  below?: number;
  above?: number;
  /** A report of the model when it was healthy. Its own sampling error is allowed for. */
  baseline?: object;
  /** How much worse than the baseline the figure must be. Default 0. */
  drop?: number;
  /** How often a model that sits exactly at the limit may fail one judgement of the whole rule. Default 0.01. */
  falseAlarmRate?: number;
  /** How many windows in a row must fail. Default 1. */
  consecutive?: number;
}

/** The `falseAlarmRate` of a rule that gives none. */
export const DEFAULT_RATE = 0.01;
/** The fields of a report whose keys are slices or classes. */
const KEYED = ["slices", "perClass", "predicted"];
const FIELDS = ["metric", "below", "above", "baseline", "drop", "falseAlarmRate", "consecutive"];

/** Whether a path names a difference between two models, of all events or of a slice. */
export function isDifference(path: readonly (string | null)[]): boolean {
  return path[path[0] === "slices" ? 2 : +(path[0] === "overall" || path[0] === "overflow")] === "difference";
}

function fixedSides({ below, above }: AlertRule, keys: readonly string[]): Side[] {
  const least = isDifference(keys) ? -1 : shareScale(keys[keys.length - 1]).fromShare(0);
  const most = keys.at(-1) === VOLUME ? Infinity : 1;
  const [range, inRange] = [
    `from ${least} ${most > 1 ? "up" : "to 1"}`,
    (n: number): boolean => n >= least && n <= most,
  ];
  const side = (name: string, limit: number | undefined, sign: number): Side[] =>
    limit === undefined ? [] : [{ sign, limit: numberOption(name, limit, range, inRange), doubt: 0 }];
  const sides = [...side("below", below, -1), ...side("above", above, 1)];
  if (sides[0].limit > (sides[1]?.limit ?? most))
    throw new InvalidOptionError("below", below, "must not be more than above.");
  return sides;
}

/** The keys of a rule's metric, with null for each `*`. */
export function patternOf(metric: string): readonly (string | null)[] {
  const keys = pathOption("metric", metric);
  const pattern = parsePattern(metric) ?? keys;
  if (pattern.some((key, at) => key === null && !KEYED.includes(keys[at - 1])))
    throw new InvalidOptionError("metric", metric, `may have a * only after ${KEYED.join(", ")}.`);
  return pattern;
}

/** The figure at one of the paths of a rule's `metric`. Throws unless it can be judged. */
export function judgedFigure(report: unknown, path: readonly string[], metric: string): Figure {
  const figure = figureAt(report, path);
  if (figure?.size !== undefined) return figure;
  const instead =
    path.at(-1) === "averagePrecision"
      ? "Use auc for how well the scores rank, or precision and recall for what the threshold makes of them."
      : "Use a ratio or auc and, with figures, ask for effectiveSampleSize too.";
  const problem = figure
    ? `has no effective sample size to judge it by. ${instead}`
    : "is not a figure of this report.";
  throw new InvalidOptionError("metric", metric, problem);
}

export const dropOption = (drop: unknown = 0): number =>
  numberOption("drop", drop, "from 0 to 1", (n) => n >= 0 && n <= 1);

/** An `AlertRule` that has been checked. It tests reports, and holds no state. */
export class Rule {
  /** The keys of its metric, with null for each `*`. */
  readonly pattern: readonly (string | null)[];
  readonly hasWildcard: boolean;
  readonly consecutive: number;
  private readonly rate: number;
  /** Undefined when each figure's limit comes from the baseline. */
  private readonly sides: Side[] | undefined;

  /** `referenceAt` takes the place of a `baseline`. Against it, a class's share of the predictions may not rise either. */
  constructor(
    readonly options: AlertRule,
    private readonly referenceAt?: (path: readonly string[]) => Figure,
  ) {
    checkNames(options, FIELDS);
    const { metric, below, above, baseline, drop, falseAlarmRate = DEFAULT_RATE, consecutive = 1 } = options;
    this.consecutive = countOption("consecutive", consecutive);
    this.pattern = patternOf(metric);
    const keys = this.pattern.map((key) => key ?? "*");
    this.hasWildcard = this.pattern.includes(null);
    this.rate = numberOption("falseAlarmRate", falseAlarmRate, "above 0 and at most 0.5", (n) => n > 0 && n <= 0.5);
    if (keys.slice(-2).join(".") === DISTANCE && (above === undefined || below !== undefined))
      throw new InvalidOptionError("alert on", metric, "needs above, such as 0.1, and no other limit.");
    const hasBaseline = (baseline ?? referenceAt) !== undefined;
    if (hasBaseline === ((below ?? above) !== undefined) || (drop !== undefined && !hasBaseline))
      throw new InvalidOptionError("alert on", metric, "needs below or above, or else a baseline with its drop.");
    this.sides = hasBaseline ? undefined : fixedSides(options, keys);
    dropOption(drop);
    if (baseline === undefined) return;
    if (pathsMatching(baseline, this.pattern).every((path) => Number.isNaN(this.figureIn(baseline, path).value)))
      throw new InvalidOptionError("metric", metric, "is undefined in the baseline.");
  }

  /** Tests each of its figures in a span. They share the rate evenly, with those of `spans` such spans in all. */
  evaluate(span: Span, window: Revision, spans: number): Evaluation[] {
    const { report } = span;
    const figures = pathsMatching(report, this.pattern).map((path) => ({ path, figure: this.figureIn(report, path) }));
    const defined = figures.filter(({ figure }) => !Number.isNaN(figure.value)).length;
    const rate = this.rate / spans / Math.max(1, defined);
    return figures.map(({ path, figure }) => this.test(figure, span, { path, rate, window }));
  }

  /** Tests an earlier evaluation's figure again, in another span, as strictly as before. */
  evaluateAgain(span: Span, window: Revision, { path, rate }: Evaluation): Evaluation {
    return this.test(this.figureIn(span.report, path), span, { path, rate, window });
  }

  private test(
    figure: Figure,
    span: Span,
    { path, rate, window }: Pick<Evaluation, "path" | "rate" | "window">,
  ): Evaluation {
    const { baseline, drop = 0 } = this.options;
    const signs = worseSigns(figure.metric).slice(0, this.referenceAt ? 2 : 1);
    const sides = this.sides ?? sidesFrom(this.referenceAt?.(path) ?? this.figureIn(baseline, path), signs, drop, rate);
    const key = keyOfValues(path.filter((_, at) => this.pattern[at] === null));
    return { key, path, rate, window, ...testFigure(figure, sides, rate), ...span.basisOf(path) };
  }

  private figureIn(report: unknown, path: readonly string[]): Figure {
    return judgedFigure(report, path, this.options.metric);
  }
}
