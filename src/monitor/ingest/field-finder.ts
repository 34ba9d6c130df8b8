import { nestedField } from "../../input/nested.js";
import { EVENT_FIELDS } from "../config/reading.js";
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

/** What gives an event under the usual names. A field is not looked for in a place that `fields` gives to another. */
export function renamerOf(fields?: Record<string, string | string[]>): (record: Fields) => Fields {
  if (!fields) return (record) => record;
  const taken = [fields.label, fields.prediction, fields.score, fields.scores].flat();
  const names = EVENT_FIELDS.filter((field) => Object.hasOwn(fields, field) || !taken.includes(field));
  const finders = names.map((field) => finderOf(field, fields));
  return (record) => {
    const event: Fields = {};
    for (let k = 0; k < names.length; k++) event[names[k]] = finders[k](record);
    return event;
  };
}
