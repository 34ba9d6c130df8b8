import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import * as v from "valibot";
import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { overallOf } from "../../accumulators/restore.js";
import { LABEL_SAMPLINGS, type LabelSampling } from "../../accumulators/shared/labelling.js";
import type { Label } from "../../accumulators/shared/types.js";
import { TASKS } from "../../accumulators/shared/types.js";
import { maker, type Recipe } from "../../accumulators/tasks.js";
import { DAY } from "../../base/calendar.js";
import { messageOf, show } from "../../base/errors.js";
import { formatPath } from "../../base/path.js";
import { readFailure } from "../../files/bytes.js";
import { InputError } from "../../files/input-error.js";
import type { Bands } from "../../input/bands.js";
import { areEdges } from "../../input/bands.js";
import { FINDING_CODES, type FindingCode } from "../../input/finding.js";
import { checkedPeriod } from "../../stream/windows/period.js";
import type { CheckedShape } from "../../stream/windows/time-windows.js";
import { checkEventUrl } from "./event-url.js";
import { checkReading, EVENT_FIELDS, ReadingConfig, type ReadingSettings } from "./reading.js";
import { HttpUrl, type Receiver, ReceiversConfig, receiversOf } from "./receivers.js";
import { defaultRules, type MonitorRule, monitorRule, RuleConfig, whyNeverFires } from "./rules.js";
import { Class, Instant, Length, MAX_WINDOWS, Name, parse, Retention, time, whole } from "./schema.js";
import { type SourceSettings, SourcesConfig, sourcesOf } from "./sources.js";

const MAX_TAGS = 100;
/** The most that `maxSlices` may be. */
export const MAX_SLICES = 10_000;
/** By default. One query then holds a model for a few seconds at most. */
export const MAX_QUERY_EVENTS = 20_000_000;

/** How long events stay by default. */
export const usualKeepEvents = (ttl: number): number => Math.max(90 * DAY, 2 * ttl);

const Reference = v.union(
  [v.strictObject({ from: Instant, to: Instant }), v.strictObject({ snapshot: v.pipe(v.string(), v.minLength(1)) })],
  'expected { "from": DATE, "to": DATE } or { "snapshot": PATH }',
);

const Model = v.strictObject({
  task: v.optional(v.picklist(TASKS), "binary"),
  positive: v.optional(Class),
  negative: v.optional(Class),
  threshold: v.optional(v.number()),
  classes: v.optional(v.array(Class)),
  other: v.optional(Name),
  sparseScores: v.optional(v.boolean()),
  ...ReadingConfig.entries,
  maxClasses: v.optional(v.number()),
  topK: v.optional(v.number()),
  maxBins: v.optional(whole(4, 2 ** 20)),
  by: v.optional(v.union([Name, v.array(Name)]), []),
  tags: v.optional(v.union([Name, v.pipe(v.array(Name), v.maxLength(MAX_TAGS))]), []),
  bands: v.optional(v.record(Name, v.custom<number[]>(areEdges, "expected rising numbers, such as [10, 100]"))),
  eventUrl: v.optional(v.pipe(v.string(), v.maxLength(2000))),
  maxSlices: v.optional(whole(1, MAX_SLICES)),
  timeZone: v.optional(v.string()),
  window: v.optional(
    v.strictObject({
      duration: v.optional(Length, "1m"),
      step: v.optional(Length),
      origin: v.optional(Instant),
      lateness: v.optional(time(0), "5s"),
      retain: v.optional(time(0)),
      history: v.optional(whole(1, MAX_WINDOWS), 240),
    }),
    {},
  ),
  ttl: v.optional(Retention, "24h"),
  maxPending: v.optional(whole(1, 2 ** 40)),
  keep: v.optional(Retention),
  keepEvents: v.optional(Retention),
  maxQueryEvents: v.optional(whole(1, 2 ** 40), MAX_QUERY_EVENTS),
  defaultLabel: v.optional(v.union([Class, v.array(Class)])),
  labelSampling: v.optional(v.picklist(LABEL_SAMPLINGS)),
  requireId: v.optional(v.boolean(), true),
  quietAfter: v.optional(time(1), "5m"),
  shards: v.optional(v.strictObject({ expect: v.optional(v.array(Name)), timeout: v.optional(time(0), "30s") }), {}),
  reference: v.optional(Reference),
  cluster: v.optional(Name),
  alerts: v.optional(v.pipe(v.array(RuleConfig), v.maxLength(100))),
  allow: v.optional(v.array(v.picklist(FINDING_CODES, "expected the code of a finding"))),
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
  receivers: v.optional(ReceiversConfig, []),
  sources: v.optional(SourcesConfig, []),
  publicUrl: v.optional(HttpUrl),
  limits: v.optional(
    v.strictObject({
      models: v.optional(whole(1, 10_000), 100),
      bodyBytes: v.optional(whole(1024, 128 * 2 ** 20), 16 * 2 ** 20),
      streams: v.optional(whole(1, 10_000), 100),
    }),
    {},
  ),
});

