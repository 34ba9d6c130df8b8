import type { OperatorFunction } from "rxjs";
import { checkMake } from "../accumulators/shared/make.js";
import type { FigureOf, Figures } from "../accumulators/shared/pick-figures.js";
import type { AnyAccumulator, EventOf, ReportOf, SnapshotHeader } from "../accumulators/shared/types.js";
import { checkNames } from "../base/checks.js";
import { PRESENT_OPTIONS, type PresentOptions, presenter, type StateOptions, type WithFigures } from "./options.js";
import { PACE_OPTIONS, type PaceOptions, paced } from "./paced.js";
import { totalFrom } from "./total.js";

/** The options of `runningMetrics`. */
export interface RunningOptions<A, T> extends PaceOptions<EventOf<A>>, PresentOptions<A, T>, StateOptions {}

/** `runningMetrics` with only some of the report's fields. */
export function runningMetrics<A extends AnyAccumulator, Figure extends FigureOf<ReportOf<A>>>(
  make: () => A,
  options: WithFigures<RunningOptions<A, never>, Figure>,
): OperatorFunction<EventOf<A>, Figures<ReportOf<A>, Figure>>;
/**
 * Emits the report of the whole stream so far. A report walks the score histogram, so on a busy stream set `every`
 * or `interval`. An empty stream emits nothing.
 *
 * @example events$.pipe(runningMetrics(() => new BinaryAccumulator(), { interval: "1s" }))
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
  checkNames(options, [...PACE_OPTIONS, ...PRESENT_OPTIONS, "state"]);
  const present = presenter(options, make);
  return paced(options, { operator: "runningMetrics", options: {}, make }, (saved?: SnapshotHeader) => {
    const accumulator = totalFrom(make, saved, options);
    return {
      add: (event) => accumulator.add(event),
      value: () => present(accumulator),
      save: () => accumulator.toJSON(),
    };
  });
}
