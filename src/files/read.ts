import { batchesOf, type FileBatch, type FileEvent } from "./batches.js";
import { nameOf } from "./bytes.js";
import { type Columns, findColumns } from "./columns.js";
import { fieldReaders } from "./converter.js";
import { InputError, type Place } from "./input-error.js";
import { openTable } from "./open.js";
import { checkReadOptions, type Range, type ReadOptions, type Source } from "./options.js";
import { BadRow, draw, type Key, type Row, resume } from "./table.js";

/** How many rows show a file's decimal mark, date order and unit of time. */
const SAMPLE_ROWS = 1000;

const keysOf = ({ by, scores, ...plain }: Columns): Key[] =>
  [
    ...Object.values(plain),
    ...(Array.isArray(scores) ? scores.map(([, key]) => key) : [scores]),
    ...by.map(([, key]) => key),
  ].filter((key) => key !== undefined);

const candidateOption = (field: string): string => `candidate${field[0].toUpperCase()}${field.slice(1)}`;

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
    const candidate =
      options.candidate && findColumns(file, table, { label: false, ...options.candidate }, candidateOption);
    const keys = [...new Set([columns, candidate].flatMap((each) => (each ? keysOf(each) : [])))];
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
    const readers = [
      ...fieldReaders(columns, sample, delimiter, options),
      ...(candidate ? fieldReaders(candidate, sample, delimiter, options, "candidate.") : []),
    ];
    const offset = unit === "line" ? range?.start : undefined;

    for await (const chunk of (range && table.rowsIn?.(range, keys)) ?? resume(sampled, all)) {
      const place = (row: number): Place => ({
        file,
        unit,
        position: chunk.positions[row],
        ...(offset ? { offset } : {}),
      });
      for (const item of batchesOf<Class>(readers, chunk.rows, place, unused)) {
        if (!(item instanceof InputError)) yield item;
        else if (options.onInvalid) options.onInvalid(item);
        else throw item;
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