/** One model's part of the config. docs/reference/monitor.md lists the fields. */
export type ModelConfig = v.InferInput<typeof Model>;

/** What a config file holds. */
export type MonitorConfig = v.InferInput<typeof Config>;

/** A model's config with its defaults filled in. It is stored with the model's state. */
export interface ModelSettings {
  recipe: Recipe;
  /** The fields that are kept beside `recipe.by`, and have no cells. */
  tags: string[];
  bands?: Bands;
  /** A template of the address at which the team's own tool shows an event. */
  eventUrl?: string;
  reading?: ReadingSettings;
  window: CheckedShape;
  history: number;
  ttl: number;
  maxPending?: number;
  keep?: number;
  keepEvents: number;
  maxQueryEvents: number;
  defaultLabel?: Label | Label[];
  labelSampling?: LabelSampling;
  requireId: boolean;
  quietAfter: number;
  shards: { expect?: string[]; timeout: number };
  /** A healthy time: a span of the model's own history, or the path of a snapshot. */
  reference?: { from: number; to: number } | { snapshot: string };
  /** The event field that comparisons with challengers are clustered by. */
  cluster?: string;
  alerts: MonitorRule[];
  /** Set when the config gives it none. */
  hasDefaultAlerts?: true;
  /** The findings that receivers are not told of. */
  allow?: FindingCode[];
}

/** A checked config. */
export interface Settings extends Omit<v.InferOutput<typeof Config>, "models" | "receivers" | "sources"> {
  sources: SourceSettings[];
  receivers: Receiver[];
  models: Map<string, ModelSettings>;
  /** For a model that the config does not name. */
  fallback: ModelSettings;
}

function checkReference(reference: ModelSettings["reference"], { task }: Recipe): void {
  if (reference && task === "multilabel") throw new Error("reference is for the binary and multiclass tasks.");
  if (reference && "from" in reference && reference.from >= reference.to)
    throw new Error("reference is empty: its from must be before its to.");
}

function checkDefaultLabel(empty: TaskAccumulator, label: unknown): void {
  try {
    empty.checkLabel(label);
  } catch (error) {
    throw new Error(`defaultLabel does not suit the model: ${messageOf(error)}`);
  }
}

function windowOf(
  { history: _, lateness, retain, ...shape }: v.InferOutput<typeof Model>["window"],
  timeZone?: string,
): CheckedShape {
  const period = checkedPeriod({ ...shape, timeZone });
  const { duration, step } = period;
  const kept = retain ?? Math.min(Math.max(7_200_000, 2 * duration), 3600 * step);
  if ((duration + lateness + kept) / step > MAX_WINDOWS)
    throw new Error(`window keeps more than ${MAX_WINDOWS} steps. Use a longer step.`);
  return { ...period, lateness, retain: kept };
}

/** A field with bands is sliced by, unless it is a tag. */
function keptFieldsOf(model: Pick<v.InferOutput<typeof Model>, "by" | "tags" | "bands">): {
  by: string[];
  tags: string[];
} {
  const [by, named] = [[model.by].flat(), [model.tags].flat()];
  const banded = Object.keys(model.bands ?? {}).filter((field) => !by.includes(field) && !named.includes(field));
  const own = named.find((tag) => EVENT_FIELDS.includes(tag));
  if (own !== undefined) throw new Error(`tags names ${show(own)}, which every event keeps already.`);
  return { by: [...by, ...banded], tags: [...new Set(named)].filter((tag) => !by.includes(tag)) };
}

