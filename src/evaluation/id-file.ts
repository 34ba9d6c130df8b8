import { InvalidEventError } from "../base/errors.js";
import type { FileBatch } from "../files/batches.js";
import { InputError, type Place, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readBatches } from "../files/read.js";

/** The most ids in a file that is matched by them, which is held in memory. */
const MAX_IDS = 10_000_000;

/** How the input's rows met those of a file that is matched by id. */
export interface JoinCounts {
  matched: number;
  /** The input's rows whose id is not in the file, and the file's whose id is not in the input. */
  unmatched: number;
  unused: number;
  /** The rows left out on each side because their id had come before. */
  repeated: number;
  repeatedInFile: number;
}

interface Entry<Value> {
  value: Value;
  position: number;
  taken: boolean;
}

/** Something of each of a file's rows, by id. Each is given out once. */
export class IdFile<Value> {
  private readonly entries = new Map<string, Entry<Value>>();
  private readonly tally = { matched: 0, unmatched: 0, repeated: 0, repeatedInFile: 0 };
  private unit: Place["unit"] = "line";

  private constructor(private readonly file: string) {}

  /** An id that repeats with the same value counts once. With another, it is a bad row. `noun` is what a value is. */
  static async read<Value>(
    file: string,
    options: ReadOptions,
    noun: string,
    valueAt: (batch: FileBatch<unknown>, index: number) => Value,
  ): Promise<IdFile<Value>> {
    const own = new IdFile<Value>(file);
    for await (const batch of readBatches<unknown>(file, options)) {
      for (const [i, id] of (batch.columns.id ?? []).entries()) {
        const [value, place, known] = [valueAt(batch, i), batch.place(i), own.entries.get(id)];
        own.unit = place.unit;
        if (!known) own.entries.set(id, { value, position: place.position, taken: false });
        else if (JSON.stringify(known.value) === JSON.stringify(value)) own.tally.repeatedInFile++;
        else {
          const error = rowError(place, new InvalidEventError("id", id, `has another ${noun} further up.`));
          if (!options.onInvalid) throw error;
          options.onInvalid(error);
        }
      }
      if (own.entries.size > MAX_IDS)
        throw new InputError(
          file,
          `a file that is matched by id may hold ${MAX_IDS} ${noun}s at most. Join the files first.`,
        );
    }
    return own;
  }

  get counts(): JoinCounts {
    return { ...this.tally, unused: this.entries.size - this.tally.matched };
  }

  /** The value for an id; undefined if there is none, or if the id came before. */
  take(id: string): Value | undefined {
    const entry = this.entries.get(id);
    if (!entry || entry.taken) {
      this.tally[entry ? "repeated" : "unmatched"]++;
      return undefined;
    }
    entry.taken = true;
    this.tally.matched++;
    return entry.value;
  }

  /** Where an id stands. */
  placeOf(id: string): Place {
    return { file: this.file, unit: this.unit, position: this.entries.get(id)?.position ?? 0 };
  }
}

/** A file's labels by id. */
export function readLabels(file: string, options: ReadOptions): Promise<IdFile<unknown>> {
  return IdFile.read(file, labelColumns(options), "label", ({ columns }, index) => columns.label[index]);
}

/** The options for the label file: its two columns alone. Its format may differ from the predictions'. */
export function labelColumns(options: ReadOptions): ReadOptions {
  const off = { prediction: false, score: false, scores: false, weight: undefined, time: undefined, by: [] } as const;
  return { ...options, ...off, candidate: undefined, format: undefined, delimiter: undefined, onProgress: undefined };
}
