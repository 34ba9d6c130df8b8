// A file that is read whole, so that another's rows can be matched with it by id.

import { InvalidEventError } from "../base/errors.js";
import type { FileBatch } from "../files/batches.js";
import { InputError, type Place, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readBatches } from "../files/read.js";
import type { ClassField } from "../input/class-cells.js";
import { sum } from "../metrics/arithmetic.js";
import { IdTable, MAX_IDS, withRoom } from "./id-table.js";
import type { LabelFile } from "./job.js";

/** Something of each of a file's rows, by id. Its entries are numbered from 0. Threads that are sent it share its typed arrays. */
export interface IdFile<Value> {
  ids: IdTable;
  /** Labels are few, so those that are text are kept once each. So is any value that entries in a row share. */
  values: (Value | undefined)[];
  /** Two numbers for each entry, side by side so that one fetch brings both: its place in `values`, and `IdJoin`'s mark. */
  entries: Int32Array;
  /** Each entry's position, and for each file of a folder its first entry. */
  positions: Uint32Array;
  origins: { entry: number; place: Place }[];
  /** The ids of the rows that `ignore` left out, by the field that it named. */
  ignored: Record<ClassField, IdTable>;
  /** The rows that were left out because their id had come before. */
  repeated: number;
}

/** What is kept of each row. */
export interface RowValues<Value> {
  /** What a value is called. */
  noun: string;
  /** The value of an id's first row. */
  keep(batch: FileBatch<unknown>, index: number, entry: number): Value;
  /** Whether a later row of the id says the same. */
  isSame(kept: Value, batch: FileBatch<unknown>, index: number, entry: number): boolean;
}

/** Puts batches into a file. `onDiffering` is told of a row whose id has come with another value. */
function filler<Value>(
  file: IdFile<Value>,
  { keep, isSame }: RowValues<Value>,
  onDiffering: (place: Place, id: string) => void,
): (batch: FileBatch<unknown>) => void {
  const { ids, values, origins } = file;
  const texts = new Map<Value, number>();
  const codeOf = (value: Value): number => {
    if (typeof value !== "string")
      return value === values[values.length - 1] ? values.length - 1 : values.push(value) - 1;
    const known = texts.get(value);
    if (known === undefined) texts.set(value, values.push(value) - 1);
    return known ?? values.length - 1;
  };
  return (batch) => {
    let next = ids.size;
    const place = batch.place(0);
    if (origins.at(-1)?.place.file !== place.file) origins.push({ entry: next, place });
    file.positions = withRoom(file.positions, next + batch.length);
    file.entries = withRoom(file.entries, 2 * (next + batch.length));
    const { positions, entries } = file;
    const numbers = ids.add(batch.ids);
    for (let i = 0; i < numbers.length; i++) {
      if (numbers[i] === next) {
        entries[2 * next] = codeOf(keep(batch, i, next));
        positions[next++] = batch.place(i).position;
      } else if (isSame(values[entries[2 * numbers[i]]] as Value, batch, i, numbers[i])) file.repeated++;
      else onDiffering(batch.place(i), String(batch.ids[i]));
    }
  };
}

/** An id that repeats with the same value counts once. With another, it is a bad row. */
export async function readIdFile<Value>(
  path: string,
  options: ReadOptions,
  rowValues: RowValues<Value>,
): Promise<IdFile<Value>> {
  const { noun } = rowValues;
  const [ids, ignored] = [new IdTable(), { label: new IdTable(), prediction: new IdTable() }];
  const [entries, positions] = [new Int32Array(2), new Uint32Array(0)];
  const file: IdFile<Value> = { ids, values: [undefined], entries, positions, origins: [], ignored, repeated: 0 };
  const put = filler(file, rowValues, (place, id) => {
    const problem = `has another ${noun} further up. If it takes several columns to name a row, give them all to the id option.`;
    const error = rowError(place, new InvalidEventError("id", id, problem));
    if (!options.onInvalid) throw error;
    options.onInvalid(error);
  });
  const checkSize = (): void => {
    const tables = [ids, ignored.label, ignored.prediction];
    if (sum(tables, ({ size }) => size) <= MAX_IDS && !tables.some(({ isOverfull }) => isOverfull)) return;
    throw new InputError(
      path,
      `a file that is matched by id may hold ${MAX_IDS} ${noun}s at most, with 2 GiB of ids. Join the files first.`,
    );
  };
  const onIgnored = (field: ClassField, id = ""): void => {
    ignored[field].add([id]);
    checkSize();
  };
  for await (const batch of readBatches<unknown>(path, { ...options, onIgnored, keepsStored: true })) {
    put(batch);
    checkSize();
  }
  return file;
}

/** A file's labels by id. */
export function readLabels({ file, id }: LabelFile, options: ReadOptions): Promise<IdFile<unknown>> {
  return readIdFile(file, labelColumns(options, id), {
    noun: "label",
    keep: ({ columns }, index) => columns.label[index],
    isSame: (label, { columns }, index) => JSON.stringify(label) === JSON.stringify(columns.label[index]),
  });
}

/** The options for the label file: its ids and labels alone. Its format may differ from the predictions'. */
export function labelColumns(options: ReadOptions, id = options.id): ReadOptions {
  const off = { prediction: false, score: false, scores: false, weight: undefined, time: undefined, by: [] } as const;
  const unset = {
    scoreClasses: undefined,
    optional: undefined,
    candidate: undefined,
    format: undefined,
    delimiter: undefined,
    onProgress: undefined,
  };
  return { ...options, ...off, ...unset, id, optionNames: { id: "labelId" } };
}
