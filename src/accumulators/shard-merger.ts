import * as v from "valibot";
import { checkNames, namesOption } from "../base/checks.js";
import { InvalidOptionError, ShardConflictError, show, showList } from "../base/errors.js";
import { BinaryAccumulator } from "./binary/binary.js";
import type { Report } from "./report.js";
import { restore } from "./restore.js";
import { identityOf } from "./shared/identity.js";
import { MergeTree } from "./shared/merge-tree.js";
import { Count, parse, seal } from "./shared/snapshot.js";
import type { Accumulator, AnyAccumulator, RestoreOptions, Snapshot, SnapshotHeader } from "./shared/types.js";

/** One shard's state at some point. */
export interface ShardUpdate {
  shard: string;
  /** Updates of different runs add up. A restarted service takes a new one. */
  run?: string | number | undefined;
  /** Within a shard and run, the highest wins. Default 0. */
  sequence?: number | undefined;
  /** No later update will come, so only the name and digest need be kept. */
  final?: boolean | undefined;
  snapshot: unknown;
}

/** Which shards to wait for. */
export interface ShardMergerOptions extends RestoreOptions {
  expect?: readonly string[];
}

/** The merge so far. */
export interface ShardResult<A> {
  /** A fresh copy. Before any shard has come it is an empty `BinaryAccumulator`. */
  accumulator: A;
  /** The shards counted, sorted. */
  shards: string[];
  /** The expected shards that are not among them. */
  missing: string[];
}

const Name = v.pipe(v.string(), v.minLength(1));
const Update = v.object({
  shard: Name,
  run: v.optional(v.pipe(v.union([v.string(), v.number()]), v.transform(String)), ""),
  sequence: v.optional(Count, 0),
  final: v.optional(v.boolean(), false),
  snapshot: v.looseObject({}),
});
const Receipt = v.object({ shard: Name, run: v.string(), sequence: Count, digest: v.string() });
const Listing = v.object({ shards: v.pipe(v.array(Receipt), v.minLength(1)) });

/** What is remembered of an update, so that it counts once. */
type Receipt = v.InferOutput<typeof Receipt>;

/** A merger's whole state as JSON data. */
export interface ShardMergerState {
  folded: SnapshotHeader | null;
  receipts: (Receipt & { snapshot?: SnapshotHeader })[];
}

/** What one run of one shard is known by in a map. */
export const runKey = ({ shard, run }: { shard: string; run: string }): string => JSON.stringify([shard, run]);

const nameOf = ({ shard, run }: Receipt): string => `shard ${show(shard)}${run === "" ? "" : ` (run ${show(run)})`}`;

/** The digest of a shard that had no rows. Those could not show its task, so it merges with any. */
export const NO_ROWS = "no rows";

/** A snapshot that lists the shards it was made from. `ShardMerger` counts each of them once. */
export function withShards(snapshot: SnapshotHeader, shards: readonly string[], hasRows = true): Snapshot {
  const content = hasRows ? identityOf(snapshot) : NO_ROWS;
  return seal(snapshot.kind, {
    ...snapshot,
    shards: shards.map((shard) => ({ shard, run: "", sequence: 0, digest: content })),
  });
}

/**
 * Merges shards so that each counts once, however often and in whatever order it is delivered.
 *
 * @example new ShardMerger({ expect: ["a", "b"] }).put({ shard: "a", snapshot }).result().missing // ["b"]
 */
export class ShardMerger<A extends AnyAccumulator = Accumulator<unknown, Report>> {
  private readonly receipts = new Map<string, Receipt>();
  /** The latest state of each run that may still send more. */
  private readonly open = new MergeTree<A>();
  private folded: A | undefined;
  /** A merge of the open updates, repeats and all. It is never reported: it finds a misfit before it is kept. */
  private probe: A | undefined;
  /** The accumulator of a shard with no rows, which is the result while there is no other. */
  private blank: A | undefined;

  constructor(private readonly options: ShardMergerOptions = {}) {
    checkNames(options, ["expect", "restore"]);
    if (options.expect !== undefined) namesOption("expect", options.expect);
  }

  /** Counts an update unless it is a repeat or out of date. If it throws, nothing has changed. */
  put(update: ShardUpdate): this {
    this.offer(update);
    return this;
  }

