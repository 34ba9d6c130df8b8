// A model's alert rules, checked against what its reports can hold.

import * as v from "valibot";
import { DECISIONS } from "../../accumulators/shared/binary-classes.js";
import { maker, type Recipe, trafficOptionsOf } from "../../accumulators/tasks.js";
import { TrafficAccumulator } from "../../accumulators/traffic/traffic.js";
import { show, showList } from "../../base/errors.js";
import { type AlertRule, isDifference, Rule } from "../../stream/alerts/rule.js";
import { Name, whole } from "./schema.js";

/** The most steps that a rule looks back over. */
const MAX_LOOKBACK = 256;
const TRAFFIC_FIELDS: readonly unknown[] = ["predicted", "drift", "estimated"];

export const RuleConfig = v.strictObject({
  name: v.optional(Name),
  metric: v.optional(v.string()),
  quiet: v.optional(v.literal(true)),
  below: v.optional(v.number()),
  above: v.optional(v.number()),
  baseline: v.optional(v.custom<object>((value) => typeof value === "object" && value !== null, "expected a report")),
  drop: v.optional(v.number()),
  falseAlarmRate: v.optional(v.number()),
  consecutive: v.optional(v.number()),
  by: v.optional(Name),
  with: v.optional(Name),
  lookback: v.optional(whole(1, MAX_LOOKBACK)),
});

/** A rule on a figure. */
export interface FigureRule {
  name: string;
  rule: AlertRule;
  /** The one field to group slices by. */
  by?: string;
  lookback?: number;
  /** For a rule on a difference. */
  challenger?: string;
}

/** A rule of the monitor. One with no figure fires when the feed is dead. */
export type MonitorRule = FigureRule | { name: string; rule?: undefined };

/** The events that a path is about: all, the overflow, or a slice. */
export type Part<Key = string> = "overall" | "overflow" | { slice: Key };

/** A path or pattern, cut into the events that it is about and the figure of their report. */
export function splitPath<Key extends string | null>(
  path: readonly Key[],
): { part: Part<Key>; figure: readonly Key[] } {
  const [first]: readonly unknown[] = path;
  if (first === "slices") return { part: { slice: path[1] }, figure: path.slice(2) };
  return first === "overall" || first === "overflow"
    ? { part: first, figure: path.slice(1) }
    : { part: "overall", figure: path };
}

/** Whether the figure at a path or pattern is one of a traffic report, which needs no labels. */
export const isOnTraffic = (path: readonly (string | null)[]): boolean =>
  TRAFFIC_FIELDS.includes(splitPath(path).figure[0]);

/** A rule's figure and limits, in words. It is also the rule's name, unless it is given one. */
export function describeRule({ rule, by, challenger }: Partial<FigureRule>): string {
  if (!rule) return "quiet";
  const { metric, below, above } = rule;
  const limits = [below !== undefined && `below ${below}`, above !== undefined && `above ${above}`].filter(Boolean);
  return `${metric} ${limits.join(" or ") || "worse than its baseline"}${by === undefined ? "" : ` by ${by}`}${challenger === undefined ? "" : ` with ${challenger}`}`;
}

/** Throws unless a rule's figure is one that the model's reports have, whichever slices and classes come. */
function checkFigure(rule: Rule, recipe: Recipe, hasReference: boolean): void {
  const { metric } = rule.options;
  const [group, name] = splitPath(rule.pattern).figure;
  const { task, options } = recipe;
  if ((group === "drift" || group === "estimated") && !hasReference)
    throw new Error(`metric ${show(metric)} needs the model to have a reference.`);
  if (group === "estimated" && task === "multiclass" && name !== "accuracy")
    throw new Error(`metric ${show(metric)} cannot be estimated for many classes. Use estimated.accuracy.`);
  if (group === "predicted" && task === "binary" && name !== null && !DECISIONS.some((each) => each === name))
    throw new Error(`metric ${show(metric)} names no decision. Use predicted.positive or predicted.negative.`);

  // A report with one slice and one class, both called "_", stands for any.
  const one = isOnTraffic(rule.pattern)
    ? new TrafficAccumulator(trafficOptionsOf(recipe)).reportAgainst({ task: "binary" })
    : maker({
        task,
        options: task === "binary" ? options : { ...options, classes: ["_"], other: undefined },
        by: [],
        paired: isDifference(rule.pattern) ? {} : undefined,
      })().report();
  const report = recipe.by.length > 0 ? { overall: one, overflow: one, slices: { _: one } } : one;
  const { part, figure } = splitPath(rule.pattern);
  const inPart = figure.map((key, at) => (figure[at - 1] === "perClass" ? "_" : (key ?? "_")));
  const toPart = typeof part === "object" ? ["slices", "_"] : rule.pattern.slice(0, -figure.length || undefined);
  rule.checkFigure(report, [...(toPart as string[]), ...inPart]);
}

/** One entry of `alerts`, checked. */
export function monitorRule(
  config: v.InferOutput<typeof RuleConfig>,
  recipe: Recipe,
  hasReference: boolean,
): MonitorRule {
  const { name, quiet, ...rest } = config;
  if (quiet) {
    const [other] = Object.entries(rest).filter(([, value]) => value !== undefined);
    if (other) throw new Error(`a quiet rule takes no ${other[0]}. The model's quietAfter says how long it waits.`);
    return { name: name ?? describeRule({}) };
  }
  const { metric, by, lookback, with: challenger, ...limits } = rest;
  if (metric === undefined) throw new Error('an alert needs a metric, or "quiet": true.');
  const rule = new Rule({ metric, ...limits });
  if (isDifference(rule.pattern) !== (challenger !== undefined))
    throw new Error(
      `the alert on ${show(metric)} needs both a metric such as difference.auc and a challenger's name in with, or neither.`,
    );
  if (challenger !== undefined && splitPath(rule.pattern).part !== "overall")
    throw new Error(`the alert on ${show(metric)} names slices, and challengers are not compared by slice.`);
  checkFigure(rule, recipe, hasReference);
  if (by !== undefined && !recipe.by.includes(by))
    throw new Error(`the alert on ${show(metric)} has by ${show(by)}, which is not in the model's by.`);
  if (by !== undefined && rule.pattern[0] !== "slices")
    throw new Error(`the alert on ${show(metric)} has by, so its metric must name slices, as slices.*.${metric} does.`);
  return {
    name: name ?? describeRule({ rule: rule.options, by, challenger }),
    rule: rule.options,
    by,
    lookback,
    challenger,
  };
}

function isKeyOf(slice: string, fields: readonly string[]): boolean {
  try {
    const values: unknown[] = JSON.parse(slice);
    return values.length === fields.length && JSON.stringify(values.map(String)) === slice;
  } catch {
    return false;
  }
}

/** Why a rule can never fire, though it is well formed; undefined when it can. */
export function whyNeverFires({ rule, by }: FigureRule, recipe: Recipe): string | undefined {
  const { part, figure } = splitPath(new Rule(rule).pattern);
  const [group, name] = figure;
  const slice = typeof part === "object" ? part.slice : null;
  if (slice !== null && by === undefined && recipe.by.length > 1 && !isKeyOf(slice, recipe.by))
    return `No slice is called ${show(slice)}, since the model is sliced by ${showList(recipe.by)} together. Give the rule a by, such as "by": ${show(recipe.by[0])}.`;
  const classes = recipe.options.classes?.map(String);
  const isClass = (group === "perClass" || group === "predicted") && name !== null && name !== recipe.options.other;
  if (isClass && classes && !classes.includes(name))
    return `The class ${show(name)} is not one of the model's classes, which are ${showList(classes)}.`;
  return undefined;
}
