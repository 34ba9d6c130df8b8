import { asyncScheduler, type OperatorFunction } from "rxjs";
import { countOption, periodOption } from "../base/checks.js";
import { Alarm } from "./alarm.js";
import { type InvalidOptions, refuse, type SchedulerOptions } from "./options.js";
import { stateful } from "./stateful.js";

/** How often to emit. What is unreported at completion is emitted once. */
export interface PaceOptions<Event> extends SchedulerOptions, InvalidOptions<Event> {
  /** After every so many events. Default 1, or never when `interval` is given. */
  every?: number;
  /** At the end of each interval of this many milliseconds that had events. */
  interval?: number;
}

export const PACE_OPTIONS = ["every", "interval", "scheduler", "onInvalid"];

/** Folds events into what `start` makes, and emits its value at the given pace. */
export function paced<Event, Out>(
  options: PaceOptions<Event>,
  start: () => { add(event: Event): unknown; value(): Out },
): OperatorFunction<Event, Out> {
  const { interval, scheduler = asyncScheduler } = options;
  if (interval !== undefined) periodOption("interval", interval);
  const byDefault = interval === undefined ? 1 : Infinity;
  const every = options.every === undefined ? byDefault : countOption("every", options.every);

  return stateful((out) => {
    const fold = start();
    const began = scheduler.now();
    let left = every;
    let unreported = false;
    const emit = (): void => {
      if (!unreported) return;
      unreported = false;
      out.next(fold.value());
    };
    const alarm = new Alarm(out, scheduler, emit);
    return {
      next(event) {
        try {
          fold.add(event);
        } catch (error) {
          return refuse(error, event, options);
        }
        unreported = true;
        if (--left === 0) {
          left = every;
          emit();
        } else if (interval !== undefined && !alarm.isSet) {
          alarm.setBy(began + (Math.floor((scheduler.now() - began) / interval) + 1) * interval);
        }
      },
      complete: emit,
    };
  });
}
