import { LRUCache } from "lru-cache";
import type { BlobId, Store } from "./store.js";

const BLOCK_SIZE = 2048;
/** How many items are taken at a time, between which other requests get in. */
export const SWEEP = 250;
/** How many blocks stay parsed. Records that came in order need one. */
const CACHED_BLOCKS = 8;

type Item = [since: number, key: string];
/** Some items in a blob, oldest first. Those before `taken` have left, and `since` is the next one's. */
type Block = [id: BlobId, since: number, taken: number, last: number];

/** An `ExpiryQueue` as JSON data. */
export interface ExpiryQueueState {
  blocks: Block[];
  /** The newest items, which do not yet fill a block. */
  tail: Item[];
  size: number;
}

/** Keys by the time that they began to wait, in any order of arrival. Memory holds four numbers for each 2,048. */
export class ExpiryQueue {
  private readonly cache = new LRUCache<BlobId, Item[]>({
    max: CACHED_BLOCKS,
    memoMethod: (id) => this.store.json(id),
  });
  private first: Block | undefined;
  private tailSince: number;

  constructor(
    private readonly store: Store,
    readonly state: ExpiryQueueState = { blocks: [], tail: [], size: 0 },
  ) {
    this.tailSince = Math.min(...state.tail.map(([since]) => since));
    this.findFirst();
  }

  add(key: string, since: number): void {
    this.state.size++;
    this.tailSince = Math.min(this.tailSince, since);
    if (this.state.tail.push([since, key]) === BLOCK_SIZE) this.sealTail();
  }

  /** Whether `take` would give anything. */
  isDue(cutoff: number): boolean {
    return Math.min(this.tailSince, this.first?.[1] ?? Infinity) <= cutoff;
  }

  /** Takes out up to `most` of the items that began to wait at or before `cutoff`. */
  take(cutoff: number, most: number): Item[] {
    const taken: Item[] = [];
    if (this.tailSince <= cutoff) this.sealTail();
    while (this.first && taken.length < most && this.isDue(cutoff)) {
      const block = this.first;
      const items = this.cache.memo(block[0]);
      do {
        taken.push(items[block[2]++]);
        this.state.size--;
      } while (taken.length < most && block[2] < items.length && items[block[2]][0] <= cutoff);
      if (block[2] < items.length) block[1] = items[block[2]][0];
      else this.drop(block);
      this.findFirst();
    }
    return taken;
  }

  /** The items that began to wait at or after a time, in no order. They stay. */
  *since(time: number): Generator<Item> {
    const isLater = ([since]: Item): boolean => since >= time;
    for (const [id, , taken, last] of this.state.blocks)
      if (last >= time) yield* this.cache.memo(id).slice(taken).filter(isLater);
    yield* this.state.tail.filter(isLater);
  }

  private sealTail(): void {
    const items = this.state.tail.sort((a, b) => a[0] - b[0]);
    const block: Block = [this.store.putJson(items), this.tailSince, 0, items[items.length - 1][0]];
    this.state.blocks.push(block);
    if (!this.first || block[1] < this.first[1]) this.first = block;
    [this.state.tail, this.tailSince] = [[], Infinity];
  }

  private drop(block: Block): void {
    this.state.blocks.splice(this.state.blocks.indexOf(block), 1);
    this.cache.delete(block[0]);
    this.store.free(block[0]);
  }

  private findFirst(): void {
    this.first = undefined;
    for (const block of this.state.blocks) if (!this.first || block[1] < this.first[1]) this.first = block;
  }
}
