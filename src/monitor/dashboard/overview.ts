// The first page, and the top of a model's.

import { codeOf, messageOf } from "../../base/errors.js";
import { inNameOrder, sliceValues } from "../../render/names.js";
import { Query } from "../query/query.js";
import { allTime } from "../query/scope.js";
import { checkedStatusOf } from "../query/status.js";
import { windowBounds } from "../query/windows.js";
import type { Reading } from "../service/hosted.js";
import type { Service } from "../service/service.js";
import { healthOf } from "./health.js";
import { metricsOf } from "./question.js";
import { PointReader } from "./series.js";
import type { Heading, Overview, Summary } from "./shapes.js";

/** How many windows a model's trend has. */
const TREND = 30;

/** A name that no model has or is to have, so that a sample sent to it spoils none. */
function sampleName({ models, settings }: Service): string {
  for (let k = 1; ; k++) {
    const name = k === 1 ? "sample" : `sample-${k}`;
    if (!models.has(name) && !settings.models.has(name)) return name;
  }
}

async function summaryOf(reading: Reading): Promise<Summary> {
  const { name, model, now } = reading;
  const status = await checkedStatusOf(name, model, now);
  const [metric] = metricsOf(model.settings);
  const closed = windowBounds(model).filter((window) => model.windows.find(window));
  const points = await new PointReader(reading, {}, metric).windows(closed.slice(-TREND));
  const activity = {
    metric,
    predictions: Math.max(status.traffic.count, status.count),
    lastHeard: status.lastHeard ?? NaN,
    points: points.map((point) => ({ ...point, figures: { [metric]: point.figures[metric] }, predicted: [] })),
  };
  return { ...(await healthOf(reading, status)), activity };
}

function trouble({ alarms, notices }: Summary): number {
  return 4 * +(alarms.length > 0) + 2 * +notices.some(({ isGrave }) => isGrave) + +(notices.length > 0);
}

/** Every model, the troubled ones first. One that cannot be read says why, and spoils no other. */
export async function overviewOf(service: Service): Promise<Overview> {
  const models: Summary[] = [];
  for (const name of inNameOrder([...service.models.keys()])) {
    try {
      models.push(await service.model(name).read(summaryOf, true));
    } catch (error) {
      const notices = [{ title: "It cannot be read.", text: messageOf(error), isGrave: true }];
      if (codeOf(error) !== "not-found") models.push({ name, alarms: [], isDead: false, notices });
    }
  }
  return { now: Date.now(), models: models.sort((a, b) => trouble(b) - trouble(a)), sample: sampleName(service) };
}

/** The values that each of a model's fields has had. */
async function fieldsOf({ model }: Reading): Promise<Heading["fields"]> {
  const { by } = model.settings.recipe;
  if (by.length === 0) return [];
  const whole = new Query(model, allTime(model));
  const slices = [...(await whole.quality.names()), ...(await whole.traffic.names())].map((key) =>
    sliceValues(key, by),
  );
  return by.map((name, k) => ({ name, values: inNameOrder([...new Set(slices.map((values) => values[k][1]))]) }));
}

/** The top of a model's page. Call it during a turn. */
export async function headingOf(reading: Reading, service: Service): Promise<Heading> {
  const { name, model, judge, now } = reading;
  const status = await checkedStatusOf(name, model, now);
  const firingIn = (other: string): number =>
    service.model(other).judge.alerts.filter((alert) => alert.status === "firing").length;
  return {
    ...(await healthOf(reading, status)),
    task: status.task,
    version: JSON.stringify([model.clock.uptime, judge.alerts.map((alert) => [alert.status, alert.end])]),
    hasEvents: status.lastHeard !== null,
    fields: await fieldsOf(reading),
    challengers: status.challengers,
    metrics: metricsOf(model.settings),
    models: inNameOrder([...service.models.keys()]).map((other) => ({ name: other, firing: firingIn(other) })),
    sample: sampleName(service),
  };
}
