import { distance } from "fastest-levenshtein";
import { show, showList } from "../base/errors.js";
import { looseName } from "../input/names.js";
import { InputError } from "./input-error.js";
import type { ColumnOptions } from "./options.js";
import type { Key, Table } from "./table.js";

const PLAIN_FIELDS = ["label", "prediction", "score", "weight", "time", "id"] as const;
const EVENT_FIELDS: readonly string[] = [...PLAIN_FIELDS, "scores", "__proto__"];

/** Where each event field is in a table's rows. */
export interface Columns extends Partial<Record<(typeof PLAIN_FIELDS)[number], Key>> {
  /** One column that holds an object, or a column for each class. */
  scores?: Key | [name: string, key: Key][];
  by: [field: string, key: Key][];
}

/** The event field for a slice column. One named like an event's own field must not take its place. */
export function sliceField(column: string): string {
  return EVENT_FIELDS.includes(column) ? `${column} column` : column;
}

/** The column names that the options ask for. */
export function wantedNames(options: ColumnOptions): string[] {
  const { label = "label", prediction = "prediction", score = "score", scores, weight, time, id, by = [] } = options;
  const more = options.candidate ? wantedNames({ label: false, ...options.candidate }) : [];
  return [label, prediction, score, weight, time, id, ...by, ...Object.values(scores || {}), ...more].filter(
    (name) => typeof name === "string",
  );
}

/** Finds the columns, or throws an error that lists those that are there. `optionOf` names a field's option in it. */
export function findColumns(
  file: string,
  table: Table,
  options: ColumnOptions,
  optionOf = (field: string): string => field,
): Columns {
  const { names } = table;
  const found = `Its columns are ${showList(names, 40)}.`;
  const keyAt = (index: number): Key => (table.delimiter ? index : names[index]);
  const find = (option: string, name: string): Key | undefined => {
    const where = (test: (column: string) => boolean): number[] =>
      names.flatMap((column, k) => (test(column) ? [k] : []));
    const exact = where((column) => column === name);
    const matches = exact.length > 0 ? exact : where((column) => looseName(column) === looseName(name));
    if (matches.length > 1) {
      const places = matches.map((k) => `#${k + 1}`);
      throw new InputError(
        file,
        `columns ${places.join(" and ")} are each named ${show(name)}. Choose by position: set the ${optionOf(option)} option to '${places[0]}'.`,
      );
    }
    const index = matches[0] ?? (/^#[1-9]\d*$/.test(name) ? Number(name.slice(1)) - 1 : Infinity);
    return index < names.length ? keyAt(index) : undefined;
  };
  const need = (option: string, name: string): Key => {
    const key = find(option, name);
    if (key !== undefined) return key;
    const gap = (column: string): number => distance(looseName(column).slice(0, 200), looseName(name));
    const closest = names.length > 0 ? ` The closest is ${show(names.toSorted((a, b) => gap(a) - gap(b))[0])}.` : "";
    throw new InputError(
      file,
      `there is no column ${show(name)} for the ${optionOf(option)} option.${closest} ${found}`,
    );
  };

  const columns: Columns = { by: (options.by ?? []).map((name) => [sliceField(name), need("by", name)]) };
  for (const field of PLAIN_FIELDS) {
    const name = options[field] ?? (field === "label" && !options.mayBeUnlabelled && field);
    if (name !== false) columns[field] = (field === "label" && options.mayLackLabels ? find : need)(field, name);
  }
  if (options.scores)
    columns.scores = Object.entries(options.scores).map(([name, column]) => [name, need("scores", column)]);
  const taken = new Set(Object.values(columns));
  for (const field of options.mayBeUnlabelled ? (["label", "time", "id"] as const) : []) {
    // In JSON, a field may first appear far down the file.
    const key = options[field] === undefined && (find(field, field) ?? (table.open && field !== "time" && field));
    if (key !== false && !taken.has(key)) columns[field] = key;
  }
  const defaults = (["prediction", "score", "scores"] as const).filter(
    (field) => options[field] === undefined && (field !== "scores" || !table.delimiter),
  );
  for (const field of defaults) {
    const key = find(field, field);
    // A column that is another field's, as with `label: "prediction"`, is no default.
    if (!taken.has(key)) columns[field] = key;
  }
  if (defaults.length > 0 && [columns.prediction, columns.score, columns.scores].every((key) => key === undefined)) {
    const wanted = defaults.filter((field) => field !== "scores");
    if (wanted.length === 1) need(wanted[0], wanted[0]);
    throw new InputError(
      file,
      `there is no column "prediction" or "score". Name one with the prediction option or the score option. ${found}`,
    );
  }
  if (table.open) for (const field of defaults) if (!taken.has(field)) columns[field] ??= field;
  return columns;
}
