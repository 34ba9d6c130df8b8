// JSON data that keeps what JSON would change: dates, bigints, NaN and the infinities. Each becomes an object with one
// field, whose name starts with "$". A name of the user's that starts so gets a second one.

import { InvalidEventError } from "./errors.js";
import { formatPath } from "./path.js";

const isPlain = (value: object): boolean => [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** A value as JSON data. Throws `InvalidEventError` for a part that `untagged` could not bring back. */
export function tagged(value: unknown, path: readonly string[] = [], holders: readonly unknown[] = []): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (value === undefined) return { $undefined: true };
  if (typeof value === "number") return Number.isFinite(value) ? value : { $number: String(value) };
  if (typeof value === "bigint") return { $bigint: String(value) };
  if (value instanceof Date) return { $date: String(value.getTime()) };
  if (typeof value !== "object" || !(Array.isArray(value) || isPlain(value)) || holders.includes(value)) {
    const problem = "cannot be saved in an OperatorState, which holds JSON data, dates and bigints.";
    throw new InvalidEventError(formatPath(path), undefined, problem);
  }
  const within = [...holders, value];
  const part = (field: unknown, name: string | number): unknown => tagged(field, [...path, String(name)], within);
  if (Array.isArray(value)) return Array.from(value, part);
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name.replace(/^\$/, "$$$$"), part(field, name)]),
  );
}

/** The value that `tagged` was given. */
export function untagged<T>(data: unknown): T {
  if (typeof data !== "object" || data === null) return data as T;
  if (Array.isArray(data)) return data.map(untagged) as T;
  if ("$undefined" in data) return undefined as T;
  if ("$number" in data) return Number(data.$number) as T;
  if ("$bigint" in data) return BigInt(String(data.$bigint)) as T;
  if ("$date" in data) return new Date(Number(data.$date)) as T;
  return Object.fromEntries(
    Object.entries(data).map(([name, field]) => [name.replace(/^\$/, ""), untagged(field)]),
  ) as T;
}
