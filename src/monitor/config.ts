import { readFile } from "node:fs/promises";
import * as v from "valibot";
import { overallOf, type TaskAccumulator } from "../accumulators/restore.js";
import { maker, type Recipe } from "../accumulators/tasks.js";
import type { Label } from "../accumulators/types.js";
import { TASKS } from "../accumulators/types.js";
import { parseDuration } from "../base/duration.js";
import { messageOf, show } from "../base/errors.js";
import { formatPath } from "../base/path.js";
import { readFailure } from "../files/bytes.js";
import { InputError } from "../files/input-error.js";
import { instantOf } from "../input/times.js";
import { type AlertRule, alertTest } from "../stream/alerts/significance.js";
import type { TimeWindowShape } from "../stream/windows/time-windows.js";

/** The most windows that a model lists. */
const MAX_WINDOWS = 10_000;
/** The longest name of a model, shard, class or slice, and the longest id or idempotency key. */
export const MAX_NAME = 256;

const whole = (least: number, most: number) => v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const time = (least: number) =>
  v.pipe(
    v.union([v.number(), v.string()]),
    v.transform((value) => (typeof value === "number" ? value : (parseDuration(value) ?? value))),
    v.number('expected milliseconds, or a time such as "30s", "5m" or "2h"'),
    v.integer(),
    v.minValue(least),
  );
const Instant = v.pipe(
  v.union([v.number(), v.string()]),
  v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return Math.round(instantOf(dataset.value));
    } catch {
      addIssue({ message: 'expected epoch milliseconds, or a date such as "2024-01-01T00:00-03:00"' });
      return NEVER;
    }
  }),
);
const Name = v.pipe(v.string(), v.minLength(1), v.maxLength(MAX_NAME));
const Class = v.union([v.string(), v.number(), v.boolean()]);

const Rule = v.strictObject({
  name: v.optional(Name),
  metric: v.string(),
  below: v.optional(v.number()),
  above: v.optional(v.number()),
  baseline: v.optional(v.custom<object>((value) => typeof value === "object" && value !== null, "expected a report")),
  drop: v.optional(v.number()),
  falseAlarmRate: v.optional(v.number()),
  consecutive: v.optional(v.number()),
});

const Model = v.strictObject({
  task: v.optional(v.picklist(TASKS), "binary"),
  positive: v.optional(Class),
  negative: v.optional(Class),
  threshold: v.optional(v.number()),
  classes: v.optional(v.array(Class)),
  maxClasses: v.optional(v.number()),
  topK: v.optional(v.number()),
  maxBins: v.optional(whole(4, 2 ** 20)),
  by: v.optional(v.union([Name, v.array(Name)]), []),
  maxSlices: v.optional(whole(1, 10_000)),
  window: v.optional(
    v.strictObject({
      duration: v.optional(time(1), "1m"),
      step: v.optional(time(1)),
      origin: v.optional(Instant, 0),
      lateness: v.optional(time(0), "5s"),
      retain: v.optional(time(0)),
      history: v.optional(whole(1, MAX_WINDOWS), 240),
    }),
    {},
  ),
  ttl: v.optional(time(1), "24h"),
  maxPending: v.optional(whole(1, 2 ** 40)),
  keep: v.optional(time(1)),
  defaultLabel: v.optional(v.union([Class, v.array(Class)])),
  requireId: v.optional(v.boolean(), true),
  quietAfter: v.optional(time(1), "5m"),
  shards: v.optional(v.strictObject({ expect: v.optional(v.array(Name)), timeout: v.optional(time(0), "30s") }), {}),
  alerts: v.optional(v.pipe(v.array(Rule), v.maxLength(100)), []),
});

