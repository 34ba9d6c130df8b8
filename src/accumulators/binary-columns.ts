// The hot loops for the commonest batch: typed arrays of 0 or 1 and of scores. Each is flat, and sees one array type.

const isNumeric = (column: unknown): column is Float64Array =>
  ArrayBuffer.isView(column) && !(column instanceof BigInt64Array || column instanceof BigUint64Array);

function sameValues(narrow: Uint8Array, wide: Float64Array): boolean {
  for (let i = 0; i < narrow.length; i++) if (narrow[i] !== wide[i]) return false;
  return true;
}

/** How many rows are tn, fp, fn and tp; undefined at the first label or score that is not plainly good. */
function countCells(labels: Uint8Array, scores: Float64Array, threshold: number): number[] | undefined {
  let positives = 0;
  let flagged = 0;
  let hits = 0;
  for (let i = 0; i < labels.length; i++) {
    const label = labels[i];
    const score = scores[i];
    if (label > 1 || !Number.isFinite(score)) return undefined;
    const predicted = +(score >= threshold);
    positives = (positives + label) | 0;
    flagged = (flagged + predicted) | 0;
    hits = (hits + (label & predicted)) | 0;
  }
  return [labels.length - positives - flagged + hits, flagged - hits, positives - hits, hits];
}

/** A batch that has been checked whole, with its confusion counts. */
export interface PlainBatch {
  labels: Uint8Array;
  scores: Float64Array;
  cells: number[];
}

/** Undefined if the columns are not typed arrays, or have a row that needs a closer look. */
export function plainBatch(label: unknown, score: unknown, threshold: number): PlainBatch | undefined {
  if (!isNumeric(label) || !isNumeric(score)) return undefined;
  const labels = label instanceof Uint8Array ? label : new Uint8Array(label);
  const scores = score instanceof Float64Array ? score : new Float64Array(score);
  const cells =
    label instanceof Uint8Array || sameValues(labels, label) ? countCells(labels, scores, threshold) : undefined;
  return cells && { labels, scores, cells };
}
