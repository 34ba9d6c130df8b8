import type { Snapshot } from "../../../accumulators/shared/types.js";
import { type Content, NO_ROWS, type Tally, type TallyKind } from "./tally.js";

/** Content that is read from the store only when it is asked for. */
export type Share = () => Content;

/** One slice's events. It is `partial` when some of them may be in an overflow. */
export interface Slice {
  partial: boolean;
  shares: Share[];
}

/** Some events by slice, as a `SlicedAccumulator` holds them. A model with no `by` has the one slice "". */
export interface CellsBySlice {
  slices: Map<string, Slice>;
  /** The events of slices that found no room. */
  overflow: Share[];
  /** All of the events, by the quickest way. */
  whole(): Iterable<Content>;
}

/** One cell's content, with what it is. A null slice is the overflow. */
export interface Entry extends Content {
  slice: string | null;
  partial: boolean;
}

/** A sliced accumulator's snapshot. */
interface SlicedSnapshot extends Snapshot {
  overall: Snapshot;
  overflow: Snapshot | null;
  slices: { key: string; partial: boolean; snapshot: Snapshot }[];
}

/** The sheet of cells that each have a way to be read. */
export function lazySheet(
  cells: Iterable<[slice: string | null, partial: boolean, Share]>,
  whole: CellsBySlice["whole"],
): CellsBySlice {
  const sheet: CellsBySlice = { slices: new Map(), overflow: [], whole };
  for (const [slice, partial, share] of cells) {
    if (slice === null) sheet.overflow.push(share);
    else sheet.slices.set(slice, { partial, shares: [share] });
  }
  return sheet;
}

/** The sheet of some entries. */
export function sheetOf(entries: readonly Entry[], whole: CellsBySlice["whole"] = () => entries): CellsBySlice {
  return lazySheet(
    entries.map((entry) => [entry.slice, entry.partial, () => entry]),
    whole,
  );
}

/** The cells of a snapshot that has been checked. `isSent` says whether a replica counted its events. */
export function sheetOfSnapshot(kind: TallyKind<Tally>, snapshot: Snapshot, isSent: boolean): CellsBySlice {
  const entry = (slice: string | null, partial: boolean, part: Snapshot): Entry => ({
    slice,
    partial,
    packed: kind.packSnapshot(part, isSent),
    rows: NO_ROWS,
  });
  if (snapshot.kind !== "sliced") return sheetOf([entry("", false, snapshot)]);
  const { overall, overflow, slices } = snapshot as SlicedSnapshot;
  const entries = slices.map((slice) => entry(slice.key, slice.partial, slice.snapshot));
  return sheetOf(overflow ? [...entries, entry(null, false, overflow)] : entries, () => [entry(null, false, overall)]);
}

/** The contents of some shares, read one at a time. */
export function* contentsOf(shares: Iterable<Share>): Generator<Content> {
  for (const share of shares) yield share();
}

/** Several sheets as one. The slices that come after the first `maxSlices` join the overflow. */
export function combine(sheets: readonly CellsBySlice[], maxSlices: number): CellsBySlice {
  const slices = new Map<string, Slice>();
  const overflow = sheets.flatMap((sheet) => sheet.overflow);
  for (const sheet of sheets) {
    for (const [key, { partial, shares }] of sheet.slices) {
      if (!slices.has(key) && slices.size < maxSlices) slices.set(key, { partial, shares: [] });
      const slice = slices.get(key);
      if (slice) slice.partial ||= partial;
      for (const share of shares) (slice?.shares ?? overflow).push(share);
    }
  }
  // A slice that one sheet does not list may sit in that sheet's overflow.
  for (const sheet of sheets.filter((each) => each.overflow.length > 0))
    for (const [key, slice] of slices) slice.partial ||= !sheet.slices.has(key);
  return {
    slices,
    overflow,
    *whole() {
      for (const sheet of sheets) yield* sheet.whole();
    },
  };
}

/** A sheet whose slices have other names. Several may get the same. */
export function renamed(sheet: CellsBySlice, nameOf: (key: string) => string): CellsBySlice {
  const slices = new Map<string, Slice>();
  for (const [key, { partial, shares }] of sheet.slices) {
    const slice = slices.get(nameOf(key)) ?? { partial: sheet.overflow.length > 0, shares: [] };
    slices.set(nameOf(key), { partial: slice.partial || partial, shares: [...slice.shares, ...shares] });
  }
  return { ...sheet, slices };
}
