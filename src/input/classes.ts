import { classOf } from "../accumulators/shared/fields.js";
import { InvalidEventError } from "../base/errors.js";
import { unwrap } from "./names.js";

/** What R, pandas, SQL and spreadsheets write for a missing value. */
const MISSING = new Set(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]);
const MAX_REMEMBERED = 100_000;
/** Text that has only one spelling. Most ids are such. */
const PLAIN = /^(?!true$|false$)[\w:/-]+$/i;

/** Whether a trimmed cell stands for no value. */
export function isMissing(text: string): boolean {
  return MISSING.has(text);
}

/** The class that a cell names: `1.0` is `1` and `TRUE` is `true`, while `007` stays apart from `7`. */
export function className(cell: string, decimal = "."): string {
  if (PLAIN.test(cell)) return cell;
  const text = unwrap(cell).normalize();
  const whole = /^(-?\d+)(?:(\.)0*|,0+)$/.exec(text);
  if (whole && (whole[2] === "." || decimal === ",")) return whole[1] === "-0" ? "0" : whole[1];
  // NumPy's savetxt writes 1 as 1.000000000000000000e+00.
  if (/^-?\d\.\d+e[+-]\d\d$/.test(text) && Number.isSafeInteger(Number(text))) return String(Number(text));
  return /^(true|false)$/i.test(text) ? text.toLowerCase() : text;
}

/** The text of any cell that names something. */
export function textOfCell(field: string, cell: unknown, decimal: string): string {
  if (Number.isSafeInteger(cell)) return String(cell);
  if (cell instanceof Date) return cell.toISOString();
  if (typeof cell === "number" && Number.isInteger(cell)) {
    throw new InvalidEventError(field, cell, "is too large for a JSON number to keep its digits. Write it in quotes.");
  }
  return className(classOf(field, cell), decimal);
}

/** A copy of a cell to keep, since a slice of a string keeps its whole chunk of the file alive. V8 copies a short one itself. */
const detached = (cell: string): string => (cell.length < 13 ? cell : Buffer.from(cell, "utf16le").toString("utf16le"));

/** `read`, with its answers for the first 100,000 different cells remembered. */
export function remembering<T>(read: (cell: unknown) => T): (cell: unknown) => T {
  const known = new Map<unknown, T>();
  // Most labels are one character, and an array is far faster than a Map.
  const single = new Array<T | undefined>(128).fill(undefined);
  return (cell) => {
    const code = typeof cell === "string" && cell.length === 1 ? cell.charCodeAt(0) : 128;
    if (code < 128) {
      single[code] ??= read(cell);
      return single[code] as T;
    }
    const answer = known.get(cell);
    if (answer !== undefined || typeof cell === "object") return answer ?? read(cell);
    const copy = typeof cell === "string" ? detached(cell) : cell;
    const fresh = read(copy);
    if (known.size < MAX_REMEMBERED) known.set(copy, fresh);
    return fresh;
  };
}

const YES = /^(true|t|yes|y|1(\.0*)?)$/i;
const NO = /^(false|f|no|n|0(\.0*)?)$/i;

/** Whether a cell says yes. An empty one says no. */
export function isYes(field: string, cell: unknown): boolean {
  const text = cell === undefined || cell === null ? "" : String(cell).trim();
  if (text === "" || NO.test(text) || isMissing(text)) return false;
  if (YES.test(text)) return true;
  throw new InvalidEventError(field, cell, "is not true or false.");
}
