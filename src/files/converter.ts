import { InvalidEventError, show, unlessRefused } from "../base/errors.js";
import { bandNamer, edgesOf } from "../input/bands.js";
import { ClassCells, type ClassField } from "../input/class-cells.js";
import { className, isMissing, isYes, remembering } from "../input/classes.js";
import { withClasses } from "../input/named-scores.js";
import { sniffDecimal } from "../input/numbers.js";
import { ScoreCells } from "../input/score-cells.js";
import { areDates, timeReader } from "../input/times.js";
import { type Column, type Columns, valueIn } from "./columns.js";
import type { ReadOptions } from "./options.js";
import type { Key, Row } from "./table.js";

type Read = (cell: unknown) => unknown;

/** How one event field is read. It throws `InvalidEventError` for a bad cell. */
export interface FieldReader {
  field: string;
  /** The cell that `read` is given. Without it, that is the whole row. */
  key?: Key;
  read: Read;
  /** The numbers that need no reading: any that is finite, any safe integer, or the milliseconds of any timestamp. */
  keeps?: "finite" | "whole" | "timestamps";
  /** Whether a column of them may then be a typed array. */
  staysTyped?: boolean;
  /** True when `read` gives a name, and always the same one for the same cell. */
  isName?: boolean;
}

/** How scores with a column for each class are read. Each inner reader's `field` is its class. */
export interface ClassReaders {
  field: string;
  byClass: FieldReader[];
}

type Traits = Pick<FieldReader, "keeps" | "staysTyped" | "isName">;

const missing = (field: string): never => {
  const wayOut = field === "label" ? " To leave such rows out, give the ignore option an empty value." : "";
  throw new InvalidEventError(field, undefined, `is missing.${wayOut}`);
};

function readerOf(field: string, { key, inner }: Column, read: Read, traits: Traits = {}): FieldReader {
  return inner ? { field, key, read: (cell) => read(inner(cell)) } : { field, key, read, ...traits };
}

/** Joins one model's columns of a file to the readers of their values. */
export class Converter {
  private readonly classes: ClassCells;
  private readonly numbers: ScoreCells;
  private readonly ignoring: [ClassField, Column, (cell: unknown) => boolean][];

  /** What the options leave open is told from the `sample` of the first rows. Each field's name starts with `prefix`. */
  constructor(
    private readonly columns: Columns,
    private readonly sample: readonly Row[],
    delimiter: string | undefined,
    private readonly options: ReadOptions,
    private readonly prefix = "",
  ) {
    const classColumns = Array.isArray(columns.scores) ? columns.scores.map(([, column]) => column) : [];
    const banded = columns.by.flatMap(([, column]) =>
      edgesOf(options.bands, column.name) || options.mayBeNumbers?.includes(column.name) ? column : [],
    );
    const numbers = this.sampled(columns.score, columns.weight, ...classColumns, ...banded);
    const decimal = options.decimal ?? sniffDecimal(numbers, delimiter);
    const classes = new ClassCells(options, { decimal });
    this.classes = classes;
    this.numbers = new ScoreCells(options, {
      decimal,
      isStated: options.decimal !== undefined,
      onExcused: options.onExcused,
    });
    this.ignoring = (["label", "prediction"] as const).flatMap((field) => {
      const column = columns[field];
      return column ? [[field, column, remembering((cell) => classes.isIgnored(field, cell))]] : [];
    });
  }

  /** The field for which `ignore` leaves a row out, if it does. */
  whyIgnored(row: Row): ClassField | undefined {
    return this.ignoring.find(([, column, isIgnored]) => isIgnored(valueIn(row, column)))?.[0];
  }

  idOf(row: Row): string | undefined {
    const parts = this.columns.id?.map((column) => this.classes.text("id", valueIn(row, column)));
    if (!parts || parts.length === 1) return parts?.[0];
    return parts.some((part) => part !== "") ? JSON.stringify(parts) : "";
  }