  /** Like `put`, and says whether the update counted. A saved merge counts as the shards that it lists. */
  offer(update: ShardUpdate): boolean {
    const { shard, run, sequence, final } = parse(Update, update);
    const snapshot = update.snapshot as Snapshot;
    const accumulator = restore<A>(snapshot, this.options);
    const listed = snapshot.checksum !== undefined && snapshot.shards !== undefined;
    const own = { shard, run, sequence, digest: identityOf(snapshot) };
    const receipts = listed ? parse(Listing, snapshot).shards : [own];
    const fresh = receipts.filter((receipt) => this.isNews(receipt));
    if (fresh.length === 0) {
      if (final && this.receipts.get(runKey(own))?.sequence === sequence) this.close(own);
      return false;
    }
    if (fresh.length < receipts.length) {
      const both = receipts.filter((receipt) => !fresh.includes(receipt)).map((receipt) => receipt.shard);
      throw new ShardConflictError(
        `${show(shard)} partly overlaps what is already merged: both hold ${showList(both)}. Merge the original shards.`,
      );
    }

    const closed = final || listed;
    if (receipts.every(({ digest }) => digest === NO_ROWS)) this.blank ??= accumulator;
    else this.take(accumulator, closed);
    for (const receipt of receipts) {
      this.receipts.set(runKey(receipt), receipt);
      if (closed) this.open.delete(runKey(receipt));
      else this.open.set(runKey(receipt), accumulator);
    }
    return true;
  }

  /** The merge of every shard so far, with which have come and which have not. */
  result(): ShardResult<A> {
    const [first, second] = [this.folded, this.open.merged()].filter((part) => part !== undefined);
    const accumulator = ((first ?? this.blank)?.clone() ?? new BinaryAccumulator()) as A;
    if (second) accumulator.merge(second);
    const shards = this.shards();
    const counted = new Set(shards);
    return { accumulator, shards, missing: (this.options.expect ?? []).filter((shard) => !counted.has(shard)) };
  }

  /** The merge as a snapshot that lists its shards, so that it can be merged again. Throws before any has come. */
  save(): Snapshot {
    if (this.receipts.size === 0) throw new InvalidOptionError("save", undefined, "needs at least one shard.");
    const snapshot = this.result().accumulator.toJSON();
    return seal(snapshot.kind, { ...snapshot, shards: [...this.receipts.values()].map((receipt) => ({ ...receipt })) });
  }

  /** @internal The names of the shards counted, sorted. */
  shards(): string[] {
    return [...new Set(Array.from(this.receipts.values(), (receipt) => receipt.shard))].sort();
  }

  /** @internal How many runs are counted. */
  get runCount(): number {
    return this.receipts.size;
  }

  /** @internal Takes a run's latest update as final. */
  close(run: { shard: string; run: string }): void {
    const key = runKey(run);
    const accumulator = this.open.get(key);
    if (accumulator === undefined) return;
    this.folded = this.folded?.merge(accumulator) ?? accumulator;
    this.open.delete(key);
  }

  /** @internal Hands over the merge of the runs that have ended. They still count once. */
  takeFolded(): A | undefined {
    const { folded } = this;
    this.folded = undefined;
    return folded;
  }

  /** @internal */
  state(): ShardMergerState {
    const receipts = Array.from(this.receipts, ([key, receipt]) => ({
      ...receipt,
      snapshot: this.open.get(key)?.toJSON(),
    }));
    return { folded: this.folded?.toJSON() ?? null, receipts };
  }

  /** @internal Fills a fresh merger from `state()`. */
  load({ folded, receipts }: ShardMergerState): this {
    this.folded = folded ? restore<A>(folded, this.options) : undefined;
    for (const { snapshot, ...receipt } of receipts) {
      this.receipts.set(runKey(receipt), receipt);
      if (snapshot) this.open.set(runKey(receipt), restore<A>(snapshot, this.options));
    }
    if (this.open.size > 0) this.probe = this.result().accumulator;
    return this;
  }

  /** Throws unless an accumulator fits the rest. One that is `closed` is folded in. */
  private take(accumulator: A, closed: boolean): void {
    if (!closed) this.probe ??= this.folded?.clone();
    this.probe = this.probe?.merge(accumulator) ?? (closed ? undefined : accumulator.clone());
    if (closed) this.folded = this.folded?.merge(accumulator) ?? accumulator;
  }

  private isNews(receipt: Receipt): boolean {
    const known = this.receipts.get(runKey(receipt));
    if (known === undefined) return true;
    if (receipt.sequence === known.sequence && receipt.digest !== known.digest) {
      throw new ShardConflictError(
        `${nameOf(receipt)} came twice at sequence ${known.sequence}, with different content.`,
      );
    }
    if (receipt.sequence > known.sequence && !this.open.get(runKey(receipt))) {
      throw new ShardConflictError(
        `${nameOf(receipt)} was final at sequence ${known.sequence}, so ${receipt.sequence} cannot replace it.`,
      );
    }
    return receipt.sequence > known.sequence;
  }
}
