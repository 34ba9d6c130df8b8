import type { Cell } from "../../metrics/confusion.js";
import { scaleSquares } from "../shared/sums.js";

/** The most pairs of label and prediction that one accumulator holds: a full matrix of 2,896 classes. */
export const MAX_CELLS = 2 ** 23;

/** Each cell is the actual class, the predicted class, the weight and its squares. */
const STRIDE = 4;
const EMPTY = -1;

/**
 * The occupied cells of a confusion matrix: a cell costs the same at any class count. They lie in the order that they
 * came, so the common ones stay close together in the processor's cache however many rare ones follow.
 */
export class SparseMatrix {
  size = 0;
  private data = new Float64Array(2 * STRIDE);
  /** Open addressing, at most half full. Each slot holds an offset into `data`. */
  private slots = new Int32Array(4).fill(EMPTY);

  add(actual: number, predicted: number, weight: number, squares: number): void {
    let at = this.slots[this.slotOf(actual, predicted)];
    if (at === EMPTY) at = this.insert(actual, predicted);
    this.data[at + 2] += weight;
    this.data[at + 3] += squares;
  }

  has(actual: number, predicted: number): boolean {
    return this.slots[this.slotOf(actual, predicted)] !== EMPTY;
  }

  scale(factor: number): void {
    for (let at = 0; at < this.size * STRIDE; at += STRIDE) {
      this.data[at + 2] *= factor;
      this.data[at + 3] = scaleSquares(this.data[at + 3], factor);
    }
  }

  /** The cells in no set order, with each class `k` renumbered as `numbers[k]`. */
  cells(numbers: readonly number[]): Cell[] {
    const { data } = this;
    const cells: Cell[] = [];
    for (let at = 0; at < this.size * STRIDE; at += STRIDE) {
      const [actual, predicted] = [numbers[data[at]], numbers[data[at + 1]]];
      cells.push({ actual, predicted, weight: data[at + 2], squares: data[at + 3] });
    }
    return cells;
  }

  private firstSlot(actual: number, predicted: number): number {
    return Math.imul(Math.imul(actual, 0x85ebca6b) + predicted, 0x9e3779b1) >>> Math.clz32(this.slots.length - 1);
  }

  /** The slot that holds a cell, or that would. */
  private slotOf(actual: number, predicted: number): number {
    const { data, slots } = this;
    let slot = this.firstSlot(actual, predicted);
    while (slots[slot] !== EMPTY && (data[slots[slot]] !== actual || data[slots[slot] + 1] !== predicted)) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  private insert(actual: number, predicted: number): number {
    if (this.size * STRIDE === this.data.length) this.grow();
    const at = this.size++ * STRIDE;
    this.data[at] = actual;
    this.data[at + 1] = predicted;
    this.place(at);
    return at;
  }

  private place(at: number): void {
    const { data, slots } = this;
    let slot = this.firstSlot(data[at] | 0, data[at + 1] | 0);
    while (slots[slot] !== EMPTY) slot = (slot + 1) & (slots.length - 1);
    slots[slot] = at;
  }

  private grow(): void {
    const old = this.data;
    this.data = new Float64Array(old.length * 2);
    this.data.set(old);
    this.slots = new Int32Array(this.slots.length * 2).fill(EMPTY);
    for (let at = 0; at < old.length; at += STRIDE) this.place(at);
  }
}
