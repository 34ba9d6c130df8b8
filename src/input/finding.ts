/** The input was read, but the figures are probably not what its owner means. The message gives the evidence and the way out. */
export interface Finding {
  code: string;
  message: string;
}

/** How many different labels and predictions are remembered for a binary model. */
export const MAX_VOCABULARY = 1000;

/** What the checks need to know that an accumulator does not hold. */
export interface Circumstances {
  /** What a binary model's labels and predictions were called. */
  labels: readonly string[];
  predictions: readonly string[];
  /** How many scores are missing by a word that the user has named. */
  excused: number;
  /** Whether predictions were made from scores, at a threshold that nobody chose. */
  usesDefaultThreshold: boolean;
}

/** The findings among some checks' results. */
export const found = (...results: (Finding | false | undefined)[]): Finding[] =>
  results.filter((result) => typeof result === "object");

/** An amount for a message. */
export const amount = (value: number): number => +value.toPrecision(Math.abs(value) < 100 ? 3 : 12);
