import type { SchedulerLike } from "rxjs";
import { timeOf } from "../accumulators/shared/fields.js";
import { checkMake } from "../accumulators/shared/make.js";
import { checkReportOptions } from "../accumulators/shared/options.js";
import type { FigureOptions } from "../accumulators/shared/pick-figures.js";
import type { AnyAccumulator, ReportOptions } from "../accumulators/shared/types.js";
import { delayOption } from "../base/checks.js";
import type { Duration } from "../base/duration.js";
import { InvalidEventError, InvalidOptionError } from "../base/errors.js";
import type { ClosedWindow } from "../stream/windows/window.js";
import type { OperatorState } from "./operator-state.js";

/** What an operator emits for an accumulator. */
export interface PresentOptions<A, T> extends ReportOptions {
  /** Emits this in the report's place: a curve, a clone, one cheap figure. Do not keep or change the accumulator. */
  select?: (accumulator: A) => T;
}

/** What happens to a bad event. */
export interface InvalidOptions<Event> {
  /** Takes each bad event, which is then skipped. Without it, a bad event errors the stream. */
  onInvalid?: (event: Event, error: InvalidEventError) => void;
}

/** What lets an operator outlast a restart. */
export interface StateOptions {
  /** Holds all that the operator does, for `JSON.stringify`. The operator starts from what it was made with. */
  state?: OperatorState | undefined;
}

/** Where time comes from. */
export interface SchedulerOptions {
  /** Default `asyncScheduler`. */
  scheduler?: SchedulerLike;
}

/** Which time an event has. */
export interface ClockOptions extends SchedulerOptions {
  /** Its own `time` (the default), or the scheduler's when it arrives. */
  clock?: "event" | "arrival";
  /** An event further ahead of the scheduler's clock than this is invalid. Default one hour. */
  maxSkew?: Duration;
}

/** What an operator does with its windows. */
export interface WindowUse<A, Out> {
  operator: string;
  /** The options that only it knows. */
  extra: readonly string[];
  /** Makes, for each subscription, what turns a window into an emission. */
  startPresenting(): (window: ClosedWindow<A>) => Out;
}

/** An operator's options with `figures`, which takes the place of `select`. */
export type WithFigures<Options, Figure> = Options & FigureOptions<Figure> & { select?: undefined };

export const PRESENT_OPTIONS = ["select", "figures", "confidence", "beta", "zeroDivision", "reference"];

/** @internal Checks the options, and returns what turns an accumulator into an emission. */
export function presenter<A extends AnyAccumulator, T>(
  { select, figures, confidence, beta, zeroDivision, reference }: PresentOptions<A, T>,
  make?: () => A,
): (accumulator: A) => T {
  const options = { figures, confidence, beta, zeroDivision, reference };
  checkReportOptions(options);
  if (figures && select) throw new InvalidOptionError("figures", undefined, "cannot be used with select.");
  // A misspelt figure is told now, and not when the first window closes.
  if (figures && make) checkMake(make)().report(options);
  return select ?? ((accumulator) => accumulator.report(options) as T);
}

/** Hands a refused event to `onInvalid`. Any other error, or a refusal that nobody takes, is thrown on. */
export function refuse<Event>(error: unknown, event: Event, { onInvalid }: InvalidOptions<Event>): void {
  if (!onInvalid || !(error instanceof InvalidEventError)) throw error;
  onInvalid(event, error);
}

/** The options of a clock, in milliseconds and with their defaults. */
export function checkedClock(options: ClockOptions): { clock: "event" | "arrival"; maxSkew: number } {
  const { clock = "event", maxSkew = 3_600_000 } = options;
  if (clock !== "event" && clock !== "arrival")
    throw new InvalidOptionError("clock", clock, 'must be "event" or "arrival".');
  return { clock, maxSkew: delayOption("maxSkew", maxSkew) };
}

/** Checks the options, and returns what gives an event its time. One that is more than `lead` ahead gets the clock's. */
export function timeReader(
  options: ClockOptions,
  scheduler: SchedulerLike,
  lead = Infinity,
): (event: unknown) => number {
  const { clock, maxSkew } = checkedClock(options);
  if (clock === "arrival") return () => scheduler.now();
  const trusted = maxSkew === Infinity ? Infinity : Math.min(lead, maxSkew);
  let latest = -Infinity;
  return (event) => {
    const time = timeOf(event);
    // Reading the clock costs as much as the event does, so it is read only when the last reading will not do.
    if (time <= latest) return time;
    const now = scheduler.now();
    latest = now + trusted;
    if (time > now + maxSkew)
      throw new InvalidEventError("time", time, `is more than maxSkew, ${maxSkew} ms, ahead of the clock.`);
    return time > latest ? now : time;
  };
}
