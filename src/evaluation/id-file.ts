import { InvalidEventError } from "../base/errors.js";
import type { FileBatch, FileEvent } from "../files/batches.js";
import { InputError, type Place, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readBatches } from "../files/read.js";
import type { ClassField } from "../input/class-cells.js";
import { detached } from "../input/classes.js";
import type { LabelFile } from "./job.js";
import { countRepeat, MAX_IDS, markOf, type Repeats } from "./repeats.js";

/** How the input's rows met those of a file that is matched by id. */
export interface JoinCounts extends Repeats {
  matched: number;
  /** The input's rows whose id is not in the file, and the file's whose id is not in the input. */
  unmatched: number;
  unused: number;
  /** The file's rows that were left out because their id had come before. */
  repeatedInFile: number;
}

interface Entry<Value> {
  value: Value;
  /** The first place in its file, and its own position there. */
  origin: Place;
  position: number;
  /** A hash of the row that took it, or `PASSED`. */
  takenBy: number | undefined;
}

const PASSED = -1;

/** Something of each of a file's rows, by id. */
export class IdFile<Value> {
  private readonly entries = new Map<string, Entry<Value>>();
  private readonly ignored = new Map<string, ClassField>();
  private readonly tally: JoinCounts = {
    matched: 0,
    unmatched: 0,
    unused: 0,
    repeated: 0,
    repeatedInFile: 0,
    differing: 0,
  };

  private constructor(private readonly options: ReadOptions) {}

  /**
   * An id that repeats with the same value counts once. With another, it is a bad row. `noun` is what a value is.
   * An ignored row is told of when it is asked for.
   */
  static async read<Value>(
    file: string,
    options: ReadOptions,
    noun: string,
    valueAt: (batch: FileBatch<unknown>, index: number, id: string) => Value,
  ): Promise<IdFile<Value>> {
    const own = new IdFile<Value>(options);
    const onIgnored = (field: ClassField, id = ""): unknown => own.ignored.set(detached(id), field);
    for await (const batch of readBatches<unknown>(file, { ...options, onIgnored })) {
      const origin = batch.place(0);
      for (const [i, id] of (batch.columns.id ?? []).map(detached).entries())
        own.put(id, valueAt(batch, i, id), origin, batch.place(i), noun);
      if (own.entries.size + own.ignored.size > MAX_IDS)
        throw new InputError(
          file,
          `a file that is matched by id may hold ${MAX_IDS} ${noun}s at most. Join the files first.`,
        );
    }
    own.tally.unused = own.entries.size;
    return own;
  }

  get counts(): JoinCounts {
    return { ...this.tally };
  }

  /** How many rows have had no value because their id came before. */
  get repeated(): number {
    return this.tally.repeated;
  }

  /** The value for a row's id; undefined if there is none or, unless it `mayRepeat`, if the id came before. */
  take(row: FileEvent<unknown>, mayRepeat = false): Value | undefined {
    const { id = "" } = row;
    const { tally } = this;
    const entry = this.entries.get(id);
    if (!entry) {
      const field = this.ignored.get(id);
      if (field) this.options.onIgnored?.(field, id);
      else tally.unmatched++;
      return undefined;
    }
    if (!mayRepeat && entry.takenBy !== undefined && entry.takenBy !== PASSED) {
      countRepeat(tally, row, entry.takenBy);
      return undefined;
    }
    this.pass(id);
    entry.takenBy = mayRepeat ? PASSED : markOf(row);
    tally.matched++;
    return entry.value;
  }

  /** Whether an id's row was left out by `ignore`. */
  isIgnored(id = ""): boolean {
    return this.ignored.has(id) && !this.entries.has(id);
  }

  /** Notes that an id has a row, though one that does not count. */
  pass(id = ""): void {
    const entry = this.entries.get(id);
    if (!entry || entry.takenBy !== undefined) return;
    entry.takenBy = PASSED;
    this.tally.unused--;
  }

  /** Where an id stands in the file, if it does. */
  placeOf(id = ""): Place | undefined {
    const entry = this.entries.get(id);
    return entry && { ...entry.origin, position: entry.position };
  }

  private put(id: string, value: Value, origin: Place, place: Place, noun: string): void {
    const known = this.entries.get(id);
    if (!known) this.entries.set(id, { value, origin, position: place.position, takenBy: undefined });
    else if (JSON.stringify(known.value) === JSON.stringify(value)) this.tally.repeatedInFile++;
    else {
      const error = rowError(
        place,
        new InvalidEventError(
          "id",
          id,
          `has another ${noun} further up. If it takes several columns to name a row, give them all to the id option.`,
        ),
      );
      if (!this.options.onInvalid) throw error;
      this.options.onInvalid(error);
    }
  }
}

/** A file's labels by id. */
export function readLabels({ file, id }: LabelFile, options: ReadOptions): Promise<IdFile<unknown>> {
  return IdFile.read(file, labelColumns(options, id), "label", ({ columns }, index) => columns.label[index]);
}

/** The options for the label file: its ids and labels alone. Its format may differ from the predictions'. */
export function labelColumns(options: ReadOptions, id = options.id): ReadOptions {
  const off = { prediction: false, score: false, scores: false, weight: undefined, time: undefined, by: [] } as const;
  const unset = {
    scoreClasses: undefined,
    optional: undefined,
    candidate: undefined,
    format: undefined,
    delimiter: undefined,
    onProgress: undefined,
  };
  return { ...options, ...off, ...unset, id, optionNames: { id: "labelId" } };
}
