import { BinaryAccumulator, type BinaryOptions } from "./binary.js";
import { MulticlassAccumulator, type MulticlassOptions } from "./multiclass.js";
import { MultilabelAccumulator, type MultilabelOptions } from "./multilabel.js";
import type { Report } from "./report.js";
import { SlicedAccumulator } from "./sliced.js";
import type { Accumulator } from "./types.js";

export const TASKS = ["binary", "multiclass", "multilabel"] as const;
export type Task = (typeof TASKS)[number];

/** An accumulator as plain data, for flags, config files and jobs. */
export interface Recipe {
  task: Task;
  options: BinaryOptions & MulticlassOptions & MultilabelOptions;
  by: readonly string[];
  maxSlices?: number;
}

/** Any built-in accumulator. */
export interface BuiltIn extends Accumulator<unknown, Report> {
  addBatch(batch: { label: ArrayLike<unknown> }): this;
}

const CLASSES = { binary: BinaryAccumulator, multiclass: MulticlassAccumulator, multilabel: MultilabelAccumulator };

/** The `make` function of a recipe. */
export function maker({ task, options, by, maxSlices }: Recipe): () => BuiltIn {
  const make = (): BuiltIn => new CLASSES[task](options) as BuiltIn;
  return by.length === 0 ? make : () => new SlicedAccumulator(make, { by, maxSlices }) as BuiltIn;
}
