// An incident in words, and where to look at it.

import { durationText, figureText, nameText, timeText } from "../../render/format.js";
import { BLIND_SPOT } from "../../render/traffic-summary.js";
import type { Incident } from "../rules/alert-state.js";
import { QUIET } from "../rules/alert-state.js";

/** Makes a user's text, such as a slice's name, safe for where a sentence is going. */
export type Quote = (text: string) => string;

const plain: Quote = (text) => text;

/** The part of the dashboard's address that shows an incident's model, figure, slice and period. */
export function viewOf(model: string, { start, end, metric, slice = {}, challenger }: Incident): string {
  const query = new URLSearchParams({ model });
  if (start !== undefined && end !== undefined && metric !== QUIET) {
    query.set("from", new Date(start).toISOString());
    query.set("to", new Date(end).toISOString());
    query.set("metric", metric.replace(/^(overflow|difference)\./, ""));
  }
  if (challenger !== undefined) query.set("with", challenger);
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

function subjectText({ metric, slice = {}, challenger }: Incident, quote: Quote): string {
  const fields = Object.entries(challenger === undefined ? slice : { challenger }).map(
    ([field, name]) => `${nameText(field)}=${nameText(name, 120)}`,
  );
  return `${quote(nameText(metric, 120))}${fields.length > 0 ? ` for ${quote(fields.join(", "))}` : ""}`;
}

/** How a figure stands against its limit, as the start of a sentence. */
export function claimOn(figure: Incident & { value: number; limit: number }, isFiring: boolean, quote = plain): string {
  const { value, limit } = figure;
  const side = isFiring ? (value < limit ? "below" : "above") : "back within";
  return `${subjectText(figure, quote)} is ${valueText(value, limit)}, ${side} its limit of ${+limit.toPrecision(6)}`;
}

/** One sentence on an incident that fires, or has cleared. */
export function sentenceOn(incident: Incident, isFiring: boolean, quote = plain): string {
  const { metric, value, limit, start, end } = incident;
  if (value === undefined || limit === undefined || start === undefined || end === undefined)
    return `${subjectText(incident, quote)} no longer fires, though it has not been seen to recover.`;
  if (metric === QUIET)
    return isFiring
      ? `The feed is dead: no prediction has come since ${timeText(start)} UTC. That is ${durationText(value)}, and the limit is ${durationText(limit)}.`
      : `The feed is back: a prediction came at ${timeText(start)} UTC.`;
  const caveat = metric.startsWith("estimated.") ? ` ${BLIND_SPOT}` : "";
  return `${claimOn({ ...incident, value, limit }, isFiring, quote)}, from ${timeText(start)} to ${timeText(end)} UTC.${caveat}`;
}
