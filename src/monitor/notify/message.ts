// An incident in words, and where to look at it.

import { durationText, figureText, nameText, timeText } from "../../render/format.js";
import { BLIND_SPOT } from "../../render/traffic-summary.js";
import { QUIET } from "./quiet.js";
import type { Incident } from "./standing.js";

/** Makes a user's text, such as a slice's name, safe for where a sentence is going. */
export type Quote = (text: string) => string;

/** The part of the dashboard's address that shows an incident's model, slice and period. */
export function viewOf(model: string, incident?: Incident): string {
  const { start, end, metric, slice = {} } = incident ?? {};
  const query = new URLSearchParams({ model });
  if (start !== undefined && end !== undefined && metric !== QUIET) {
    query.set("from", new Date(start).toISOString());
    query.set("to", new Date(end).toISOString());
  }
  for (const [field, value] of Object.entries(slice)) query.set(`slice.${field}`, value);
  return `?${query}`;
}

/** The whole address of that view. `base` is the monitor's. */
export function linkTo(base: string, model: string, incident: Incident): string {
  const { origin, pathname } = new URL(base);
  return origin + pathname.replace(/\/?$/, "/") + viewOf(model, incident);
}

/** A figure to three places or, where those would show the limit itself, to as many as it takes. */
function valueText(value: number, limit: number): string {
  return value !== limit && figureText(value) === figureText(limit) ? String(+value.toPrecision(6)) : figureText(value);
}

/** One sentence on an incident that fires, or has cleared. */
export function sentenceOn(incident: Incident, isFiring: boolean, quote: Quote = (text) => text): string {
  const { metric, slice = {}, value, limit, start, end } = incident;
  const fields = Object.entries(slice).map(([field, name]) => `${nameText(field)}=${nameText(name, 120)}`);
  const subject = `${quote(nameText(metric, 120))}${fields.length > 0 ? ` for ${quote(fields.join(", "))}` : ""}`;
  if (value === undefined || limit === undefined || start === undefined || end === undefined)
    return `${subject} no longer fires, though it has not been seen to recover.`;
  if (metric === QUIET)
    return isFiring
      ? `The feed is dead: no prediction has come since ${timeText(start)} UTC. That is ${durationText(value)}, and the limit is ${durationText(limit)}.`
      : `The feed is back: a prediction came at ${timeText(start)} UTC.`;
  const side = isFiring ? (value < limit ? "below" : "above") : "back within";
  const caveat = metric.startsWith("estimated.") ? ` ${BLIND_SPOT}` : "";
  return `${subject} is ${valueText(value, limit)}, ${side} its limit of ${+limit.toPrecision(6)}, from ${timeText(start)} to ${timeText(end)} UTC.${caveat}`;
}
