import { InvalidEventError, show } from "../accumulators/errors.js";
import { className, classReader, listReader, remembering, textOfCell } from "./classes.js";
import type { Columns } from "./columns.js";
import { numberReader, sniffDecimal } from "./numbers.js";
import type { DialectOptions } from "./options.js";
import type { Key, Row } from "./table.js";
import { timeReader } from "./times.js";

/** How one event field is read from a row. It throws `InvalidEventError` for a bad cell. */
export interface FieldReader {
  field: string;
  read(row: Row): unknown;
}

const missing = (field: string): never => {
  throw new InvalidEventError(field, undefined, "is missing.");
};

/** The readers of a file's fields. What the options leave open is told from the `sample` of its first rows. */
export function fieldReaders(
  columns: Columns,
  sample: readonly Row[],
  delimiter: string | undefined,
  options: DialectOptions,
): FieldReader[] {
  const cellsOf = (...keys: (Key | undefined)[]): unknown[] =>
    keys.flatMap((key) => (key === undefined ? [] : sample.map((row) => row[key])));
  const classColumns = Array.isArray(columns.scores) ? columns.scores : [];
  const decimal =
    options.decimal ??
    sniffDecimal(cellsOf(columns.score, columns.weight, ...classColumns.map(([, key]) => key)), delimiter);
  const numbers = (field: string): ((cell: unknown) => number | undefined) =>
    numberReader(field, decimal, options.decimal !== undefined);
  const classes = (field: string): ((cell: unknown) => unknown) => {
    const readClass = classReader(field, decimal, options.notMissing ?? []);
    const readList = listReader(field, readClass);
    return options.lists ? readList : (cell) => (Array.isArray(cell) ? readList(cell) : readClass(cell));
  };
  const text = (field: string, cell: unknown): string =>
    cell === null || cell === undefined ? "" : textOfCell(field, cell, decimal);

  const readers: FieldReader[] = [];
  const { label, prediction, score, scores, weight, time, id } = columns;
  if (label !== undefined) {
    const read = classes("label");
    readers.push({ field: "label", read: (row) => read(row[label]) ?? missing("label") });
  }
  if (prediction !== undefined) {
    const read = classes("prediction");
    readers.push({ field: "prediction", read: (row) => read(row[prediction]) });
  }
  if (score !== undefined) {
    const read = numbers("score");
    readers.push({ field: "score", read: (row) => read(row[score]) });
  }
  if (Array.isArray(scores)) {
    const each = scores.map(([name, key]) => ({
      name: className(name),
      key,
      read: numbers(`the score for ${show(name)}`),
    }));
    readers.push({
      field: "scores",
      read: (row) => present(each.map(({ name, key, read }) => [name, read(row[key])])),
    });
  } else if (scores !== undefined) {
    const read = numbers("scores");
    const nameOf = remembering((name) => className(String(name)));
    const readAll = (cell: unknown): unknown => {
      if (typeof cell !== "object" || cell === null) return cell ?? undefined;
      if (Array.isArray(cell))
        throw new InvalidEventError(
          "scores",
          cell,
          "is an array. In a file it must be an object with a score for each class.",
        );
      return present(Object.entries(cell).map(([name, value]) => [nameOf(name), read(value)]));
    };
    readers.push({ field: "scores", read: (row) => readAll(row[scores]) });
  }
  if (weight !== undefined) {
    const read = numbers("weight");
    readers.push({ field: "weight", read: (row) => read(row[weight]) ?? missing("weight") });
  }
  if (time !== undefined) {
    const read = timeReader(cellsOf(time), options);
    readers.push({ field: "time", read: (row) => read(row[time]) });
  }
  if (id !== undefined) readers.push({ field: "id", read: (row) => text("id", row[id]) || missing("id") });
  for (const [field, key] of columns.by) {
    const read = remembering((cell) => text(field, cell));
    readers.push({ field, read: (row) => read(row[key]) });
  }
  return readers;
}

/** Scores by class, or undefined when every one is missing. */
function present(entries: [string, number | undefined][]): object | undefined {
  return entries.some(([, value]) => value !== undefined) ? Object.fromEntries(entries) : undefined;
}
