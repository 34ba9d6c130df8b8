// A file's batch, as the columns that an accumulator takes.

import type { BuiltIn } from "../accumulators/tasks.js";
import { InvalidEventError } from "../base/errors.js";
import type { FileBatch } from "../files/batches.js";

type Columns = Partial<FileBatch<unknown>["columns"]>;

/** A batch's columns with these labels, and without the ids, which one model's accumulator does not read. */
export function countedColumns({ columns, length }: FileBatch<unknown>, labels: readonly unknown[]): Columns {
  const { id: _, ...rest } = columns;
  return { ...rest, label: labels.length === length ? (labels as unknown[]) : new Array(length).fill(undefined) };
}

export function rowsWithLabels({ label = [] }: Columns): Int32Array {
  const rows = new Int32Array(label.length + 1);
  let count = 0;
  for (let i = 0; i < label.length; i++) {
    rows[count] = i;
    count += +(label[i] !== undefined);
  }
  return rows.subarray(0, count);
}

/** Adds every row and returns true or, if any is bad, adds none. */
export function takes(accumulator: BuiltIn, columns: Columns): boolean {
  try {
    accumulator.addBatch(columns);
    return true;
  } catch (error) {
    if (error instanceof InvalidEventError) return false;
    throw error;
  }
}
