import { parseDuration } from "./duration.js";
import { InvalidOptionError, showList } from "./errors.js";
import { parsePath } from "./path.js";

/** Refuses a misspelt option, which would otherwise leave its default in force without a word. */
export function checkNames(options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) {
    throw new InvalidOptionError("options", options, "must be an object.");
  }
  for (const name in options) {
    if (known.includes(name) || Reflect.get(options, name) === undefined) continue;
    throw new InvalidOptionError("option", name, `is not one of those that apply here: ${showList(known, 20)}.`);
  }
}

/** `value`, if it is a number that passes `test`. `expected` finishes "must be". */
export function numberOption(name: string, value: unknown, expected: string, test: (n: number) => boolean): number {
  if (typeof value === "number" && test(value)) return value;
  throw new InvalidOptionError(name, value, `must be ${expected}.`);
}

/** A finite number. */
export function finiteOption(name: string, value: unknown): number {
  return numberOption(name, value, "a finite number", Number.isFinite) + 0;
}

/** A whole number from 1 up. */
export function countOption(name: string, value: unknown): number {
  return numberOption(name, value, "a whole number from 1 up", (n) => Number.isSafeInteger(n) && n >= 1);
}

/** A number strictly between 0 and 1. */
export function chanceOption(name: string, value: unknown): number {
  return numberOption(name, value, "above 0 and below 1", (n) => n > 0 && n < 1);
}

/** The keys of a report path. */
export function pathOption(name: string, value: unknown): string[] {
  const keys = typeof value === "string" ? parsePath(value) : undefined;
  if (keys) return keys;
  throw new InvalidOptionError(name, value, 'must be a report path, such as macro.f1 or perClass["v1.2"].recall.');
}

/** A list of shard names. */
export function namesOption(name: string, value: unknown): readonly string[] {
  if (Array.isArray(value) && value.every((entry) => typeof entry === "string")) return value;
  throw new InvalidOptionError(name, value, "must be an array of shard names.");
}

/** The milliseconds of a length of time that passes `test`. `range` says which do. */
export function durationOption(name: string, value: unknown, range: string, test: (n: number) => boolean): number {
  const milliseconds = typeof value === "string" ? parseDuration(value) : value;
  if (typeof milliseconds === "number" && test(milliseconds)) return milliseconds;
  throw new InvalidOptionError(name, value, `must be ${range}, in milliseconds or as text such as "5m".`);
}

/** A length of time from 0 up. Infinity means never. */
export function delayOption(name: string, value: unknown): number {
  return durationOption(name, value, "a time from 0 up", (n) => n >= 0);
}

/** A finite length of time above 0. */
export function periodOption(name: string, value: unknown): number {
  return durationOption(name, value, "a finite time above 0", (n) => n > 0 && n < Infinity);
}

/** A whole number of epoch milliseconds that a `Date` can hold. */
export function instantOption(name: string, value: unknown): number {
  return numberOption(name, value, "whole epoch milliseconds", (n) => Number.isInteger(n) && Math.abs(n) <= 8.64e15);
}
