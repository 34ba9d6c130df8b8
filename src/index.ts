export {
  BinaryAccumulator,
  type BinaryBatch,
  type BinaryEvent,
  type BinaryOptions,
} from "./accumulators/binary/binary.js";
export type { BinaryReport } from "./accumulators/binary/binary-report.js";
export type { AverageFigures, ClassFigures } from "./accumulators/classes/class-figures.js";
export {
  MulticlassAccumulator,
  type MulticlassEvent,
  type MulticlassOptions,
} from "./accumulators/classes/multiclass.js";
export type { MulticlassBatch } from "./accumulators/classes/multiclass-columns.js";
export type { MulticlassReport } from "./accumulators/classes/multiclass-report.js";
export {
  MultilabelAccumulator,
  type MultilabelBatch,
  type MultilabelEvent,
  type MultilabelOptions,
} from "./accumulators/classes/multilabel.js";
export type { MultilabelReport } from "./accumulators/classes/multilabel-report.js";
export {
  PairedAccumulator,
  type PairedBatch,
  type PairedEvent,
  type PairedOptions,
} from "./accumulators/paired/paired.js";
export type { Differences, PairedReport } from "./accumulators/paired/paired-report.js";
export type { Report } from "./accumulators/report.js";
export { type AccumulatorOfKind, restore } from "./accumulators/restore.js";
export {
  ShardMerger,
  type ShardMergerOptions,
  type ShardResult,
  type ShardUpdate,
} from "./accumulators/shard-merger.js";
export type { LabelSampling, Withheld } from "./accumulators/shared/labelling.js";
export type { FigureOf, FigureOptions, Figures } from "./accumulators/shared/pick-figures.js";
export type {
  Accumulator,
  EventOf,
  Label,
  Provisional,
  ReportOf,
  ReportOptions,
  RestoreOptions,
  SlicedReport,
  Snapshot,
} from "./accumulators/shared/types.js";
export { SlicedAccumulator, type SlicedOptions } from "./accumulators/sliced/sliced.js";
export { type RankedSlice, type WorstSlicesOptions, worstSlices } from "./accumulators/sliced/worst-slices.js";
export type { Estimated } from "./accumulators/traffic/reference.js";
export { TrafficAccumulator, type TrafficBatch } from "./accumulators/traffic/traffic.js";
export type { TrafficEvent, TrafficOptions } from "./accumulators/traffic/traffic-options.js";
export type { TrafficReport } from "./accumulators/traffic/traffic-report.js";
export type { Duration } from "./base/duration.js";
export {
  type ErrorCode,
  IncompatibleMergeError,
  InvalidEventError,
  InvalidOptionError,
  InvalidSnapshotError,
  ShardConflictError,
} from "./base/errors.js";
export type { ReliabilityPoint } from "./metrics/calibration.js";
export type {
  ConfusionAt,
  OperatingPoint,
  PrecisionRecallPoint,
  RocPoint,
  ScoreBin,
  ThresholdGoal,
} from "./metrics/curves.js";
export type { Difference } from "./metrics/difference.js";
export type { Interval } from "./metrics/intervals.js";
export type { Auc, Bounded } from "./metrics/ranking.js";
export type { BinaryCounts } from "./metrics/ratios.js";
export { alertOn } from "./operators/alert-on.js";
export { type DecayOptions, decayedMetrics } from "./operators/decayed-metrics.js";
export { type FinalOptions, finalMetrics } from "./operators/final-metrics.js";
export { type JoinOptions, joinLabels } from "./operators/join-labels.js";
export { type MergedOptions, type MergedReport, type MergeUpdate, mergedMetrics } from "./operators/merged-metrics.js";
export { OperatorState, type SavedOperator } from "./operators/operator-state.js";
export { type RunningOptions, runningMetrics } from "./operators/running-metrics.js";
export { type RunningSnapshotOptions, runningSnapshots } from "./operators/running-snapshots.js";
export type { ShardSnapshot } from "./operators/stamp.js";
export type { WindowOptions } from "./operators/windowed.js";
export { type WindowReport, windowedMetrics } from "./operators/windowed-metrics.js";
export { type WindowSnapshot, windowedSnapshots } from "./operators/windowed-snapshots.js";
export type { Alert, AlertStatus, FailingKey } from "./stream/alerts/alert.js";
export type { AlertRule } from "./stream/alerts/rule.js";
export type { LabelCoverage } from "./stream/join/coverage-counts.js";
export type { UnmatchedReason } from "./stream/join/label-join.js";
