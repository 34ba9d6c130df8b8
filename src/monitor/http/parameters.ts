import type { MiddlewareHandler } from "hono";
import { instantIn, timeZoneOption } from "../../base/calendar.js";
import { show } from "../../base/errors.js";
import { SCORE_MEANINGS } from "../../input/options.js";
import { instantOf } from "../../input/times.js";
import { lengthOption } from "../../stream/windows/period.js";
import type { Post } from "../ingest/commands.js";
import { checkName } from "../ingest/records.js";
import type { Range } from "../query/cell-source.js";
import type { Selection } from "../query/selection.js";
import { Refusal } from "../refusal.js";

const SLICE = "slice.";
const ANY_SLICE = "slice.FIELD";
/** The parameters that choose some of a model's history. */
export const HISTORY = ["from", "to", "tz", ANY_SLICE];

/** What a request's address asks for. */
export interface Parameters {
  /** Undefined for all time. */
  range?: Range;
  selection: Selection;
  step?: number;
  /** That of `tz`, or else the model's. */
  timeZone?: string;
  confidence?: number;
  threshold?: number;
}

export const refuse = (message: string): never => {
  throw new Refusal("bad-request", message);
};

/** Throws for a name that is not `known` or is given twice. Passed over, it could leave a DELETE with no bounds. */
function checkNames(query: URLSearchParams, known: readonly string[]): void {
  const names = [...query.keys()];
  for (const [i, name] of names.entries()) {
    if (!known.includes(name.startsWith(SLICE) ? ANY_SLICE : name))
      refuse(`There is no parameter ${show(name)} here. This route takes ${known.join(", ") || "none"}.`);
    if (names.indexOf(name) !== i) refuse(`${show(name)} is given twice.`);
  }
}

/** Refuses any parameter but these, for a route that does not read its own. */
export const takes =
  (...known: string[]): MiddlewareHandler =>
  (c, next) => {
    checkNames(new URL(c.req.url).searchParams, known);
    return next();
  };

/** A time in a request. A date that names no zone is in `timeZone`. */
export function timeIn(name: string, text: string, timeZone: string | undefined): number {
  if (/^(19|20)\d\d[01]\d[0-3]\d$/.test(text))
    refuse(`${name} ${text} would be milliseconds. Write a date with dashes.`);
  try {
    // An offset's plus sign that was not escaped arrives as a space.
    const time = instantOf(text.replace(/(T[\d:.]+) (\d\d(:?\d\d)?)$/, "$1+$2"));
    return /^\d{4}-\d\d?-\d\d?([T ][\d:.]+)?$/.test(text) ? instantIn(timeZone, time) : time;
  } catch {
    return refuse(`${name} ${show(text)} is not epoch milliseconds or a date such as 2024-01-31T08:00:00Z.`);
  }
}

function rangeIn(query: URLSearchParams, timeZone: string | undefined): Range | undefined {
  if (!query.has("from") && !query.has("to")) return undefined;
  const [from = -Infinity, to = Infinity] = ["from", "to"].map((name) =>
    query.has(name) ? timeIn(name, query.get(name) as string, timeZone) : undefined,
  );
  return from < to ? { from, to } : refuse("from must be before to.");
}

function stepIn(query: URLSearchParams): number | undefined {
  const text = query.get("step");
  if (text === null) return undefined;
  if (!query.has("from")) refuse("step needs from.");
  try {
    return lengthOption("step", /^\d+$/.test(text) ? Number(text) : text);
  } catch {
    return refuse(`step ${show(text)} is not a time such as 1h, 1d, 1w or 1mo.`);
  }
}

/** The parameters of a GET. The route takes those that are `known`. */
export function queryParameters(url: string, known: readonly string[], ownZone?: string): Parameters {
  const query = new URL(url).searchParams;
  checkNames(query, known);
  const only = [...query].flatMap(([name, value]) =>
    name.startsWith(SLICE) ? [[name.slice(SLICE.length), value] as const] : [],
  );
  const numberIn = (name: string): number | undefined => (query.has(name) ? Number(query.get(name) || NaN) : undefined);
  const timeZone = query.has("tz") ? timeZoneOption("tz", query.get("tz")) : ownZone;
  return {
    range: rangeIn(query, timeZone),
    timeZone,
    selection: { only: new Map(only), by: query.get("by") ?? undefined, weight: query.get("weight") ?? undefined },
    step: stepIn(query),
    confidence: numberIn("confidence"),
    threshold: numberIn("threshold"),
  };
}

/** A parameter that is one of some words, if it is given. */
export function wordIn<Word extends string>(
  name: string,
  text: string | undefined,
  words: readonly Word[],
): Word | undefined {
  if (text === undefined) return undefined;
  return words.find((word) => word === text) ?? refuse(`${name} ${show(text)} is not ${words.join(" or ")}.`);
}

function cursorIn(query: URLSearchParams): Post["cursor"] {
  const [source, cursor] = [query.get("source"), query.get("cursor")];
  if (source === null && cursor === null) return undefined;
  if (!source || cursor === null) return refuse("source and cursor go together, as in ?source=payments-0&cursor=41.");
  checkName("A source's name", source);
  const isWhole = /^\d+$/.test(cursor) && Number.isSafeInteger(Number(cursor));
  return isWhole
    ? [source, Number(cursor)]
    : refuse(`cursor ${show(cursor)} is not a whole number from 0 up, and below 2^53.`);
}

/** The parameters of a POST. */
export function postParameters(url: string): Pick<Post, "backfill" | "replace" | "isStandard" | "scoreOf" | "cursor"> {
  if (!url.includes("?")) return {};
  const query = new URL(url).searchParams;
  checkNames(query, ["backfill", "replace", "fields", "scoreOf", "source", "cursor"]);
  const choiceOf = <Word extends string>(name: string, words: readonly Word[]): Word | undefined =>
    wordIn(name, query.get(name) ?? undefined, words);
  return {
    backfill: choiceOf("backfill", ["true", "false"]) === "true" || undefined,
    replace: choiceOf("replace", ["true", "false"]) === "true" || undefined,
    isStandard: choiceOf("fields", ["standard"]) !== undefined || undefined,
    scoreOf: choiceOf("scoreOf", SCORE_MEANINGS),
    cursor: cursorIn(query),
  };
}
