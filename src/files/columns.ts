import { distance } from "fastest-levenshtein";
import { show, showList } from "../base/errors.js";
import { parsePath } from "../base/path.js";
import { looseName } from "../input/names.js";
import { nestedField } from "../input/nested.js";
import { InputError } from "./input-error.js";
import type { ColumnOptions, ReadOptions } from "./options.js";
import { partitionsOf } from "./partitions.js";
import type { Key, Row, Table } from "./table.js";

const PLAIN_FIELDS = ["label", "prediction", "score", "scoreClasses", "weight", "time"] as const;
const EVENT_FIELDS: readonly string[] = [...PLAIN_FIELDS, "id", "scores", "__proto__"];
/** The fields whose cells name something, and are not read as numbers. */
const NAMING_FIELDS: readonly string[] = ["label", "prediction", "id", "by"];

/** Where a value is in a row. */
export interface Column {
  /** What the options call it. */
  name: string;
  /** The option that names it. */
  option?: string;
  /** Its cell. A partition of a folder has none. */
  key?: Key;
  /** Finds the value in that cell, if it is not the cell itself. */
  inner?(cell: unknown): unknown;
}

/** Where each event field is in a table's rows. */
export interface Columns extends Partial<Record<(typeof PLAIN_FIELDS)[number], Column>> {
  /** One column that holds an object or a list, or a column for each class. */
  scores?: Column | [name: string, Column][];
  id?: Column[];
  unobserved?: Column;
  by: [field: string, Column][];
}

/** A column's value in one row. */
export function valueIn(row: Row, { key, inner }: Column): unknown {
  const cell = key === undefined ? undefined : row[key];
  return inner ? inner(cell) : cell;
}

/** Every column that is read. */
export function allColumns({ by, scores, ...plain }: Columns): Column[] {
  return [
    ...Object.values(plain).flat(),
    ...(Array.isArray(scores) ? scores.map(([, column]) => column) : [scores]),
    ...by.map(([, column]) => column),
  ].filter((column) => column !== undefined);
}

/** The event field for a slice column. One named like an event's own field must not take its place. */
export function sliceField(column: string): string {
  return EVENT_FIELDS.includes(column) ? `${column} column` : column;
}

/** The columns that a `scores` option names. */
export function scoreColumnNames(scores: ColumnOptions["scores"]): string[] {
  return typeof scores === "string" ? [scores] : Object.values(scores || {});
}

/** The column names that the options ask for, with the outer one of each that may be nested. */
export function wantedNames(options: ColumnOptions): string[] {
  const {
    label = "label",
    prediction = "prediction",
    score = "score",
    scores,
    scoreClasses,
    weight,
    time,
    id,
    by,
  } = options;
  const more = options.candidate ? wantedNames({ label: false, ...options.candidate }) : [];
  const own = [label, prediction, score, scoreClasses, weight, time, id, by, scoreColumnNames(scores)]
    .flat()
    .filter((name) => typeof name === "string");
  return [...own, ...own.flatMap((name) => nestedField(name)?.outer ?? []), ...more];
}

/** Looks for a table's columns by name. Each method takes the field that asks. */
export class Finder {
  constructor(
    private readonly file: string,
    private readonly table: Table,
    private readonly optionNames: Readonly<Record<string, string>> = {},
  ) {}

  /** What errors call the option that names a field's column. */
  optionOf(field: string): string {
    return this.optionNames[field] ?? field;
  }

  get listing(): string {
    return `Its columns are ${showList(this.table.names, 40)}.`;
  }

