import { parsePath } from "../metrics/path.js";
import { IncompatibleMergeError, InvalidOptionError, show, showList } from "./errors.js";
import { isLabel } from "./fields.js";
import type { ReportOptions } from "./types.js";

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
function chanceOption(name: string, value: unknown): number {
  return numberOption(name, value, "above 0 and below 1", (n) => n > 0 && n < 1);
}

/** A bin limit. `null`, which is how JSON holds Infinity, is the exact mode too. */
export function maxBinsOption(value: unknown): number {
  const valid = (n: number): boolean => n === Infinity || (Number.isSafeInteger(n) && n >= 4);
  return numberOption("maxBins", value ?? Infinity, "a whole number from 4 up, or Infinity", valid);
}

/** 0, 1 or NaN. `null` is how JSON holds NaN. */
export function zeroDivisionOption(value: unknown): number {
  return numberOption("zeroDivision", value ?? NaN, "0, 1 or NaN", (n) => [0, 1, NaN].includes(n));
}

/** The factor of `scale`. */
export function factorOption(value: unknown): number {
  return numberOption("factor", value, "a finite number from 0 up", (n) => n >= 0 && n < Infinity);
}

/** A label's text. */
export function labelOption(name: string, value: unknown): string {
  if (isLabel(value)) return String(value);
  throw new InvalidOptionError(name, value, "must be a string, a finite number or a boolean.");
}

/** Checks what `report` was given. */
export function checkReportOptions({ confidence, beta, zeroDivision }: ReportOptions): void {
  if (confidence !== undefined) chanceOption("confidence", confidence);
  if (beta !== undefined) numberOption("beta", beta, "a finite number above 0", (n) => n > 0 && n < Infinity);
  if (zeroDivision !== undefined) zeroDivisionOption(zeroDivision);
}

/** Throws `IncompatibleMergeError` unless both accumulators are of one kind, with the same options. */
export function checkMergeable<A extends { kind: string; options: object }>(mine: A, other: A): void {
  if (other?.kind !== mine.kind) {
    throw new IncompatibleMergeError(
      `Cannot merge: kind is ${show(mine.kind)} in one and ${show(other?.kind)} in the other.`,
    );
  }
  if (mine.options === other.options) return;
  for (const name in mine.options) {
    const [a, b]: unknown[] = [Reflect.get(mine.options, name), Reflect.get(other.options, name)];
    if (Object.is(a, b) || (Array.isArray(a) && JSON.stringify(a) === JSON.stringify(b))) continue;
    const [one, two] = [a, b].map((value) => (value === undefined ? "not set" : show(value)));
    throw new IncompatibleMergeError(`Cannot merge: ${name} is ${one} in one and ${two} in the other.`);
  }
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

/** `make`, if it is a function. Passing an accumulator in its place is the usual slip. */
export function checkMake<A>(make: () => A): () => A {
  if (typeof make === "function") return make;
  throw new InvalidOptionError("make", undefined, "must be a function, such as () => new BinaryAccumulator().");
}

/** A length of time from 0 up. Infinity means never. */
export function delayOption(name: string, value: unknown): number {
  return numberOption(name, value, "a number of milliseconds from 0 up", (n) => n >= 0);
}

/** A finite length of time above 0. */
export function periodOption(name: string, value: unknown): number {
  return numberOption(name, value, "a finite number of milliseconds above 0", (n) => n > 0 && n < Infinity);
}

/** Throws unless an accumulator's weights can be scaled. */
export function checkScalable(accumulator: { scale?: unknown }): void {
  if (accumulator.scale) return;
  throw new InvalidOptionError("make", undefined, "must give an accumulator with a scale method.");
}