const Config = v.strictObject({
  // Checked one by one, since a record schema passes over names such as "constructor".
  models: v.optional(
    v.custom<Record<string, ModelConfig>>(
      (value) => value?.constructor !== Array && typeof value === "object" && value !== null,
      "expected an object of models",
    ),
    {},
  ),
  webhook: v.optional(
    v.pipe(
      v.string(),
      v.check((url) => /^https?:\/\//.test(url) && URL.canParse(url), "expected an http or https URL"),
    ),
  ),
  limits: v.optional(
    v.strictObject({
      models: v.optional(whole(1, 10_000), 100),
      bodyBytes: v.optional(whole(1024, 128 * 2 ** 20), 16 * 2 ** 20),
      streams: v.optional(whole(1, 10_000), 100),
    }),
    {},
  ),
});

/** One model's part of the config. docs/monitor.md lists the fields. */
export type ModelConfig = v.InferInput<typeof Model>;

/** What a config file holds. */
export type MonitorConfig = v.InferInput<typeof Config>;

/** A model's config with its defaults filled in. It is stored with the model's state. */
export interface ModelSettings {
  recipe: Recipe;
  window: Required<TimeWindowShape>;
  history: number;
  ttl: number;
  maxPending?: number;
  keep?: number;
  defaultLabel?: Label | Label[];
  requireId: boolean;
  quietAfter: number;
  shards: { expect?: string[]; timeout: number };
  alerts: { name: string; rule: AlertRule }[];
}

/** A checked config. */
export interface Settings extends Omit<v.InferOutput<typeof Config>, "models"> {
  models: Map<string, ModelSettings>;
  /** For a model that the config does not name. */
  fallback: ModelSettings;
}

function parse<Schema extends v.GenericSchema>(
  schema: Schema,
  data: unknown,
  ...path: string[]
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, data, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = formatPath([...path, ...(issue.path ?? []).map((step) => String(step.key))]);
  throw new RangeError(
    `${field || "The config"}: ${issue.expected === "never" ? "there is no such setting" : issue.message}.`,
  );
}

function ruleName({ metric, below, above }: AlertRule): string {
  const limits = [below !== undefined && `below ${below}`, above !== undefined && `above ${above}`].filter(Boolean);
  return `${metric} ${limits.join(" or ") || "worse than its baseline"}`;
}

function checkDefaultLabel(empty: TaskAccumulator, label: unknown): void {
  try {
    empty.checkLabel(label);
  } catch (error) {
    throw new Error(`defaultLabel does not suit the model: ${messageOf(error)}`);
  }
}

function modelSettings(name: string, config: unknown): ModelSettings {
  parse(Name, name, "models", name);
  const { task, by, maxSlices, window, alerts, ...rest } = parse(Model, config, "models", name);
  const { ttl, maxPending, keep, defaultLabel, requireId, quietAfter, shards, ...options } = rest;
  const { duration, step = duration, origin, lateness, history } = window;
  const retain = window.retain ?? Math.min(Math.max(7_200_000, 2 * duration), 3600 * step);
  const recipe = { task, options, by: [by].flat(), maxSlices };
  const rules = alerts.map(({ name: given, ...rule }) => ({ name: given ?? ruleName(rule), rule }));
  try {
    const empty = maker(recipe)();
    for (const { rule } of rules) alertTest(rule)(empty.report());
    if (defaultLabel !== undefined) checkDefaultLabel(overallOf(empty), defaultLabel);
    if ((duration + lateness + retain) / step > MAX_WINDOWS)
      throw new Error(`window keeps more than ${MAX_WINDOWS} steps. Use a longer step.`);
    const twice = rules.find((rule, i) => rules.findIndex((other) => other.name === rule.name) !== i);
    if (twice) throw new Error(`two alerts are called ${show(twice.name)}. Give one a name.`);
  } catch (error) {
    throw new RangeError(`${formatPath(["models", name])}: ${messageOf(error)}`);
  }
  const settings = {
    recipe,
    window: { duration, step, origin, lateness, retain },
    history,
    ttl,
    maxPending,
    keep,
    defaultLabel,
    requireId,
    quietAfter,
    shards,
    alerts: rules,
  };
  // Through JSON, so that it compares equal to the stored copy.
  return JSON.parse(JSON.stringify(settings));
}

/** Checks all of a config, and fills in the defaults. */
export function settingsOf(config: unknown): Settings {
  const { models, ...rest } = parse(Config, config);
  return {
    ...rest,
    models: new Map(Object.entries(models).map(([name, model]) => [name, modelSettings(name, model)])),
    fallback: modelSettings("default", {}),
  };
}

/** A config file, checked. */
export async function readConfig(path: string): Promise<MonitorConfig> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw readFailure(path, error);
  });
  try {
    const config = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    settingsOf(config);
    return config;
  } catch (error) {
    throw new InputError(
      path,
      error instanceof RangeError ? error.message : `this is not JSON in UTF-8: ${messageOf(error)}`,
    );
  }
}
