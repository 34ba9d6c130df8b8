import { asyncScheduler, type OperatorFunction } from "rxjs";
import type { FigureOf, Figures } from "../accumulators/figures.js";
import { checkMake } from "../accumulators/options.js";
import type { AnyAccumulator, EventOf, ReportOf } from "../accumulators/types.js";
import { checkNames, periodOption } from "../base/checks.js";
import { Decay } from "../stream/windows/decay.js";
import {
  type ClockOptions,
  PRESENT_OPTIONS,
  type PresentOptions,
  presenter,
  timeReader,
  type WithFigures,
} from "./options.js";
import { PACE_OPTIONS, type PaceOptions, paced } from "./paced.js";

/** The options of `decayedMetrics`. */
export interface DecayOptions<A, T> extends PaceOptions<EventOf<A>>, PresentOptions<A, T>, ClockOptions {
  /** The milliseconds in which an event loses half of its weight. */
  halfLife: number;
}

/** `decayedMetrics` with only some of the report's fields. */
export function decayedMetrics<A extends AnyAccumulator, Figure extends FigureOf<ReportOf<A>>>(
  make: () => A,
  options: WithFigures<DecayOptions<A, never>, Figure>,
): OperatorFunction<EventOf<A>, Figures<ReportOf<A>, Figure>>;
/**
 * Emits a report in which older events weigh less. Events may come in any order. `count` does not decay; `weight`
 * does. An accumulator of your own needs `scale`, and must heed each event's `weight`.
 *
 * @example events$.pipe(decayedMetrics(() => new BinaryAccumulator(), { halfLife: 3_600_000, interval: 1000 }))
 */
export function decayedMetrics<A extends AnyAccumulator, T = ReportOf<A>>(
  make: () => A,
  options: DecayOptions<A, T>,
): OperatorFunction<EventOf<A>, T>;
export function decayedMetrics<A extends AnyAccumulator, T>(
  make: () => A,
  options: DecayOptions<A, T>,
): OperatorFunction<EventOf<A>, T> {
  checkMake(make);
  checkNames(options, [...PACE_OPTIONS, ...PRESENT_OPTIONS, "halfLife", "clock", "maxSkew"]);
  const { halfLife, clock, scheduler = asyncScheduler } = options;
  periodOption("halfLife", halfLife);
  const timeOf = timeReader(options, scheduler);
  const present = presenter(options, make);
  return paced(options, () => {
    const decay = new Decay(make, halfLife);
    return {
      add: (event) => decay.add(event, timeOf(event)),
      value: () => present(decay.at(clock === "arrival" ? scheduler.now() : undefined)),
    };
  });
}
