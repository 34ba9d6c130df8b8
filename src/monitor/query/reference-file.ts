// A model's reference, when it is a snapshot.

import { overallOf, restore } from "../../accumulators/restore.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import { SlicedAccumulator } from "../../accumulators/sliced/sliced.js";
import type { BuiltIn } from "../../accumulators/tasks.js";
import { referenceOf } from "../../accumulators/traffic/reference.js";
import { messageOf } from "../../base/errors.js";
import { formatPath } from "../../base/path.js";
import { readSnapshot } from "../../files/snapshots.js";
import type { ModelSettings } from "../config/config.js";
import { checkFits } from "../model/fit.js";

/**
 * The snapshot that a model's config names, if it does. Throws unless it can serve that model. It need not be sliced,
 * and may have a threshold that the model has had.
 */
export async function readReference(
  name: string,
  { reference, recipe }: ModelSettings,
  hasHad: (threshold: number) => boolean,
): Promise<Snapshot | undefined> {
  if (!reference || !("snapshot" in reference)) return undefined;
  const refuse = (problem: string): never => {
    throw new RangeError(`${formatPath(["models", name, "reference"])}: ${problem}`);
  };
  const snapshot = await readSnapshot(reference.snapshot).catch((error: unknown) => refuse(messageOf(error)));
  try {
    const accumulator = restore<BuiltIn>(snapshot);
    const { problem, isTooSmall } = referenceOf(overallOf(accumulator));
    checkFits(accumulator, accumulator instanceof SlicedAccumulator ? recipe : { ...recipe, by: [] }, hasHad);
    if (isTooSmall) throw new Error(`it ${problem}.`);
  } catch (error) {
    refuse(`${reference.snapshot} does not suit the model: ${messageOf(error)}`);
  }
  return snapshot as Snapshot;
}
