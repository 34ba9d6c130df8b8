// The body of a POST to Alertmanager's /api/v2/alerts. Each slice or class is an alert of its own, known by its labels.

import type { Incident, Notification } from "../rules/alert-state.js";
import { linkTo, sentenceOn } from "./message.js";

/** How long it is to keep an alert that it hears no more of. A restart of the monitor fits in that. */
const LEASE = 15 * 60_000;

/** An incident that fires, with whose it is. */
export interface Firing {
  model: string;
  rule: string;
  incident: Incident;
}

function alertOf({ model, rule, incident }: Firing, base: string, endsAt: number, isFiring: boolean): object {
  const { metric, slice = {}, since, value, limit } = incident;
  const values = Object.values(slice);
  const fields = Object.entries(slice).map(([field, name]) => [`slice_${field.replace(/\W/g, "_")}`, name]);
  const name = values.length > 1 ? JSON.stringify(values) : values[0];
  return {
    labels: { alertname: rule, model, metric, slice: name, ...Object.fromEntries(fields) },
    annotations: {
      summary: `${model}: ${sentenceOn(incident, isFiring)}`,
      value: value?.toString(),
      limit: limit?.toString(),
    },
    startsAt: new Date(Math.min(since, endsAt)).toISOString(),
    endsAt: new Date(endsAt).toISOString(),
    generatorURL: linkTo(base, model, incident),
  };
}

/** The alerts that say some incidents fire. */
export function firingAlerts(firing: readonly Firing[], base: string, now: number, lease = LEASE): object[] {
  return firing.map((each) => alertOf(each, base, now + lease, true));
}

/** The alerts of a notification. */
export function alertmanagerBody(
  { model, alert, fired, cleared, time }: Notification,
  base: string,
  now: number,
  lease?: number,
): object[] {
  const whose = (incident: Incident): Firing => ({ model, rule: alert.name, incident });
  return [
    ...cleared.map((each) => alertOf(whose(each), base, time, false)),
    ...firingAlerts(fired.map(whose), base, now, lease),
  ];
}