  /** One of the table's own. */
  own(field: string, name: string): Column | undefined {
    const { names } = this.table;
    const where = (test: (column: string) => boolean): number[] =>
      names.flatMap((column, k) => (test(column) ? [k] : []));
    const exact = where((column) => column === name);
    const matches = exact.length > 0 ? exact : where((column) => looseName(column) === looseName(name));
    if (matches.length > 1) {
      const places = matches.map((k) => `#${k + 1}`);
      throw new InputError(
        this.file,
        `columns ${places.join(" and ")} are each named ${show(name)}. Choose by position: set the ${this.optionOf(field)} option to '${places[0]}'.`,
      );
    }
    const index = matches[0] ?? (/^#[1-9]\d*$/.test(name) ? Number(name.slice(1)) - 1 : Infinity);
    return index < names.length ? this.columnAt(field, name, index) : undefined;
  }

  /** One of those, else a part of one, else a partition in the file's path. */
  find(field: string, name: string): Column | undefined {
    const own = this.own(field, name);
    if (own) return own;
    const nested = nestedField(name);
    const outer = nested && this.own(field, nested.outer);
    if (nested && outer) {
      const spell = this.spelling(field, [String(outer.key), ...(parsePath(name) ?? []).slice(1)]);
      return { ...outer, name, inner: spell ? (cell) => spell(nested.inner(cell)) : nested.inner };
    }
    const partition = partitionsOf(this.file).findLast(([key]) => looseName(key) === looseName(name));
    return partition && { name, inner: () => partition[1] };
  }

  /** The same, or an error that lists those that are there. */
  need(field: string, name: string): Column {
    const column = this.find(field, name);
    if (column) return column;
    const { names } = this.table;
    const gap = (other: string): number => distance(looseName(other).slice(0, 200), looseName(name));
    const closest = names.length > 0 ? ` The closest is ${show(names.toSorted((a, b) => gap(a) - gap(b))[0])}.` : "";
    throw new InputError(
      this.file,
      `there is no column ${show(name)} for the ${this.optionOf(field)} option.${closest} ${this.listing}`,
    );
  }

  private columnAt(field: string, name: string, index: number): Column {
    const { names, delimiter } = this.table;
    const key = delimiter ? index : names[index];
    return { name, option: this.optionOf(field), key, inner: this.spelling(field, [names[index]]) };
  }

  private spelling(field: string, path: readonly string[]): Column["inner"] {
    return NAMING_FIELDS.includes(field) ? this.table.spelling?.(path) : undefined;
  }
}

function namedColumns(finder: Finder, options: ColumnOptions): Columns {
  const { id, scores, by = [] } = options;
  const columns: Columns = { by: by.map((name) => [sliceField(name), finder.need("by", name)]) };
  for (const field of PLAIN_FIELDS) {
    const name = options[field] ?? (field === "label" && !options.optional?.includes(field) && field);
    if (name !== false)
      columns[field] = field === "label" && options.mayLackLabels ? finder.find(field, name) : finder.need(field, name);
  }
  if (id !== undefined) columns.id = [id].flat().map((name) => finder.need("id", name));
  if (typeof scores === "string") columns.scores = finder.need("scores", scores);
  else if (scores)
    columns.scores = Object.entries(scores).map(([name, column]) => [name, finder.need("scores", column)]);
  return columns;
}

/** Finds the columns, or throws an error that lists those that are there. */
export function findColumns(file: string, table: Table, options: ReadOptions): Columns {
  const finder = new Finder(file, table, options.optionNames);
  const columns = namedColumns(finder, options);
  // A column that is another field's, as with `label: "prediction"`, is no default.
  const taken = new Set(
    allColumns({ ...columns, by: [], scores: Array.isArray(columns.scores) ? undefined : columns.scores }).map(
      ({ key }) => key,
    ),
  );
  const unlessTaken = (column: Column | undefined): Column | undefined => (taken.has(column?.key) ? undefined : column);
  // In JSON, a field may first appear far down the file.
  const later = (field: string): Column | undefined =>
    table.open ? unlessTaken({ name: field, key: field }) : undefined;
  for (const field of options.optional?.filter((each) => each === "unobserved" || options[each] === undefined) ?? []) {
    const column = unlessTaken(finder.own(field, field)) ?? (field === "time" ? undefined : later(field));
    if (field === "id") columns.id = column && [column];
    else columns[field] = column;
  }
  const mayHaveScores =
    !table.delimiter || (options.classes ?? options.scoreClasses) !== undefined || options.sparseScores;
  const defaults = (["prediction", "score", "scores"] as const).filter(
    (field) => options[field] === undefined && (field !== "scores" || mayHaveScores),
  );
  for (const field of defaults) columns[field] = unlessTaken(finder.own(field, field));
  if (defaults.length > 0 && !(columns.prediction ?? columns.score ?? columns.scores)) {
    const wanted = defaults.filter((field) => field !== "scores");
    if (wanted.length === 1) finder.need(wanted[0], wanted[0]);
    throw new InputError(
      file,
      `there is no column "prediction" or "score". Name one with the ${finder.optionOf("prediction")} option or the ${finder.optionOf("score")} option. ${finder.listing}`,
      undefined,
      "no-predictions",
    );
  }
  for (const field of defaults) columns[field] ??= later(field);
  return columns;
}

/** Throws if the first rows have a nested column's outer field, and none has the part of it that is named. */
export function checkNested(file: string, columns: readonly Column[], sample: readonly Row[]): void {
  for (const column of columns) {
    const { name, option, key, inner } = column;
    const rows = key === undefined || !inner ? [] : sample.filter((row) => (row[key] ?? "") !== "");
    if (key !== undefined && rows.length > 0 && rows.every((row) => valueIn(row, column) === undefined))
      throw new InputError(
        file,
        `there is no field ${show(name)} for the ${option} option. Where it should be is ${show(rows[0][key])}.`,
      );
  }
}
