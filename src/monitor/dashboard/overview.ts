// The first page, and the top of a model's.

import { codeOf, messageOf } from "../../base/errors.js";
import { inNameOrder, sliceValues } from "../../render/names.js";
import { unlessRebuilding } from "../query/event-limits.js";
import type { ModelReader } from "../query/model-reader.js";
import type { ModelView } from "../runtime/model-runner.js";
import type { ModelRegistry } from "../runtime/registry.js";
import { healthOf } from "./health.js";
import { metricsOf } from "./question.js";
import { PointReader } from "./series.js";
import type { Heading, Overview, Summary } from "./shapes.js";

/** How many windows a model's trend has. */
const TREND = 30;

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
  const points = (await unlessRebuilding(new PointReader(view, {}, metric).windows(closed.slice(-TREND)))) ?? [];
  const activity = {
    metric,
    predictions: Math.max(status.traffic.count, status.count),
    lastHeard: status.lastHeard ?? NaN,
    points: points.map((point) => ({ ...point, figures: { [metric]: point.figures[metric] }, predicted: [] })),
  };
  return { ...(await healthOf(view, status)), activity };
}

function trouble({ alarms, notices }: Summary): number {
  return 4 * +(alarms.length > 0) + 2 * +notices.some(({ isGrave }) => isGrave) + +(notices.length > 0);
}

/** Every model, the troubled ones first. One that cannot be read says why, and spoils no other. */
export async function overviewOf(registry: ModelRegistry): Promise<Overview> {
  const models: Summary[] = [];
  for (const name of inNameOrder([...registry.models.keys()])) {
    try {
      models.push(await registry.model(name).read(summaryOf, true));
    } catch (error) {
      const notices = [{ title: "It cannot be read.", text: messageOf(error), isGrave: true }];
      if (codeOf(error) !== "not-found") models.push({ name, alarms: [], isDead: false, notices });
    }
  }
  return { now: registry.now, models: models.sort((a, b) => trouble(b) - trouble(a)), sample: sampleName(registry) };
}

/** The values that each of a model's fields has had. */
async function fieldsOf(model: ModelReader): Promise<Heading["fields"]> {
  const { by } = model.settings.recipe;
  if (by.length === 0) return [];
  const slices = (await model.query().names()).map((key) => sliceValues(key, by));
  return by.map((name, k) => ({ name, values: inNameOrder([...new Set(slices.map((values) => values[k][1]))]) }));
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
    version: JSON.stringify([model.version, rules.alerts.map((alert) => [alert.status, alert.end])]),
    hasEvents: status.lastHeard !== null,
    fields: (await unlessRebuilding(fieldsOf(model))) ?? [],
    challengers: status.challengers,
    metrics: metricsOf(model.settings),
    models: inNameOrder([...registry.models.keys()]).map((other) => ({ name: other, firing: firingIn(other) })),
    sample: sampleName(registry),
  };
}
