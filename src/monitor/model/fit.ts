// Whether an accumulator that was made elsewhere counts as a model does.

import type { TaskAccumulator } from "../../accumulators/labelled.js";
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

/** The option of an accumulator whose classes are all among those that a model declares. */
function fewerClasses(theirs: TaskAccumulator, { options }: Recipe): Pick<Recipe["options"], "classes"> | undefined {
  const declared = new Set(options.classes?.map(String));
  if (!options.classes || (theirs.kind !== "multiclass" && theirs.kind !== "multilabel")) return undefined;
  return theirs.classes.names.every((name) => declared.has(name)) ? { classes: theirs.options.classes } : undefined;
}

/**
 * Throws `IncompatibleMergeError` unless an accumulator has a model's kind and options. It may have a threshold that the
 * model has had, and only some of its classes.
 */
export function checkFits(theirs: BuiltIn, recipe: Recipe, hasHad: (threshold: number) => boolean): void {
  const overall: unknown = overallOf(theirs);
  const { threshold = NaN } = overallOf(theirs).options as { threshold?: number };
  const allowed = { ...(hasHad(threshold) && { threshold }), ...fewerClasses(overallOf(theirs), recipe) };
  const ours = { ...recipe, options: { ...recipe.options, ...allowed } };
  if (!(overall instanceof TrafficAccumulator)) {
    maker(ours)().merge(theirs);
    return;
  }
  const options = trafficFor(ours, overall);
  const make = (): TrafficAccumulator => new TrafficAccumulator(options);
  const { by, maxSlices } = ours;
  ((by.length === 0 ? make() : new SlicedAccumulator(make, { by, maxSlices })) as object as BuiltIn).merge(theirs);
}
