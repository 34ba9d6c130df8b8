// A model's alert rules, checked against what its reports can hold.

import * as v from "valibot";
import { DECISIONS } from "../../accumulators/shared/binary-classes.js";
import { maker, type Recipe, trafficOptionsOf } from "../../accumulators/tasks.js";
import { TrafficAccumulator } from "../../accumulators/traffic/traffic.js";
import { show, showList } from "../../base/errors.js";
import { unseenFigure } from "../../metrics/figure-at.js";
import { isOfTraffic, VOLUME } from "../../metrics/figures.js";
import { type AlertRule, dropOption, isDifference, judgedFigure, patternOf, Rule } from "../../stream/alerts/rule.js";
import { Labels } from "./labels.js";
import { Name, whole } from "./schema.js";

/** The most steps that a rule looks back over. */
const MAX_LOOKBACK = 256;
/** The labelled share of the settled predictions. */
export const COVERAGE = "coverage";

export const RuleConfig = v.strictObject({
  name: v.optional(Name),
  metric: v.optional(v.string()),
  quiet: v.optional(v.literal(true)),
  below: v.optional(v.number()),
  above: v.optional(v.number()),
  baseline: v.optional(
    v.custom<object | "reference">(
      (value) => value === "reference" || (typeof value === "object" && value !== null),
      'expected a report, or "reference"',
    ),
  ),
  drop: v.optional(v.number()),
  falseAlarmRate: v.optional(v.number()),
  falseAlarmsPerYear: v.optional(v.pipe(v.number(), v.minValue(0.001), v.maxValue(365))),
  consecutive: v.optional(v.number()),
  by: v.optional(v.union([Name, v.array(Name)])),
  with: v.optional(Name),
  lookback: v.optional(whole(1, MAX_LOOKBACK)),
  labels: v.optional(Labels),
});

export type RuleConfig = v.InferOutput<typeof RuleConfig>;

interface NamedRule {
  name: string;
  labels?: Labels;
}

/** A rule on a figure. */
export interface FigureRule extends NamedRule {
  rule: AlertRule;
  /** The one field to group slices by. */
  by?: string;
  lookback?: number;
  /** For a rule on a difference. */
  challenger?: string;
  /** Set when its baseline is the model's reference. */
  hasReference?: true;
  /** For a rule whose limits come from the model's past. It watches the slices of each of `fields` beside its metric. */
  learned?: { falseAlarmsPerYear: number; fields: string[] };
}

/** A rule of the monitor. One with no figure fires when the feed is dead. */
export type MonitorRule = FigureRule | (NamedRule & { rule?: undefined });

/** How many windows one judgement of a rule can rest on. */
export const stepsJudgedBy = (alert: MonitorRule): number =>
  alert.rule ? Math.max(alert.rule.consecutive ?? 1, alert.lookback ?? 1) : 1;

/** The rules of a model whose config gives none. They share one false alarm a year. */
export function defaultRules({ task, by }: Recipe): FigureRule[] {
  const onLabels: [name: string, metric: string, share: number][] =
    task === "binary"
      ? [
          ["recall", "recall", 0.5],
          ["precision", "precision", 0.2],
        ]
      : [["macro F1", "macro.f1", 0.7]];
  const shares = task === "binary" ? "predicted.positive" : "predicted.*";
  return [...onLabels, ["predicted shares", shares, 0.15] as const, [VOLUME, VOLUME, 0.15] as const].map(
    ([name, metric, falseAlarmsPerYear]) => ({
      name,
      rule: { metric },
      learned: { falseAlarmsPerYear, fields: [...by] },
    }),
  );
}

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
export const isOnTraffic = (path: readonly (string | null)[]): boolean => isOfTraffic(splitPath(path).figure[0]);

/** Whether a pattern's figure is a count of the monitor's own, which no report has. */
export function isCount(pattern: readonly (string | null)[], name: typeof VOLUME | typeof COVERAGE): boolean {
  const { figure } = splitPath(pattern);
  return figure.length === 1 && figure[0] === name;
}

/** A rule's figure and limits, in words. It is also the rule's name, unless it is given one. */
export function describeRule({ rule, by, challenger, hasReference, learned }: Partial<FigureRule>): string {
  if (!rule) return "quiet";
  const { metric, below, above } = rule;
  const limits = [below !== undefined && `below ${below}`, above !== undefined && `above ${above}`].filter(Boolean);
  const against = learned ? "against its past" : hasReference ? "against the reference" : "worse than its baseline";
  const fields = by ?? (learned?.fields.join(" and ") || undefined);
  return `${metric} ${limits.join(" or ") || against}${fields === undefined ? "" : ` by ${fields}`}${challenger === undefined ? "" : ` with ${challenger}`}`;
}

