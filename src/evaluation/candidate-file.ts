// The second of two files that are compared.

import { hashOf } from "../accumulators/paired/grouping.js";
import { decisionOf } from "../accumulators/shared/binary-classes.js";
import { show } from "../base/errors.js";
import type { FileBatch, FileEvent } from "../files/batches.js";
import { InputError, type Place } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readBatches } from "../files/read.js";
import type { ClassField } from "../input/class-cells.js";
import { type RowValues, readIdFile } from "./id-file.js";
import { IdJoin } from "./id-join.js";
import type { Job } from "./job.js";
import type { Observations } from "./observations.js";
import { PackedRows } from "./packed-rows.js";
import { fingerprintsOf } from "./repeats.js";

/** A row of the candidate's file. It may have no label. */
export interface CandidateRow {
  event: FileEvent<unknown>;
  place(): Place;
}

/** Gives each row of the baseline's file its counterpart. */
export interface CandidateFile {
  /** Makes ready for the rows of a batch. */
  prepare(batch: FileBatch<unknown>): Promise<void>;
  /** The counterpart of the next row; undefined if that is not to count. */
  take(batch: FileBatch<unknown>, index: number): CandidateRow | undefined;
  /** Passes over the counterpart of a row that was skipped or ignored. */
  skip(id?: string): void;
  /** Throws if the files do not end together. */
  finish(): Promise<Pick<Observations, "candidateJoin" | "isInOtherOrder">>;
  close(): Promise<unknown>;
}

const WAY_OUT = "Match the rows with the id option.";

/** Reads in step with the baseline, so it holds only a batch or two. */
class ByRow implements CandidateFile {
  private readonly batches: ReturnType<typeof readBatches<unknown>>;
  /** Each row, or why it does not count. */
  private waiting: (CandidateRow | InputError | ClassField)[] = [];
  /** The place in `waiting` of the next row. It may lie past the end. */
  private next = 0;
  /** Whether the two files' `orderField` has ever differed, and a sum that is 0 if each has had the same values. */
  private readonly order = { hasDiffered: false, balance: 0 };

  constructor(
    private readonly file: string,
    private readonly options: ReadOptions,
    private readonly orderField: string | undefined,
  ) {
    const wait = (why: InputError | ClassField): unknown => this.waiting.push(why);
    this.batches = readBatches(file, { ...options, isInStep: true, onInvalid: wait, onIgnored: wait });
  }

  async prepare({ length: rows }: { length: number }): Promise<void> {
    const passed = Math.min(this.next, this.waiting.length);
    [this.waiting, this.next] = [this.waiting.slice(passed), this.next - passed];
    while (this.waiting.length < this.next + rows) {
      const { done, value: batch } = await this.batches.next();
      if (done) return;
      for (let i = 0; i < batch.length; i++) this.waiting.push({ event: batch.event(i), place: () => batch.place(i) });
    }
  }

  take(batch: FileBatch<unknown>, index: number): CandidateRow | undefined {
    const row = this.waiting[this.next++];
    if (!row)
      throw new InputError(batch.place(index), `${this.file} has ended, so the files differ in length. ${WAY_OUT}`);
    if (typeof row === "string") this.options.onIgnored?.(row, undefined);
    else if (row instanceof InputError) this.options.onInvalid?.(row);
    else {
      this.compareOrder(batch, index, row.event);
      return row;
    }
    return undefined;
  }

  skip(): void {
    this.next++;
  }

  async finish(): Promise<{ isInOtherOrder: boolean }> {
    await this.prepare({ length: 1 });
    if (this.waiting.length === this.next)
      return { isInOtherOrder: this.order.hasDiffered && this.order.balance === 0 };
    const row = this.waiting[this.next];
    const where = row instanceof InputError ? row.place : typeof row === "object" ? row.place() : undefined;
    throw new InputError(
      where ?? this.file,
      `the files differ in length: the baseline has ${row ? "ended" : "more rows"}. ${WAY_OUT}`,
    );
  }

