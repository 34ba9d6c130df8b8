import { InvalidEventError } from "../../base/errors.js";
import { checkEvent, sliceKey } from "./fields.js";

/** One array or typed array for each event field, all of one length. Other fields may ride along. */
export interface Batch {
  label?: ArrayLike<unknown> | undefined;
  prediction?: unknown;
  score?: unknown;
  scores?: unknown;
}

/** A column of scores for each class: by class name, or in `classes` order. */
export type ScoreColumns = Readonly<Record<string, ArrayLike<number>>> | readonly ArrayLike<number>[];

type Column = ArrayLike<unknown>;

/** The places of some rows in a batch. */
export type Rows = readonly number[] | Int32Array;

function isColumn(value: unknown): value is Column {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** The columns that may say how many rows a batch has. */
const LEADING = ["label", "prediction", "score", "scores"] as const;

/** Whether a field holds a column for each class, or one model's columns, and is no column itself. */
function isNest(field: string, value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return field === "scores" || ((field === "baseline" || field === "candidate") && !isColumn(value));
}

/** The number of rows. Throws unless those of `fields` that are there, and `label` if it is one, are of one length. */
export function batchLength(batch: Batch, fields: readonly string[]): number {
  checkEvent(batch);
  let first: { field: string; length: number } | undefined;
  const check = (field: string, column: unknown): void => {
    if (!isColumn(column)) throw new InvalidEventError(field, column, "is not an array or a typed array.");
    first ??= { field, length: column.length };
    if (column.length === first.length) return;
    throw new InvalidEventError(field, undefined, `has ${column.length} rows, but ${first.field} has ${first.length}.`);
  };
  const visit = (field: string, value: unknown, path = field): void => {
    if (!isNest(field, value)) check(path, value);
    else if (field === "scores") for (const [name, inner] of Object.entries(value)) check(`${path}.${name}`, inner);
    else
      for (const [name, inner] of Object.entries(value)) if (inner !== undefined) visit(name, inner, `${path}.${name}`);
  };
  const lead = fields.includes("label") ? "label" : (LEADING.find((field) => batch[field] !== undefined) ?? fields[0]);
  for (const field of [lead, ...fields]) {
    const column: unknown = Reflect.get(batch, field);
    if (column !== undefined || field === lead) visit(field, column);
  }
  return first?.length ?? 0;
}

/** `fields` of a batch with `pick` applied to each column, those in a nest too. */
function mapColumns(batch: Batch, fields: readonly string[], pick: (column: Column) => unknown): object {
  const picked: Record<string, unknown> = {};
  for (const field of fields) {
    const column: unknown = Reflect.get(batch, field);
    if (column === undefined) continue;
    if (!isNest(field, column)) picked[field] = pick(column as Column);
    else if (field !== "scores") picked[field] = mapColumns(column, Object.keys(column), pick);
    else if (Array.isArray(column)) picked[field] = column.map(pick);
    else picked[field] = Object.fromEntries(Object.entries(column).map(([name, of]) => [name, pick(of)]));
  }
  return picked;
}

export const isNumeric = (column: unknown): column is Float64Array =>
  ArrayBuffer.isView(column) && !(column instanceof BigInt64Array || column instanceof BigUint64Array);

/** A column as doubles, in which what is not a number is NaN. Undefined for what is no column, or one of bigints. */
export function numbersOf(column: unknown): Float64Array | undefined {
  if (column instanceof Float64Array) return column;
  if (isNumeric(column)) return new Float64Array(column);
  if (!Array.isArray(column)) return undefined;
  const numbers = new Float64Array(column.length);
  for (let i = 0; i < numbers.length; i++) numbers[i] = typeof column[i] === "number" ? column[i] : NaN;
  return numbers;
}

/** Some cells of a column. */
function cellsAt(column: Column, rows: Rows): Column {
  if (column instanceof Float64Array) {
    const numbers = new Float64Array(rows.length);
    for (let i = 0; i < numbers.length; i++) numbers[i] = column[rows[i]];
    return numbers;
  }
  const cells = new Array<unknown>(rows.length).fill(undefined);
  for (let i = 0; i < cells.length; i++) cells[i] = column[rows[i]];
  return cells;
}

/** Some rows of a batch, as another. */
export function pickRows<Columns extends Batch>(batch: Columns, rows: Rows): Columns {
  const fields = Object.keys(batch).filter((field) => Reflect.get(batch, field) !== null);
  return mapColumns(batch, fields, (column) => cellsAt(column, rows)) as Columns;
}

/** A refusal with its row's position; any other error as it is. */
export function atRow(error: unknown, index: number): unknown {
  return error instanceof InvalidEventError
    ? new InvalidEventError(error.field, error.value, error.problem, index, error.code)
    : error;
}

/** What makes an object with a value for each name. A name such as "__proto__" is a key like any other. */
export function objectReader<From>(
  readers: readonly (readonly [string, (from: From) => unknown])[],
): (from: From) => Record<string, unknown> {
  // Copying an object that has the keys is faster than Object.fromEntries.
  const template = Object.fromEntries<unknown>(readers);
  return (from) => {
    const object = { ...template };
    for (let k = 0; k < readers.length; k++) object[readers[k][0]] = readers[k][1](from);
    return object;
  };
}

/** What gives `fields` of a batch's row as an event. */
export function rowReader(batch: Batch, fields: readonly string[]): (index: number) => object {
  type Read = (index: number) => unknown;
  const whole = (read: unknown): Read => {
    if (typeof read === "function") return read as Read;
    if (Array.isArray(read)) return (index) => read.map((each) => each(index));
    return objectReader(Object.entries(read as object).map(([name, inner]) => [name, whole(inner)]));
  };
  return whole(
    mapColumns(
      batch,
      fields,
      (column): Read =>
        (index) =>
          column[index],
    ),
  ) as (index: number) => object;
}

/** Visits each row of a batch as an event, and puts the row's position on any refusal. */
export function eachEvent<Event>(
  batch: Batch,
  fields: readonly string[],
  visit: (event: Event, index: number) => void,
): void {
  const length = batchLength(batch, fields);
  const eventAt = rowReader(batch, fields);
  let index = 0;
  try {
    for (; index < length; index++) visit(eventAt(index) as Event, index);
  } catch (error) {
    throw atRow(error, index);
  }
}

/** The keys of a batch's slices in order of appearance, and each row's place among them. */
export function slicesOfRows(batch: Batch, by: readonly string[]): { keys: string[]; numbers: Int32Array } {
  const numbers = new Int32Array(batchLength(batch, by));
  const eventAt = rowReader(batch, by);
  const lone: Column = (by.length === 1 && Reflect.get(batch, by[0])) || [];
  const known = new Map<string, number>();
  let i = 0;
  try {
    for (; i < numbers.length; i++) {
      const value = lone[i];
      const key = typeof value === "string" ? value : sliceKey(eventAt(i), by);
      numbers[i] = known.get(key) ?? known.set(key, known.size).size - 1;
    }
  } catch (error) {
    throw atRow(error, i);
  }
  return { keys: [...known.keys()], numbers };
}
