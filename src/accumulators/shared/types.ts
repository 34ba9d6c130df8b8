import type { Interval } from "../../metrics/intervals.js";
import type { Labelling, LabelSampling, Support, Withheld } from "./labelling.js";

/** A class, named by its text: `1` and `"1"` are one class, `"7"` and `"007"` are two. */
export type Label = string | number | boolean;

export const TASKS = ["binary", "multiclass", "multilabel"] as const;

/** Whether a model picks one of two classes, one of many, or any number of them. */
export type Task = (typeof TASKS)[number];

/** What every snapshot starts with, a user's own too. */
export interface SnapshotHeader {
  format: string;
  version: number;
  kind: string;
}

/** An accumulator's whole state as plain JSON data. `restore` turns it back. */
export interface Snapshot extends SnapshotHeader {
  format: "metricfold";
  [field: string]: unknown;
}

/** What a report holds beyond the usual, such as `report({ confidence: 0.95, beta: 2 })`. */
export interface ReportOptions {
  /** Adds sampling `intervals` at this level, between 0 and 1. */
  confidence?: number;
  /** Adds `fBeta`, in which recall counts `beta` times as much as precision. */
  beta?: number;
  /** What an undefined ratio counts as in macro and weighted averages: 0, 1, or NaN to leave it out. */
  zeroDivision?: number;
  /** For a `TrafficAccumulator`: an accumulator from a healthy time. It adds `drift` and, if it has labels, `estimated`. */
  reference?: AnyAccumulator;
  /** A `TrafficAccumulator` of all the predictions, labelled or not. Figures that their labels do not support are then withheld. */
  traffic?: AnyAccumulator;
  /** How those predictions came by their labels. */
  labelSampling?: LabelSampling;
  /** @internal What else is known of that. */
  labelling?: Labelling;
  /** @internal For a part that has no traffic of its own: what the whole supports. */
  inherited?: Support;
  /** @internal All the predictions of that time, where only some of them are in the labelled `reference`. */
  referenceTraffic?: AnyAccumulator;
  /** @internal A confusion matrix of more classes than this is left out. */
  maxMatrix?: number;
  /** @internal The reference is one slice of a larger one, so it may hold too little without that being an error. */
  isReferenceSlice?: boolean;
  /** @internal It is public as `FigureOptions`, which narrows the type of the report. */
  figures?: readonly string[];
}

/** A value that folds events and merges with its own kind. Implement it, and every operator works with yours. */
export interface Accumulator<Event, Report> {
  /** Folds in one event. A bad one throws `InvalidEventError` and changes nothing. */
  add(event: Event): this;
  /** Folds in `other`, which stays as it is. Different options throw `IncompatibleMergeError`. */
  merge(other: this): this;
  /** A copy that shares no state. */
  clone(): this;
  /** Plain data that later events never change. */
  report(options?: ReportOptions): Report;
  /** The whole state. It survives `JSON.stringify`. */
  toJSON(): SnapshotHeader;
  /** Multiplies every weight, but not `count`. Only decay needs it. */
  scale?(factor: number): this;
}

/** An accumulator of whatever events and reports. */
export type AnyAccumulator = Accumulator<unknown, unknown>;

/** The events that an accumulator takes. */
export type EventOf<A> = A extends { add(event: infer Event): unknown } ? Event : never;

/** The report that an accumulator gives. */
export type ReportOf<A> = A extends { report(): infer Report } ? Report : never;

/** @internal What an event would do to an accumulator of many classes. */
export interface Inspection {
  isRight: boolean;
  /** Whether it would change which later events are accepted. */
  isNovel: boolean;
}

/** How to read snapshots of a user's own kind. */
export interface RestoreOptions {
  /** Called with each snapshot whose `kind` is not built in. */
  restore?(snapshot: Snapshot): AnyAccumulator;
}

/** Predictions of which some still wait for the default label. */
export interface Provisional {
  from: number;
  predictions: number;
  labelled: number;
  /** For many classes, that of each but the default. */
  recall: number | Record<string, number>;
}

/** What every built-in report starts with. A figure that is undefined is NaN, never 0. */
export interface ReportBasics {
  /** The events accepted. */
  count: number;
  /** The events among them that had a score. */
  scoredCount: number;
  weight: number;
  /** Sampling intervals by path, when `confidence` was asked for. */
  intervals?: Record<string, Interval>;
}

/** What a report of labelled events starts with. */
export interface LabelledBasics extends ReportBasics {
  /** Set when the labels do not support some figures, which are then undefined. */
  withheld?: Withheld;
  /** Under `labelSampling: "by-prediction"`: what each predicted class's events were multiplied by. */
  classWeights?: Record<string, number>;
  /** From the monitor, under `defaultLabel`: the predictions that are too recent to be in the other fields. */
  provisional?: Provisional;
}

/** A report for all events and one for each slice. */
export interface SlicedReport<Report> {
  kind: "sliced";
  by: string[];
  /** Always exact, whatever the slices lost. */
  overall: Report;
  /** `partial` is true for a slice whose events may partly be in `overflow`. */
  slices: Record<string, Report & { partial: boolean }>;
  /** The events of slices past `maxSlices`. */
  overflow: Report;
}
