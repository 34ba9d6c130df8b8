/** A value as an error message shows it: quoted if it is text, and never very long. */
export function show(value: unknown): string {
  let text: string;
  try {
    const structured = typeof value === "string" || (typeof value === "object" && !(value instanceof Date));
    text = structured ? JSON.stringify(value) : String(value);
  } catch {
    text = "(an object)";
  }
  return text.length > 100 ? `${text.slice(0, 97)}...` : text;
}

/** The first few of some values, for an error message. */
export function showList(values: Iterable<unknown>, most = 12): string {
  const all = [...values];
  return all.slice(0, most).map(show).join(", ") + (all.length > most ? ` and ${all.length - most} more` : "");
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What kind of fault an error is. Code branches on this, and never on a message's words. */
export type ErrorCode =
  | "invalid-event"
  | "not-binary"
  | "other-task"
  | "invalid-option"
  | "incompatible-merge"
  | "invalid-snapshot"
  | "shard-conflict"
  | "invalid-input"
  | "no-predictions"
  | "empty-file";

/** The `code` of whatever was thrown: one of ours, or one of Node's such as `ENOSPC`. */
export function codeOf(error: unknown): string | undefined {
  const code: unknown = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** An error that is told by its code alone, which is all that reaches another thread or machine. */
export function withCode(message: string, code: string | undefined): Error {
  return Object.assign(new Error(message), { code });
}

/** An event was refused and nothing changed. Reads like `score NaN is not a finite number.` */
export class InvalidEventError extends Error {
  override readonly name = "InvalidEventError";

  constructor(
    readonly field: string,
    readonly value: unknown,
    /** The rest of the sentence, without the value, so that refusals can be counted by reason. */
    readonly problem: string,
    /** The event's position in its batch, from 0. */
    readonly index?: number,
    readonly code: ErrorCode = "invalid-event",
  ) {
    const place = index === undefined ? "" : `row ${index}: `;
    super(`${place}${field} ${value === undefined ? "" : `${show(value)} `}${problem}`);
  }
}

/** An option makes no sense. Reads like `maxBins 2 must be a whole number from 4 up, or Infinity.` */
export class InvalidOptionError extends RangeError {
  override readonly name = "InvalidOptionError";
  readonly code: ErrorCode = "invalid-option";

  constructor(
    readonly option: string,
    readonly value: unknown,
    problem: string,
  ) {
    super(`${option} ${value === undefined ? "" : `${show(value)} `}${problem}`);
  }
}

/** Two accumulators cannot be merged, as when their thresholds differ. Neither has changed. */
export class IncompatibleMergeError extends Error {
  override readonly name = "IncompatibleMergeError";
  readonly code: ErrorCode = "incompatible-merge";
}

/** A snapshot is cut short, edited, or from a newer release. */
export class InvalidSnapshotError extends Error {
  override readonly name = "InvalidSnapshotError";
  readonly code: ErrorCode = "invalid-snapshot";
}

/** Counting a shard would count some events twice, or choose between two versions of it. Nothing has changed. */
export class ShardConflictError extends Error {
  override readonly name = "ShardConflictError";
  readonly code: ErrorCode = "shard-conflict";
}

/** @internal What `read` gives, or undefined where it refuses a value. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InvalidEventError) return undefined;
    throw error;
  }
}
