// Which rows of a batch count, and with what label.

import type { FileBatch } from "../files/batches.js";
import type { Place } from "../files/input-error.js";
import { type IdFile, UNMATCHED } from "./id-file.js";
import { countsEveryRow, dropsRepeats, type Job } from "./job.js";
import type { Observations } from "./observations.js";
import { SeenIds } from "./repeats.js";

/** What is to be done with a batch. */
export interface Filtered {
  /** The rows that count, in order. Without it, all do. */
  rows?: number[];
  /** A label for each row of the batch. One that counts with none is only traffic. */
  labels: readonly unknown[];
  labelPlace(index: number): Place;
}

/** Leaves out the rows whose id has come before, and gives the rest their labels from the label file or by default. */
export class RowFilter {
  /** Lets each id through once, of the rows that no label file has. */
  private readonly seen: SeenIds | undefined;

  constructor(
    private readonly job: Job,
    private readonly labels: IdFile<unknown> | undefined,
  ) {
    const countsOnce = labels ? countsEveryRow(job) && !job.keepRepeats : dropsRepeats(job);
    this.seen = countsOnce ? new SeenIds() : undefined;
  }

  get observed(): Pick<Observations, "join" | "repeats"> {
    return { join: this.labels?.counts, repeats: this.seen?.repeats };
  }

  apply(batch: FileBatch<unknown>): Filtered {
    const filtered = this.labels ? this.joined(batch, this.labels) : this.own(batch);
    const { defaultLabel } = this.job;
    if (defaultLabel === undefined) return filtered;
    const unobserved: unknown[] = Reflect.get(batch.columns, "unobserved") ?? [];
    const labelAt = (i: number): unknown => filtered.labels[i] ?? (unobserved[i] ? undefined : defaultLabel);
    return { ...filtered, labels: Array.from({ length: batch.length }, (_, i) => labelAt(i)) };
  }

  private own(batch: FileBatch<unknown>): Filtered {
    const all = { labels: batch.columns.label ?? [], labelPlace: batch.place };
    if (!this.seen) return all;
    const rows = this.seen.newAmong(batch);
    return rows.length < batch.length ? { ...all, rows } : all;
  }

  private joined(batch: FileBatch<unknown>, file: IdFile<unknown>): Filtered {
    const entries = file.match(batch, this.job.keepRepeats);
    const where = (test: (entry: number, index: number) => boolean): number[] => {
      const rows: number[] = [];
      for (let i = 0; i < entries.length; i++) if (test(entries[i], i)) rows.push(i);
      return rows;
    };
    const fresh =
      this.seen &&
      new Set(
        this.seen.newAmong(
          batch,
          where((entry) => entry === UNMATCHED),
        ),
      );
    const least = this.job.withTraffic && !fresh ? UNMATCHED : 0;
    const rows = where((entry, i) => entry >= least || fresh?.has(i) === true);
    return {
      rows: rows.length < batch.length ? rows : undefined,
      labels: file.valuesOf(entries),
      labelPlace: (i) => (entries[i] < 0 ? batch.place(i) : file.placeOf(entries[i])),
    };
  }
}
