// Rows whose id has come before.

import { hashOf } from "../accumulators/paired/grouping.js";
import type { FileBatch } from "../files/batches.js";
import { InputError } from "../files/input-error.js";
import { IdTable, MAX_IDS, withRoom } from "./id-table.js";

/** The rows that were left out because their id had come before. */
export interface Repeats {
  repeated: number;
  /** Those that say something else than the first, and the id of one. */
  differing: number;
  differingId?: string;
}

const DOUBLE = new Float64Array(1);
const WORDS = new Int32Array(DOUBLE.buffer);

function hashOfNumber(value: number): number {
  // -0 is 0.
  DOUBLE[0] = value + 0;
  return Math.imul(WORDS[0] ^ (WORDS[0] >>> 15), 0x85ebca6b) ^ WORDS[1];
}

function mixed(hash: number, seed: number): number {
  const product = Math.imul(hash ^ seed, 0xc2b2ae35);
  return product ^ (product >>> 16);
}

/** Adds the hash of each cell of a column to its row's. A cell with no value adds nothing. */
function addHashes(prints: Int32Array, column: ArrayLike<unknown>, seed: number): void {
  if (column instanceof Float64Array)
    for (let i = 0; i < prints.length; i++) prints[i] += mixed(hashOfNumber(column[i]), seed);
  else
    for (let i = 0; i < prints.length; i++) {
      const cell = column[i];
      if (typeof cell === "string") prints[i] += mixed(hashOf(cell), seed);
      else if (typeof cell === "number") prints[i] += mixed(hashOfNumber(cell), seed);
      else if (cell !== undefined) prints[i] += mixed(hashOf(JSON.stringify(cell)), seed);
    }
}

/** A hash above 0 of each row, less its time, which a retry may change. */
export function fingerprintsOf({ columns, length }: FileBatch<unknown>): Int32Array {
  const { id: _, time: __, scores, ...rest } = columns;
  const prints = new Int32Array(length);
  for (const [field, column] of [...Object.entries(rest), ...Object.entries(scores ?? {})]) {
    // A candidate's scores may be a column for each class.
    const parts: Iterable<[string, unknown[]]> = column instanceof Map ? column : [["", column]];
    for (const [name, cells] of parts) addHashes(prints, cells, hashOf(field + name));
  }
  for (let i = 0; i < length; i++) prints[i] = prints[i] >>> 1 || 1;
  return prints;
}

/** Counts a row whose id has come before. */
export function countRepeat(repeats: Repeats, id: unknown, isLikeFirst: boolean): void {
  repeats.repeated++;
  if (isLikeFirst) return;
  repeats.differing++;
  repeats.differingId ??= String(id);
}

/** Lets each id of an input through once. */
export class SeenIds {
  readonly repeats: Repeats = { repeated: 0, differing: 0 };
  private readonly ids = new IdTable();
  private firsts = new Int32Array(0);

  /** The rows of a batch whose ids are new: of all, or of those that are given. */
  newAmong(batch: FileBatch<unknown>, prints: Int32Array, rows?: readonly number[]): number[] {
    const { ids } = this;
    let known = ids.size;
    const numbers = ids.add(rows?.map((row) => batch.ids[row]) ?? batch.ids);
    const fresh: number[] = [];
    this.firsts = withRoom(this.firsts, ids.size);
    for (let k = 0; k < numbers.length; k++) {
      const row = rows?.[k] ?? k;
      if (numbers[k] < known) countRepeat(this.repeats, batch.ids[row], prints[row] === this.firsts[numbers[k]]);
      else {
        this.firsts[known++] = prints[row];
        fresh.push(row);
      }
    }
    if (!ids.isOverfull) return fresh;
    throw new InputError(
      batch.place(batch.length - 1),
      `the id option can count ${MAX_IDS} ids, or 2 GiB of them, once each at most. Drop the repeats first.`,
    );
  }
}
