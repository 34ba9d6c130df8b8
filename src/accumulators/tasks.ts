import { BinaryAccumulator, type BinaryOptions } from "./binary/binary.js";
import { MulticlassAccumulator, type MulticlassOptions } from "./classes/multiclass.js";
import { MultilabelAccumulator, type MultilabelOptions } from "./classes/multilabel.js";
import type { TaskAccumulator } from "./labelled.js";
import { PairedAccumulator, type PairedOptions } from "./paired/paired.js";
import type { Report } from "./report.js";
import type { Batch } from "./shared/batch.js";
import { type BinaryClasses, DECISIONS, sideOf } from "./shared/binary-classes.js";
import type { Accumulator, Task } from "./shared/types.js";
import { SlicedAccumulator } from "./sliced/sliced.js";
import { TrafficAccumulator } from "./traffic/traffic.js";
import type { TrafficOptions } from "./traffic/traffic-options.js";

/** An accumulator as plain data, for flags, config files and jobs. */
export interface Recipe {
  task: Task;
  options: BinaryOptions & MulticlassOptions & MultilabelOptions;
  by: readonly string[];
  maxSlices?: number;
  /** Whether its events have no labels, so that it is a `TrafficAccumulator`. */
  traffic?: boolean;
  /** Given when its events have what two models said, so that it is a `PairedAccumulator`. */
  paired?: PairedOptions;
}

/** Any built-in accumulator. */
export interface BuiltIn extends Accumulator<unknown, Report> {
  addBatch(batch: Batch): this;
  scale(factor: number): this;
}

const CLASSES = { binary: BinaryAccumulator, multiclass: MulticlassAccumulator, multilabel: MultilabelAccumulator };

/** The options that read a model's traffic as its recipe reads its labelled events. */
export function trafficOptionsOf({ task, options }: Recipe): TrafficOptions {
  const { positive, negative, threshold, classes, other, sparseScores, maxBins } = options;
  return { task, positive, negative, threshold, classes, other, sparseScores, maxBins };
}

/** The `make` function of a recipe. */
export function maker(recipe: Recipe): () => BuiltIn {
  const { task, options, by, maxSlices, traffic, paired } = recipe;
  const labelled = (): TaskAccumulator => new CLASSES[task](options);
  const make = (): BuiltIn => {
    if (traffic) return new TrafficAccumulator(trafficOptionsOf(recipe)) as object as BuiltIn;
    return (paired ? new PairedAccumulator(labelled, paired) : labelled()) as BuiltIn;
  };
  return by.length === 0 ? make : () => new SlicedAccumulator(make, { by, maxSlices }) as BuiltIn;
}

/** What a binary recipe's two classes are called, as text. */
export const binaryClassesOf = ({ options: { positive, negative } }: Recipe): BinaryClasses => ({
  positive: positive?.toString(),
  negative: negative?.toString(),
});

/** The classes of a default label, as predictions name theirs. */
export function defaultClasses(label: unknown, recipe: Recipe): string[] | undefined {
  if (label === undefined) return undefined;
  if (recipe.task !== "binary") return [label].flat().map(String);
  return [DECISIONS[sideOf("label", label, binaryClassesOf(recipe))]];
}
