import type { Label } from "../accumulators/shared/types.js";
import { InvalidOptionError } from "../base/errors.js";

export const SCORE_MEANINGS = ["positive", "negative", "predicted"] as const;

export type ScoreMeaning = (typeof SCORE_MEANINGS)[number];

/** What values mean, wherever they come from. */
export interface ValueOptions {
  /** Labels and predictions are lists of classes, such as `a|b` or `["a", "b"]`. */
  lists?: boolean;
  /** What lists are cut at. */
  listSeparator?: string;
  /** More words for an empty cell. */
  missing?: readonly Label[];
  /** Words such as `NA` that are classes here, not missing values. */
  notMissing?: readonly string[];
  /** A row with such a label or prediction is left out. `""` is the empty label. */
  ignore?: readonly Label[];
  /** The class that a binary score is the probability of. It is read as that of the positive one. */
  scoreOf?: ScoreMeaning;
  /** The positive class, which `scoreOf: "predicted"` needs unless it is 1 or true. */
  positive?: Label;
  /** @internal */
  negative?: Label;
  /** The accumulator's threshold. A score that equals it as a float32 or a float16 is read as no less. */
  threshold?: number;
  /** The order of a list of scores. */
  classes?: readonly Label[];
  /** The name for a prediction that is empty, unreadable or not one of `classes`. */
  other?: string;
  /** A class with no score has 0, so that an empty object of scores is not a missing one. */
  sparseScores?: boolean;
}

export const VALUE_OPTIONS = [
  "lists",
  "listSeparator",
  "missing",
  "notMissing",
  "ignore",
  "scoreOf",
  "positive",
  "negative",
  "threshold",
  "classes",
  "other",
  "sparseScores",
] satisfies (keyof ValueOptions)[];

/** Throws unless the options make sense. */
export function checkValueOptions(options: ValueOptions): void {
  const { scoreOf, listSeparator, other, classes } = options;
  if (scoreOf !== undefined && !SCORE_MEANINGS.includes(scoreOf))
    throw new InvalidOptionError("scoreOf", scoreOf, `must be one of ${SCORE_MEANINGS.join(" ")}`);
  if (listSeparator !== undefined && (typeof listSeparator !== "string" || listSeparator === ""))
    throw new InvalidOptionError("listSeparator", listSeparator, "must be some text.");
  for (const name of ["missing", "ignore", "classes"] as const)
    if (options[name] !== undefined && !Array.isArray(options[name]))
      throw new InvalidOptionError(name, options[name], "must be a list.");
  if (other !== undefined && classes === undefined)
    throw new InvalidOptionError("other", other, "needs the classes option.");
}
