import { randomUUID } from "node:crypto";
import { sum } from "../../metrics/arithmetic.js";

const BATCH = { records: 1000, characters: 2 ** 19 };

/** Some records with the key that makes them count once, however often they are sent. */
export interface Batch {
  lines: string[];
  key: string;
}

const batchOf = (lines: string[]): Batch => ({ lines, key: randomUUID() });

/** Records as JSON, in batches. A batch that has been handed out never changes. */
export class RecordQueue {
  /** How many records wait, and how many characters they have. */
  size = 0;
  characters = 0;
  private readonly batches: Batch[] = [];
  private open: { batch: Batch; characters: number } | undefined;

  add(line: string): void {
    const { open } = this;
    const isFull =
      open && (open.batch.lines.length >= BATCH.records || open.characters + line.length > BATCH.characters);
    if (!this.open || isFull) {
      this.open = { batch: batchOf([]), characters: 0 };
      this.batches.push(this.open.batch);
    }
    this.open.batch.lines.push(line);
    this.open.characters += line.length;
    this.size++;
    this.characters += line.length;
  }

  /** The oldest batch. */
  first(): Batch | undefined {
    if (this.open?.batch === this.batches[0]) this.open = undefined;
    return this.batches[0];
  }

  /** Cuts the oldest batch in two, for a monitor that has refused its size. */
  split(): void {
    const { lines } = this.batches[0];
    this.batches.splice(0, 1, batchOf(lines.slice(0, lines.length >> 1)), batchOf(lines.slice(lines.length >> 1)));
  }

  /** Removes the oldest batch. */
  shift(): void {
    const lines = this.batches.shift()?.lines ?? [];
    this.size -= lines.length;
    this.characters -= sum(lines, (line) => line.length);
  }
}
