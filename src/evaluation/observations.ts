import type { ErrorCode } from "../base/errors.js";
import type { InputError, Place } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import type { ClassField } from "../input/class-cells.js";
import { MAX_VOCABULARY } from "../input/finding.js";
import { type JoinCounts, mergedJoins } from "./id-join.js";
import type { Repeats } from "./repeats.js";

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
  /** The rows that `ignore` left out, by the field that it named. */
  ignored: Record<ClassField, number>;
  /** The rows whose score is missing by one of the `missing` words. */
  excused: number;
  /** The quoted cells that seem to hold rows, and the first of them. */
  swallowed: { count: number; first?: Place };
  /** Only for the binary task. With no named positive class, only 0 and -1 are noted. */
  labels: string[];
  predictions: string[];
  /** Whether any row had a prediction of its own, and whether any had none. */
  withPrediction: boolean;
  withoutPrediction: boolean;
  /** A column named like a weight that was left unread. */
  unusedWeight?: string;
  /** The same as `withPrediction`, for the second of two models. */
  withCandidatePrediction: boolean;
  /** How the rows met those of the label file, and of the candidate's. */
  join?: JoinCounts;
  candidateJoin?: JoinCounts;
  /** The rows that were left out by their id, where no file is matched by it. */
  repeats?: Repeats;
  /** Whether two files that are matched by row have the same values of `orderField` in another order. */
  isInOtherOrder?: boolean;
}

/** What no rows turn up. */
export function noObservations(): Observations {
  return {
    skipped: [],
    late: 0,
    ignored: { label: 0, prediction: 0 },
    excused: 0,
    swallowed: { count: 0 },
    labels: [],
    predictions: [],
    withPrediction: false,
    withoutPrediction: false,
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

/** @internal The reader's hooks that note what it meets. */
export function observing(observed: Observations): Pick<ReadOptions, "onIgnored" | "onExcused" | "onSwallowed"> {
  return {
    onIgnored: (field) => observed.ignored[field]++,
    onExcused: () => observed.excused++,
    onSwallowed(place) {
      observed.swallowed.count++;
      observed.swallowed.first ??= place;
    },
  };
}

/** Adds what was found in later rows. */
export function mergeObservations(observed: Observations, later: Observations): void {
  for (const skipped of later.skipped) addSkipped(observed, skipped);
  for (const side of ["labels", "predictions"] as const) {
    observed[side] = [...new Set([...observed[side], ...later[side]])].slice(0, MAX_VOCABULARY);
  }
  for (const flag of ["withPrediction", "withoutPrediction", "withCandidatePrediction"] as const)
    observed[flag] ||= later[flag];
  observed.late += later.late;
  observed.ignored.label += later.ignored.label;
  observed.ignored.prediction += later.ignored.prediction;
  observed.excused += later.excused;
  observed.swallowed.count += later.swallowed.count;
  observed.swallowed.first ??= later.swallowed.first;
  if (observed.join && later.join) observed.join = mergedJoins(observed.join, later.join);
  for (const field of ["unusedWeight", "join", "candidateJoin", "repeats", "isInOtherOrder"] as const)
    Object.assign(observed, { [field]: observed[field] ?? later[field] });
}
