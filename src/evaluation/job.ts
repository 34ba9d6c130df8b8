import type { Recipe } from "../accumulators/tasks.js";
import type { SnapshotHeader } from "../accumulators/types.js";
import type { ColumnOptions, DialectOptions, Range, Source } from "../files/options.js";

/** Windows over a file. Time windows with no `lateness` wait for the end, so that order does not matter. */
export type FileWindows =
  { count: number; step?: number } | { duration: number; step?: number; origin?: number; lateness?: number };

/** What to do with each row. It is plain JSON, so that threads and machines can be sent it. */
export interface Job {
  recipe: Recipe;
  read: ColumnOptions & DialectOptions;
  skipInvalid: boolean;
  /** The task was told from the first rows of files, so the job ends at a row that calls for another. */
  isGuess?: boolean;
  windows?: FileWindows;
  /** A file of labels to join by id. */
  labels?: string;
  /** Every row of an id takes its label, not only the first. */
  keepRepeats?: boolean;
  /** The file of a second model, and how it is read. In one file, `read` names its columns. */
  candidate?: { file: string; read: ColumnOptions & DialectOptions };
  confidence?: number;
  /** For windows of traffic: the labelled events that they are compared with. */
  reference?: SnapshotHeader;
}

/** A source, or one range of it. */
export interface Piece<From extends Source = Source> {
  source: From;
  range?: Range;
}

/** Whether a row's fate depends on the rows before it, so that the job cannot be split. */
export function isOrdered({ windows, labels, candidate }: Job): boolean {
  return (
    labels !== undefined ||
    candidate !== undefined ||
    (windows !== undefined && ("count" in windows || windows.lateness !== undefined))
  );
}
