import { asyncScheduler, type OperatorFunction } from "rxjs";
import { checkMake } from "../accumulators/options.js";
import type { AnyAccumulator } from "../accumulators/types.js";
import { checkNames, periodOption } from "../base/checks.js";
import { InvalidOptionError } from "../base/errors.js";
import { CountWindows } from "../stream/windows/count-windows.js";
import { type TimeWindowShape, TimeWindows } from "../stream/windows/time-windows.js";
import type { ClosedWindow } from "../stream/windows/window.js";
import { Alarm } from "./alarm.js";
import { type ClockOptions, type InvalidOptions, refuse, type SchedulerOptions, timeReader } from "./options.js";
import { emitAll, stateful } from "./stateful.js";

/** Windows of so many events. */
export interface CountWindowOptions<Event> extends InvalidOptions<Event>, SchedulerOptions {
  count: number;
  /** A window is emitted after every so many events. Default `count`. */
  step?: number;
  duration?: undefined;
}

/** Windows of so many milliseconds. */
export interface TimeWindowOptions<Event> extends TimeWindowShape, ClockOptions, InvalidOptions<Event> {
  /** After this long without an event, every open window is emitted. */
  idleTimeout?: number;
  /** The longest that a revision waits for more late events to join it. Default 1000. */
  revisionDelay?: number;
  /** Takes each event that is too late for all its windows. */
  onLate?: (event: Event) => void;
  count?: undefined;
}

/** Windows by count or by time. */
export type WindowOptions<Event> = CountWindowOptions<Event> | TimeWindowOptions<Event>;

/** Makes, for each subscription, what turns a window into an emission. */
type StartPresenting<A, Out> = () => (window: ClosedWindow<A>) => Out;

const ARRIVAL_OPTIONS = ["duration", "step", "origin", "clock", "scheduler", "onInvalid", "onLate"];
const EVENT_OPTIONS = [...ARRIVAL_OPTIONS, "lateness", "retain", "maxSkew", "idleTimeout", "revisionDelay"];

function byCount<A extends AnyAccumulator, Event, Out>(
  make: () => A,
  options: CountWindowOptions<Event>,
  start: StartPresenting<A, Out>,
): OperatorFunction<Event, Out> {
  // Built once here so that bad options throw now, not at subscription.
  new CountWindows(make, options);
  return stateful((out) => {
    const windows = new CountWindows(make, options);
    const present = start();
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
    };
  });
}

function byTime<A extends AnyAccumulator, Event, Out>(
  make: () => A,
  options: TimeWindowOptions<Event>,
  start: StartPresenting<A, Out>,
): OperatorFunction<Event, Out> {
  const { clock, idleTimeout, revisionDelay = 1000, onLate, scheduler = asyncScheduler } = options;
  new TimeWindows(make, options);
  periodOption("revisionDelay", revisionDelay);
  if (idleTimeout !== undefined) periodOption("idleTimeout", idleTimeout);
  const timeOf = timeReader(options, scheduler);

  return stateful((out) => {
    const windows = new TimeWindows(make, options);
    const present = start();
    let lastHeard = 0;
    const revise = new Alarm(out, scheduler, () => emitAll(out, windows.revised(), present));
    const idle = new Alarm(out, scheduler, () => {
      const silentAt = lastHeard + (idleTimeout ?? Infinity);
      if (scheduler.now() < silentAt) idle.setBy(silentAt);
      else emitAll(out, windows.flush(), present);
    });
    const passTime = (): void => {
      windows.advance(scheduler.now());
      emitAll(out, windows.due(), present);
      tick.setBy(windows.deadline);
    };
    const tick = new Alarm(out, scheduler, passTime);
    if (clock === "arrival") {
      windows.startClock(scheduler.now());
      tick.setBy(windows.deadline);
    }
    return {
      next(event) {
        let counted: boolean;
        try {
          // A system clock can step back, but an event that arrives is never late.
          counted = windows.add(event, clock === "arrival" ? Math.max(timeOf(event), windows.newest) : timeOf(event));
        } catch (error) {
          return refuse(error, event, options);
        }
        if (!counted) return onLate?.(event);
        emitAll(out, windows.due(), present);
        if (windows.hasRevisions && !revise.isSet) revise.setBy(scheduler.now() + revisionDelay);
        if (idleTimeout !== undefined) {
          lastHeard = scheduler.now();
          idle.setBy(lastHeard + idleTimeout);
        }
      },
      complete() {
        if (clock === "arrival") passTime();
        emitAll(out, windows.flush(), present);
      },
    };
  });
}

/** What `windowedMetrics` and `windowedSnapshots` share. `extra` names the options that only the caller knows. */
export function windowed<A extends AnyAccumulator, Event, Out>(
  make: () => A,
  options: WindowOptions<Event>,
  extra: readonly string[],
  start: StartPresenting<A, Out>,
): OperatorFunction<Event, Out> {
  checkMake(make);
  if ((options?.count === undefined) === (options?.duration === undefined)) {
    throw new InvalidOptionError("a window", undefined, "needs either count or duration.");
  }
  if (options.count !== undefined) {
    checkNames(options, ["count", "step", "scheduler", "onInvalid", "onLate", ...extra]);
    return byCount(make, options, start);
  }
  // A lateness or retain of 0 is the default, and so suits either clock.
  const given = { ...options, lateness: options.lateness || undefined, retain: options.retain || undefined };
  checkNames(given, [...(options.clock === "arrival" ? ARRIVAL_OPTIONS : EVENT_OPTIONS), ...extra]);
  return byTime(make, options, start);
}
