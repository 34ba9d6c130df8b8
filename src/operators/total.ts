import { restore } from "../accumulators/restore.js";
import { holdsEvents } from "../accumulators/shared/make.js";
import type { AnyAccumulator, SnapshotHeader } from "../accumulators/shared/types.js";
import type { StateOptions } from "./options.js";

/** The accumulator that a running total starts from. Events that `make` puts in are in a saved total already. */
export function totalFrom<A extends AnyAccumulator>(
  make: () => A,
  saved: SnapshotHeader | undefined,
  { state }: StateOptions,
): A {
  const fresh = make();
  if (saved === undefined) return fresh;
  const total = restore<A>(saved, state?.options);
  // A merge keeps the class that `make` gives, which may be a subclass.
  return holdsEvents(fresh) ? total : fresh.merge(total);
}
