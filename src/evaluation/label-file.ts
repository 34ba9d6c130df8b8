import { InvalidEventError } from "../base/errors.js";
import { InputError, type Place, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readBatches } from "../files/read.js";

/** The most labels in a label file, which is held in memory. */
const MAX_LABELS = 10_000_000;

/** How the rows of the two sides met. */
export interface JoinCounts {
  matched: number;
  unmatchedPredictions: number;
  unmatchedLabels: number;
  repeatedPredictions: number;
  repeatedLabels: number;
}

interface Entry {
  label: unknown;
  position: number;
  taken: boolean;
}

/** A file's labels by id. Each is given out once. */
export class LabelFile {
  private readonly entries = new Map<string, Entry>();
  private readonly tally = { matched: 0, unmatchedPredictions: 0, repeatedPredictions: 0, repeatedLabels: 0 };
  private unit: Place["unit"] = "line";

  private constructor(private readonly file: string) {}

  /** An id that repeats with the same label counts once. With another label, it is a bad row. */
  static async read(file: string, options: ReadOptions): Promise<LabelFile> {
    const labels = new LabelFile(file);
    for await (const batch of readBatches<unknown>(file, labelColumns(options))) {
      for (const [i, id] of (batch.columns.id ?? []).entries()) {
        const [label, place, known] = [batch.columns.label[i], batch.place(i), labels.entries.get(id)];
        labels.unit = place.unit;
        if (!known) labels.entries.set(id, { label, position: place.position, taken: false });
        else if (JSON.stringify(known.label) === JSON.stringify(label)) labels.tally.repeatedLabels++;
        else {
          const error = rowError(place, new InvalidEventError("id", id, "has another label further up."));
          if (!options.onInvalid) throw error;
          options.onInvalid(error);
        }
      }
      if (labels.entries.size > MAX_LABELS)
        throw new InputError(file, `a label file may hold ${MAX_LABELS} labels at most. Join the files first.`);
    }
    return labels;
  }

  get counts(): JoinCounts {
    return { ...this.tally, unmatchedLabels: this.entries.size - this.tally.matched };
  }

  /** The label for a prediction; undefined if there is none, or if the id came before. */
  take(id: string): unknown {
    const entry = this.entries.get(id);
    if (!entry || entry.taken) {
      this.tally[entry ? "repeatedPredictions" : "unmatchedPredictions"]++;
      return undefined;
    }
    entry.taken = true;
    this.tally.matched++;
    return entry.label;
  }

  /** Where an id's label stands. */
  placeOf(id: string): Place {
    return { file: this.file, unit: this.unit, position: this.entries.get(id)?.position ?? 0 };
  }
}

/** The options for the label file: its two columns alone. Its format may differ from the predictions'. */
export function labelColumns(options: ReadOptions): ReadOptions {
  const off = { prediction: false, score: false, scores: false, weight: undefined, time: undefined, by: [] } as const;
  return { ...options, ...off, format: undefined, delimiter: undefined, onProgress: undefined };
}
