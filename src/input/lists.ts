// Lists in one cell, as JSON, Python, NumPy, R, DuckDB, Spark and Postgres print them.

import { InvalidEventError } from "../base/errors.js";
import { unwrap } from "./names.js";

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
/** What lies between a list's brackets. A tuple has a comma, so that `(none)` is a name. */
const BRACKETED =
  /^(?:\[(.*)\]|\{(.*)\}|\((.*,.*|)\)|c\((.*)\)|character\(0\)|(?:array|tensor|list|(?:frozen)?set)\((?:[[{](.*)[\]}](?:,\s*\w+=.*)?)?\))$/s;
/** A quoted item, perhaps in NumPy's `np.str_(…)`; one of its numbers; or bare text up to a comma. */
const ITEM = new RegExp(
  String.raw`(?:np\.\w+\(|[ub])?(${QUOTED})\)?(?=[\s,]|$)|np\.\w+\(([^()]*)\)|([^,\s](?:[^,]*[^,\s])?)`,
  "gs",
);
/** NumPy puts only spaces between numbers, where DuckDB leaves the spaces in a name unquoted. */
const SPACED_VALUES = /^\s*(?:(?:[+-]?[\d.]+(?:e[+-]?\d+)?|true|false|nan)(?:\s+|$))+$/i;
const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|(.))/gis;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

const unquoted = (item: string): string =>
  item
    .slice(1, -1)
    .replace(ESCAPE, (_, byte, unit, other) =>
      other === undefined ? String.fromCharCode(Number.parseInt(byte ?? unit, 16)) : (CONTROLS[other] ?? other),
    );

/** A list or a dict of dicts or tuples, as Python prints it, in JSON. */
export function pythonAsJson(text: string): string {
  const token = (match: string): string =>
    match.length > 1 ? JSON.stringify(unquoted(match)) : match === "(" ? "[" : "]";
  return text.replace(new RegExp(`${QUOTED}|[()]`, "gs"), token);
}

/** The text between the brackets of a cell that is one list. Undefined for any other, such as `[a]|[b]`. */
function insideOf(text: string): string | undefined {
  const match = BRACKETED.exec(text);
  const inside = match ? (match.slice(1).find((group) => group !== undefined) ?? "") : undefined;
  return inside !== undefined && /^[^"'[({]*[\])}]/.test(inside) ? undefined : inside;
}

/** The items of a cell that holds a list in brackets; undefined if it does not. */
export function bracketedItems(field: string, cell: string, separator?: string): string[] | undefined {
  const inside = insideOf(unwrap(cell));
  if (inside === undefined) return undefined;
  if (/(^|[\s,])\.\.\.[\s,]/.test(inside.replace(new RegExp(QUOTED, "gs"), "")))
    throw new InvalidEventError(field, cell, "is a list that was cut short when it was printed. Save it as JSON.");
  if (separator !== undefined && !/["']/.test(inside)) return inside.split(separator);
  if (SPACED_VALUES.test(inside)) return inside.trim().split(/\s+/);
  return Array.from(inside.matchAll(ITEM), ([, quoted, number, bare]) => {
    if (quoted !== undefined) return unquoted(quoted);
    if (bare?.[0] === '"') throw new InvalidEventError(field, cell, "is not a list of classes.");
    return number ?? bare;
  });
}

/** The items of any cell. With no brackets and no `separator`, text is cut at `|`, or else at `;` and `,`. */
export function itemsOf(field: string, cell: unknown, separator?: string): readonly unknown[] {
  if (typeof cell !== "string") return Array.isArray(cell) ? cell : [cell];
  return bracketedItems(field, cell, separator) ?? unwrap(cell).split(separator ?? (cell.includes("|") ? "|" : /[;,]/));
}

/** Whether a label is a list. `[UNK]` and `[0, 10]` may be lists, but could as well be the names of classes. */
export function listLikeness(label: unknown): "surely" | "maybe" | "no" {
  if (typeof label !== "string") return Array.isArray(label) ? "surely" : "no";
  const inside = insideOf(label);
  if (inside === undefined) return "no";
  const isSure = /^\s*($|["']|np\.)/.test(inside) || (inside.includes(",") && /^[[{].*\p{L}/su.test(label));
  return isSure ? "surely" : label[0] === "(" ? "no" : "maybe";
}
