import type { BinaryReport } from "./binary-report.js";
import type { MulticlassReport } from "./multiclass-report.js";
import type { MultilabelReport } from "./multilabel-report.js";
import type { SlicedReport } from "./sliced-report.js";
import type { TrafficReport } from "./traffic-report.js";

/** The report of one task. Its `kind` says which. */
export type TaskReport = BinaryReport | MulticlassReport | MultilabelReport;

/** The report of any built-in accumulator of labelled events. Its `kind` says which. */
export type Report = TaskReport | SlicedReport<TaskReport>;

/** The report of predictions with no labels, sliced or not. */
export type UnlabelledReport = TrafficReport | SlicedReport<TrafficReport>;

/** Whether a report is of predictions with no labels. */
export function isUnlabelled(report: Report | UnlabelledReport): report is UnlabelledReport {
  return report.kind === "sliced" ? isUnlabelled(report.overall) : report.kind === "traffic";
}

/** The report of all events: the one given, or a sliced one's `overall`. */
export function overallReport(report: Report): TaskReport;
export function overallReport(report: UnlabelledReport): TrafficReport;
export function overallReport(report: Report | UnlabelledReport): TaskReport | TrafficReport;
export function overallReport(report: Report | UnlabelledReport): TaskReport | TrafficReport {
  return report.kind === "sliced" ? overallReport(report.overall) : report;
}
