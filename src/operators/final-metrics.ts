import type { OperatorFunction } from "rxjs";
import { checkMake } from "../accumulators/shared/make.js";
import type { FigureOf, Figures } from "../accumulators/shared/pick-figures.js";
import type { AnyAccumulator, EventOf, ReportOf, SnapshotHeader } from "../accumulators/shared/types.js";
import { checkNames } from "../base/checks.js";
import {
  type InvalidOptions,
  PRESENT_OPTIONS,
  type PresentOptions,
  presenter,
  refuse,
  type StateOptions,
  type WithFigures,
} from "./options.js";
import { resumable } from "./resumable.js";
import { totalFrom } from "./total.js";

/** The options of `finalMetrics`. */
export interface FinalOptions<A, T> extends InvalidOptions<EventOf<A>>, PresentOptions<A, T>, StateOptions {}

/** `finalMetrics` with only some of the report's fields. */
export function finalMetrics<A extends AnyAccumulator, Figure extends FigureOf<ReportOf<A>>>(
  make: () => A,
  options: WithFigures<FinalOptions<A, never>, Figure>,
): OperatorFunction<EventOf<A>, Figures<ReportOf<A>, Figure>>;
/**
 * Emits one report when the stream completes. For an empty stream its `count` is 0 and its ratios are NaN.
 *
 * @example const report = await lastValueFrom(from(events).pipe(finalMetrics(() => new BinaryAccumulator())))
 */
export function finalMetrics<A extends AnyAccumulator, T = ReportOf<A>>(
  make: () => A,
  options?: FinalOptions<A, T>,
): OperatorFunction<EventOf<A>, T>;
export function finalMetrics<A extends AnyAccumulator, T>(
  make: () => A,
  options: FinalOptions<A, T> = {},
): OperatorFunction<EventOf<A>, T> {
  checkMake(make);
  checkNames(options, ["onInvalid", "state", ...PRESENT_OPTIONS]);
  const present = presenter(options, make);
  return resumable(options.state, { operator: "finalMetrics", options: {}, make }, (out, held?: SnapshotHeader) => {
    const accumulator = totalFrom(make, held, options);
    return {
      next(event) {
        try {
          accumulator.add(event);
        } catch (error) {
          refuse(error, event, options);
        }
      },
      complete: () => out.next(present(accumulator)),
      save: () => accumulator.toJSON(),
    };
  });
}
