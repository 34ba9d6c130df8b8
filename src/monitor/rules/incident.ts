import { formatPath } from "../../base/path.js";
import { sliceValues } from "../../render/names.js";
import type { Evaluation } from "../../stream/alerts/evaluation.js";
import { splitPath } from "../config/rules.js";

/** One figure that a rule watches, of one slice or of all events. */
export interface Subject {
  /** What the rule's `*` stands for, or "". */
  key: string;
  /** The figure's path in the slice's own report. */
  metric: string;
  /** The slice's value for each field. */
  slice?: Record<string, string>;
  /** For a difference: the challenger that it is with. */
  challenger?: string;
}

/** A figure against its limit, over some span of time. */
export interface Reading {
  value: number;
  limit: number;
  /** What it was in the model's past, or in the rule's baseline. */
  usual?: number;
  /** Set when the value is the mean of the span's days, each judged by itself. */
  isMean?: boolean;
  /** For a figure of all events: the slice in which it has changed most. */
  worst?: { slice: Record<string, string>; value: number; usual: number };
}

/** An evaluation, with what a learned rule adds to it. */
export type Judged = Evaluation & Pick<Reading, "isMean" | "worst">;

/** A stretch of event time in which one subject failed its rule. Its reading is that of its first failure. */
export interface Incident extends Subject, Reading {
  rule: string;
  /** Where the span of its first failure starts. */
  start: number;
  /** For a learned rule: the hour at which the change most likely came. */
  onset?: number;
  /** Null while it fires. */
  end: number | null;
  /** Where the spans of its first and its latest failure end. */
  detected: number;
  lastFailed: number;
  /** The effective sample size of its first failure. */
  size: number;
  /** For a learned rule: the end of the hour at which it was seen to be over. */
  closed?: number;
  /** Its latest failure, for as long as it fires or a late label could make it go on. */
  latest?: Judged;
  /** Set while no live data has made it fail, so that nobody is paged. */
  backfilled?: boolean;
  /** Set when later labels, or a correction, have shown that it did not fail. */
  withdrawn?: boolean;
}

/** An incident as a review finds it. */
export interface FoundIncident extends Incident {
  /** Its latest failure on live data. */
  cause?: Judged;
  recovery?: Judged;
}

/** Text that is the same for all incidents of one subject. */
export const identity = ({ key, metric, slice }: Subject): string => JSON.stringify([key, metric, slice]);

/** When an incident began, as far as can be told. */
export const onsetOf = ({ onset, start }: Incident): number => onset ?? start;

/** Whether an incident had been seen to be over by some time. */
export const isOverBy = ({ end, closed }: Incident, time: number): boolean => end !== null && (closed ?? end) <= time;

/** What a path is about, in a model whose slices are named by `fields`. */
export function subjectAt(path: readonly string[], fields: readonly string[]): Pick<Subject, "metric" | "slice"> {
  const { part, figure } = splitPath(path);
  if (typeof part !== "object") return { metric: formatPath(part === "overflow" ? path : figure) };
  return { metric: formatPath(figure), slice: Object.fromEntries(sliceValues(part.slice, fields)) };
}

export function readingOf({ figure, side, isMean, worst }: Judged): Reading {
  return { value: figure.value, limit: side.limit, usual: side.usual, isMean, worst };
}

/** The incident that a failure starts. It is taken for a backfill's until `noteFailure` says otherwise. */
export function incidentFrom(rule: string, subject: Subject, failure: Judged, start: number): FoundIncident {
  const { key, metric, slice, challenger } = subject;
  const times = { start, end: null, detected: failure.window.end, lastFailed: failure.window.end };
  const size = failure.figure.size ?? 0;
  return { rule, key, metric, slice, challenger, ...readingOf(failure), ...times, size, backfilled: true };
}

/** Makes a failure an incident's latest. */
export function noteFailure(incident: FoundIncident, failure: Judged, isLive: boolean): void {
  Object.assign(incident, { latest: failure, lastFailed: failure.window.end });
  if (isLive) Object.assign(incident, { cause: failure, backfilled: undefined });
}
