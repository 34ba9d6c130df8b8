import type { Cell } from "../metrics/confusion.js";
import { scaleSquares } from "./sums.js";

/** The most pairs of label and prediction that one accumulator holds: a full matrix of 2,896 classes. */
export const MAX_CELLS = 2 ** 23;

/** Each slot is the actual class plus one (0 marks a free slot), the predicted class, the weight and its squares. */
const STRIDE = 4;

/** The occupied cells of a confusion matrix, in one open-addressed table: a cell costs the same at any class count. */
export class SparseMatrix {
  size = 0;
  private table = new Float64Array(4 * STRIDE);

  add(actual: number, predicted: number, weight: number, squares: number): void {
    const { table } = this;
    const at = this.find(actual, predicted);
    table[at + 2] += weight;
    table[at + 3] += squares;
    if (table[at] !== 0) return;
    table[at] = actual + 1;
    table[at + 1] = predicted;
    if (++this.size * 2 * STRIDE > table.length) this.grow();
  }

  has(actual: number, predicted: number): boolean {
    return this.table[this.find(actual, predicted)] !== 0;
  }

  scale(factor: number): void {
    for (let at = 0; at < this.table.length; at += STRIDE) {
      this.table[at + 2] *= factor;
      this.table[at + 3] = scaleSquares(this.table[at + 3], factor);
    }
  }

  /** The cells in no set order, with each class `k` renumbered as `numbers[k]`. */
  cells(numbers: readonly number[]): Cell[] {
    const { table } = this;
    const cells: Cell[] = [];
    for (let at = 0; at < table.length; at += STRIDE) {
      if (table[at] === 0) continue;
      cells.push({
        actual: numbers[table[at] - 1],
        predicted: numbers[table[at + 1]],
        weight: table[at + 2],
        squares: table[at + 3],
      });
    }
    return cells;
  }

  private find(actual: number, predicted: number): number {
    const { table } = this;
    const hash = Math.imul(Math.imul(actual, 0x85ebca6b) + predicted, 0x9e3779b1);
    let at = (hash >>> Math.clz32(table.length - 1)) & -STRIDE;
    while (table[at] !== 0 && (table[at] !== actual + 1 || table[at + 1] !== predicted)) {
      at = (at + STRIDE) & (table.length - 1);
    }
    return at;
  }

  private grow(): void {
    const old = this.table;
    this.table = new Float64Array(old.length * 2);
    this.size = 0;
    for (let at = 0; at < old.length; at += STRIDE) {
      if (old[at] !== 0) this.add((old[at] - 1) | 0, old[at + 1] | 0, old[at + 2], old[at + 3]);
    }
  }
}
