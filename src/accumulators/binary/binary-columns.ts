// The hot loops for the commonest batch: labels and predictions of 0 or 1, and a score in every row. Each is flat.

import { isNumeric, numbersOf } from "../shared/batch.js";

function sameValues(narrow: Uint8Array, wide: Float64Array): boolean {
  for (let i = 0; i < narrow.length; i++) if (narrow[i] !== wide[i]) return false;
  return true;
}

/** The texts "0" and "1", as files give them, as numbers. Anything else is more than 1. */
function sidesOfTexts(column: readonly unknown[]): Uint8Array {
  const sides = new Uint8Array(column.length);
  for (let i = 0; i < sides.length; i++) {
    const cell = column[i];
    // Comparing the text would be a branch on the label.
    const code = typeof cell === "string" && cell.length === 1 ? cell.charCodeAt(0) : 0;
    sides[i] = code < 0x80 ? code ^ 0x30 : 2;
  }
  return sides;
}

/** Undefined for a column that is not plainly of small whole numbers. */
function sidesOf(column: unknown): Uint8Array | undefined {
  if (column instanceof Uint8Array) return column;
  if (Array.isArray(column)) return column[0] === "0" || column[0] === "1" ? sidesOfTexts(column) : undefined;
  const sides = isNumeric(column) ? new Uint8Array(column) : undefined;
  return sides && sameValues(sides, column as Float64Array) ? sides : undefined;
}

/** How many rows are tn, fp, fn and tp; undefined at the first row that is not plainly good. */
function countCells(
  labels: Uint8Array,
  predictions: Uint8Array | undefined,
  scores: Float64Array,
  threshold: number,
): number[] | undefined {
  let positives = 0;
  let flagged = 0;
  let hits = 0;
  for (let i = 0; i < labels.length; i++) {
    const label = labels[i];
    const score = scores[i];
    const predicted = predictions === undefined ? +(score >= threshold) : predictions[i];
    if ((label | predicted) > 1 || !Number.isFinite(score)) return undefined;
    positives = (positives + label) | 0;
    flagged = (flagged + predicted) | 0;
    hits = (hits + (label & predicted)) | 0;
  }
  return [labels.length - positives - flagged + hits, flagged - hits, positives - hits, hits];
}

/** A batch that has been checked whole, with its confusion counts. */
export interface PlainBatch {
  labels: Uint8Array;
  predictions?: Uint8Array | undefined;
  scores: Float64Array;
  cells: number[];
}

/** Undefined if the columns are of another kind, or have a row that needs a closer look. */
export function plainBatch(
  { label, prediction, score }: { label: unknown; prediction?: unknown; score?: unknown },
  threshold: number,
): PlainBatch | undefined {
  const labels = sidesOf(label);
  const scores = labels && numbersOf(score);
  const predictions = scores && (prediction === label ? labels : sidesOf(prediction));
  if (!labels || !scores || (prediction !== undefined && !predictions)) return undefined;
  const cells = countCells(labels, predictions, scores, threshold);
  return cells && { labels, predictions, scores, cells };
}

/** Twice the label plus the prediction, for each row of a batch that `plainBatch` has checked. */
export function cellsOfPlain({ labels, predictions, scores }: PlainBatch, threshold: number): Uint8Array {
  const cells = new Uint8Array(labels.length);
  for (let i = 0; i < cells.length; i++)
    cells[i] = (labels[i] << 1) | (predictions === undefined ? +(scores[i] >= threshold) : predictions[i]);
  return cells;
}

/** The same check for rows with no labels. Each row's decision stands as its label. */
export function plainDecisions(
  { prediction, score }: { prediction?: unknown; score?: unknown },
  threshold: number,
): PlainBatch | undefined {
  const scores = numbersOf(score);
  if (!scores || prediction !== undefined)
    return scores && plainBatch({ label: prediction, prediction, score: scores }, threshold);
  const label = new Uint8Array(scores.length);
  for (let i = 0; i < label.length; i++) label[i] = +(scores[i] >= threshold);
  return plainBatch({ label, score: scores }, threshold);
}

/** A batch's rows as one batch for each of `count` groups, in their order. `numbers` has each row's group. */
export function plainGroups(
  batch: PlainBatch,
  cellOfRow: Uint8Array,
  numbers: Int32Array,
  count: number,
): PlainBatch[] {
  const ends = new Int32Array(count + 1);
  for (let i = 0; i < numbers.length; i++) ends[numbers[i] + 1]++;
  for (let k = 1; k < count; k++) ends[k] += ends[k - 1];
  const [labels, scores] = [new Uint8Array(numbers.length), new Float64Array(numbers.length)];
  const cells = new Int32Array(4 * count);
  for (let i = 0; i < numbers.length; i++) {
    const place = ends[numbers[i]]++;
    labels[place] = batch.labels[i];
    scores[place] = batch.scores[i];
    cells[4 * numbers[i] + cellOfRow[i]]++;
  }
  return Array.from({ length: count }, (_, k) => {
    const [from, to] = [k > 0 ? ends[k - 1] : 0, ends[k]];
    return {
      labels: labels.subarray(from, to),
      scores: scores.subarray(from, to),
      cells: [...cells.subarray(4 * k, 4 * k + 4)],
    };
  });
}
