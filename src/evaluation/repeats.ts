// Rows whose id has come before.

import { hashOf } from "../accumulators/paired/grouping.js";
import type { FileEvent } from "../files/batches.js";
import { InputError, type Place } from "../files/input-error.js";
import { detached } from "../input/classes.js";

/** The most ids that are held in memory, to match rows or to count each once. */
export const MAX_IDS = 10_000_000;

/** The rows that were left out because their id had come before. */
export interface Repeats {
  repeated: number;
  /** Those that say something else than the first, and the id of one. */
  differing: number;
  differingId?: string;
}

/** A hash of a row less its time, which a retry may change. */
export const markOf = ({ time: _, ...row }: FileEvent<unknown>): number => hashOf(JSON.stringify(row));

/** Counts a row whose id first came with the mark `first`. */
export function countRepeat(repeats: Repeats, row: FileEvent<unknown>, first: number): void {
  repeats.repeated++;
  if (markOf(row) === first) return;
  repeats.differing++;
  repeats.differingId ??= row.id;
}

/** Lets each id of an input through once. */
export class SeenIds {
  readonly repeats: Repeats = { repeated: 0, differing: 0 };
  private readonly marks = new Map<string, number>();

  isNew(row: FileEvent<unknown>, place: () => Place): boolean {
    const { id = "" } = row;
    const first = this.marks.get(id);
    if (first !== undefined) countRepeat(this.repeats, row, first);
    else if (this.marks.size < MAX_IDS) this.marks.set(detached(id), markOf(row));
    else
      throw new InputError(
        place(),
        `the id option can count ${MAX_IDS} ids once each, at most. Drop the repeats first.`,
      );
    return first === undefined;
  }
}