  close(): Promise<unknown> {
    return this.batches.return(undefined);
  }

  private compareOrder({ columns }: FileBatch<unknown>, index: number, theirs: object): void {
    const { orderField, order } = this;
    if (orderField === undefined) return;
    const [a, b]: string[] = [Reflect.get(columns, orderField)?.[index], Reflect.get(theirs, orderField)];
    if (a === b) return;
    order.hasDiffered = true;
    order.balance += hashOf(a) - hashOf(b);
  }
}

/** Some entries whose rows follow each other in one batch. */
interface Stretch {
  rows: PackedRows;
  /** An entry's number less its row's. */
  offset: number;
}

/** Text that is the same for two rows when they say the same, whatever the order of their classes or the sign of a zero. */
function textOf({ label, prediction, score, scores = {} }: FileEvent<unknown>): string {
  return JSON.stringify([label, prediction, score, scores], Object.keys(scores).sort());
}

function inStretches(): RowValues<Stretch> {
  let latest: FileBatch<unknown> | undefined;
  let stretch: Stretch;
  return {
    noun: "prediction",
    keep(batch, index, entry) {
      const offset = entry - index;
      if (batch !== latest) [latest, stretch] = [batch, { rows: new PackedRows(batch), offset }];
      else if (offset !== stretch.offset) stretch = { rows: stretch.rows, offset };
      return stretch;
    },
    isSame: ({ rows, offset }, batch, index, entry) =>
      textOf(rows.event(entry - offset)) === textOf(batch.event(index)),
  };
}

/** So many rows are fetched from memory together, so that the waits overlap. */
const fetched = new Float64Array(256);

async function byId(file: string, options: ReadOptions): Promise<CandidateFile> {
  const join = new IdJoin(await readIdFile(file, options, inStretches()), options.onIgnored);
  let entries: Int32Array;
  let stretches: (Stretch | undefined)[];
  const fetchFrom = (first: number): void => {
    for (let i = first; i < Math.min(entries.length, first + fetched.length); i++) {
      const stretch = stretches[i];
      if (stretch) fetched[i - first] = stretch.rows.fetch(entries[i] - stretch.offset);
    }
  };
  return {
    async prepare(batch) {
      ({ entries, values: stretches } = join.match(batch, fingerprintsOf(batch)));
    },
    take(_, index) {
      if (index % fetched.length === 0) fetchFrom(index);
      const [entry, stretch] = [entries[index], stretches[index]];
      return stretch && { event: stretch.rows.event(entry - stretch.offset), place: () => join.placeOf(entry) };
    },
    skip: (id) => join.pass(id),
    finish: async () => ({ candidateJoin: join.counts }),
    close: async () => {},
  };
}

/** Opens it, to be matched by id if the options name one, and else by row. */
export async function openCandidate(
  { file, read, orderField }: NonNullable<Job["candidate"]>,
  hooks: ReadOptions,
): Promise<CandidateFile> {
  const options = { ...read, ...hooks };
  return options.id === undefined ? new ByRow(file, options, orderField) : byId(file, options);
}

/** Text that is the same for two labels when they mean the same, as `1` and `true` do. */
function meaningOf(label: unknown): string {
  return Array.isArray(label)
    ? JSON.stringify([...new Set(label)].sort())
    : JSON.stringify(decisionOf(String(label)) ?? label);
}

/** Throws if the two files give a row different labels. They are then not of the same events, so it cannot be skipped. */
export function checkSameLabel({ label, id }: FileEvent<unknown>, row: CandidateRow, place: () => Place): void {
  const theirs = row.event.label;
  if (theirs === undefined || theirs === label || meaningOf(theirs) === meaningOf(label)) return;
  const { file, unit, position } = place();
  const advice =
    id === undefined
      ? `If the rows are in another order, match them with the id option.`
      : "Both must be of the same events.";
  throw new InputError(
    row.place(),
    `label ${show(theirs)} is not ${show(label)}, as in ${file} ${unit} ${position}. ${advice}`,
  );
}
