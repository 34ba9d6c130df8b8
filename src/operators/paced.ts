import { asyncScheduler, type OperatorFunction } from "rxjs";
import { countOption, periodOption } from "../base/checks.js";
import type { Duration } from "../base/duration.js";
import { Alarm } from "./alarm.js";
import type { Meaning } from "./operator-state.js";
import { type InvalidOptions, refuse, type SchedulerOptions, type StateOptions } from "./options.js";
import { resumable } from "./resumable.js";

/** How often to emit. What is unreported at completion is emitted once. */
export interface PaceOptions<Event> extends SchedulerOptions, InvalidOptions<Event> {
  /** After every so many events. Default 1, or never when `interval` is given. */
  every?: number;
  /** At the end of each interval of this length that had events. */
  interval?: Duration;
}

export const PACE_OPTIONS = ["every", "interval", "scheduler", "onInvalid"];

interface PacedState<Folded> {
  folded: Folded;
  began: number;
  /** The events since `every` was last reached. */
  counted: number;
  unreported: boolean;
}

/** @internal Folds events into what `start` makes, and emits its value at the given pace. */
export function paced<Event, Out, Folded>(
  options: PaceOptions<Event> & StateOptions,
  meaning: Meaning,
  start: (saved: Folded | undefined) => { add(event: Event): unknown; value(): Out; save(): Folded },
): OperatorFunction<Event, Out> {
  const { scheduler = asyncScheduler } = options;
  const interval = options.interval === undefined ? undefined : periodOption("interval", options.interval);
  const byDefault = interval === undefined ? 1 : Infinity;
  const every = options.every === undefined ? byDefault : countOption("every", options.every);
  const withPace = { ...meaning, options: { ...meaning.options, every, interval } };

  return resumable<Event, Out, PacedState<Folded>>(options.state, withPace, (out, held) => {
    const fold = start(held?.folded);
    const began = held?.began ?? scheduler.now();
    let { counted = 0, unreported = false } = held ?? {};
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
        if (++counted === every) {
          counted = 0;
          emit();
        } else if (interval !== undefined && !alarm.isSet) {
          alarm.setBy(began + (Math.floor((scheduler.now() - began) / interval) + 1) * interval);
        }
      },
      complete: emit,
      save: () => ({ folded: fold.save(), began, counted, unreported }),
      alarms: [alarm],
    };
  });
}
