import { recordOf } from "../base/record.js";
import type { FileBatch, FileEvent } from "../files/batches.js";
import { unlessNaN } from "../metrics/arithmetic.js";

/** Where a row's numbers stand. A score for each class comes last. */
const [LABEL, PREDICTION, SCORE, SCORES] = [0, 1, 2, 3];

/**
 * The labels, predictions and scores of a batch, to be kept and read in any order. A row's numbers stand side by side, so
 * that one fetch from memory brings them all. It holds no ids, which would keep the file's text alive.
 */
export class PackedRows {
  private readonly numbers: Float64Array;
  private readonly width: number;
  /** The labels and predictions, which a row names by their places here. */
  private readonly names: unknown[];
  private readonly classes: string[] | undefined;

  constructor({ columns: { label, prediction, score, scores }, length }: FileBatch<unknown>) {
    this.classes = scores && Object.keys(scores);
    const width = SCORES + (this.classes?.length ?? 0);
    const [numbers, places] = [new Float64Array(length * width), new Map<unknown, number>()];
    const placeOf = (name: unknown): number => places.get(name) ?? places.set(name, places.size).size - 1;
    for (let i = 0; i < length; i++) {
      numbers[i * width + LABEL] = placeOf(label?.[i]);
      numbers[i * width + PREDICTION] = placeOf(prediction?.[i]);
      numbers[i * width + SCORE] = score?.[i] ?? NaN;
    }
    for (const [k, column] of Object.values(scores ?? {}).entries())
      for (let i = 0; i < length; i++) numbers[i * width + SCORES + k] = column[i] ?? NaN;
    [this.numbers, this.width, this.names] = [numbers, width, [...places.keys()]];
  }

  /** A row's first number. Reading it brings the row into the processor's cache. */
  fetch(index: number): number {
    return this.numbers[index * this.width];
  }

  event(index: number): FileEvent<unknown> {
    const { numbers, names, classes } = this;
    const at = index * this.width;
    return {
      label: names[numbers[at + LABEL]],
      prediction: names[numbers[at + PREDICTION]],
      score: unlessNaN(numbers[at + SCORE]),
      scores: classes && recordOf(classes.map((name, k) => [name, unlessNaN(numbers[at + SCORES + k]) as number])),
    };
  }
}
