import { nestedField } from "../../input/nested.js";
import type { Fields } from "./records.js";

/** Finds one field in a record. */
export type Finder = (record: Fields) => unknown;

/** A field with that very name comes before a nested one. */
function finderAt(name: string): Finder {
  const nested = nestedField(name);
  if (!nested) return (record) => record[name];
  return (record) => record[name] ?? nested.inner(record[nested.outer]);
}

/** What finds a field: at the first place that `fields` gives for it which has a value, or else under its own name. */
export function finderOf(field: string, fields: Record<string, string | string[]> = {}): Finder {
  if (!Object.hasOwn(fields, field)) return finderAt(field);
  return [fields[field]]
    .flat()
    .map(finderAt)
    .reduce((first, next) => (record) => first(record) ?? next(record));
}

/** The same for a field of an event, which is not looked for in a place that `fields` gives to another. */
export function eventFinderOf(field: string, fields: Record<string, string | string[]> = {}): Finder {
  const isTaken =
    !Object.hasOwn(fields, field) &&
    [fields.label, fields.prediction, fields.score, fields.scores].flat().includes(field);
  return isTaken ? () => undefined : finderOf(field, fields);
}
