// A report of many classes in many slices can be far larger than what it is made from.

import { InvalidOptionError } from "../base/errors.js";
import type { ClassSet } from "./classes/class-set.js";
import { PairedAccumulator } from "./paired/paired.js";
import type { AnyAccumulator } from "./shared/types.js";
import { SlicedAccumulator } from "./sliced/sliced.js";

/** The most classes that the slices of one report may list between them. Each takes about 2 kB, with its JSON. */
const MAX_LISTED_CLASSES = 250_000;

/** How many classes an unsliced accumulator has figures for. A binary one has none. */
export function classCount(accumulator: unknown): number {
  if (accumulator instanceof PairedAccumulator) return classCount(accumulator.schema);
  return (accumulator as { classes?: ClassSet }).classes?.names.length ?? 0;
}

/** How many classes its report lists. A comparison's has each model's, and their differences take twice the room. */
export const listedClasses = (accumulator: unknown): number =>
  classCount(accumulator) * (accumulator instanceof PairedAccumulator ? 4 : 1);

/** Throws once the slices of one report list too many classes between them. */
export function checkListedClasses(count: number, wayOut: string): void {
  if (count <= MAX_LISTED_CLASSES) return;
  const problem = `would list more than ${MAX_LISTED_CLASSES} classes between its slices, which is the limit. ${wayOut}`;
  throw new InvalidOptionError("The report", undefined, problem);
}

/** Throws if a command could not hold an accumulator's report. */
export function checkReportSize(accumulator: AnyAccumulator): void {
  const slices = accumulator instanceof SlicedAccumulator ? [...accumulator.bySlice.values()] : [];
  checkListedClasses(
    slices.reduce((count, slice) => count + listedClasses(slice), 0),
    "Slice by fewer values, or lower the maxSlices option.",
  );
}