function checkedSettings(model: v.InferOutput<typeof Model>): ModelSettings {
  const { task, positive, negative, threshold, classes, other, sparseScores, maxClasses, topK, maxBins } = model;
  const options = { positive, negative, threshold, classes, other, sparseScores, maxClasses, topK, maxBins };
  const { fields, scoreOf, ignore, missing, listSeparator } = model;
  const reading = { fields, scoreOf, ignore, missing, listSeparator };
  const { maxSlices, window, timeZone, alerts, eventUrl, defaultLabel, labelSampling, reference } = model;
  const { ttl, keepEvents = usualKeepEvents(ttl) } = model;
  const { by, tags } = keptFieldsOf(model);
  const recipe = { task, options, by, maxSlices };
  const empty = maker(recipe)();
  checkReference(reference, recipe);
  checkReading(reading, task, [...by, ...tags]);
  if (eventUrl !== undefined) checkEventUrl(eventUrl, [...by, ...tags]);
  const rules = alerts?.map((rule) => monitorRule(rule, recipe, reference !== undefined)) ?? defaultRules(recipe);
  if (defaultLabel !== undefined) checkDefaultLabel(overallOf(empty), defaultLabel);
  if (labelSampling === "by-prediction" && task === "multilabel")
    throw new Error("labelSampling by-prediction is for the binary and multiclass tasks.");
  if (keepEvents < ttl) throw new Error("keepEvents is shorter than ttl, so predictions would go while they wait.");
  const twice = rules.find((rule, i) => rules.findIndex((other) => other.name === rule.name) !== i);
  if (twice) throw new Error(`two alerts are called ${show(twice.name)}. Give one a name.`);
  return {
    recipe,
    tags,
    bands: model.bands,
    eventUrl,
    reading: Object.values(reading).some((value) => value !== undefined) ? reading : undefined,
    window: windowOf(window, timeZone),
    history: window.history,
    ttl,
    maxPending: model.maxPending,
    keep: model.keep,
    keepEvents,
    maxQueryEvents: model.maxQueryEvents,
    defaultLabel,
    labelSampling,
    requireId: model.requireId,
    quietAfter: model.quietAfter,
    shards: model.shards,
    reference,
    cluster: model.cluster,
    alerts: rules,
    hasDefaultAlerts: alerts ? undefined : true,
    allow: model.allow,
  };
}

function modelSettings(name: string, config: unknown): ModelSettings {
  parse(Name, name, "models", name);
  const model = parse(Model, config, "models", name);
  try {
    // Through JSON, so that it compares equal to the stored copy.
    return JSON.parse(JSON.stringify(checkedSettings(model)));
  } catch (error) {
    throw new RangeError(`${formatPath(["models", name])}: ${messageOf(error)}`);
  }
}

/** Checks all of a config, and fills in the defaults. */
export function settingsOf(config: unknown): Settings {
  if ("webhook" in Object(config))
    throw new RangeError(
      'webhook: there is no such setting. Add { "type": "webhook", "name": "webhook", "url": … } to receivers.',
    );
  const { models, receivers, sources, ...rest } = parse(Config, config);
  return {
    ...rest,
    receivers: receiversOf(receivers),
    sources: sourcesOf(sources),
    models: new Map(Object.entries(models).map(([name, model]) => [name, modelSettings(name, model)])),
    fallback: modelSettings("default", {}),
  };
}

/** Sentences on what a model's config allows, but its owner cannot have meant. */
export function warningsOf({ alerts, recipe }: ModelSettings): string[] {
  return alerts.flatMap((alert) => {
    const why = alert.rule && whyNeverFires(alert, recipe);
    return why ? [`The alert ${show(alert.name)} can never fire. ${why}`] : [];
  });
}

/** The same for a whole config. */
export function allWarnings({ models, receivers, sources }: Settings): string[] {
  const unknown = receivers.flatMap(({ name, models: heard = [] }) =>
    heard
      .filter((model) => !models.has(model))
      .map(
        (model) =>
          `The receiver ${show(name)} names the model ${show(model)}, which is not in the config and so has the default rules.`,
      ),
  );
  const own = Array.from(models, ([name, model]) =>
    warningsOf(model).map((text) => `${formatPath(["models", name])}: ${text}`),
  );
  const unnamed = sources
    .filter(({ model }) => !models.has(model))
    .map(
      ({ name, model }) =>
        `The source ${show(name)} names the model ${show(model)}, which is not in the config and so has the defaults.`,
    );
  return [...own.flat(), ...unknown, ...unnamed];
}

/** A config file, checked. The paths in it are taken from the file's folder. */
export async function readConfig(path: string): Promise<MonitorConfig> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw readFailure(path, error);
  });
  try {
    const config = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    settingsOf(config);
    for (const { reference } of Object.values<ModelConfig>(config.models ?? {}))
      if (reference && "snapshot" in reference) reference.snapshot = resolve(dirname(path), reference.snapshot);
    for (const { kafka } of config.sources ?? [])
      for (const [part, file] of Object.entries<string>(kafka?.ssl ?? {}))
        kafka.ssl[part] = resolve(dirname(path), file);
    return config;
  } catch (error) {
    throw new InputError(
      path,
      error instanceof RangeError ? error.message : `this is not JSON in UTF-8: ${messageOf(error)}`,
    );
  }
}
