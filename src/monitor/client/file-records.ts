import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { overallOf } from "../../accumulators/restore.js";
import { SlicedAccumulator } from "../../accumulators/sliced/sliced.js";
import type { BuiltIn } from "../../accumulators/tasks.js";
import { InvalidEventError, InvalidOptionError, showList } from "../../base/errors.js";
import { labelColumns } from "../../evaluation/id-file.js";
import { sliceField } from "../../files/columns.js";
import { type Place, rowError } from "../../files/input-error.js";
import type { ReadOptions, Source } from "../../files/options.js";
import { readBatches } from "../../files/read.js";
import type { Bands } from "../../input/bands.js";

/** A row as the monitor takes it, and where it came from. */
export interface FileRecord {
  fields: Record<string, unknown>;
  place: Place;
}

/** What a sender knows of a model. `empty` is its accumulator. */
export interface ModelShape {
  empty: BuiltIn;
  tags: string[];
  bands?: Bands;
  timeZone?: string;
}

/** The column for each of a model's slice fields: the same names in any order, or others in the model's order. */
function sliceColumns(fields: readonly string[], given: readonly string[] | undefined): readonly string[] {
  if (given === undefined || (given.length === fields.length && fields.every((field) => given.includes(field))))
    return fields;
  if (given.length === fields.length) return given;
  const theirs = fields.length === 0 ? "is not sliced" : `is sliced by ${showList(fields)}`;
  throw new InvalidOptionError(
    "the by option",
    undefined,
    `must name a column for each slice field, and the model ${theirs}.`,
  );
}

/** Reads files as one model's records, and checks them as that model will. */
export class FileRecords {
  private readonly task: TaskAccumulator;
  private readonly options: ReadOptions;
  /** The model's slice fields, each with the field that the reader gives it. */
  private readonly slices: [field: string, read: string][];

  /** With `labelsApart`, the predictions' own labels are not read. */
  constructor(
    { empty, tags, bands = {}, timeZone }: ModelShape,
    options: ReadOptions,
    private readonly labelsApart: boolean,
  ) {
    const task = overallOf(empty);
    const fields: readonly string[] = empty instanceof SlicedAccumulator ? empty.options.by : [];
    const by = sliceColumns(fields, options.by);
    const { positive, negative, threshold, classes, other, sparseScores } = task.options as ReadOptions;
    this.task = task;
    this.slices = fields.map((field, k) => [field, sliceField(by[k])]);
    if (options.scoreOf !== undefined && task.kind !== "binary")
      throw new InvalidOptionError("the scoreOf option", undefined, "is for a binary model.");
    this.options = {
      ...options,
      by,
      timeZone,
      mayBeNumbers: [...tags, ...by.filter((_, k) => Object.hasOwn(bands, fields[k]))],
      id: options.id ?? (labelsApart ? "id" : undefined),
      lists: task.kind === "multilabel",
      ...{ positive, negative, threshold, classes, other, sparseScores },
    };
  }

  /** The rows of a file of predictions. Those with no label keep their id, and wait for one. `tags` are those that it has. */
  events(source: Source, hooks: ReadOptions, tags: readonly string[]): AsyncGenerator<FileRecord[]> {
    const label = this.labelsApart ? false : this.options.label;
    const by = [...(this.options.by ?? []), ...tags];
    return this.read(
      source,
      { ...this.options, ...hooks, by, label, optional: ["label", "time", "id", "unobserved"] },
      (row) => {
        const { prediction, score, scores, weight, time, id, unobserved } = row;
        const event: FileRecord["fields"] = {
          label: row.label,
          prediction,
          score,
          scores,
          weight,
          time,
          id,
          unobserved,
        };
        for (const [field, read] of this.slices) event[field] = row[read];
        for (const tag of tags) event[tag] = row[sliceField(tag)];
        this.task.predict(event as never);
        if (event.label !== undefined) this.task.checkLabel(event.label);
        return event;
      },
    );
  }

  /** The rows of a file of labels, whose ids are in the columns `idColumns` if those are named otherwise. */
  labels(source: Source, hooks: ReadOptions, idColumns?: ReadOptions["id"]): AsyncGenerator<FileRecord[]> {
    return this.read(
      source,
      { ...labelColumns(this.options, idColumns ?? this.options.id ?? "id"), ...hooks },
      ({ id, label }) => {
        this.task.checkLabel(label);
        return { id, label };
      },
    );
  }

  private async *read(
    source: Source,
    options: ReadOptions,
    convert: (row: FileRecord["fields"]) => FileRecord["fields"],
  ): AsyncGenerator<FileRecord[]> {
    for await (const batch of readBatches<unknown>(source, options)) {
      const records: FileRecord[] = [];
      for (let i = 0; i < batch.length; i++) {
        const place = batch.place(i);
        try {
          records.push({ fields: convert(batch.event(i) as object as FileRecord["fields"]), place });
        } catch (error) {
          if (!(error instanceof InvalidEventError)) throw error;
          if (!options.onInvalid) throw rowError(place, error);
          options.onInvalid(rowError(place, error));
        }
      }
      yield records;
    }
  }
}
