// The commonest multiclass batch: a label and every class's score in each row, with no weights.

import { InvalidEventError } from "../../base/errors.js";
import type { ScoreColumns } from "../shared/batch.js";
import type { Label } from "../shared/types.js";
import type { ClassSet } from "./class-set.js";

/** A shorter batch goes row by row, since each class's share of it would not make a run. */
const SHORTEST_COLUMN = 16;

/** Puts in `best` each row's class with the highest score. Of equals it is the first in `order`. */
function highest(columns: readonly Float64Array[], order: readonly number[], best: Int32Array): void {
  const most = new Float64Array(best.length).fill(-Infinity);
  for (const k of order.filter((each) => each < columns.length)) {
    const column = columns[k];
    for (let i = 0; i < best.length; i++) {
      if (column[i] <= most[i]) continue;
      most[i] = column[i];
      best[i] = k;
    }
  }
}

/** A batch that has been checked whole. Classes are given by their numbers. */
export interface ClassColumns {
  actual: Int32Array;
  predicted: Int32Array;
  /** A column for each class. */
  scores: Float64Array[];
}

/** Reads a batch, and registers its classes. Undefined, with nothing changed, if its rows need a closer look. */
export function classColumns(batch: MulticlassBatch, length: number, classes: ClassSet): ClassColumns | undefined {
  const { label, prediction, score, weight } = batch;
  if (batch.scores === undefined || score !== undefined || weight !== undefined || length < SHORTEST_COLUMN)
    return undefined;
  const size = classes.names.length;
  const [actual, predicted] = [new Int32Array(length), new Int32Array(length)];
  try {
    const scores = classes.readColumns(batch.scores);
    if (!scores) return undefined;
    highest(scores, classes.order(), predicted);
    for (let i = 0; i < length; i++) {
      actual[i] = classes.indexOf("label", label[i]);
      if ((prediction?.[i] ?? null) !== null) predicted[i] = classes.indexOfPredicted(prediction?.[i]);
    }
    return { actual, predicted, scores };
  } catch (error) {
    classes.undo(size);
    if (error instanceof InvalidEventError) return undefined;
    throw error;
  }
}

/** Events as columns of one length. */
export interface MulticlassBatch {
  label: ArrayLike<Label>;
  prediction?: ArrayLike<Label | undefined> | undefined;
  scores?: ScoreColumns | undefined;
  score?: ArrayLike<number | undefined> | undefined;
  weight?: ArrayLike<number | undefined> | undefined;
}
