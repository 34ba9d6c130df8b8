import type { OperatorFunction } from "rxjs";
import type { AnyAccumulator } from "../accumulators/shared/types.js";
import { checkNames } from "../base/checks.js";
import { CountWindows, type CountWindowsState } from "../stream/windows/count-windows.js";
import { type InvalidOptions, refuse, type SchedulerOptions, type StateOptions, type WindowUse } from "./options.js";
import { resumable } from "./resumable.js";
import { emitAll } from "./stateful.js";

/** Windows of so many events. */
export interface CountWindowOptions<Event> extends InvalidOptions<Event>, SchedulerOptions {
  count: number;
  /** A window is emitted after every so many events. Default `count`. */
  step?: number;
  duration?: undefined;
}

/** Emits windows by count. */
export function countWindowed<A extends AnyAccumulator, Event, Out>(
  make: () => A,
  options: CountWindowOptions<Event> & StateOptions & { figures?: readonly string[] },
  { operator, extra, startPresenting }: WindowUse<A, Out>,
): OperatorFunction<Event, Out> {
  checkNames(options, ["count", "step", "scheduler", "onInvalid", "onLate", ...extra]);
  const { count, step = count, figures, state } = options;
  // Built once here so that bad options throw now, not at subscription.
  const { keepsEvents } = new CountWindows(make, options);
  const meaning = { operator, options: { count, step, figures: keepsEvents ? figures?.toSorted() : undefined }, make };
  return resumable(state, meaning, (out, held?: CountWindowsState) => {
    const windows = new CountWindows(make, options);
    if (held) windows.load(held, state?.options);
    const present = startPresenting();
    return {
      next(event) {
        try {
          windows.add(event);
        } catch (error) {
          return refuse(error, event, options);
        }
        emitAll(out, windows.due(), present);
      },
      complete: () => emitAll(out, windows.flush(), present),
      save: () => windows.state(),
    };
  });
}
