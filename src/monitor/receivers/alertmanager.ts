// The body of a POST to Alertmanager's /api/v2/alerts. Each slice or class is an alert of its own, known by its labels.

import { keyOfValues } from "../../base/keys.js";
import type { Labels } from "../config/labels.js";
import type { AlertItem, Notification } from "../rules/alert-state.js";
import { linkTo, noticeText, type Sender, sentenceOn } from "./message.js";

/** How long it is to keep an alert that it hears no more of. A restart of the monitor fits in that. */
const LEASE = 15 * 60_000;

/** A figure that fires, with whose it is. */
export interface Firing {
  model: string;
  rule: string;
  labels: Labels | undefined;
  item: AlertItem;
}

/** A label for each field. A name takes only ASCII letters, digits and _, so other letters are given by their codes. */
function sliceLabels(slice: Record<string, string>): Labels {
  const labels: Labels = {};
  for (const [field, value] of Object.entries(slice)) {
    const ascii = field.replace(/\P{ASCII}/gu, (letter) => `u${letter.codePointAt(0)?.toString(16)}`);
    let name = `slice_${ascii.replace(/\W/g, "_")}`;
    while (name in labels) name += "_";
    labels[name] = value;
  }
  return labels;
}

const period = (since: number, endsAt: number): object => ({
  startsAt: new Date(Math.min(since, endsAt)).toISOString(),
  endsAt: new Date(endsAt).toISOString(),
});

function alertOf({ model, rule, labels, item }: Firing, sender: Sender, endsAt: number, isFiring: boolean): object {
  const { metric, slice = {}, since, value, limit, usual } = item;
  const values = Object.values(slice);
  const name = values.length > 0 ? keyOfValues(values) : undefined;
  return {
    labels: { ...sender.labels, ...labels, alertname: rule, model, metric, slice: name, ...sliceLabels(slice) },
    annotations: {
      summary: `${model}: ${sentenceOn(item, isFiring)}`,
      value: value?.toString(),
      limit: limit?.toString(),
      usual: usual?.toString(),
    },
    ...period(since, endsAt),
    generatorURL: linkTo(sender.base, model, item),
  };
}

/** The alerts that say some figures fire. */
export function firingAlerts(firing: readonly Firing[], sender: Sender): object[] {
  return firing.map((each) => alertOf(each, sender, sender.now + (sender.lease ?? LEASE), true));
}

/**
 * The alerts of a notification. A notice, or an incident that is over, is left to lapse: Alertmanager tells nobody of an
 * alert that is resolved within its group_wait.
 */
export function alertmanagerBody(notification: Notification, sender: Sender): object[] | undefined {
  const { model, alert, fired, cleared, notice, time, isPast } = notification;
  if (isPast && fired.length === 0) return undefined;
  if (notice)
    return [
      {
        labels: { ...sender.labels, ...alert.labels, alertname: alert.name, model, notice: notice.code },
        annotations: { summary: `${model}: ${noticeText(notice)}` },
        ...period(time, sender.now + LEASE),
        generatorURL: linkTo(sender.base, model),
      },
    ];
  const whose = (item: AlertItem): Firing => ({ model, rule: alert.name, labels: alert.labels, item });
  return [
    ...cleared.map((each) => alertOf(whose(each), sender, time, false)),
    ...firingAlerts(fired.map(whose), sender),
  ];
}
