import type { OperatorFunction } from "rxjs";
import { makeEmpty } from "../accumulators/shared/make.js";
import type { AnyAccumulator } from "../accumulators/shared/types.js";
import { InvalidOptionError } from "../base/errors.js";
import { type CountWindowOptions, countWindowed } from "./count-windowed.js";
import type { WindowUse } from "./options.js";
import { type TimeWindowOptions, timeWindowed } from "./time-windowed.js";

/** Windows by count or by time. With `Duration` as its second argument, times may be text such as `"5m"`. */
export type WindowOptions<Event> = CountWindowOptions<Event> | TimeWindowOptions<Event>;

/** What `windowedMetrics` and `windowedSnapshots` share. */
export function windowed<A extends AnyAccumulator, Event, Out>(
  make: () => A,
  options: WindowOptions<Event>,
  use: WindowUse<A, Out>,
): OperatorFunction<Event, Out> {
  makeEmpty(make);
  if ((options?.count === undefined) === (options?.duration === undefined)) {
    throw new InvalidOptionError("a window", undefined, "needs either count or duration.");
  }
  return options.count === undefined ? timeWindowed(make, options, use) : countWindowed(make, options, use);
}
