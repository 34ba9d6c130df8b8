import type { ErrorCode } from "../base/errors.js";
import type { InputError, Place } from "../files/input-error.js";
import type { JoinCounts } from "./label-file.js";

/** How many different labels and predictions are remembered, for the checks on spelling. */
export const MAX_VOCABULARY = 1000;

/** The bad rows that share a reason, and the first of them. */
export interface Skipped {
  reason: string;
  code: ErrorCode;
  count: number;
  problem: string;
  place?: Place;
}

/** What reading turned up besides the figures. It is plain JSON. */
export interface Findings {
  skipped: Skipped[];
  /** Rows that are in the totals but came too late for their windows. */
  late: number;
  /** Only for a named positive class. */
  labels: string[];
  predictions: string[];
  /** Whether any row had a prediction of its own, and whether any had none. */
  withPrediction: boolean;
  withoutPrediction: boolean;
  /** Whether a column named like a weight was left unread. */
  unusedWeight: boolean;
  join?: JoinCounts;
}

/** The findings of no rows. */
export function noFindings(): Findings {
  return {
    skipped: [],
    late: 0,
    labels: [],
    predictions: [],
    withPrediction: false,
    withoutPrediction: false,
    unusedWeight: false,
  };
}

function addSkipped(findings: Findings, skipped: Skipped): void {
  const known = findings.skipped.find(({ reason }) => reason === skipped.reason);
  if (known) known.count += skipped.count;
  else findings.skipped.push({ ...skipped });
}

/** Counts a bad row. */
export function skip(findings: Findings, { reason, code, problem, place }: InputError): void {
  addSkipped(findings, { reason, code, problem, place, count: 1 });
}

/** Adds what was found in later rows. */
export function mergeFindings(findings: Findings, later: Findings): void {
  for (const skipped of later.skipped) addSkipped(findings, skipped);
  for (const side of ["labels", "predictions"] as const) {
    findings[side] = [...new Set([...findings[side], ...later[side]])].slice(0, MAX_VOCABULARY);
  }
  for (const flag of ["withPrediction", "withoutPrediction", "unusedWeight"] as const) findings[flag] ||= later[flag];
  findings.late += later.late;
  findings.join ??= later.join;
}
