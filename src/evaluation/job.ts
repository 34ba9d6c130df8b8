import type { LabelSampling } from "../accumulators/shared/labelling.js";
import type { SnapshotHeader } from "../accumulators/shared/types.js";
import type { Recipe } from "../accumulators/tasks.js";
import type { ColumnOptions, DialectOptions, Range, Source } from "../files/options.js";
import type { CheckedPeriod } from "../stream/windows/period.js";

/** Windows over a file. Time windows with no `lateness` wait for the end, so that order does not matter. */
export type FileWindows = { count: number; step?: number } | (CheckedPeriod & { lateness?: number });

/** A file of labels to join by id, with its own columns for that if they are named otherwise. */
export interface LabelFile {
  file: string;
  id?: string | readonly string[];
}

/** What to do with each row. It is plain JSON, so that threads and machines can be sent it. */
export interface Job {
  recipe: Recipe;
  read: ColumnOptions & DialectOptions;
  skipInvalid: boolean;
  /** The task was told from the first rows of files, so the job ends at a row that calls for another. */
  isGuess?: boolean;
  /** Set for a shard that a thread reads. It may share a label file, and hold fewer open windows than a whole job. */
  isOnThreads?: boolean;
  windows?: FileWindows;
  labels?: LabelFile;
  /** Set if every prediction also counts as traffic, so that a row may have no label. `whole` keeps its scores finely. */
  withTraffic?: "coarse" | "whole";
  /** How those rows came by their labels. A row with none takes `defaultLabel`, unless it is unobserved. */
  labelSampling?: LabelSampling;
  defaultLabel?: string | string[];
  /** For a comparison, which cannot be weighted afterwards: a factor for the rows of each of the baseline's classes. */
  classWeights?: [string, number][];
  /** Every row of an id counts, not only the first. */
  keepRepeats?: boolean;
  /**
   * The file of a second model, and how it is read. In one file, `read` names its columns. `orderField` is a field that
   * both files' rows have, and that shows whether they are in one order.
   */
  candidate?: { file: string; read: ColumnOptions & DialectOptions; orderField?: string };
  confidence?: number;
  /** For windows of traffic: what they are compared with, as a report's options name it. */
  reference?: { reference: SnapshotHeader; referenceTraffic?: SnapshotHeader };
}

/** A source, or one range of it. */
export interface Piece<From extends Source = Source> {
  source: From;
  range?: Range;
}

/** How the second of two models is read. */
export const candidateRead = ({ read, candidate }: Job): Job["read"] =>
  candidate?.read ?? { ...read, ...read.candidate };

/** Whether rows have ids that no other file is matched by, so that they serve to count each row once. */
export const dropsRepeats = ({ read, labels, candidate, keepRepeats }: Job): boolean =>
  read.id !== undefined && !labels && !candidate && !keepRepeats;

/** Whether a row with no label bears on the figures. If not, it only shows whether the labelled ones are a fair sample. */
export const countsEveryRow = ({ defaultLabel, labelSampling, withTraffic }: Job): boolean =>
  defaultLabel !== undefined || labelSampling === "by-prediction" || withTraffic === "whole";

/** Whether windows close as rows come, and do not wait for the end. */
export const closesWhileReading = (windows: FileWindows | undefined): boolean =>
  windows !== undefined && ("count" in windows || windows.lateness !== undefined);

/** Whether a row's fate depends on the rows before it, so that the job cannot be split. */
export function isOrdered(job: Job): boolean {
  const { windows, labels, candidate, withTraffic } = job;
  // Threads can share a label file's memory, but not lists of labels, nor the ids of rows that it lacks.
  const sharesLabels = job.isOnThreads && job.recipe.task !== "multilabel" && !countsEveryRow(job);
  const needsOneReader = (labels && !sharesLabels) || candidate || (withTraffic && windows);
  return dropsRepeats(job) || closesWhileReading(windows) || Boolean(needsOneReader);
}
