import { type ErrorCode, InvalidEventError, show } from "../../base/errors.js";
import { classOf } from "./fields.js";

/** Which labels are positive, by their text. */
export interface BinaryClasses {
  readonly positive: string | undefined;
  readonly negative: string | undefined;
}

const PLAIN_SIDES = new Map([
  ["1", 1],
  ["true", 1],
  ["0", 0],
  ["-1", 0],
  ["false", 0],
]);

/** Whether a class is one that needs no `positive` option: 1, true, 0, -1 or false. */
export function isPlainBinary(name: string): boolean {
  return PLAIN_SIDES.has(name);
}

/** What a two-class model's decisions are called, by side. */
export const DECISIONS = ["negative", "positive"] as const;

/** 1 for a class that stands for a positive decision, 0 for a negative one, and undefined for any other. */
export function decisionOf(name: string): number | undefined {
  if (name === DECISIONS[0]) return 0;
  return name === DECISIONS[1] ? 1 : PLAIN_SIDES.get(name);
}

function typeOfClass(name: string): string {
  if (name === "true" || name === "false") return "boolean";
  return name.trim() !== "" && Number.isFinite(Number(name)) ? "number" : "string";
}

/** Whether a class is a number with a fraction, as a score is. */
export const looksLikeScore = (name: string): boolean => /^[+-]?\d*[.,]\d*[1-9]\d*(e[+-]?\d+)?$|^\de-\d+$/i.test(name);

/** The refusal of a class that a binary model does not have. For a prediction that looks like a score, it says so. */
function notAClass(field: string, value: unknown, problem: string, wayOut = "", code?: ErrorCode): InvalidEventError {
  const isScore = field === "prediction" && looksLikeScore(String(value));
  const advice = isScore ? " It looks like a score: in a file, name its column with the score option." : wayOut;
  return new InvalidEventError(field, value, problem + advice, undefined, code);
}

function sideByName(field: string, value: unknown, { positive, negative }: BinaryClasses): number {
  const name = classOf(field, value);
  if (positive === undefined) {
    const side = PLAIN_SIDES.get(name);
    if (side !== undefined) return side;
    throw notAClass(field, value, "is not 0 or 1.", " Name the positive class with the positive option.", "not-binary");
  }
  if (name === positive) return 1;
  if (name === negative) return 0;
  if (negative !== undefined) {
    throw notAClass(field, value, `is neither ${show(positive)} nor ${show(negative)}.`);
  }
  // Such a prediction could never be positive, and recall would read 0 for a good model.
  if (field === "prediction" && typeof value !== "string") {
    if ((typeof value === "boolean" ? "boolean" : "number") !== typeOfClass(positive)) {
      throw notAClass(field, value, `is not spelled like the positive class, ${show(positive)}.`);
    }
  }
  return 0;
}

/** 1 for a positive label or prediction, 0 for a negative one. */
export function sideOf(field: string, value: unknown, classes: BinaryClasses): number {
  if (classes.positive === undefined) {
    // One test for both 0 and 1: a branch on which it is would be mispredicted half the time.
    if (typeof value === "number" && (value & 1) === value) return value & 1;
    if (typeof value === "boolean") return +(value === true);
    if (typeof value === "string" && value.length === 1 && (value.charCodeAt(0) | 1) === 0x31)
      return value.charCodeAt(0) & 1;
  }
  return sideByName(field, value, classes);
}

/** The cells of a confusion matrix, by twice the label plus the prediction. */
export const MATRIX_CELLS = ["tn", "fp", "fn", "tp"] as const;
