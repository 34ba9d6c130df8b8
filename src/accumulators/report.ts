import type { PairedReport } from "./paired/paired-report.js";
import type { SlicedReport } from "./shared/types.js";
import type { TaskReport } from "./task-report.js";
import type { TrafficReport } from "./traffic/traffic-report.js";

/** The report of any built-in accumulator of labelled events. Its `kind` says which. */
export type Report = TaskReport | SlicedReport<TaskReport>;

/** The report of predictions with no labels, sliced or not. */
export type UnlabelledReport = TrafficReport | SlicedReport<TrafficReport>;

/** The report of two models on the same events, sliced or not. */
export type Comparison = PairedReport | SlicedReport<PairedReport>;

/** The report of any built-in accumulator. */
export type AnyReport = Report | UnlabelledReport | Comparison;

/** Whether a report is of predictions with no labels. */
export function isUnlabelled(report: AnyReport): report is UnlabelledReport {
  return overallReport(report).kind === "traffic";
}

/** Whether a report is of two models. */
export function isComparison(report: AnyReport): report is Comparison {
  return overallReport(report).kind === "paired";
}

/** The report of all events: the one given, or a sliced one's `overall`. */
export function overallReport(report: Report): TaskReport;
export function overallReport(report: UnlabelledReport): TrafficReport;
export function overallReport(report: Comparison): PairedReport;
export function overallReport(report: AnyReport): TaskReport | TrafficReport | PairedReport;
export function overallReport(report: AnyReport): TaskReport | TrafficReport | PairedReport {
  return report.kind === "sliced" ? overallReport(report.overall) : report;
}
