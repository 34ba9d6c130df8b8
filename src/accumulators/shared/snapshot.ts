import * as v from "valibot";
import { InvalidSnapshotError, show } from "../../base/errors.js";
import { formatPath } from "../../base/path.js";
import { digest } from "./digest.js";
import type { Snapshot } from "./types.js";
import { versionFor } from "./version.js";

export const Count = v.pipe(v.number(), v.integer(), v.minValue(0));
export const Weight = v.pipe(v.number(), v.finite(), v.minValue(0));
/** A sum of squared weights. Past 1e154 a weight's square is Infinity, which JSON holds as null. */
export const Squares = v.pipe(
  v.nullable(Weight),
  v.transform((squares) => squares ?? Infinity),
);

/** A number as JSON holds it. */
export function stored(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

/** Options as JSON holds them: null for what is not set or not finite. */
export function storedOptions(options: object): object {
  const store = (value: unknown): unknown => {
    if (Array.isArray(value)) return [...value];
    return typeof value === "number" ? stored(value) : (value ?? null);
  };
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, store(value)]));
}

/** A snapshot of `state`, with the checksum that shows later edits. */
export function seal(kind: string, state: object): Snapshot {
  const format = "metricfold" as const;
  const snapshot = { format, version: versionFor({ format, ...state }), kind, ...state };
  return { ...snapshot, checksum: digest({ ...snapshot, checksum: undefined }) };
}

/** Throws unless the snapshot is as `seal` made it. */
export function checkSeal(snapshot: Snapshot): void {
  const expected = digest({ ...snapshot, checksum: undefined });
  demand(snapshot.checksum === expected, "checksum", snapshot.checksum, "does not match its content, so it was edited");
}

/** Throws `InvalidSnapshotError` unless `condition` holds. */
export function demand(condition: boolean, field: string, value: unknown, problem: string): asserts condition {
  if (condition) return;
  throw new InvalidSnapshotError(
    `Invalid snapshot: ${field} ${value === undefined ? "" : `${show(value)} `}${problem}.`,
  );
}

/** Part of a snapshot, checked against its schema. */
export function parse<Schema extends v.GenericSchema>(schema: Schema, data: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, data, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path, input, expected, type }] = result.issues;
  const field = path ? formatPath(path.map((step) => String(step.key))) : "value";
  demand(false, field, input, input === undefined ? "is missing" : `is not valid: expected ${expected ?? type}`);
}

/** A weight and its sum of squares. */
export const Pair = v.strictTuple([Weight, Squares]);

/** The pair that starts at `at`, as JSON holds it. */
export function storedPair(sums: Float64Array, at: number): v.InferInput<typeof Pair> {
  return [sums[at], stored(sums[at + 1])];
}

/** Throws unless a snapshot's scored events are among its events. */
export function checkCounts({ count, scoredCount }: { count: number; scoredCount: number }): void {
  demand(scoredCount <= count, "scoredCount", scoredCount, `is more than count, ${count}`);
}
