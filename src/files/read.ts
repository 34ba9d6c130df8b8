import { InvalidEventError } from "../accumulators/errors.js";
import { nameOf } from "./bytes.js";
import { type Columns, findColumns } from "./columns.js";
import { type FieldReader, fieldReaders } from "./converter.js";
import { InputError, type Place, rowError } from "./input-error.js";
import { openTable } from "./open.js";
import { checkReadOptions, type Range, type ReadOptions, type Source } from "./options.js";
import { BadRow, draw, type Key, type Row, type Rows, resume } from "./table.js";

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

/** How many rows show a file's decimal mark, date order and unit of time. */
const SAMPLE_ROWS = 1000;

const keysOf = ({ by, scores, ...plain }: Columns): Key[] =>
  [
    ...Object.values(plain),
    ...(Array.isArray(scores) ? scores.map(([, key]) => key) : [scores]),
    ...by.map(([, key]) => key),
  ].filter((key) => key !== undefined);

/** Rows from `from` on, up to the first that is bad or that differs from the rest in having `scores`. */
function convert(
  readers: readonly FieldReader[],
  { rows }: Rows,
  from: number,
): { values: unknown[][]; end: number; fault?: BadRow | InvalidEventError } {
  const values = readers.map(() => new Array<unknown>(Math.min(rows.length - from, 4096)));
  const scores = values[readers.findIndex(({ field }) => field === "scores")] as (object | undefined)[] | undefined;
  const shape = (of: object | undefined): string => JSON.stringify(of && Object.keys(of).sort());
  let firstShape = "";
  let end = from;
  let fault: BadRow | InvalidEventError | undefined;
  try {
    for (; end < rows.length; end++) {
      const row = rows[end];
      if (row instanceof BadRow) {
        fault = row;
        break;
      }
      for (let k = 0; k < readers.length; k++) values[k][end - from] = readers[k].read(row as Row);
      if (!scores) continue;
      if (end === from) firstShape = shape(scores[0]);
      else if (shape(scores[end - from]) !== firstShape) break;
    }
  } catch (error) {
    if (!(error instanceof InvalidEventError)) throw error;
    fault = error;
  }
  for (const column of values) column.length = end - from;
  return { values, end, fault };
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

/** `readBatches`, for the whole source or one of the ranges that its table's `split` gave. */
export async function* readRange<Class>(
  source: Source,
  options: ReadOptions,
  range?: Range,
): AsyncGenerator<FileBatch<Class>> {
  const file = nameOf(source);
  const table = await openTable(source, checkReadOptions(options));
  try {
    const { unit, names, delimiter } = table;
    const columns = findColumns(file, table, options);
    const keys = keysOf(columns);
    const unused = names.filter((name, k) => !keys.includes(delimiter ? k : name));
    const all = table.rows(keys);
    // A live pipe must not be waited on for more than its first rows.
    const enough = typeof source === "string" ? SAMPLE_ROWS : 1;
    // Every range of a text file takes its conventions from the same first rows. Parquet's types need none.
    const sampled =
      range && unit === "row" && columns.time === undefined
        ? []
        : await draw(all, (drawn) => drawn.reduce((rows, chunk) => rows + chunk.rows.length, 0) >= enough);
    const sample = sampled.flatMap(({ rows }) => rows.filter((row) => !(row instanceof BadRow))) as Row[];
    const readers = fieldReaders(columns, sample, delimiter, options);
    const offset = unit === "line" ? range?.start : undefined;

    for await (const chunk of (range && table.rowsIn?.(range, keys)) ?? resume(sampled, all)) {
      for (let from = 0; from < chunk.rows.length; ) {
        const first = from;
        const place = (index: number): Place => ({
          file,
          unit,
          position: chunk.positions[first + index],
          ...(offset ? { offset } : {}),
        });
        const { values, end, fault } = convert(readers, chunk, from);
        if (end > from) yield batchOf(readers, values, place, unused);
        from = fault ? end + 1 : end;
        if (!fault) continue;
        const error =
          fault instanceof BadRow
            ? new InputError(place(end - first), fault.problem, fault.reason)
            : rowError(place(end - first), fault);
        if (!options.onInvalid) throw error;
        options.onInvalid(error);
      }
    }
  } finally {
    await table.close();
  }
}

/**
 * Reads CSV, TSV, JSON Lines, a JSON array or Parquet, plain or gzipped, in batches and no faster than they are taken.
 * With `lists`, give `string[]` as the type argument.
 *
 * @example for await (const { columns } of readBatches("scores.csv", { label: "truth" })) accumulator.addBatch(columns);
 */
export function readBatches<Class = string>(
  source: Source,
  options: ReadOptions = {},
): AsyncGenerator<FileBatch<Class>> {
  return readRange(source, options);
}

/**
 * The same rows one event at a time, for RxJS. Batches are several times faster.
 *
 * @example from(readEvents("scores.csv", { time: "at" })).pipe(windowedMetrics(make, { duration: 3_600_000 }))
 */
export async function* readEvents<Class = string>(
  source: Source,
  options: ReadOptions = {},
): AsyncGenerator<FileEvent<Class>> {
  for await (const batch of readBatches<Class>(source, options)) {
    for (let i = 0; i < batch.length; i++) yield batch.event(i);
  }
}
