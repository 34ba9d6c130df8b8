import { type ErrorCode, InvalidEventError } from "../base/errors.js";

/** Where in a file something is. */
export interface Place {
  file: string;
  /** Text has lines, Parquet has rows, and a JSON array has records. */
  unit: "line" | "row" | "record";
  /** From 1. */
  position: number;
  /** @internal The byte that `position` counts from, in a range of a file that was read on its own. */
  offset?: number;
}

/** A file cannot be read, or has a bad row. Reads like `scores.csv line 812: score "abc" is not a number.` */
export class InputError extends Error {
  override readonly name = "InputError";
  readonly file: string;
  /** Undefined when the fault is the whole file's. */
  readonly place: Place | undefined;

  constructor(
    where: string | Place,
    readonly problem: string,
    /** The problem without its value, for counting bad rows by reason. */
    readonly reason: string = problem,
    readonly code: ErrorCode = "invalid-input",
  ) {
    super(`${typeof where === "string" ? where : `${where.file} ${where.unit} ${where.position}`}: ${problem}`);
    this.file = typeof where === "string" ? where : where.file;
    this.place = typeof where === "string" ? undefined : where;
  }
}

/** A refused event as a fault of its row. */
export function rowError(place: Place, { field, value, problem, code }: InvalidEventError): InputError {
  return new InputError(place, new InvalidEventError(field, value, problem).message, `${field} ${problem}`, code);
}

/** The refusal of a file with nothing in it. */
export function emptyFile(file: string): InputError {
  return new InputError(file, "the file is empty.", undefined, "empty-file");
}
