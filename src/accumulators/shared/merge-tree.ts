import type { AnyAccumulator } from "./types.js";

/**
 * The merge of some accumulators by key, as they come, are replaced and go. A new one costs one merge. After any other
 * change only the merges above it in a binary tree are made again.
 */
export class MergeTree<A extends AnyAccumulator> {
  private readonly places = new Map<string, number>();
  /** The accumulators, and then each level's merges of two, as far as they are up to date. */
  private levels: (A | undefined)[][] = [[]];
  /** The merge of all, while they have only been added to. */
  private total: A | undefined;

  get size(): number {
    return this.places.size;
  }

  get(key: string): A | undefined {
    return this.levels[0][this.places.get(key) ?? -1];
  }

  /** It keeps the accumulator, and does not change it. */
  set(key: string, accumulator: A): void {
    const place = this.places.get(key);
    const total = place === undefined ? this.total?.merge(accumulator) : undefined;
    this.places.set(key, place ?? this.levels[0].length);
    this.put(place ?? this.levels[0].length, accumulator);
    this.total = total;
  }

  delete(key: string): void {
    const place = this.places.get(key);
    if (place === undefined) return;
    this.places.delete(key);
    this.put(place, undefined);
    if (this.levels[0].length <= 2 * this.places.size) return;
    this.levels = [this.levels[0].filter((each) => each !== undefined)];
    for (const [k, each] of [...this.places.keys()].entries()) this.places.set(each, k);
  }

  /** Read it; do not change it. Undefined when there are none. */
  merged(): A | undefined {
    if (this.size === 0) return undefined;
    this.total ??= this.mergedAt(Math.ceil(Math.log2(this.levels[0].length)), 0)?.clone();
    return this.total;
  }

  private put(place: number, accumulator: A | undefined): void {
    for (const [height, level] of this.levels.entries())
      level[place >> height] = height === 0 ? accumulator : undefined;
    this.total = undefined;
  }

  private mergedAt(height: number, place: number): A | undefined {
    if (height === 0 || place << height >= this.levels[0].length)
      return height === 0 ? this.levels[0][place] : undefined;
    while (this.levels.length <= height) this.levels.push([]);
    const level = this.levels[height];
    if (level[place] === undefined) {
      const [first, second] = [this.mergedAt(height - 1, 2 * place), this.mergedAt(height - 1, 2 * place + 1)];
      level[place] = first && second ? first.clone().merge(second) : (first ?? second);
    }
    return level[place];
  }
}
