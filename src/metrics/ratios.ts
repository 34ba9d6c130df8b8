/** The weights of one class's hits (`tp`), false alarms (`fp`) and misses (`fn`). */
export interface ClassCounts {
  tp: number;
  fp: number;
  fn: number;
}

/** The four weighted cells of a two-class confusion matrix. */
export interface BinaryCounts extends ClassCounts {
  tn: number;
}

/** The share of predicted positives that are right. NaN when nothing was predicted positive. */
export function precision({ tp, fp }: ClassCounts): number {
  return tp / (tp + fp);
}

/** The share of positives that were found. NaN when there are none. */
export function recall({ tp, fn }: ClassCounts): number {
  return tp / (tp + fn);
}

/** The harmonic mean of precision and recall, with recall counting `beta` times as much. 0 when both are 0. */
export function fBeta({ tp, fp, fn }: ClassCounts, beta: number): number {
  const hits = (1 + beta * beta) * tp;
  return hits / (hits + beta * beta * fn + fp);
}

/** The harmonic mean of precision and recall. NaN only when no label or prediction is positive. */
export function f1(counts: ClassCounts): number {
  return fBeta(counts, 1);
}

/** The share of negatives that were left alone. NaN when there are none. */
export function specificity({ tn, fp }: BinaryCounts): number {
  return tn / (tn + fp);
}

/** The share of negatives that were flagged. NaN when there are none. */
export function falsePositiveRate({ tn, fp }: BinaryCounts): number {
  return fp / (tn + fp);
}
