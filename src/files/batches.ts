import { numbersOf, objectReader } from "../accumulators/shared/batch.js";
import { InvalidEventError, unlessRefused } from "../base/errors.js";
import { present } from "../input/score-cells.js";
import { LATEST } from "../input/times.js";
import type { ClassReaders, FieldReader } from "./converter.js";
import { InputError, type Place, rowError } from "./input-error.js";
import { BadRow, type Row, type Rows } from "./table.js";

/** One row as an event. Which fields it has depends on the columns; slice columns add theirs. */
export interface FileEvent<Class = string> {
  label: Class;
  prediction?: Class;
  score?: number;
  scores?: Record<string, number>;
  weight?: number;
  time?: number;
  id?: string;
  /** @internal */
  unobserved?: true;
}

/** Some rows of a file. */
export interface FileBatch<Class = string> {
  length: number;
  /** An array for each field that was read, as `addBatch` takes them. */
  columns: {
    label: Class[];
    prediction?: (Class | undefined)[];
    score?: (number | undefined)[];
    scores?: Record<string, number[]>;
    weight?: number[];
    time?: number[];
    id?: string[];
  };
  /** One row as an event. */
  event(index: number): FileEvent<Class>;
  /** Where that row is in the file. */
  place(index: number): Place;
  /** @internal `columns.id` or, in its place under `keepsStored`, whole numbers. */
  ids: readonly (string | number | undefined)[];
  /** @internal The file's columns that no field uses. */
  unused: string[];
}

/** What is first found wrong with each bad row, by its index. */
type Faults = Map<number, BadRow | InvalidEventError>;

function badRows(chunk: Rows): Faults {
  const faults: Faults = new Map();
  const rows = chunk.columns ? [] : chunk.rows;
  for (let i = 0; i < rows.length; i++) if (rows[i] instanceof BadRow) faults.set(i, rows[i] as BadRow);
  return faults;
}

/** The largest number that each kind of reader keeps. */
const LARGEST = { finite: Number.MAX_VALUE, whole: Number.MAX_SAFE_INTEGER, timestamps: LATEST };

function areKept(numbers: Float64Array, keeps: keyof typeof LARGEST): boolean {
  const [largest, isWhole] = [LARGEST[keeps], keeps === "whole"];
  for (let i = 0; i < numbers.length; i++)
    if (!(Math.abs(numbers[i]) <= largest) || (isWhole && Math.floor(numbers[i]) !== numbers[i])) return false;
  return true;
}

/** A column's values, if its cells are stored together and need no reading one by one. */
function atOnce(cells: ArrayLike<unknown>, isTimestamp: boolean, reader: FieldReader): unknown[] | undefined {
  const { read, keeps, isName, staysTyped } = reader;
  if (isTimestamp !== (keeps === "timestamps")) return undefined;
  if (!keeps) return isName ? namesOf(cells, read) : undefined;
  if (cells instanceof Int32Array && keeps === "whole" && staysTyped) return cells as object as unknown[];
  const numbers = numbersOf(cells);
  if (!numbers || !areKept(numbers, keeps)) return undefined;
  return staysTyped ? (numbers as object as unknown[]) : plainArrayOf(numbers);
}

/** An array that has held only numbers keeps them unboxed. */
function plainArrayOf(numbers: Float64Array): number[] {
  const array = new Array<number>(numbers.length);
  for (let i = 0; i < array.length; i++) array[i] = numbers[i];
  return array;
}

/** Undefined unless every cell is a good name. Each different one is read once, and most are whole numbers under 128. */
function namesOf(cells: ArrayLike<unknown>, read: FieldReader["read"]): unknown[] | undefined {
  const [ofCode, ofText] = [new Array<unknown>(128).fill(undefined), new Map<string, unknown>()];
  const nameOf = (cell: unknown): unknown => unlessRefused(() => read(cell));
  const names = new Array<unknown>(cells.length).fill(undefined);
  for (let i = 0; i < names.length; i++) {
    const cell = cells[i];
    let name: unknown;
    if (typeof cell === "string") name = ofText.get(cell) ?? ofText.set(cell, nameOf(cell)).get(cell);
    else if (typeof cell === "number" && (cell & 127) === cell) {
      ofCode[cell & 127] ??= nameOf(cell);
      name = ofCode[cell & 127];
    }
    if (name === undefined) return undefined;
    names[i] = name;
  }
  return names;
}

/** One value of every row. Going a column at a time keeps this loop small, and it runs for every cell of a file. */
function columnOf(chunk: Rows, reader: FieldReader, faults: Faults): unknown[] {
  const { key, read } = reader;
  const stored = key === undefined ? undefined : chunk.columns?.get(key);
  const isTimestamp = key !== undefined && chunk.timestamps?.has(key) === true;
  const whole = stored && atOnce(stored, isTimestamp, reader);
  if (whole) return whole;
  const cells = isTimestamp ? undefined : stored;
  const rows = cells ? [] : (chunk.rows as Row[]);
  const column = new Array<unknown>(chunk.positions.length);
  for (let i = 0; i < column.length; i++) {
    if (faults.size > 0 && faults.has(i)) continue;
    try {
      column[i] = read(cells ? cells[i] : key === undefined ? rows[i] : rows[i][key]);
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      faults.set(i, error);
    }
  }
  return column;
}

