import type { OperatorFunction } from "rxjs";
import type { FigureOf, Figures } from "../accumulators/shared/pick-figures.js";
import type { AnyAccumulator, EventOf, ReportOf } from "../accumulators/shared/types.js";
import type { WindowInfo } from "../stream/windows/window.js";
import { PRESENT_OPTIONS, type PresentOptions, presenter, type StateOptions, type WithFigures } from "./options.js";
import { type WindowOptions, windowed } from "./windowed.js";

/** One window's report, or what `select` gave in its place. */
export interface WindowReport<Report> extends WindowInfo {
  report: Report;
}

/** `windowedMetrics` with only some of the report's fields. A binary count window can then emit at every event. */
export function windowedMetrics<A extends AnyAccumulator, Figure extends FigureOf<ReportOf<A>>>(
  make: () => A,
  options: WithFigures<WindowOptions<EventOf<A>> & StateOptions & PresentOptions<A, never>, Figure>,
): OperatorFunction<EventOf<A>, WindowReport<Figures<ReportOf<A>, Figure>>>;
/**
 * Emits a report for each window, tumbling or sliding, by count or by time. At completion the windows that hold
 * unreported events are emitted as `partial`.
 *
 * @example events$.pipe(windowedMetrics(() => new BinaryAccumulator(), { duration: "1m", lateness: "5s" }))
 */
export function windowedMetrics<A extends AnyAccumulator, T = ReportOf<A>>(
  make: () => A,
  options: WindowOptions<EventOf<A>> & StateOptions & PresentOptions<A, T>,
): OperatorFunction<EventOf<A>, WindowReport<T>>;
export function windowedMetrics<A extends AnyAccumulator, T>(
  make: () => A,
  options: WindowOptions<EventOf<A>> & StateOptions & PresentOptions<A, T>,
): OperatorFunction<EventOf<A>, WindowReport<T>> {
  const present = presenter(options ?? {}, make);
  return windowed(make, options, {
    operator: "windowedMetrics",
    extra: [...PRESENT_OPTIONS, "state"],
    startPresenting:
      () =>
      ({ start, end, partial, revision, late, accumulator }) => ({
        start,
        end,
        partial,
        revision,
        late,
        report: present(accumulator),
      }),
  });
}
