// Which rows of a batch count, and with what label.

import type { Rows } from "../accumulators/shared/batch.js";
import type { FileBatch } from "../files/batches.js";
import type { Place } from "../files/input-error.js";
import { type IdJoin, REPEATED, UNMATCHED } from "./id-join.js";
import { countsEveryRow, dropsRepeats, type Job } from "./job.js";
import type { Observations } from "./observations.js";
import { fingerprintsOf, SeenIds } from "./repeats.js";

/** What is to be done with a batch. */
export interface Filtered {
  /** The rows that count, in order. Without it, all do. */
  rows?: Rows;
  /** A label for each row of the batch. One that counts with none is only traffic. */
  labels: readonly unknown[];
  labelPlace(index: number): Place;
}

/** The rows whose entry is at least this. It has no branch, since the processor could not guess which rows have labels. */
function rowsFrom(entries: Int32Array, least: number): Int32Array {
  const rows = new Int32Array(entries.length + 1);
  let count = 0;
  for (let i = 0; i < entries.length; i++) {
    rows[count] = i;
    count += +(entries[i] >= least);
  }
  return rows.subarray(0, count);
}

/** Leaves out the rows whose id has come before, and gives the rest their labels from the label file or by default. */
export class RowFilter {
  /** Lets each id through once, of the rows that no label file has. */
  private readonly seen: SeenIds | undefined;

  constructor(
    private readonly job: Job,
    private readonly labels: IdJoin<unknown> | undefined,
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
    const rows = this.seen.newAmong(batch, fingerprintsOf(batch));
    return rows.length < batch.length ? { ...all, rows } : all;
  }

  private joined(batch: FileBatch<unknown>, file: IdJoin<unknown>): Filtered {
    const { seen, job } = this;
    const prints = job.keepRepeats ? undefined : fingerprintsOf(batch);
    const { entries, values } = file.match(batch, prints);
    if (seen && prints) {
      const unmatched = Array.from(entries.keys()).filter((i) => entries[i] === UNMATCHED);
      const fresh = new Set(seen.newAmong(batch, prints, unmatched));
      for (const i of unmatched) if (!fresh.has(i)) entries[i] = REPEATED;
    }
    const least = job.withTraffic ? UNMATCHED : 0;
    const rows = rowsFrom(entries, least);
    return {
      rows: rows.length < batch.length ? rows : undefined,
      labels: values,
      labelPlace: (i) => (entries[i] < 0 ? batch.place(i) : file.placeOf(entries[i])),
    };
  }
}
