// A cell holds the events of one slice in one span of time. Most hold a handful, so their events are kept as rows of
// numbers, which take less room than an accumulator and need no rewriting when one more comes.

import type { Snapshot } from "../../../accumulators/shared/types.js";
import { yieldIfBusy } from "../../yield.js";

/** A score as a row holds it: NaN when there is none. */
export const numberOrNaN = (value: unknown): number => (Number.isFinite(value) ? (value as number) : NaN);

/** A tally as it is stored: JSON, with its histograms' bins beside it. */
export interface Packed {
  data: object;
  numbers: Float64Array;
}

/** Some events of one cell: those that have been folded, and then those that are still rows. */
export interface Content {
  packed?: Packed;
  rows: ArrayLike<number>;
}

/** What cells are folded into. */
export interface Tally {
  /** Adds the rows from a place on, and returns where it stopped. That is before the end if they are much work. */
  addRows(rows: ArrayLike<number>, from: number): number;
  addPacked(packed: Packed): void;
  pack(): Packed;
}

/** How one kind of tally is made. */
export interface TallyKind<T extends Tally> {
  make(): T;
  /** The events of an unsliced snapshot that has been checked. `isSent` says whether a replica counted them. */
  packSnapshot(snapshot: Snapshot, isSent: boolean): Packed;
  /** From this many numbers on, rows take more room than their tally would. */
  readonly heavy: number;
}

export const NO_ROWS = new Float64Array(0);

/** How many numbers some content is. */
export const sizeOf = ({ packed, rows }: Content): number => rows.length + (packed?.numbers.length ?? 0);

/** Adds contents to a tally. */
export async function fold<T extends Tally>(tally: T, contents: Iterable<Content>): Promise<T> {
  let sinceRest = 0;
  for (const content of contents) {
    if (content.packed) tally.addPacked(content.packed);
    for (let at = tally.addRows(content.rows, 0); at < content.rows.length; at = tally.addRows(content.rows, at))
      await yieldIfBusy();
    sinceRest += 64 + sizeOf(content);
    if (sinceRest < 2 ** 14) continue;
    sinceRest = 0;
    await yieldIfBusy();
  }
  return tally;
}

/** Some contents, folded. */
export async function folded(kind: TallyKind<Tally>, contents: Iterable<Content>): Promise<Content> {
  return { packed: (await fold(kind.make(), contents)).pack(), rows: NO_ROWS };
}

/** Several contents as one, without folding. Undefined when it would save room to fold them. */
export function concatenated({ heavy }: TallyKind<Tally>, contents: readonly Content[]): Content | undefined {
  let packed: Packed | undefined;
  let length = 0;
  for (const content of contents) {
    length += content.rows.length;
    if (length >= heavy || (packed && content.packed)) return undefined;
    packed ??= content.packed;
  }
  if (contents.length === 1) return contents[0];
  // Most cells have a few rows, and a typed array costs far more to make than those do to copy.
  const rows = length < 64 ? new Array<number>(length) : new Float64Array(length);
  let at = 0;
  for (const content of contents) for (let k = 0; k < content.rows.length; k++) rows[at++] = content.rows[k];
  return { packed, rows };
}
