import type { BinaryAccumulator } from "./binary/binary.js";
import type { BinaryReport } from "./binary/binary-report.js";
import type { MulticlassAccumulator } from "./classes/multiclass.js";
import type { MulticlassReport } from "./classes/multiclass-report.js";
import type { MultilabelAccumulator } from "./classes/multilabel.js";
import type { MultilabelReport } from "./classes/multilabel-report.js";

/** The accumulator of one task. */
export type TaskAccumulator = BinaryAccumulator | MulticlassAccumulator | MultilabelAccumulator;

/** The report of one task. Its `kind` says which. */
export type TaskReport = BinaryReport | MulticlassReport | MultilabelReport;
