import type { BinaryAccumulator } from "./binary/binary.js";
import type { MulticlassAccumulator } from "./classes/multiclass.js";
import type { MultilabelAccumulator } from "./classes/multilabel.js";

/** The accumulator of one task. */
export type TaskAccumulator = BinaryAccumulator | MulticlassAccumulator | MultilabelAccumulator;
