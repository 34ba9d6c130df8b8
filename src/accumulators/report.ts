import type { BinaryReport } from "./binary-report.js";
import type { MulticlassReport } from "./multiclass-report.js";
import type { MultilabelReport } from "./multilabel-report.js";
import type { SlicedReport } from "./sliced-report.js";

/** The report of one task. Its `kind` says which. */
export type TaskReport = BinaryReport | MulticlassReport | MultilabelReport;

/** The report of any built-in accumulator. Its `kind` says which. */
export type Report = TaskReport | SlicedReport<TaskReport>;

/** The report of all events: the one given, or a sliced one's `overall`. */
export function overallReport(report: Report): TaskReport {
  return report.kind === "sliced" ? overallReport(report.overall) : report;
}
