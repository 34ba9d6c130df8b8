// Days and months, which are not all of one length. Windows, cells and steps all take their bounds from here.

import { InvalidOptionError } from "./errors.js";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
/** What a month counts as where a length is needed in milliseconds. Bounds never come from it. */
export const MONTH = 2_629_746_000;
/** The first Monday of 1970. */
export const MONDAY = 4 * DAY;
/** A calendar reaches this far from 1970 either way, which is well past the year 9999. */
const REACH = 1e15;
/** How many starts of days a calendar remembers, since `Intl` takes microseconds over each. */
const MAX_REMEMBERED = 10_000;

/** Time cut into units that are numbered from 1970. A time or unit that is out of reach is its own number. */
export interface Calendar {
  /** The usual length of a unit. */
  readonly unit: number;
  /** The number of the unit that holds a time. */
  unitAt(time: number): number;
  startOf(unit: number): number;
}

const formats = new Map<string, Intl.DateTimeFormat>();

function formatOf(timeZone: string): Intl.DateTimeFormat {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  return format;
}

/** The usual spelling of a zone's name. */
export function timeZoneOption(name: string, value: unknown): string {
  try {
    // Node 22 takes an offset too, which would not follow summer time.
    if (typeof value === "string" && !/^[+-]/.test(value)) {
      const usual = new Intl.DateTimeFormat("en-US", { timeZone: value }).resolvedOptions().timeZone;
      // Releases of Node differ on whether Asia/Kolkata is Asia/Calcutta, and the name is stored.
      return usual.toLowerCase() === value.toLowerCase() ? usual : value;
    }
  } catch {}
  throw new InvalidOptionError(name, value, "is not a time zone such as Europe/Berlin or UTC.");
}

/** How far a zone's clocks are ahead of UTC at a time, in milliseconds. */
export function offsetAt(time: number, timeZone: string | undefined): number {
  if (timeZone === undefined) return 0;
  const text = formatOf(timeZone).format(time);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([+\u2212-])(\d+):(\d+)(?::(\d+))?)?/.exec(text) ?? [];
  return (sign === "+" ? 1000 : -1000) * (+hours * 3600 + +minutes * 60 + +seconds) || 0;
}

/** The first instant at which a zone's clocks show a time, or have passed it. `shown` is that time as if it were UTC. */
export function instantIn(timeZone: string | undefined, shown: number): number {
  const guesses = [shown - DAY, shown + DAY].map((near) => shown - offsetAt(near, timeZone));
  return Math.min(...guesses.filter((time) => time + offsetAt(time, timeZone) >= shown), Math.max(...guesses));
}

/** A zone's offset outside summer time. The year is fixed, so that the same options always give the same windows. */
export function standardOffset(timeZone: string | undefined): number {
  return Math.min(offsetAt(Date.UTC(2025, 0), timeZone), offsetAt(Date.UTC(2025, 6), timeZone));
}

/** `shownAt` gives what the zone's clocks show when a unit starts. */
function calendarOf(unit: number, timeZone: string | undefined, shownAt: (unit: number) => number): Calendar {
  const starts = new Map<number, number>();
  const startOf = (number: number): number => {
    if (!(Math.abs(number * unit) < 2 * REACH)) return number;
    let start = starts.get(number);
    if (start === undefined) {
      if (starts.size >= MAX_REMEMBERED) starts.clear();
      start = instantIn(timeZone, shownAt(number));
      starts.set(number, start);
    }
    return start;
  };
  const unitAt = (time: number): number => {
    if (!(Math.abs(time) < REACH)) return time;
    let number = Math.floor(time / unit);
    while (startOf(number) > time) number--;
    while (startOf(number + 1) <= time) number++;
    return number;
  };
  return { unit, unitAt, startOf };
}

/** The days of a zone. */
export const daysOf = (timeZone: string): Calendar => calendarOf(DAY, timeZone, (day) => day * DAY);

/** The months of a zone, or of UTC. */
export const monthsOf = (timeZone: string | undefined): Calendar =>
  calendarOf(MONTH, timeZone, (month) => Date.UTC(1970, month));