/** Throws unless a rule's figure is one that the model's reports have, whichever slices and classes come. */
function checkFigure(metric: string, recipe: Recipe, hasReference: boolean): void {
  const pattern = patternOf(metric);
  const { part, figure } = splitPath(pattern);
  const [group, name] = figure;
  const { task, options } = recipe;
  if ((group === "drift" || group === "estimated") && !hasReference)
    throw new Error(`metric ${show(metric)} needs the model to have a reference.`);
  if (group === "estimated" && task === "multiclass" && name !== "accuracy")
    throw new Error(`metric ${show(metric)} cannot be estimated for many classes. Use estimated.accuracy.`);
  if (group === "predicted" && task === "binary" && name !== null && !DECISIONS.some((each) => each === name))
    throw new Error(`metric ${show(metric)} names no decision. Use predicted.positive or predicted.negative.`);

  // A report with one slice and one class, both called "_", stands for any.
  const own = isOnTraffic(pattern)
    ? new TrafficAccumulator(trafficOptionsOf(recipe)).reportAgainst({ task: "binary" })
    : maker({
        task,
        options: task === "binary" ? options : { ...options, classes: ["_"], other: undefined },
        by: [],
        paired: isDifference(pattern) ? {} : undefined,
      })().report();
  const one = group === VOLUME || group === COVERAGE ? { [group]: 0, effectiveSampleSize: { [group]: 0 } } : own;
  const report = recipe.by.length > 0 ? { overall: one, overflow: one, slices: { _: one } } : one;
  const inPart = figure.map((key, at) => (figure[at - 1] === "perClass" ? "_" : (key ?? "_")));
  const toPart = typeof part === "object" ? ["slices", "_"] : pattern.slice(0, -figure.length || undefined);
  judgedFigure(report, [...(toPart as string[]), ...inPart], metric);
}

/** Throws if a rule has one of some options. */
function checkLacks(options: object, kind: string, why: string): void {
  const [given] = Object.entries(options).filter(([, value]) => value !== undefined);
  if (given) throw new Error(`${kind} takes no ${given[0]}. ${why}`);
}

type Figured = Omit<RuleConfig, "name" | "quiet" | "labels" | "by"> & { metric: string };

function learnedRule(
  { metric, drop, falseAlarmsPerYear = 1, ...rest }: Figured,
  by: string[],
): Omit<FigureRule, "name"> {
  const pattern = patternOf(metric);
  const { part, figure } = splitPath(pattern);
  if (figure[0] === "drift") throw new Error(`the alert on ${show(metric)} needs above, such as 0.1.`);
  if (isDifference(pattern)) throw new Error(`the alert on ${show(metric)} needs below or above.`);
  const why = "It judges hours and days by falseAlarmsPerYear. For a fixed limit, give it below or above.";
  checkLacks(rest, `the alert on ${show(metric)} has no limit, so it is learned, and`, why);
  dropOption(drop);
  const fields = part === "overall" ? by : [];
  return {
    rule: { metric, drop },
    by: part === "overall" ? undefined : by[0],
    learned: { falseAlarmsPerYear, fields },
  };
}

function ruleWithLimits(config: Figured, by: string | undefined, hasReference: boolean): Omit<FigureRule, "name"> {
  const { lookback, with: challenger, falseAlarmsPerYear, baseline, ...limits } = config;
  const { metric } = limits;
  const pattern = patternOf(metric);
  const alert = `the alert on ${show(metric)}`;
  checkLacks({ falseAlarmsPerYear }, `${alert} has a limit, and so`, "Use falseAlarmRate.");
  if (isCount(pattern, VOLUME))
    checkLacks({ lookback, baseline }, alert, "Its limit is for one window. With no limit, it is learned.");
  if (isDifference(pattern) !== (challenger !== undefined))
    throw new Error(`${alert} needs both a metric such as difference.auc and a challenger's name in with, or neither.`);
  if (challenger !== undefined && splitPath(pattern).part !== "overall")
    throw new Error(`${alert} names slices, and challengers are not compared by slice.`);
  if (baseline !== "reference") return { rule: new Rule({ ...limits, baseline }).options, by, lookback, challenger };
  if (!hasReference) throw new Error(`${alert} has the baseline "reference", and the model has no reference.`);
  if (isCount(pattern, COVERAGE) || challenger !== undefined || splitPath(pattern).figure[0] === "drift")
    throw new Error(`${alert} is of a figure that a reference does not have. Give it below or above.`);
  return { rule: new Rule(limits, () => unseenFigure(metric)).options, by, lookback, hasReference: true };
}

/** One entry of `alerts`, checked. */
export function monitorRule(config: RuleConfig, recipe: Recipe, hasReference: boolean): MonitorRule {
  const { name, quiet, labels, by, ...rest } = config;
  if (quiet) {
    checkLacks({ by, ...rest }, "a quiet rule", "The model's quietAfter says how long it waits.");
    return { name: name ?? describeRule({}), labels };
  }
  const { metric, below, above, baseline } = rest;
  if (metric === undefined) throw new Error('an alert needs a metric, or "quiet": true.');
  const fields = [...new Set([by ?? []].flat())];
  const isLearned = (below ?? above ?? baseline) === undefined;
  const rule = isLearned
    ? learnedRule({ ...rest, metric }, fields)
    : ruleWithLimits({ ...rest, metric }, fields[0], hasReference);
  checkFigure(metric, recipe, hasReference);
  const unknown = fields.find((field) => !recipe.by.includes(field));
  if (unknown !== undefined)
    throw new Error(`the alert on ${show(metric)} has by ${show(unknown)}, which is not in the model's by.`);
  if (rule.by !== undefined && patternOf(metric)[0] !== "slices")
    throw new Error(`the alert on ${show(metric)} has by, so its metric must name slices, as slices.*.${metric} does.`);
  if (rule.by !== undefined && fields.length > 1)
    throw new Error(`the alert on ${show(metric)} names slices, so its by must be one field.`);
  return { name: name ?? describeRule(rule), ...rule, labels };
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
  const { part, figure } = splitPath(patternOf(rule.metric));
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
