import { chanceOption, checkNames, numberOption } from "../../base/checks.js";
import { IncompatibleMergeError, InvalidOptionError, show } from "../../base/errors.js";
import type { ThresholdGoal } from "../../metrics/curves.js";
import { isLabel } from "./fields.js";
import { LABEL_SAMPLINGS } from "./labelling.js";
import type { ReportOptions } from "./types.js";

/** The least score that predicts a class, unless `threshold` is given. */
export const DEFAULT_THRESHOLD = 0.5;
/** The level of intervals that are shown unasked. */
export const DEFAULT_CONFIDENCE = 0.95;
/** How many slices are kept apart, unless `maxSlices` is given. */
export const DEFAULT_MAX_SLICES = 1000;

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
export function checkReportOptions(options: ReportOptions): void {
  const { confidence, beta, zeroDivision, reference, figures, labelSampling } = options;
  if (labelSampling !== undefined && !LABEL_SAMPLINGS.includes(labelSampling))
    throw new InvalidOptionError("labelSampling", labelSampling, `must be ${LABEL_SAMPLINGS.join(" or ")}.`);
  if (figures !== undefined && !(Array.isArray(figures) && figures.length > 0))
    throw new InvalidOptionError("figures", figures, 'must list fields of the report, such as ["recall", "auc"].');
  if (reference !== undefined && typeof reference?.report !== "function")
    throw new InvalidOptionError(
      "reference",
      undefined,
      "must be an accumulator. Pass a snapshot through restore first.",
    );
  if (confidence !== undefined) chanceOption("confidence", confidence);
  if (beta !== undefined) numberOption("beta", beta, "a finite number above 0", (n) => n > 0 && n < Infinity);
  if (zeroDivision !== undefined) zeroDivisionOption(zeroDivision);
}

/** Where two sets of options first differ: the option, or one entry of a long list, and what each has there. */
export function firstDifference(mine: object, other: object): [name: string, mine: string, other: string] | undefined {
  const shown = (value: unknown): string => (value === undefined || value === null ? "not set" : show(value));
  for (const name in { ...mine, ...other }) {
    const [a, b]: unknown[] = [Reflect.get(mine, name), Reflect.get(other, name)];
    if (Object.is(a ?? null, b ?? null)) continue;
    if (!Array.isArray(a) || !Array.isArray(b)) return [name, shown(a), shown(b)];
    const at = (a.length > b.length ? a : b).findIndex((_, k) => a[k] !== b[k]);
    if (at < 0) continue;
    const isWhole = [a, b].every((list) => shown(list) === JSON.stringify(list));
    return isWhole ? [name, shown(a), shown(b)] : [`${name}[${at}]`, shown(a[at]), shown(b[at])];
  }
  return undefined;
}

/** Throws `IncompatibleMergeError` unless both accumulators are of one kind, with the same options. */
export function checkMergeable<A extends { kind: string; options: object }>(mine: A, other: A): void {
  if (other?.kind === mine.kind && mine.options === other.options) return;
  const difference =
    other?.kind === mine.kind
      ? firstDifference(mine.options, other.options)
      : ["kind", show(mine.kind), show(other?.kind)];
  if (!difference) return;
  const [name, one, two] = difference;
  throw new IncompatibleMergeError(`Cannot merge: ${name} is ${one} in one and ${two} in the other.`);
}

/** Throws unless an accumulator's weights can be scaled. */
export function checkScalable(accumulator: { scale?: unknown }): void {
  if (accumulator.scale) return;
  throw new InvalidOptionError("make", undefined, "must give an accumulator with a scale method.");
}

/** Throws unless a threshold can be chosen for a goal. */
export function checkGoal(goal: ThresholdGoal): void {
  if (goal === "f1" || goal === "youden") return;
  const limits = typeof goal === "object" && goal !== null ? Object.entries(goal) : [];
  if (limits.length !== 1) throw new InvalidOptionError("goal", goal, 'must be "f1", "youden", one limit or a cost.');
  checkNames(goal, ["maxFalsePositiveRate", "minPrecision", "minRecall", "cost"]);
  if (!("cost" in goal)) return void numberOption(...limits[0], "from 0 to 1", (n) => n >= 0 && n <= 1);
  for (const cell of ["fp", "fn"] as const)
    numberOption(`cost.${cell}`, goal.cost?.[cell], "a finite number above 0", (n) => n > 0 && n < Infinity);
  checkNames(goal.cost, ["fp", "fn"]);
}
