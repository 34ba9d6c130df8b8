// Whether an accumulator that was made elsewhere counts as a model does.

import { overallOf } from "../../accumulators/restore.js";
import { decisionOf } from "../../accumulators/shared/binary-classes.js";
import { SlicedAccumulator } from "../../accumulators/sliced/sliced.js";
import { type BuiltIn, maker, type Recipe } from "../../accumulators/tasks.js";
import { TrafficAccumulator } from "../../accumulators/traffic/traffic.js";
import type { TrafficOptions } from "../../accumulators/traffic/traffic-options.js";
import { IncompatibleMergeError, show } from "../../base/errors.js";

/** Traffic need not name its task, its classes or the negative one, and may have any number of bins. */
function trafficFor({ task, options }: Recipe, theirs: TrafficAccumulator): TrafficOptions {
  const declared = options.classes?.map(String);
  const isKnown = (name: string): boolean =>
    task === "binary" ? decisionOf(name) !== undefined : name === options.other || (declared?.includes(name) ?? true);
  const stranger = theirs.state().predicted.find(([name]) => !isKnown(name));
  if (stranger)
    throw new IncompatibleMergeError(
      `Cannot merge: the traffic predicts ${show(stranger[0])}, which the model cannot.`,
    );
  const { positive, threshold } = options;
  const isOpen = theirs.options.task === undefined && task !== "multilabel";
  const negative = positive === undefined ? undefined : theirs.options.negative;
  const classes = task === "binary" ? undefined : theirs.options.classes;
  return { ...theirs.options, task: isOpen ? undefined : task, positive, negative, threshold, classes };
}

/** Throws `IncompatibleMergeError` unless an accumulator has a model's kind and options, or a threshold that it has had. */
export function checkFits(theirs: BuiltIn, recipe: Recipe, hasHad: (threshold: number) => boolean): void {
  const overall: unknown = overallOf(theirs);
  const { threshold = NaN } = overallOf(theirs).options as { threshold?: number };
  const ours = hasHad(threshold) ? { ...recipe, options: { ...recipe.options, threshold } } : recipe;
  if (!(overall instanceof TrafficAccumulator)) {
    maker(ours)().merge(theirs);
    return;
  }
  const options = trafficFor(ours, overall);
  const make = (): TrafficAccumulator => new TrafficAccumulator(options);
  const { by, maxSlices } = ours;
  ((by.length === 0 ? make() : new SlicedAccumulator(make, { by, maxSlices })) as object as BuiltIn).merge(theirs);
}
