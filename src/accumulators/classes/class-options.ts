import * as v from "valibot";
import { countOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import { labelOption, maxBinsOption, zeroDivisionOption } from "../shared/options.js";
import type { Label } from "../shared/types.js";

/** What the accumulators of many classes have in common. */
export interface ClassOptions {
  /** The classes, in report order; any other is refused. Without it they are discovered, and reported sorted. */
  classes?: readonly Label[];
  /** With `classes`: any other prediction is not refused, but is wrong under this one name. Averages leave it out. */
  other?: string;
  /** A class with no entry in `scores` has 0, and new classes may appear at any time. */
  sparseScores?: boolean;
  /** A class past this many is refused. Default 100,000. */
  maxClasses?: number;
  /** The size of each class's score histogram. Default 1024; Infinity is exact and unbounded. */
  maxBins?: number;
  /** What an undefined ratio counts as in macro and weighted averages: 0 (the default), 1, or NaN to leave it out. */
  zeroDivision?: number;
}

/** Checked options, with classes as text. */
export interface ClassSettings {
  readonly classes: readonly string[] | undefined;
  readonly other?: string;
  readonly sparseScores?: true;
  readonly maxClasses: number;
  readonly maxBins: number;
  readonly zeroDivision: number;
}

export const CLASS_OPTIONS = ["classes", "other", "sparseScores", "maxClasses", "maxBins", "zeroDivision"];

export const ClassOptionsEntries = {
  classes: v.nullable(v.array(v.string())),
  other: v.optional(v.string()),
  sparseScores: v.optional(v.literal(true)),
  maxClasses: v.number(),
  maxBins: v.nullable(v.number()),
  zeroDivision: v.nullable(v.number()),
};

/** Options as a snapshot holds them, ready for a constructor. */
export function restoredOptions(
  options: v.InferOutput<v.ObjectSchema<typeof ClassOptionsEntries, undefined>>,
): ClassOptions {
  const { classes, maxBins, zeroDivision } = options;
  return { ...options, classes: classes ?? undefined, maxBins: maxBins ?? Infinity, zeroDivision: zeroDivision ?? NaN };
}

/** `other` and `sparseScores`, checked. One that is not set is left out, and so is not in a snapshot. */
function leniencies(names: readonly string[], options: ClassOptions): Pick<ClassSettings, "other" | "sparseScores"> {
  const { sparseScores = false } = options;
  if (typeof sparseScores !== "boolean")
    throw new InvalidOptionError("sparseScores", sparseScores, "must be true or false.");
  const other = options.other === undefined ? undefined : labelOption("other", options.other);
  if (other !== undefined && (names.length === 0 || names.includes(other)))
    throw new InvalidOptionError("other", other, "needs the classes option, and must not be one of those classes.");
  return { ...(other !== undefined && { other }), ...(sparseScores && { sparseScores }) };
}

/** Checks the options and fills in the defaults. */
export function classSettings(options: ClassOptions): ClassSettings {
  const { classes, maxClasses = 100_000, maxBins = 1024, zeroDivision = 0 } = options;
  countOption("maxClasses", maxClasses);
  const names = Array.isArray(classes) ? classes.map((name) => labelOption("classes", name)) : [];
  if (
    classes !== undefined &&
    (names.length === 0 || names.length > maxClasses || new Set(names).size < names.length)
  ) {
    throw new InvalidOptionError("classes", classes, `must list from 1 to ${maxClasses} classes, each once.`);
  }
  return {
    classes: classes && Object.freeze(names),
    ...leniencies(names, options),
    maxClasses,
    maxBins: maxBinsOption(maxBins),
    zeroDivision: zeroDivisionOption(zeroDivision),
  };
}
