import { InvalidEventError } from "../base/errors.js";
import type { FieldReader } from "./converter.js";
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
  /** @internal The file's columns that no field uses. */
  unused: string[];
}

/** What is first found wrong with each bad row, by its index. */
type Faults = Map<number, BadRow | InvalidEventError>;

function badRows(rows: Rows["rows"]): Faults {
  const faults: Faults = new Map();
  for (let i = 0; i < rows.length; i++) if (rows[i] instanceof BadRow) faults.set(i, rows[i] as BadRow);
  return faults;
}

/** One field of every row. Going a column at a time keeps this loop small, and it runs for every cell of a file. */
function columnOf(rows: readonly Row[], { key, read }: FieldReader, faults: Faults): unknown[] {
  const column = new Array<unknown>(rows.length);
  for (let i = 0; i < rows.length; i++) {
    if (faults.size > 0 && faults.has(i)) continue;
    try {
      column[i] = read(key === undefined ? rows[i] : rows[i][key]);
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

function batchOf<Class>(
  readers: readonly FieldReader[],
  values: unknown[][],
  place: (index: number) => Place,
  unused: string[],
): FileBatch<Class> {
  const columns: Record<string, unknown> = Object.fromEntries(readers.map(({ field }, k) => [field, values[k]]));
  const scores = columns.scores as (Record<string, number> | undefined)[] | undefined;
  columns.scores =
    scores?.[0] && Object.fromEntries(Object.keys(scores[0]).map((name) => [name, scores.map((row) => row?.[name])]));
  const event = (index: number): FileEvent<Class> => {
    const fields: Record<string, unknown> = {};
    for (let k = 0; k < readers.length; k++)
      if (values[k][index] !== undefined) fields[readers[k].field] = values[k][index];
    return fields as unknown as FileEvent<Class>;
  };
  return { length: values[0].length, columns: columns as FileBatch<Class>["columns"], event, place, unused };
}

/** Some rows, in order, as batches and as the errors of the bad rows between them. */
export function* batchesOf<Class>(
  readers: readonly FieldReader[],
  rows: Rows["rows"],
  place: (row: number) => Place,
  unused: string[],
): Generator<FileBatch<Class> | InputError> {
  const faults = badRows(rows);
  const values = readers.map((reader) => columnOf(rows as Row[], reader, faults));
  const scores = values.find((_, k) => readers[k].field === "scores");
  let next = 0;
  for (const bad of [...faults.keys(), rows.length].sort((a, b) => a - b)) {
    while (next < bad) {
      const from = next;
      next = scores ? endOfShape(scores, from, bad) : bad;
      const some = next - from === rows.length ? values : values.map((column) => column.slice(from, next));
      yield batchOf(readers, some, (index) => place(from + index), unused);
    }
    const fault = faults.get(next++);
    if (fault instanceof BadRow) yield new InputError(place(bad), fault.problem, fault.reason);
    else if (fault) yield rowError(place(bad), fault);
  }
}
