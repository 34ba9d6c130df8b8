import type { BinaryReport } from "./binary/binary-report.js";
import type { MulticlassReport } from "./classes/multiclass-report.js";
import type { MultilabelReport } from "./classes/multilabel-report.js";

/** The report of one task. Its `kind` says which. */
export type TaskReport = BinaryReport | MulticlassReport | MultilabelReport;
