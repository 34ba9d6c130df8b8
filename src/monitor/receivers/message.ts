// A figure that fires in words, and where to look at it.

import { VOLUME } from "../../metrics/figures.js";
import { durationText, figureText, nameText, timeText } from "../../render/format.js";
import { BLIND_SPOT } from "../../render/traffic-summary.js";
import type { Labels } from "../config/labels.js";
import { COVERAGE } from "../config/rules.js";
import type { AlertItem, Notice } from "../rules/alert-state.js";
import { QUIET } from "../rules/alert-state.js";

/** What a body needs of the monitor and of its receiver. */
export interface Sender {
  /** The monitor's address, for links. */
  base: string;
  now: number;
  labels: Labels | undefined;
  /** How long a receiver that lets alerts lapse is to keep this one, if not for its usual time. */
  lease?: number;
}

/** Makes a user's text, such as a slice's name, safe for where a sentence is going. */
export type Quote = (text: string) => string;

const plain: Quote = (text) => text;

/** What a link shows. */
type Shown = Pick<AlertItem, "metric" | "slice" | "challenger" | "start" | "end" | "until">;

/** The part of the dashboard's address that shows a model and, of an item, its figure, slice and period. */
export function viewOf(model: string, item?: Shown): string {
  const query = new URLSearchParams({ model });
  const { start, end, until = end, metric = QUIET, slice = {}, challenger } = item ?? {};
  if (start !== undefined && until !== undefined && start < until) {
    query.set("from", new Date(start).toISOString());
    query.set("to", new Date(until).toISOString());
    const figure = metric.replace(/^(overflow|difference)\./, "");
    // The page shows the volume and the coverage beside any figure.
    if (![VOLUME, COVERAGE, QUIET].includes(figure)) query.set("metric", figure);
  }
  if (challenger !== undefined) query.set("with", challenger);
  for (const [field, value] of Object.entries(slice)) query.set(`slice.${field}`, value);
  return `?${query}`;
}

/** The whole address of that view. `base` is the monitor's. */
export function linkTo(base: string, model: string, item?: Shown): string {
  const { origin, pathname } = new URL(base);
  return origin + pathname.replace(/\/?$/, "/") + viewOf(model, item);
}

/** A volume as a whole number. A figure to three places or, where those would show `other` too, to as many as it takes. */
function valueText(metric: string, value: number, other: number): string {
  if (metric.endsWith(VOLUME) && !metric.includes("predicted.")) return String(Math.round(value));
  return value !== other && figureText(value) === figureText(other) ? String(+value.toPrecision(6)) : figureText(value);
}

function fieldsText(fields: Record<string, string>, quote: Quote): string {
  const named = Object.entries(fields).map(([field, name]) => `${nameText(field)}=${nameText(name, 120)}`);
  return named.length > 0 ? ` for ${quote(named.join(", "))}` : "";
}

/** The figure that an item is about, with its slice. */
export function subjectText({ metric, slice = {}, challenger }: AlertItem, quote = plain): string {
  return quote(nameText(metric, 120)) + fieldsText(challenger === undefined ? slice : { challenger }, quote);
}

/** How a figure stands against its limit, or against what is usual, as the start of a sentence. */
export function claimOn(item: AlertItem, isFiring: boolean, quote = plain): string {
  const { metric, value = NaN, limit = NaN, usual, isMean } = item;
  const start = `${subjectText(item, quote)} is ${valueText(metric, value, usual ?? limit)}${isMean ? " on an average day" : ""}`;
  const side = isFiring ? (value < limit ? "below" : "above") : "back within";
  const against = usual === limit ? "" : `, ${side} its limit of ${+limit.toPrecision(6)}`;
  return `${start}${against}${usual === undefined ? "" : `, and is usually ${valueText(metric, usual, value)}`}`;
}

/** A sentence or two on a figure that fires, or has cleared. */
export function sentenceOn(item: AlertItem, isFiring: boolean, quote = plain): string {
  const { metric, value, limit, start, end, until, worst } = item;
  if (value === undefined || limit === undefined || start === undefined || end === undefined)
    return `${subjectText(item, quote)} no longer fires, though it has not been seen to recover.`;
  if (metric === QUIET)
    return isFiring
      ? `The feed is dead: no prediction has come since ${timeText(start)} UTC. That is ${durationText(value)}, and the limit is ${durationText(limit)}.`
      : `The feed is back: a prediction came at ${timeText(start)} UTC.`;
  const sentences = [
    `${claimOn(item, isFiring, quote)}, from ${timeText(start)} to ${timeText(end)} UTC.`,
    worst &&
      `It has changed most${fieldsText(worst.slice, quote)}, where it is ${valueText(metric, worst.value, worst.usual)} and usually ${valueText(metric, worst.usual, worst.value)}.`,
    until !== undefined && `It failed until ${timeText(until)} UTC, and has recovered since.`,
    metric.startsWith("estimated.") && BLIND_SPOT,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function noticeText({ code, message }: Notice): string {
  return `${code === "blind" ? "The rule is blind, and cannot tell if the model fails." : "Check the input."} ${nameText(message, 1500)}`;
}
