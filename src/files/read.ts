import { batchesOf, type FileBatch, type FileEvent } from "./batches.js";
import { nameOf } from "./bytes.js";
import { allColumns, checkNested, findColumns } from "./columns.js";
import { Converter } from "./converter.js";
import { filesAt } from "./data-files.js";
import { InputError, type Place } from "./input-error.js";
import { openTable } from "./open.js";
import { checkReadOptions, type Range, type ReadOptions, type Source } from "./options.js";
import { checkScoreLists } from "./score-lists.js";
import { BadRow, draw, type Row, type Rows, resume } from "./table.js";

/** How many rows show a file's decimal mark, date order and unit of time. */
const SAMPLE_ROWS = 1000;

/** The options of the model, and of its candidate if that is in the same file. */
function modelsIn(options: ReadOptions): ReadOptions[] {
  const shared = {
    label: false,
    weight: undefined,
    time: undefined,
    id: undefined,
    by: [],
    optional: undefined,
    scoreClasses: undefined,
  } as const;
  return options.candidate ? [options, { ...options, ...shared, ...options.candidate }] : [options];
}

/** Some rows, less those that `ignore` leaves out. */
function* keptRows(chunk: Rows, models: readonly Converter[], options: ReadOptions): Generator<Rows> {
  if (!options.ignore?.length) return yield chunk;
  let kept: Rows = { rows: [], positions: [] };
  for (const [i, row] of chunk.rows.entries()) {
    const field =
      row instanceof BadRow ? undefined : (models[0].whyIgnored(row as Row) ?? models[1]?.whyIgnored(row as Row));
    if (field === undefined) {
      kept.rows.push(row);
      kept.positions.push(chunk.positions[i]);
      continue;
    }
    if (options.isInStep) {
      yield kept;
      kept = { rows: [], positions: [] };
    }
    options.onIgnored?.(field, models[0].idOf(row as Row));
  }
  yield kept;
}

function* batchesIn<Class>(
  items: Iterable<FileBatch<Class> | InputError>,
  { onInvalid }: ReadOptions,
): Generator<FileBatch<Class>> {
  for (const item of items) {
    if (!(item instanceof InputError)) yield item;
    else if (onInvalid) onInvalid(item);
    else throw item;
  }
}

/** `readBatches`, for one whole file or one of the ranges that its table's `split` gave. */
export async function* readRange<Class>(
  source: Source,
  options: ReadOptions,
  range?: Range,
): AsyncGenerator<FileBatch<Class>> {
  const file = nameOf(source);
  const table = await openTable(source, checkReadOptions(options));
  try {
    const { unit, names, delimiter } = table;
    const own = modelsIn(options);
    const models = own.map((each) => findColumns(file, table, each));
    const columns = models.flatMap(allColumns);
    const keys = [...new Set(columns.flatMap(({ key }) => key ?? []))];
    const unused = names.filter((name, k) => !keys.includes(delimiter ? k : name));
    const all = table.rows(keys);
    // A live pipe must not be waited on for more than its first rows.
    const enough = typeof source === "string" ? SAMPLE_ROWS : 1;
    // Every range of a text file takes its conventions from the same first rows. Parquet's types need none.
    const needsSample =
      !range ||
      unit !== "row" ||
      models[0].time ||
      (range.start === 0 && (models[0].scores || columns.some(({ inner }) => inner)));
    const sampled = needsSample
      ? await draw(all, (drawn) => drawn.reduce((rows, chunk) => rows + chunk.positions.length, 0) >= enough)
      : [];
    const sample = sampled.flatMap(({ rows }) => rows.filter((row) => !(row instanceof BadRow))) as Row[];
    checkNested(file, columns, sample);
    for (const [k, each] of models.entries()) await checkScoreLists(file, table, each, sample, own[k]);
    const converters = models.map(
      (each, k) => new Converter(each, sample, delimiter, own[k], k > 0 ? "candidate." : ""),
    );
    const readers = converters.flatMap((converter) => converter.readers());
    const offset = unit === "line" ? range?.start : undefined;
    const placeOf = (position: number): Place => (offset ? { file, unit, position, offset } : { file, unit, position });

    for await (const chunk of (range && table.rowsIn?.(range, keys)) ?? resume(sampled, all)) {
      for (const line of chunk.swallowed ?? []) options.onSwallowed?.(placeOf(line));
      for (const kept of keptRows(chunk, converters, options)) {
        const items = batchesOf<Class>(readers, kept, (row) => placeOf(kept.positions[row]), unused);
        for (const batch of batchesIn(items, options)) yield batch;
      }
    }
  } finally {
    await table.close();
  }
}

/**
 * Reads CSV, TSV, JSON Lines, a JSON array or Parquet, plain or gzipped, in batches and no faster than they are taken.
 * A folder is read as its data files, in order. With `lists`, give `string[]` as the type argument.
 *
 * @example for await (const { columns } of readBatches("scores.csv", { label: "truth" })) accumulator.addBatch(columns);
 */
export async function* readBatches<Class = string>(
  source: Source,
  options: ReadOptions = {},
): AsyncGenerator<FileBatch<Class>> {
  checkReadOptions(options);
  for (const file of typeof source === "string" ? await filesAt(source) : [source]) yield* readRange(file, options);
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
