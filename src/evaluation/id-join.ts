import { withCode } from "../base/errors.js";
import { countBefore } from "../base/sorted.js";
import type { FileBatch } from "../files/batches.js";
import type { Place } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import type { IdFile } from "./id-file.js";
import { ABSENT, IdTable } from "./id-table.js";
import { countRepeat, type Repeats } from "./repeats.js";

/** How the input's rows met those of a file that is matched by id. */
export interface JoinCounts extends Repeats {
  matched: number;
  /** The input's rows whose id is not in the file, and the file's whose id is not in the input. */
  unmatched: number;
  unused: number;
  /** How many ids the file has, and how many of its rows were left out because their id had come before. */
  inFile: number;
  repeatedInFile: number;
}

/** The counts of two shards that have shared a file. */
export function mergedJoins(first: JoinCounts, second: JoinCounts): JoinCounts {
  return {
    ...first,
    matched: first.matched + second.matched,
    unmatched: first.unmatched + second.unmatched,
    unused: first.unused + second.unused - first.inFile,
    repeated: first.repeated + second.repeated,
  };
}

/** The code of the error that a shard gives when it cannot tell which row of an id is the first. */
export const NEEDS_ORDER = "needs-order";

/** What `match` gives for a row whose id is not in the file, has come before, or was left out by `ignore`. */
export const UNMATCHED = ABSENT;
export const REPEATED = -2;
const IGNORED = -3;

/** An entry's mark is the fingerprint of the row that took it. Or no row has had its id, or only some whose fingerprints are of no use. */
const [UNUSED, PASSED] = [0, -1];
const RUN = 256;

/** Matches rows with those of a file. Several, on as many threads, may share one. */
export class IdJoin<Value> {
  readonly counts: JoinCounts;
  private readonly ids: IdTable;

  /** `shard` is a number that no other reader of the file has, if there are any. An ignored row is told of when it is asked for. */
  constructor(
    private readonly file: IdFile<Value>,
    private readonly onIgnored: ReadOptions["onIgnored"],
    private readonly shard?: number,
  ) {
    this.ids = IdTable.revived(file.ids);
    const { size } = this.ids;
    const ofFile = { unused: size, inFile: size, repeatedInFile: file.repeated };
    this.counts = { matched: 0, unmatched: 0, repeated: 0, differing: 0, ...ofFile };
  }

  /** Each row's entry, or a number under 0, and its value. Given the rows' fingerprints, only an id's first row is matched. */
  match(
    batch: FileBatch<unknown>,
    prints: Int32Array | undefined,
  ): { entries: Int32Array; values: (Value | undefined)[] } {
    const { entries: stored, values: all } = this.file;
    const entries = this.ids.find(batch.ids);
    const values = new Array<Value | undefined>(entries.length).fill(undefined);
    const [rows, codes] = [new Int32Array(RUN + 1), new Int32Array(RUN)];
    for (let from = 0; from < entries.length; from += RUN) {
      const to = Math.min(entries.length, from + RUN);
      // These two loops have no branch, so the waits for memory overlap.
      let found = 0;
      for (let i = from; i < to; i++) {
        rows[found] = i;
        found += +(entries[i] >= 0);
      }
      for (let k = 0; k < found; k++) codes[k] = stored[2 * entries[rows[k]]];
      for (let k = 0; k < found; k++) {
        const i = rows[k];
        if (this.takes(entries[i], prints?.[i], batch.ids[i])) values[i] = all[codes[k]];
        else entries[i] = REPEATED;
      }
      this.counts.unmatched += to - from - found;
    }
    this.noteIgnored(batch, entries);
    return { entries, values };
  }

  /** Notes that an id has a row, though one that does not count. */
  pass(id = ""): void {
    const [entry] = this.ids.find([id]);
    if (entry !== ABSENT) this.mark(entry, PASSED);
  }

  /** Where an entry stands in the file. */
  placeOf(entry: number): Place {
    const { origins, positions } = this.file;
    const { place } = origins[countBefore(origins, (origin) => origin.entry <= entry) - 1];
    return { ...place, position: positions[entry] };
  }

  /** Counts a row that has an entry. False if it is a repeat. */
  private takes(entry: number, print: number | undefined, id: unknown): boolean {
    const { counts, shard } = this;
    // With the shard's number in it, an equal mark is that of an equal row further up in the same shard.
    const own = print === undefined ? PASSED : print ^ (shard ?? 0) || print;
    const earlier = this.mark(entry, own);
    if (earlier <= 0) counts.matched++;
    else if (earlier === own || shard === undefined) countRepeat(counts, id, earlier === own);
    else throw withCode("An id repeats, so the rows must be read in order.", NEEDS_ORDER);
    return earlier <= 0;
  }

  /** Marks an entry, unless a row has taken it. Returns the mark that it had. */
  private mark(entry: number, mark: number): number {
    const { entries } = this.file;
    const earlier = Atomics.compareExchange(entries, 2 * entry + 1, UNUSED, mark);
    if (earlier === UNUSED) this.counts.unused--;
    return earlier === PASSED ? Atomics.compareExchange(entries, 2 * entry + 1, PASSED, mark) : earlier;
  }

  /** Finds the unmatched rows whose counterparts `ignore` has left out. */
  private noteIgnored({ ids }: FileBatch<unknown>, entries: Int32Array): void {
    for (const field of ["label", "prediction"] as const) {
      const ignored = this.file.ignored[field];
      if (ignored.size === 0) continue;
      for (const [i, number] of IdTable.revived(ignored).find(ids).entries()) {
        if (number === ABSENT || entries[i] !== UNMATCHED) continue;
        entries[i] = IGNORED;
        this.counts.unmatched--;
        this.onIgnored?.(field, String(ids[i]));
      }
    }
  }
}
