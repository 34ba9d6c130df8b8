// A cell holds the events of one slice in one span of time. Most hold a handful, so their events are kept as rows of
// numbers, which take less room than an accumulator and need no rewriting when one more comes.

import { pace } from "../../turns.js";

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
  addRows(rows: ArrayLike<number>): void;
  addPacked(packed: Packed): void;
  pack(): Packed;
}

/** How one kind of tally is made. */
export interface TallyKind<T extends Tally> {
  make(): T;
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
    tally.addRows(content.rows);
    sinceRest += 64 + sizeOf(content);
    if (sinceRest < 2 ** 14) continue;
    sinceRest = 0;
    await pace();
  }
  return tally;
}

/** Lists of numbers, end to end. */
export function joined(lists: readonly ArrayLike<number>[]): Float64Array {
  const all = new Float64Array(lists.reduce((sum, list) => sum + list.length, 0));
  let at = 0;
  for (const list of lists) {
    all.set(list, at);
    at += list.length;
  }
  return all;
}

/** Several contents as one, which is folded only if that saves room. */
export async function condense(kind: TallyKind<Tally>, contents: readonly Content[]): Promise<Content> {
  const folded = contents.filter(({ packed }) => packed);
  if (folded.length > 1 || contents.reduce((sum, { rows }) => sum + rows.length, 0) >= kind.heavy)
    return { packed: (await fold(kind.make(), contents)).pack(), rows: NO_ROWS };
  return contents.length === 1
    ? contents[0]
    : { packed: folded[0]?.packed, rows: joined(contents.map(({ rows }) => rows)) };
}
