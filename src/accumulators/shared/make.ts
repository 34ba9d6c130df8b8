// Checks of `make`, the function that users pass for fresh accumulators.

import { InvalidOptionError } from "../../base/errors.js";
import { TASKS } from "./types.js";

/** The kinds that count their events. */
const COUNTING: readonly unknown[] = [...TASKS, "traffic", "paired"];

/** `make`, if it is a function. Passing an accumulator in its place is the usual slip. */
export function checkMake<A>(make: () => A): () => A {
  if (typeof make === "function") return make;
  throw new InvalidOptionError("make", undefined, "must be a function, such as () => new BinaryAccumulator().");
}

/** Whether an accumulator is known to have had events. Nothing is known of a user's own kind. */
export function holdsEvents(accumulator: unknown): boolean {
  const { kind, overall, count } = Object(accumulator);
  return kind === "sliced" ? holdsEvents(overall) : COUNTING.includes(kind) && count > 0;
}

/** An accumulator from a `make` that is called for many parts, each of which would count its events again. */
export function makeEmpty<A>(make: () => A): A {
  const accumulator = checkMake(make)();
  if (!holdsEvents(accumulator) && accumulator !== make()) return accumulator;
  const problem =
    "must return a new, empty accumulator each time. To go on after a restart, give the operator an OperatorState.";
  throw new InvalidOptionError("make", undefined, problem);
}
