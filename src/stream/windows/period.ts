import { DAY, daysOf, MONDAY, MONTH, monthsOf, standardOffset, timeZoneOption } from "../../base/calendar.js";
import { instantOption, periodOption } from "../../base/checks.js";
import type { Duration } from "../../base/duration.js";
import { InvalidOptionError } from "../../base/errors.js";
import { Grid } from "./grid.js";

/** How long time windows are, and where they start. */
export interface Period {
  /** Beside the usual units, `"1mo"` is a calendar month. A week, `"1w"`, starts on Monday. */
  duration: Duration;
  /** Windows start at `origin` plus its multiples. Default `duration`. */
  step?: Duration;
  /** An instant at which a window starts, in epoch milliseconds. Default 0. */
  origin?: number;
  /** Days, weeks and months are those of this zone, such as `"Europe/Berlin"`, and follow its summer time. */
  timeZone?: string;
}

/** A period in milliseconds, with its defaults. Months count as `MONTH` each, which no other length is a multiple of in practice. */
export interface CheckedPeriod extends Period {
  duration: number;
  step: number;
  origin: number;
}

/** The length of a period, which unlike any other time may be in months. */
export function lengthOption(name: string, value: unknown): number {
  const [, months] = /^([1-9]\d{0,3}) ?mo$/.exec(String(value)) ?? [];
  return months ? Number(months) * MONTH : periodOption(name, value);
}

const isInMonths = (length: number): boolean => length % MONTH === 0;

/** Checks a period. What it gives passes again, and stays the same. */
export function checkedPeriod({ duration, step = duration, origin, timeZone }: Period): CheckedPeriod {
  const lengths = { duration: lengthOption("duration", duration), step: lengthOption("step", step) };
  if (isInMonths(lengths.duration) !== isInMonths(lengths.step))
    throw new InvalidOptionError("step", undefined, "must be in months if the windows are, and only then.");
  if (origin && (timeZone !== undefined || isInMonths(lengths.step)))
    throw new InvalidOptionError(
      "origin",
      undefined,
      "is not for months or a time zone, whose days start at midnight.",
    );
  if (timeZone !== undefined) return { ...lengths, origin: 0, timeZone: timeZoneOption("timeZone", timeZone) };
  const isInWeeks = String(step).endsWith("w");
  return { ...lengths, origin: instantOption("origin", origin ?? (isInWeeks ? MONDAY : 0)) };
}

/** Where the windows of a period lie. In a zone, those that are shorter than a day keep to its standard time. */
export function gridOf({ duration, step, origin, timeZone }: CheckedPeriod): Grid {
  if (isInMonths(step)) return new Grid("duration", duration, step, 0, monthsOf(timeZone));
  if (timeZone === undefined) return new Grid("duration", duration, step, origin);
  if (duration % DAY !== 0 || step % DAY !== 0) return new Grid("duration", duration, step, -standardOffset(timeZone));
  return new Grid("duration", duration, step, MONDAY, daysOf(timeZone));
}
