import { seal, storedOptions } from "../shared/snapshot.js";
import type { SlicedReport, Snapshot } from "../shared/types.js";

/** Something for each part of a sliced accumulator, such as its report. */
export interface SlicedParts<T> {
  /** For an accumulator with no events. */
  empty: T;
  overall: T;
  overflow: T | undefined;
  slices: { key: string; partial: boolean; value: T }[];
}

const sorted = <T>({ slices }: SlicedParts<T>): SlicedParts<T>["slices"] =>
  slices.toSorted((a, b) => (a.key < b.key ? -1 : 1));

/** One report from those of the parts. */
export function slicedReport<Report>(by: readonly string[], parts: SlicedParts<Report>): SlicedReport<Report> {
  return {
    kind: "sliced",
    by: [...by],
    overall: parts.overall,
    slices: Object.fromEntries(
      sorted(parts).map(({ key, partial, value }) => [key, Object.assign({ partial }, value)]),
    ),
    overflow: parts.overflow ?? parts.empty,
  };
}

/** One snapshot from those of the parts. */
export function slicedSnapshot(
  options: { by: readonly string[]; maxSlices: number },
  parts: SlicedParts<object>,
): Snapshot {
  return seal("sliced", {
    options: storedOptions(options),
    empty: parts.empty,
    overall: parts.overall,
    overflow: parts.overflow ?? null,
    slices: sorted(parts).map(({ key, partial, value }) => ({ key, partial, snapshot: value })),
  });
}

/** The most numbers that the confusion matrices of a report's slices hold between them. */
const MAX_MATRIX_CELLS = 10_000_000;

/** The most classes for which each of so many slices gets its confusion matrix. */
export const maxMatrixAmong = (slices: number): number => Math.floor(Math.sqrt(MAX_MATRIX_CELLS / slices));
