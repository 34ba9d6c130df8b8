import { objectReader } from "../accumulators/batch.js";
import { InvalidEventError, show } from "../base/errors.js";
import { className, classReader, listReader, remembering, textOfCell } from "../input/classes.js";
import { numberReader, sniffDecimal } from "../input/numbers.js";
import { timeReader } from "../input/times.js";
import type { Columns } from "./columns.js";
import type { ReadOptions } from "./options.js";
import type { Key, Row } from "./table.js";

/** How one event field is read. It throws `InvalidEventError` for a bad cell. */
export interface FieldReader {
  field: string;
  /** The cell that `read` is given. Without it, that is the whole row. */
  key?: Key;
  read(cell: unknown): unknown;
}

const missing = (field: string): never => {
  throw new InvalidEventError(field, undefined, "is missing.");
};

/** The readers of a file's fields. What the options leave open is told from the `sample` of its first rows. Each field's name starts with `prefix`. */
export function fieldReaders(
  columns: Columns,
  sample: readonly Row[],
  delimiter: string | undefined,
  options: ReadOptions,
  prefix = "",
): FieldReader[] {
  const cellsOf = (...keys: (Key | undefined)[]): unknown[] =>
    keys.flatMap((key) => (key === undefined ? [] : sample.map((row) => row[key])));
  const classColumns = Array.isArray(columns.scores) ? columns.scores : [];
  const decimal =
    options.decimal ??
    sniffDecimal(cellsOf(columns.score, columns.weight, ...classColumns.map(([, key]) => key)), delimiter);
  const numbers = (field: string): ((cell: unknown) => number | undefined) =>
    numberReader(prefix + field, decimal, options.decimal !== undefined);
  const classes = (field: string, absent: (field: string) => undefined): ((cell: unknown) => unknown) => {
    const readClass = classReader(prefix + field, decimal, options.notMissing ?? []);
    const readList = listReader(prefix + field, remembering(readClass));
    if (options.lists) return (cell) => readList(cell) ?? absent(field);
    return remembering((cell) => (Array.isArray(cell) ? readList(cell) : readClass(cell)) ?? absent(field));
  };
  const text = (field: string, cell: unknown): string =>
    cell === null || cell === undefined ? "" : textOfCell(field, cell, decimal);

  const lacking = options.mayBeUnlabelled ? () => undefined : missing;
  const readers: FieldReader[] = [];
  const { label, prediction, score, scores, weight, time, id } = columns;
  if (label !== undefined) readers.push({ field: "label", key: label, read: classes("label", lacking) });
  if (prediction !== undefined)
    readers.push({ field: "prediction", key: prediction, read: classes("prediction", () => undefined) });
  if (score !== undefined) readers.push({ field: "score", key: score, read: numbers("score") });
  if (Array.isArray(scores)) {
    const readAll = objectReader(
      scores.map(([name, key]) => {
        const read = numbers(`the score for ${show(name)}`);
        return [className(name), (row: Row) => read(row[key])];
      }),
    );
    readers.push({ field: "scores", read: (row) => present(readAll(row as Row)) });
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
      return present(Object.fromEntries(Object.entries(cell).map(([name, value]) => [nameOf(name), read(value)])));
    };
    readers.push({ field: "scores", key: scores, read: readAll });
  }
  if (weight !== undefined) {
    const read = numbers("weight");
    readers.push({ field: "weight", key: weight, read: (cell) => read(cell) ?? missing("weight") });
  }
  if (time !== undefined) readers.push({ field: "time", key: time, read: timeReader(cellsOf(time), options) });
  if (id !== undefined) readers.push({ field: "id", key: id, read: (cell) => text("id", cell) || lacking("id") });
  for (const [field, key] of columns.by) readers.push({ field, key, read: remembering((cell) => text(field, cell)) });
  return readers.map((reader) => ({ ...reader, field: prefix + reader.field }));
}

/** Scores by class, or undefined when every one is missing. */
function present(scores: Record<string, unknown>): object | undefined {
  for (const name in scores) if (scores[name] !== undefined) return scores;
  return undefined;
}
