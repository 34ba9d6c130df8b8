import type { ScoreMeaning } from "./options.js";

/** Every kind of finding. docs/reference/findings.md says what each means. */
export const FINDING_CODES = [
  "scores-contradict",
  "scores-backwards",
  "not-probabilities",
  "stray-scores",
  "scores-do-not-sum",
  "sorted-scores",
  "missing-scores",
  "scores-as-predictions",
  "padding",
  "abstentions",
  "other-vocabulary",
  "letter-case",
  "slice-spelling",
  "joined-lists",
  "indicator-vectors",
  "unpredicted-labels",
  "uneven-labels",
  "blocked-predictions",
  "unlabelled-class",
  "differing-repeats",
  "swallowed-rows",
  "unused-weights",
  "unused-times",
  "table-files",
  "repeated-flag",
  "twin-shards",
  "unpaired-ids",
  "unpaired-scores",
  "other-order",
  "skipped-pairs",
  "repeated-ids",
  "stuck-scores",
  "unlabelled-scores",
  "no-scores",
  "unsliced-reference",
] as const;

export type FindingCode = (typeof FINDING_CODES)[number];

/** The input was read, but is probably not what its owner means. The message gives the evidence and the way out. */
export interface Finding {
  code: FindingCode;
  message: string;
  /** Set when the figures are right either way. Any other finding is an error. */
  isNote?: boolean;
  /** Set when its evidence is a class that never occurs, which one shard of sound data may lack too. */
  isAboutAbsence?: boolean;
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
  /** What the scores were read as. */
  scoreOf?: ScoreMeaning;
  /** Whether this is the second of two models, which has options of its own. */
  isCandidate?: boolean;
  /** Whether more events are to come, so that one label alone may be a feed that has had no positive yet. */
  isLive?: boolean;
}

/** The findings among some checks' results. */
export const found = (...results: (Finding | false | undefined)[]): Finding[] =>
  results.filter((result) => typeof result === "object");

/** An amount for a message. */
export const amount = (value: number): number => +value.toPrecision(Math.abs(value) < 100 ? 3 : 12);

/** The candidate's own counterpart of an option: `scoreOf` is `candidateScoreOf`. */
export const candidateOption = (option: string): string => `candidate${option[0].toUpperCase()}${option.slice(1)}`;

/** Findings that say whose they are, such as "In the reference". */
export const prefixed = (prefix: string, findings: readonly Finding[]): Finding[] =>
  findings.map((finding) => ({ ...finding, message: `${prefix}: ${finding.message}` }));
