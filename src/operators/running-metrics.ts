import type { OperatorFunction } from "rxjs";
import type { FigureOf, Figures } from "../accumulators/figures.js";
import { checkMake } from "../accumulators/options.js";
import type { AnyAccumulator, EventOf, ReportOf } from "../accumulators/types.js";
import { checkNames } from "../base/checks.js";
import { PRESENT_OPTIONS, type PresentOptions, presenter, type WithFigures } from "./options.js";
import { PACE_OPTIONS, type PaceOptions, paced } from "./paced.js";

/** The options of `runningMetrics`. */
export interface RunningOptions<A, T> extends PaceOptions<EventOf<A>>, PresentOptions<A, T> {}

/** `runningMetrics` with only some of the report's fields. */
export function runningMetrics<A extends AnyAccumulator, Figure extends FigureOf<ReportOf<A>>>(
  make: () => A,
  options: WithFigures<RunningOptions<A, never>, Figure>,
): OperatorFunction<EventOf<A>, Figures<ReportOf<A>, Figure>>;
/**
 * Emits the report of the whole stream so far. A report walks the score histogram, so on a busy stream set `every`
 * or `interval`. An empty stream emits nothing.
 *
 * @example events$.pipe(runningMetrics(() => new BinaryAccumulator(), { interval: 1000 }))
 */
export function runningMetrics<A extends AnyAccumulator, T = ReportOf<A>>(
  make: () => A,
  options?: RunningOptions<A, T>,
): OperatorFunction<EventOf<A>, T>;
export function runningMetrics<A extends AnyAccumulator, T>(
  make: () => A,
  options: RunningOptions<A, T> = {},
): OperatorFunction<EventOf<A>, T> {
  checkMake(make);
  checkNames(options, [...PACE_OPTIONS, ...PRESENT_OPTIONS]);
  const present = presenter(options, make);
  return paced(options, () => {
    const accumulator = make();
    return { add: (event) => accumulator.add(event), value: () => present(accumulator) };
  });
}
