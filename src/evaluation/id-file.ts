import { InvalidEventError } from "../base/errors.js";
import { countBefore } from "../base/sorted.js";
import type { FileBatch } from "../files/batches.js";
import { InputError, type Place, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readBatches } from "../files/read.js";
import type { ClassField } from "../input/class-cells.js";
import { detached } from "../input/classes.js";
import { ABSENT, IdTable, MAX_IDS, withRoom } from "./id-table.js";
import type { LabelFile } from "./job.js";
import { countRepeat, type Repeats } from "./repeats.js";

/** How the input's rows met those of a file that is matched by id. */
export interface JoinCounts extends Repeats {
  matched: number;
  /** The input's rows whose id is not in the file, and the file's whose id is not in the input. */
  unmatched: number;
  unused: number;
  /** The file's rows that were left out because their id had come before. */
  repeatedInFile: number;
}

/** What `match` gives for a row whose id is not in the file, has come before, or was left out by `ignore`. */
export const UNMATCHED = ABSENT;
export const REPEATED = -2;
const IGNORED = -3;

/** Where a row's fingerprint would be: no row has had the id, or only some whose fingerprints are of no use. */
const [UNUSED, PASSED] = [0, -1];

/** The items of an array at some entries, and 0 for each that is under 0. With no branch, the waits for memory overlap. */
function gather(array: Int32Array, entries: Int32Array): Int32Array {
  const items = new Int32Array(entries.length);
  for (let i = 0; i < items.length; i++) {
    const mask = ~(entries[i] >> 31);
    items[i] = array[entries[i] & mask] & mask;
  }
  return items;
}

/** Something of each of a file's rows, by id. Its entries are numbered from 0. */
export class IdFile<Value> {
  /** The values, and each entry's place among them. Labels are few, so those that are text are kept once each. */
  private readonly values: (Value | undefined)[] = [undefined];
  private readonly texts = new Map<Value, number>();
  private codes = new Int32Array(1);
  private size = 0;
  private readonly ids = new IdTable();
  /** Each entry's position, and for each file of a folder its first entry. */
  private positions = new Uint32Array(0);
  private readonly origins: { entry: number; place: Place }[] = [];
  /** The fingerprint of the row that took each entry. */
  private takenBy = new Int32Array(0);
  private readonly ignored = new Map<string, ClassField>();
  private readonly tally: JoinCounts = {
    matched: 0,
    unmatched: 0,
    unused: 0,
    repeated: 0,
    repeatedInFile: 0,
    differing: 0,
  };

  private constructor(
    private readonly options: ReadOptions,
    private readonly noun: string,
  ) {}

  /**
   * An id that repeats with the same value counts once. With another, it is a bad row. `noun` is what a value is.
   * An ignored row is told of when it is asked for.
   */
  static async read<Value>(
    file: string,
    options: ReadOptions,
    noun: string,
    valueAt: (batch: FileBatch<unknown>, index: number) => Value,
  ): Promise<IdFile<Value>> {
    const own = new IdFile<Value>(options, noun);
    const onIgnored = (field: ClassField, id = ""): unknown => own.ignored.set(detached(id), field);
    for await (const batch of readBatches<unknown>(file, { ...options, onIgnored, keepsStored: true })) {
      own.put(batch, valueAt);
      if (own.ids.isOverfull || own.ids.size + own.ignored.size > MAX_IDS)
        throw new InputError(
          file,
          `a file that is matched by id may hold ${MAX_IDS} ${noun}s at most, with 2 GiB of ids. Join the files first.`,
        );
    }
    own.tally.unused = own.ids.size;
    own.takenBy = new Int32Array(own.ids.size + 1);
    return own;
  }

  get counts(): JoinCounts {
    return { ...this.tally };
  }

  /** The entry for each row's id, or a number under 0. Given the rows' fingerprints, only an id's first row gets it. */
  match(batch: FileBatch<unknown>, prints: Int32Array | undefined): Int32Array {
    const { tally, takenBy, ids } = this;
    const entries = ids.find(batch.ids);
    // This only brings them into the cache.
    gather(takenBy, entries);
    for (let i = 0; i < entries.length; i++) {
      const entry = entries[i];
      if (entry === ABSENT) entries[i] = this.missing(batch, i);
      else if (prints && takenBy[entry] > 0) {
        countRepeat(tally, batch.ids[i], prints[i] === takenBy[entry]);
        entries[i] = REPEATED;
      } else {
        if (takenBy[entry] === UNUSED) tally.unused--;
        takenBy[entry] = prints ? prints[i] : PASSED;
        tally.matched++;
      }
    }
    return entries;
  }

  /** The value of each entry that `match` gave. */
  valuesOf(entries: Int32Array): (Value | undefined)[] {
    const { codes, values } = this;
    const own = gather(codes, entries);
    const found = new Array<Value | undefined>(entries.length).fill(undefined);
    for (let i = 0; i < own.length; i++) found[i] = values[own[i]];
    return found;
  }

  /** Notes that an id has a row, though one that does not count. */
  pass(id = ""): void {
    const [entry] = this.ids.find([id]);
    if (entry === ABSENT || this.takenBy[entry] !== UNUSED) return;
    this.takenBy[entry] = PASSED;
    this.tally.unused--;
  }

  /** Where an entry stands in the file. */
  placeOf(entry: number): Place {
    const { place } = this.origins[countBefore(this.origins, (origin) => origin.entry <= entry) - 1];
    return { ...place, position: this.positions[entry] };
  }

  /** Counts a row whose id has no entry. */
  private missing({ ids }: FileBatch<unknown>, row: number): number {
    const field = this.ignored.size > 0 ? this.ignored.get(String(ids[row])) : undefined;
    if (field) this.options.onIgnored?.(field, String(ids[row]));
    else this.tally.unmatched++;
    return field ? IGNORED : UNMATCHED;
  }

  private put(batch: FileBatch<unknown>, valueAt: (batch: FileBatch<unknown>, index: number) => Value): void {
    const { ids, values } = this;
    const place = batch.place(0);
    if (this.origins.at(-1)?.place.file !== place.file) this.origins.push({ entry: ids.size, place });
    this.positions = withRoom(this.positions, ids.size + batch.length);
    this.codes = withRoom(this.codes, ids.size + batch.length);
    const entries = ids.add(batch.ids);
    for (let i = 0; i < entries.length; i++) {
      const value = valueAt(batch, i);
      if (entries[i] === this.size) {
        this.codes[this.size] = this.codeOf(value);
        this.positions[this.size++] = batch.place(i).position;
      } else if (JSON.stringify(values[this.codes[entries[i]]]) === JSON.stringify(value)) this.tally.repeatedInFile++;
      else this.refuse(batch.place(i), String(batch.ids[i]));
    }
  }

  private codeOf(value: Value): number {
    if (typeof value !== "string") return this.values.push(value) - 1;
    const known = this.texts.get(value);
    if (known === undefined) this.texts.set(value, this.values.push(value) - 1);
    return known ?? this.values.length - 1;
  }

  private refuse(place: Place, id: string): void {
    const problem = `has another ${this.noun} further up. If it takes several columns to name a row, give them all to the id option.`;
    const error = rowError(place, new InvalidEventError("id", id, problem));
    if (!this.options.onInvalid) throw error;
    this.options.onInvalid(error);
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
