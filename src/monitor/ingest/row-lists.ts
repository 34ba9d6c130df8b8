import { InvalidEventError } from "../../base/errors.js";
import { sum } from "../../metrics/arithmetic.js";
import { finderOf } from "./field-finder.js";
import type { Fields } from "./records.js";

// KServe and Seldon log a whole request as one record, with a list that has an item for each of its rows.

/** A path that takes the first row of such a list, as the list's own path. */
const FIRST_ROW = /^(.*\b(?:predictions|ndarray))\[0\]/;
/** A path into a tensor, as the tensor's own path. Its `shape` starts with the number of rows. */
const IN_TENSOR = /^(.*\b(?:outputs\[\d+\]|tensor))\.(?:data|values)\b(\[0\])?/;

/** Whether a list is one row's answer after all: its ranked classes, or its probabilities. */
function isOneRow(items: unknown[]): boolean {
  if (items.every((item) => typeof item === "number")) return Math.abs(sum(items, (item) => item) - 1) < 1e-3;
  return !items.every(Array.isArray) || typeof items[0][0] === "string";
}

function rowCounter(path: string): ((record: Fields) => number) | undefined {
  const [, list] = FIRST_ROW.exec(path) ?? [];
  const [, tensor, isFirst] = IN_TENSOR.exec(path) ?? [];
  if (list === undefined && tensor === undefined) return undefined;
  const find = finderOf(list ?? `${tensor}.shape`);
  return (record) => {
    const items = find(record);
    if (!Array.isArray(items) || items.length === 0) return 1;
    if (list !== undefined) return isOneRow(items) ? 1 : items.length;
    return items.length > 1 || isFirst ? Number(items[0]) : 1;
  };
}

/** What throws for a record with several rows, of which a model's `fields` would read only the first. */
export function oneRowCheck({
  score = [],
  scores = [],
  prediction = [],
}: Record<string, string | string[]> = {}): (record: Fields) => void {
  const counters = [score, scores, prediction].flat().flatMap((path) => {
    const count = rowCounter(path);
    return count ? [{ path, count }] : [];
  });
  return (record) => {
    for (const { path, count } of counters) {
      const rows = count(record);
      if (rows > 1)
        throw new InvalidEventError("the field", path, `reads one of this record's ${rows} rows. ${ONE_EVENT_A_ROW}`);
    }
  };
}

export const ONE_EVENT_A_ROW = 'Send each row as an event with an id of its own, such as "request-7/0".';
