// The first page, and the top of a model's.

import { monthsOf } from "../../base/calendar.js";
import { codeOf, messageOf } from "../../base/errors.js";
import { bandNames, edgesOf } from "../../input/bands.js";
import { inNameOrder, sliceValues } from "../../render/names.js";
import { unlessRebuilding } from "../query/event-limits.js";
import type { ModelReader } from "../query/model-reader.js";
import type { ModelView } from "../runtime/model-runner.js";
import type { ModelRegistry } from "../runtime/registry.js";
import { healthOf } from "./health.js";
import { metricsOf } from "./question.js";
import { PointReader } from "./series.js";
import type { Field, Heading, Notice, Overview, Summary } from "./shapes.js";
import { readUnlessUndoing } from "./undoing.js";

/** How many windows a model's trend has. */
const TREND = 30;

const MAX_MONTHS = 24;
const MONTH_NAME = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });

/** A name that no model has or is to have, so that a sample sent to it spoils none. */
function sampleName({ models, settings }: ModelRegistry): string {
  for (let k = 1; ; k++) {
    const name = k === 1 ? "sample" : `sample-${k}`;
    if (!models.has(name) && !settings.models.has(name)) return name;
  }
}

async function summaryOf(view: ModelView): Promise<Summary> {
  const { model } = view;
  const status = await model.checkedStatus();
  const [metric] = metricsOf(model.settings);
  const closed = model.windowBounds.filter((window) => model.listed(window));
  // A new model has only an open window to show.
  const windows = (closed.length > 0 ? closed : model.windowBounds).slice(-TREND);
  const points = (await unlessRebuilding(new PointReader(view, {}, metric).windows(windows))) ?? [];
  const activity = {
    metric,
    predictions: Math.max(status.traffic.count, status.count),
    lastHeard: status.lastHeard ?? NaN,
    points: points.map((point) => ({ ...point, figures: { [metric]: point.figures[metric] }, predicted: [] })),
  };
  return { ...(await healthOf(view, status)), activity };
}

function trouble({ alarms, notices }: Summary): number {
  return (
    4 * +(alarms.length > 0) +
    2 * +notices.some(({ tone }) => tone === "grave") +
    +notices.some(({ tone }) => tone !== "calm")
  );
}

/** Every model, the troubled ones first. One that cannot be read says why, and spoils no other. */
export async function overviewOf(registry: ModelRegistry): Promise<Overview> {
  const models: Summary[] = [];
  for (const name of inNameOrder([...registry.models.keys()])) {
    try {
      models.push(await readUnlessUndoing(registry.model(name), summaryOf, true));
    } catch (error) {
      const text = messageOf(error);
      const notice: Notice =
        codeOf(error) === "rebuilding"
          ? { title: "One moment.", text, tone: "calm" }
          : { title: "It cannot be read.", text, tone: "grave" };
      if (codeOf(error) !== "not-found")
        models.push({ name, now: registry.now, alarms: [], silences: [], isDead: false, notices: [notice] });
    }
  }
  return { now: registry.now, models: models.sort((a, b) => trouble(b) - trouble(a)), sample: sampleName(registry) };
}

/** The values that each of a model's fields has had. */
async function fieldsOf(model: ModelReader): Promise<Field[]> {
  const { by } = model.settings.recipe;
  if (by.length === 0) return [];
  const slices = (await model.query().names()).map((key) => sliceValues(key, by));
  return by.map((name, k) => {
    const seen = inNameOrder([...new Set(slices.map((values) => values[k][1]))]);
    return { name, values: [...new Set([...(bandsOf(model, name) ?? []), ...seen])] };
  });
}

function bandsOf({ settings }: ModelReader, field: string): string[] | undefined {
  const edges = edgesOf(settings.bands, field);
  return edges && bandNames(edges);
}

function monthsIn({ extent: { from, to }, settings }: ModelReader): Heading["months"] {
  const months = monthsOf(settings.window.timeZone);
  const last = months.unitAt(to - 1);
  return Array.from({ length: from < to ? Math.min(MAX_MONTHS, last - months.unitAt(from) + 1) : 0 }, (_, k) => ({
    name: MONTH_NAME.format(Date.UTC(1970, last - k)),
    from: months.startOf(last - k),
    to: months.startOf(last - k + 1),
  }));
}

/** The top of a model's page. */
export async function headingOf(view: ModelView, registry: ModelRegistry): Promise<Heading> {
  const { model, rules } = view;
  const status = await model.checkedStatus();
  const firingIn = (other: string): number =>
    registry.model(other).rules.alerts.filter((alert) => alert.status === "firing").length;
  return {
    ...(await healthOf(view, status)),
    task: status.task,
    version: JSON.stringify([
      model.version,
      rules.alerts.map((alert) => [alert.status, alert.end]),
      rules.markers.all.length,
    ]),
    hasEvents: status.lastHeard !== null,
    fields: (await unlessRebuilding(fieldsOf(model))) ?? [],
    tags: model.settings.tags.map((name) => ({ name, values: bandsOf(model, name) })),
    months: monthsIn(model),
    incidentCount: rules.log.all.length,
    challengers: status.challengers,
    metrics: metricsOf(model.settings),
    models: inNameOrder([...registry.models.keys()]).map((other) => ({ name: other, firing: firingIn(other) })),
    sample: sampleName(registry),
  };
}
