import type { OperatorFunction } from "rxjs";
import type { AnyAccumulator, EventOf, ReportOf } from "../accumulators/types.js";
import type { WindowInfo } from "../stream/windows/window.js";
import { PRESENT_OPTIONS, type PresentOptions, presenter } from "./options.js";
import { type WindowOptions, windowed } from "./windowed.js";

/** One window's report, or what `select` gave in its place. */
export interface WindowReport<Report> extends WindowInfo {
  report: Report;
}

/**
 * Emits a report for each window, tumbling or sliding, by count or by time. At completion the windows that hold
 * unreported events are emitted as `partial`.
 *
 * @example events$.pipe(windowedMetrics(() => new BinaryAccumulator(), { duration: 60_000, lateness: 5000 }))
 */
export function windowedMetrics<A extends AnyAccumulator, T = ReportOf<A>>(
  make: () => A,
  options: WindowOptions<EventOf<A>> & PresentOptions<A, T>,
): OperatorFunction<EventOf<A>, WindowReport<T>> {
  const present = presenter(options ?? {});
  return windowed(make, options, PRESENT_OPTIONS, () => ({ accumulator, ...window }) => ({
    ...window,
    report: present(accumulator),
  }));
}
