import { asyncScheduler, type OperatorFunction } from "rxjs";
import { makeEmpty } from "../accumulators/shared/make.js";
import type { FigureOf, Figures } from "../accumulators/shared/pick-figures.js";
import type { AnyAccumulator, EventOf, ReportOf } from "../accumulators/shared/types.js";
import { checkNames, periodOption } from "../base/checks.js";
import type { Duration } from "../base/duration.js";
import { Decay, type DecayState } from "../stream/windows/decay.js";
import {
  type ClockOptions,
  checkedClock,
  PRESENT_OPTIONS,
  type PresentOptions,
  presenter,
  type StateOptions,
  timeReader,
  type WithFigures,
} from "./options.js";
import { PACE_OPTIONS, type PaceOptions, paced } from "./paced.js";

/** The options of `decayedMetrics`. */
export interface DecayOptions<A, T> extends PaceOptions<EventOf<A>>, PresentOptions<A, T>, ClockOptions, StateOptions {
  /** The time in which an event loses half of its weight. */
  halfLife: Duration;
}

/** `decayedMetrics` with only some of the report's fields. */
export function decayedMetrics<A extends AnyAccumulator, Figure extends FigureOf<ReportOf<A>>>(
  make: () => A,
  options: WithFigures<DecayOptions<A, never>, Figure>,
): OperatorFunction<EventOf<A>, Figures<ReportOf<A>, Figure>>;
/**
 * Emits a report in which older events weigh less. Events may come in any order. `count` does not decay; `weight`
 * does. An accumulator of your own needs `scale`, and must heed each event's `weight`. An event that is more than a
 * half-life ahead of the clock counts as of its arrival, or it would outweigh all the rest.
 *
 * @example events$.pipe(decayedMetrics(() => new BinaryAccumulator(), { halfLife: "1h", interval: "1s" }))
 */
export function decayedMetrics<A extends AnyAccumulator, T = ReportOf<A>>(
  make: () => A,
  options: DecayOptions<A, T>,
): OperatorFunction<EventOf<A>, T>;
export function decayedMetrics<A extends AnyAccumulator, T>(
  make: () => A,
  options: DecayOptions<A, T>,
): OperatorFunction<EventOf<A>, T> {
  makeEmpty(make);
  checkNames(options, [...PACE_OPTIONS, ...PRESENT_OPTIONS, "halfLife", "clock", "maxSkew", "state"]);
  const { clock, state, scheduler = asyncScheduler } = options;
  const halfLife = periodOption("halfLife", options.halfLife);
  const timeOf = timeReader(options, scheduler, halfLife);
  const present = presenter(options, make);
  const meaning = { operator: "decayedMetrics", options: { halfLife, ...checkedClock(options) }, make };
  return paced(options, meaning, (saved?: DecayState) => {
    const decay = new Decay(make, halfLife);
    if (saved) decay.load(saved, state?.options);
    return {
      add: (event) => decay.add(event, timeOf(event)),
      value: () => present(decay.at(clock === "arrival" ? scheduler.now() : undefined)),
      save: () => decay.state(),
    };
  });
}
