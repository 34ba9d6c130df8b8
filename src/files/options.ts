import { timeZoneOption } from "../base/calendar.js";
import { checkNames } from "../base/checks.js";
import { InvalidOptionError } from "../base/errors.js";
import type { Bands } from "../input/bands.js";
import { areEdges } from "../input/bands.js";
import type { ClassField } from "../input/class-cells.js";
import { checkValueOptions, VALUE_OPTIONS, type ValueOptions } from "../input/options.js";
import { DATE_ORDERS, TIME_UNITS } from "../input/times.js";
import type { InputError, Place } from "./input-error.js";

export const FORMATS = ["csv", "tsv", "jsonl", "json", "parquet"] as const;

/** The path of a file or a folder, or a stream with a name for error messages. */
export type Source = string | { name: string; bytes: AsyncIterable<Uint8Array> };

/**
 * Which columns to read: by name, whatever its case, by position as `#3`, or nested as `a.b[1]`. `false` turns a
 * default off.
 */
export interface ColumnOptions {
  /** Default `label`. */
  label?: string | false;
  /** Default `prediction`, if there is one. */
  prediction?: string | false;
  /** Default `score`, if there is one. */
  score?: string | false;
  /** A column for each class, or one that holds an object or a list. Default: a JSON or Parquet field `scores`. */
  scores?: Readonly<Record<string, string>> | string | false;
  /** For `scores` that are a list: the column that lists their classes, in the same order. */
  scoreClasses?: string;
  weight?: string;
  time?: string;
  /** One column, or several that name a row together. */
  id?: string | readonly string[];
  /** @internal These are read if there are such columns, and a row may lack its label or id. */
  optional?: readonly ("label" | "time" | "id" | "unobserved")[];
  /** @internal What errors call the option of a field, where that is not its own name. */
  optionNames?: Readonly<Record<string, string>>;
  /** @internal Those of `by` whose numbers are to have a decimal point, whatever the file's mark. */
  mayBeNumbers?: readonly string[];
  /** @internal A file need not have the `label` column. */
  mayLackLabels?: boolean;
  /** @internal The prediction is read only to tell which class a score is of. */
  dropsPredictions?: boolean;
  /** @internal A second model's columns. They become the fields `candidate.score` and so on. */
  candidate?: ModelColumns;
  /** Columns to slice by. Each becomes an event field of the same name. */
  by?: readonly string[];
  /** For some of `by`: the edges at which a number is cut into slices, such as `{ amount: [10, 100] }`. */
  bands?: Bands;
}

/** @internal The columns that hold what a model said, and what its scores mean. */
export type ModelColumns = Pick<
  ColumnOptions,
  "prediction" | "score" | "scores" | "scoreClasses" | "dropsPredictions" | "optionNames"
> &
  Pick<ValueOptions, "scoreOf" | "threshold">;

/** How a file is written, where it cannot be told. */
export interface DialectOptions extends ValueOptions {
  format?: (typeof FORMATS)[number];
  /** A `TextDecoder` label. Default `utf-8`. */
  encoding?: string;
  delimiter?: string;
  /** The decimal mark. The other one then groups thousands. */
  decimal?: "." | ",";
  dateOrder?: (typeof DATE_ORDERS)[number];
  /** The unit of times that are numbers. */
  timeUnit?: (typeof TIME_UNITS)[number];
  /** A date with no time of day is this zone's day, and not UTC's. */
  timeZone?: string;
  /** A quote is a character like any other. */
  noQuotes?: boolean;
}

/** How to read a file. */
export interface ReadOptions extends ColumnOptions, DialectOptions {
  /** Takes each bad row, which is then skipped. Without it, the first one is thrown. */
  onInvalid?: (error: InputError) => void;
  /** Told of each row that `ignore` leaves out: the field that was named, and the row's id if ids are read. */
  onIgnored?: (field: ClassField, id: string | undefined) => void;
  /** @internal Calls that between the rows around it, which takes more batches. */
  isInStep?: boolean;
  /** @internal Columns of numbers may stay typed arrays, and ids whole numbers. Text for each would be most of the cost of a join. */
  keepsStored?: boolean;
  /** @internal Told of each row whose score is missing by one of the `missing` words. */
  onExcused?: () => void;
  /** @internal Told of each quoted cell that seems to hold rows. */
  onSwallowed?: (place: Place) => void;
  /** @internal Told of each stretch of the file that has been read, in bytes. */
  onProgress?: (bytes: number) => void;
}

/** A stretch of one file that can be read on its own: bytes of text, or rows of Parquet. `end` is exclusive. */
export interface Range {
  start: number;
  end: number;
}

const CHOICES = { format: FORMATS, decimal: [".", ","], dateOrder: DATE_ORDERS, timeUnit: TIME_UNITS };
const COLUMNS = ["label", "prediction", "score", "scores", "scoreClasses", "weight", "time", "id", "by", "bands"];

/** The options, if they make sense. */
export function checkReadOptions(options: ReadOptions): ReadOptions {
  checkNames(options, [
    ...COLUMNS,
    ...Object.keys(CHOICES),
    "encoding",
    "delimiter",
    "noQuotes",
    "timeZone",
    ...VALUE_OPTIONS,
    "dropsPredictions",
    "optional",
    "optionNames",
    "mayLackLabels",
    "mayBeNumbers",
    "candidate",
    "onInvalid",
    "onIgnored",
    "isInStep",
    "keepsStored",
    "onExcused",
    "onSwallowed",
    "onProgress",
  ]);
  checkValueOptions(options);
  if (options.timeZone !== undefined) timeZoneOption("timeZone", options.timeZone);
  if (!Object.values(options.bands ?? {}).every(areEdges))
    throw new InvalidOptionError("bands", options.bands, "must give rising numbers for each column.");
  for (const [name, choices] of Object.entries<readonly unknown[]>(CHOICES)) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !choices.includes(value))
      throw new InvalidOptionError(name, value, `must be one of ${choices.join(" ")}`);
  }
  if (options.delimiter !== undefined && !/^[^"\r\n\ufeff]$/.test(options.delimiter)) {
    throw new InvalidOptionError(
      "delimiter",
      options.delimiter,
      "must be one character, and not a quote or a newline.",
    );
  }
  try {
    new TextDecoder(options.encoding);
  } catch {
    throw new InvalidOptionError("encoding", options.encoding, "is not known. Try utf-8, utf-16le or windows-1252.");
  }
  return options;
}