  readers(): (FieldReader | ClassReaders)[] {
    const { classes, options, prefix } = this;
    const { label, prediction, weight, time, id, unobserved, by } = this.columns;
    const lacking = (field: "label" | "id"): undefined =>
      options.optional?.includes(field) ? undefined : missing(field);
    const times = this.sampled(time);
    const readWeight = this.numbers.number("weight");
    // A list is made afresh for each row, so that no two events share one.
    const cached = (read: Read): Read => (options.lists ? read : remembering(read));
    const readPrediction = cached((cell) => classes.prediction(`${prefix}prediction`, cell));
    return [
      this.reader(
        "label",
        label,
        cached((cell) => classes.label("label", cell) ?? lacking("label")),
        { isName: !options.lists },
      ),
      this.reader("prediction", options.dropsPredictions ? undefined : prediction, readPrediction, {
        isName: !options.lists,
      }),
      this.scoreReader(readPrediction),
      this.scoresReader(),
      this.reader("weight", weight, (cell) => readWeight(cell) ?? missing("weight")),
      this.reader("time", time, timeReader(times, options), {
        keeps: options.timeZone !== undefined && areDates(times) ? undefined : "timestamps",
        staysTyped: options.keepsStored,
      }),
      this.reader(
        "unobserved",
        unobserved,
        remembering((cell) => isYes("unobserved", cell) || undefined),
      ),
      id && id.length > 1
        ? { field: "id", read: (row: unknown) => this.idOf(row as Row) || lacking("id") }
        : this.reader("id", id?.[0], (cell) => classes.text("id", cell) || lacking("id"), {
            keeps: options.keepsStored && !options.missing?.length ? "whole" : undefined,
            staysTyped: true,
          }),
      ...by.map(([field, column]) =>
        this.reader(field, column, remembering(this.sliceReader(field, column)), { isName: true }),
      ),
    ].filter((reader) => reader !== undefined);
  }

  private get scoreTraits(): Traits {
    return { keeps: this.numbers.keepsNumbers ? "finite" : undefined, staysTyped: this.options.keepsStored };
  }

  private sliceReader(field: string, { name }: Column): Read {
    const edges = edgesOf(this.options.bands, name);
    const read = this.numbers.number(name);
    const hasDecimalComma = (cell: unknown): boolean =>
      /^-?[\d.]+,\d+$/.test(String(cell)) && !!this.options.mayBeNumbers?.includes(name);
    if (!edges)
      return (cell) =>
        this.classes.text(field, (hasDecimalComma(cell) ? unlessRefused(() => read(cell)) : undefined) ?? cell);
    const bandOf = bandNamer(edges);
    return (cell) => bandOf(isMissing(String(cell ?? "").trim()) ? undefined : read(cell));
  }

  private sampled(...columns: (Column | undefined)[]): unknown[] {
    // A nested value that cannot be read is refused at its own row.
    const plain = (column: Column): unknown[] =>
      this.sample.map((row) => {
        try {
          return valueIn(row, column);
        } catch {
          return undefined;
        }
      });
    return columns.flatMap((column) => (column ? plain(column) : []));
  }

  private reader(field: string, column: Column | undefined, read: Read, traits?: Traits): FieldReader | undefined {
    return column && readerOf(this.prefix + field, column, read, traits);
  }

  private scoreReader(readPrediction: Read): FieldReader | undefined {
    const { score, prediction } = this.columns;
    const field = `${this.prefix}score`;
    const read = this.numbers.score(field);
    if (!score || (this.options.scoreOf ?? "positive") === "positive")
      return score && readerOf(field, score, read, this.scoreTraits);
    const ofPositive = (row: Row): unknown =>
      this.numbers.ofPositive(field, read(valueIn(row, score)), prediction && readPrediction(valueIn(row, prediction)));
    return { field, read: ofPositive as Read };
  }

  private scoresReader(): FieldReader | ClassReaders | undefined {
    const { numbers, classes, prefix, options } = this;
    const { scores, scoreClasses } = this.columns;
    if (!Array.isArray(scores)) {
      const onlyClass = typeof options.scores === "string" && scores ? className(scores.name) : undefined;
      const field = `${prefix}scores`;
      const read = numbers.scores(field, classes, onlyClass);
      if (!scores || !scoreClasses) return this.reader("scores", scores, read);
      const named = (row: Row): unknown => read(withClasses(field, valueIn(row, scores), valueIn(row, scoreClasses)));
      return { field, read: named as Read };
    }
    const byClass = scores.map(([name, column], k) =>
      readerOf(
        classes.key(name),
        column,
        numbers.score(`${prefix}the score for ${show(name)}`, k === 0),
        this.scoreTraits,
      ),
    );
    return { field: `${prefix}scores`, byClass };
  }
}
