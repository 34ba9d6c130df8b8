import type { ErrorCode } from "../base/errors.js";
import type { InputError, Place } from "../files/input-error.js";
import type { JoinCounts } from "./id-file.js";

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
export interface Observations {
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
  /** The same as `withPrediction`, for the second of two models. */
  withCandidatePrediction: boolean;
  /** How the rows met those of the label file, and of the candidate's. */
  join?: JoinCounts;
  candidateJoin?: JoinCounts;
}

/** What no rows turn up. */
export function noObservations(): Observations {
  return {
    skipped: [],
    late: 0,
    labels: [],
    predictions: [],
    withPrediction: false,
    withoutPrediction: false,
    unusedWeight: false,
    withCandidatePrediction: false,
  };
}

function addSkipped(observed: Observations, skipped: Skipped): void {
  const known = observed.skipped.find(({ reason }) => reason === skipped.reason);
  if (known) known.count += skipped.count;
  else observed.skipped.push({ ...skipped });
}

/** Counts a bad row. */
export function skip(observed: Observations, { reason, code, problem, place }: InputError): void {
  addSkipped(observed, { reason, code, problem, place, count: 1 });
}

/** Adds what was found in later rows. */
export function mergeObservations(observed: Observations, later: Observations): void {
  for (const skipped of later.skipped) addSkipped(observed, skipped);
  for (const side of ["labels", "predictions"] as const) {
    observed[side] = [...new Set([...observed[side], ...later[side]])].slice(0, MAX_VOCABULARY);
  }
  for (const flag of ["withPrediction", "withoutPrediction", "unusedWeight", "withCandidatePrediction"] as const)
    observed[flag] ||= later[flag];
  observed.late += later.late;
  observed.join ??= later.join;
  observed.candidateJoin ??= later.candidateJoin;
}
