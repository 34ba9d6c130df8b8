import { asyncScheduler, type OperatorFunction } from "rxjs";
import type { AnyAccumulator } from "../accumulators/shared/types.js";
import { checkNames, periodOption } from "../base/checks.js";
import type { Duration } from "../base/duration.js";
import {
  checkedShape,
  type TimeWindowShape,
  TimeWindows,
  type TimeWindowsState,
} from "../stream/windows/time-windows.js";
import { Alarm } from "./alarm.js";
import {
  type ClockOptions,
  checkedClock,
  type InvalidOptions,
  refuse,
  type StateOptions,
  timeReader,
  type WindowUse,
} from "./options.js";
import { resumable } from "./resumable.js";
import { emitAll } from "./stateful.js";

/** Windows of some length of time. */
export interface TimeWindowOptions<Event> extends TimeWindowShape, ClockOptions, InvalidOptions<Event> {
  /** After this long without an event, every open window is emitted. */
  idleTimeout?: Duration;
  /** The longest that a revision waits for more late events to join it. Default one second. */
  revisionDelay?: Duration;
  /** Takes each event that is too late for all its windows. */
  onLate?: (event: Event) => void;
  count?: undefined;
}

interface TimeWindowedState {
  windows: TimeWindowsState;
  /** When the last event counted, if there is an `idleTimeout`. */
  lastHeard?: number;
}

const ARRIVAL_OPTIONS = ["duration", "step", "origin", "timeZone", "clock", "scheduler", "onInvalid", "onLate"];
const EVENT_OPTIONS = [...ARRIVAL_OPTIONS, "lateness", "retain", "maxSkew", "idleTimeout", "revisionDelay"];

/** Emits windows by the events' own time, or by the time of their arrival. */
export function timeWindowed<A extends AnyAccumulator, Event, Out>(
  make: () => A,
  options: TimeWindowOptions<Event> & StateOptions,
  { operator, extra, startPresenting }: WindowUse<A, Out>,
): OperatorFunction<Event, Out> {
  const { clock, onLate, state, scheduler = asyncScheduler } = options;
  // A saved state's weeks stay where they are, though those of an earlier release start on Thursday.
  const keepsOrigin = options.origin === undefined && state?.savedOption("origin") === 0;
  const shape = checkedShape(keepsOrigin ? { ...options, origin: 0 } : options);
  // A lateness or retain of 0 is the default, and so suits either clock.
  const given = { ...options, lateness: shape.lateness || undefined, retain: shape.retain || undefined };
  checkNames(given, [...(clock === "arrival" ? ARRIVAL_OPTIONS : EVENT_OPTIONS), ...extra]);
  // Built once here so that bad options throw now, not at subscription.
  new TimeWindows(make, shape);
  const revisionDelay = periodOption("revisionDelay", options.revisionDelay ?? 1000);
  const idleTimeout = options.idleTimeout === undefined ? Infinity : periodOption("idleTimeout", options.idleTimeout);
  const timeOf = timeReader(options, scheduler);
  const meaning = { operator, options: { ...shape, ...checkedClock(options), revisionDelay, idleTimeout }, make };

  return resumable(state, meaning, (out, held?: TimeWindowedState) => {
    const windows = new TimeWindows(make, shape);
    const present = startPresenting();
    let lastHeard = held?.lastHeard;
    const silentAt = (): number => (lastHeard ?? Infinity) + idleTimeout;
    const revise = new Alarm(out, scheduler, () => emitAll(out, windows.revised(), present));
    const idle = new Alarm(out, scheduler, () => {
      if (scheduler.now() < silentAt()) idle.setBy(silentAt());
      else emitAll(out, windows.flush(), present);
    });
    const emitDue = (): void => {
      emitAll(out, windows.due(), present);
      if (windows.hasRevisions && !revise.isSet) revise.setBy(scheduler.now() + revisionDelay);
      if (lastHeard !== undefined) idle.setBy(silentAt());
    };
    const passTime = (): void => {
      windows.advance(scheduler.now());
      emitDue();
      tick.setBy(windows.deadline);
    };
    const tick = new Alarm(out, scheduler, passTime);
    if (held) windows.load(held.windows, state?.options);
    else if (clock === "arrival") windows.startClock(scheduler.now());
    if (clock === "arrival") tick.setBy(windows.deadline);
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
        if (idleTimeout < Infinity) lastHeard = scheduler.now();
        emitDue();
      },
      complete() {
        if (clock === "arrival") passTime();
        emitAll(out, windows.flush(), present);
      },
      save: () => ({ windows: windows.state(), lastHeard }),
      alarms: [revise, idle, tick],
      resume: emitDue,
    };
  });
}
