// A comparison deals rows with no id out to its groups in turn, so its intervals would follow the order of the file.

import { hashOf } from "../accumulators/paired/grouping.js";
import { type BuiltIn, maker } from "../accumulators/tasks.js";
import type { FileEvent } from "../files/batches.js";
import type { Job } from "./job.js";

/** Up to this many rows, their order makes no difference. */
export const MAX_HELD_ROWS = 100_000;
/** A row with more class scores than this takes too much room to hold, and is unlike enough to be its own id. */
const MAX_HELD_SCORES = 32;

type Row = FileEvent<unknown> & { candidate?: Pick<FileEvent<unknown>, "scores"> };

/** Whether a job compares rows that have no id. */
export const dealsRows = ({ recipe, read }: Job): boolean => recipe.paired !== undefined && read.id === undefined;

/** Holds the rows of a small input, so that they can be counted again in an order that depends on them alone. */
export class HeldRows {
  private rows: Row[] | undefined = [];
  private count = 0;

  /** Call it before a row is first counted, since it may give the row an id. */
  prepare(row: Row): void {
    if (++this.count > MAX_HELD_ROWS) this.rows = undefined;
    else if (Object.keys(row.scores ?? row.candidate?.scores ?? {}).length > MAX_HELD_SCORES) {
      row.id = JSON.stringify(row);
      this.rows = undefined;
    }
  }

  /** Takes a row that has counted. */
  hold(row: Row): void {
    this.rows?.push(row);
  }

  /**
   * The rows, sorted and then shuffled; undefined if they were not all held. Sorted rows would make the groups too
   * alike. The seed is from the rows, or shards that are merged later would all have been dealt the same way.
   */
  shuffled(): Row[] | undefined {
    const sorted = this.rows
      ?.map((row) => ({ row, text: JSON.stringify(row) }))
      .sort((a, b) => (a.text < b.text ? -1 : +(a.text > b.text)));
    const seed = sorted?.reduce((sum, { text }) => sum + hashOf(text), 0);
    return sorted
      ?.map(({ row }, place) => ({ row, key: hashOf(`${seed} ${place}`) }))
      .sort((a, b) => a.key - b.key)
      .map(({ row }) => row);
  }
}

/** With at most so many rows, and classes, a report can afford to leave out one row at a time. */
const EXACT = { rows: 1000, classes: 10 };

/** A few rows with a group for each, so that their intervals owe nothing to how they were dealt. Undefined for more. */
export function inOwnGroups({ recipe }: Job, rows: readonly Row[], classes: number): BuiltIn | undefined {
  if (rows.length > EXACT.rows || classes > EXACT.classes || recipe.paired?.cluster !== undefined) return undefined;
  const accumulator = maker({ ...recipe, paired: { groups: EXACT.rows } })();
  for (const row of rows) accumulator.add(row);
  return accumulator;
}
