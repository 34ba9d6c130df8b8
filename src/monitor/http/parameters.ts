import type { MiddlewareHandler } from "hono";
import { parseDuration } from "../../base/duration.js";
import { show } from "../../base/errors.js";
import { SCORE_MEANINGS } from "../../input/options.js";
import { instantOf } from "../../input/times.js";
import type { Post } from "../ingest/commands.js";
import { checkName } from "../ingest/records.js";
import type { Range } from "../query/cell-source.js";
import type { Selection } from "../query/selection.js";
import { Refusal } from "../refusal.js";

const SLICE = "slice.";
const ANY_SLICE = "slice.FIELD";
/** The parameters that choose some of a model's history. */
export const HISTORY = ["from", "to", ANY_SLICE];

/** What a request's address asks for. */
export interface Parameters {
  /** Undefined for all time. */
  range?: Range;
  selection: Selection;
  step?: number;
  confidence?: number;
  threshold?: number;
}

const refuse = (message: string): never => {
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

function timeIn(name: string, text: string | null, otherwise: number): number {
  if (/^(19|20)\d\d[01]\d[0-3]\d$/.test(text ?? ""))
    refuse(`${name} ${text} would be milliseconds. Write a date with dashes.`);
  try {
    // An offset's plus sign that was not escaped arrives as a space.
    return text === null ? otherwise : instantOf(text.replace(/(T[\d:.]+) (\d\d(:?\d\d)?)$/, "$1+$2"));
  } catch {
    return refuse(`${name} ${show(text)} is not epoch milliseconds or a date such as 2024-01-31T08:00:00Z.`);
  }
}

function rangeIn(query: URLSearchParams): Range | undefined {
  if (!query.has("from") && !query.has("to")) return undefined;
  const [from, to] = [timeIn("from", query.get("from"), -Infinity), timeIn("to", query.get("to"), Infinity)];
  return from < to ? { from, to } : refuse("from must be before to.");
}

function stepIn(query: URLSearchParams): number | undefined {
  const text = query.get("step");
  if (text === null) return undefined;
  if (!query.has("from")) refuse("step needs from.");
  return (
    (/^\d+$/.test(text) ? Number(text) : parseDuration(text)) ||
    refuse(`step ${show(text)} is not a time such as 1h or 1d.`)
  );
}

/** The parameters of a GET. The route takes those that are `known`. */
export function queryParameters(url: string, known: readonly string[]): Parameters {
  const query = new URL(url).searchParams;
  checkNames(query, known);
  const only = [...query].flatMap(([name, value]) =>
    name.startsWith(SLICE) ? [[name.slice(SLICE.length), value] as const] : [],
  );
  const numberIn = (name: string): number | undefined => (query.has(name) ? Number(query.get(name) || NaN) : undefined);
  return {
    range: rangeIn(query),
    selection: { only: new Map(only), by: query.get("by") ?? undefined },
    step: stepIn(query),
    confidence: numberIn("confidence"),
    threshold: numberIn("threshold"),
  };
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
export function postParameters(url: string): Pick<Post, "backfill" | "isStandard" | "scoreOf" | "cursor"> {
  if (!url.includes("?")) return {};
  const query = new URL(url).searchParams;
  checkNames(query, ["backfill", "fields", "scoreOf", "source", "cursor"]);
  const choiceOf = <Word extends string>(name: string, words: readonly Word[]): Word | undefined => {
    const text = query.get(name);
    if (text === null) return undefined;
    return words.find((word) => word === text) ?? refuse(`${name} ${show(text)} is not ${words.join(" or ")}.`);
  };
  return {
    backfill: choiceOf("backfill", ["true", "false"]) === "true" || undefined,
    isStandard: choiceOf("fields", ["standard"]) !== undefined || undefined,
    scoreOf: choiceOf("scoreOf", SCORE_MEANINGS),
    cursor: cursorIn(query),
  };
}