/** The first row from `from` up to `to` whose `scores` are for other classes than the first's; else `to`. */
function endOfShape(scores: readonly unknown[], from: number, to: number): number {
  const first = scores[from];
  const names = Object.keys(first ?? {});
  const isAlike = (other: unknown): boolean =>
    first && other && typeof first === "object" && typeof other === "object"
      ? Object.keys(other).length === names.length && names.every((name) => Object.hasOwn(other, name))
      : other === first;
  let end = from + 1;
  while (end < to && isAlike(scores[end])) end++;
  return end;
}

/** A field's value in each row or, for one that is read class by class, each class's. */
type Values = unknown[] | Map<string, unknown[]>;

function valuesOf(chunk: Rows, reader: FieldReader | ClassReaders, faults: Faults): Values {
  if (!("byClass" in reader)) return columnOf(chunk, reader, faults);
  const byClass = new Map(reader.byClass.map((each) => [each.field, columnOf(chunk, each, faults)]));
  // Rows that lack some scores are rare, and go the general way.
  if (byClass.size > 0 && ![...byClass.values()].some((column) => column.includes(undefined))) return byClass;
  const scoresAt = rowReader(byClass);
  return chunk.positions.map((_, i) => present(scoresAt(i)));
}

const rowReader = (byClass: Map<string, unknown[]>): ((index: number) => Record<string, unknown>) =>
  objectReader(Array.from(byClass, ([name, column]) => [name, (index: number) => column[index]]));

function sliceOf(values: Values, from: number, to: number): Values {
  if (!(values instanceof Map)) return values.slice(from, to);
  return new Map(Array.from(values, ([name, column]) => [name, column.slice(from, to)]));
}

/** Scores as a column for each class. Every row has the first one's classes. */
function scoreColumns(values: Values | undefined): object | undefined {
  if (values instanceof Map) return Object.fromEntries(values);
  const scores = values as (Record<string, number> | undefined)[] | undefined;
  return (
    scores?.[0] && Object.fromEntries(Object.keys(scores[0]).map((name) => [name, scores.map((row) => row?.[name])]))
  );
}

function eventReader<Class>(fields: readonly string[], values: Values[]): (index: number) => FileEvent<Class> {
  const makers = values.map((each, k): ((index: number) => unknown) | undefined => {
    if (each instanceof Map) return rowReader(each);
    return fields[k] === "id" && typeof each[0] === "number" ? (index) => String(each[index]) : undefined;
  });
  return (index) => {
    const own: Record<string, unknown> = {};
    for (let k = 0; k < fields.length; k++) {
      const value = makers[k]?.(index) ?? (values[k] as unknown[])[index];
      if (value !== undefined) own[fields[k]] = value;
    }
    return own as unknown as FileEvent<Class>;
  };
}

function batchOf<Class>(
  fields: readonly string[],
  values: Values[],
  rest: Pick<FileBatch, "length" | "place" | "unused">,
): FileBatch<Class> {
  const columns: Record<string, unknown> = Object.fromEntries(fields.map((field, k) => [field, values[k]]));
  columns.scores = scoreColumns(columns.scores as Values | undefined);
  const ids = (columns.id ?? []) as FileBatch["ids"];
  if (typeof ids[0] === "number") delete columns.id;
  return {
    length: rest.length,
    columns: columns as FileBatch<Class>["columns"],
    ids,
    event: eventReader(fields, values),
    place: rest.place,
    unused: rest.unused,
  };
}

/** Some rows, in order, as batches and as the errors of the bad rows between them. */
export function* batchesOf<Class>(
  readers: readonly (FieldReader | ClassReaders)[],
  chunk: Rows,
  place: (row: number) => Place,
  unused: string[],
): Generator<FileBatch<Class> | InputError> {
  const { length } = chunk.positions;
  const faults = badRows(chunk);
  const fields = readers.map(({ field }) => field);
  const values = readers.map((reader) => valuesOf(chunk, reader, faults));
  const scores = values[fields.indexOf("scores")];
  let next = 0;
  for (const bad of [...faults.keys(), length].sort((a, b) => a - b)) {
    while (next < bad) {
      const from = next;
      next = Array.isArray(scores) ? endOfShape(scores, from, bad) : bad;
      const some = next - from === length ? values : values.map((each) => sliceOf(each, from, next));
      yield batchOf(fields, some, { length: next - from, place: (index) => place(from + index), unused });
    }
    const fault = faults.get(next++);
    if (fault instanceof BadRow) yield new InputError(place(bad), fault.problem, fault.reason);
    else if (fault) yield rowError(place(bad), fault);
  }
}
