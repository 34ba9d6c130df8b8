import { DAY, daysOf } from "../base/calendar.js";
import { InvalidEventError } from "../base/errors.js";
import { unwrap } from "./names.js";

export const DATE_ORDERS = ["dmy", "mdy"] as const;
export const TIME_UNITS = ["s", "ms", "us", "ns"] as const;

/** How times are written, where it cannot be told. */
interface TimeDialect {
  dateOrder?: (typeof DATE_ORDERS)[number];
  timeUnit?: (typeof TIME_UNITS)[number];
  /** Whose day a date with no time of day is. */
  timeZone?: string;
}

const DATE_TIME =
  /^(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:[T ,]+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)? ?(?:Z|UTC|GMT|([+-])(\d\d)(?::?(\d\d))?)?)?$/i;
/** What `Date.parse` is bound to read rightly, and reads far faster. It would roll 30 February over, so days end at 28. */
const PLAIN_ISO = /^\d{4}-\d\d-(?:[01]\d|2[0-8])T(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{3})?(?:Z|[+-]\d\d:\d\d)$/;
const EPOCH = /^[+-]?\d+([.,]\d+)?(e\+?\d+)?$/i;
const MILLISECONDS = { s: 1000, ms: 1, us: 1e-3, ns: 1e-6 };
/** The last millisecond of the year 9999. */
export const LATEST = 253_402_300_799_999;

function epochOf(cell: unknown): number {
  if (typeof cell === "number" || typeof cell === "bigint") return Number(cell);
  return typeof cell === "string" && EPOCH.test(unwrap(cell)) ? Number(unwrap(cell).replace(",", ".")) : NaN;
}

/** Seconds reach 1e11 in the year 5138, and milliseconds passed it in 1973. Under 1e8 could be a year or a day count. */
function sniffUnit(sample: readonly unknown[]): TimeDialect["timeUnit"] {
  const largest = sample.reduce<number>((most, cell) => Math.max(most, Math.abs(epochOf(cell)) || 0), 0);
  if (largest < 1e8 || largest >= 1e14) return undefined;
  return largest < 1e11 ? "s" : "ms";
}

/** A number above 12 can only be the day. */
function sniffOrder(sample: readonly unknown[]): TimeDialect["dateOrder"] {
  const dates = sample
    .map((cell) => DATE_TIME.exec(unwrap(String(cell))))
    .filter((date) => date && date[1].length <= 2);
  const [dayFirst, daySecond] = [1, 3].map((place) => dates.some((date) => Number(date?.[place]) > 12));
  if (dayFirst === daySecond) return undefined;
  return dayFirst ? "dmy" : "mdy";
}

/** As in POSIX, a year from 69 up is in the last century. */
function fullYear(text: string, digits: string, isOrderStated: boolean): number {
  if (digits.length === 4) return +digits;
  if (digits.length === 2 && isOrderStated) return +digits + (+digits < 69 ? 2000 : 1900);
  const problem = "has no four-digit year. If the year comes last, set the dateOrder option to dmy or mdy.";
  throw new InvalidEventError("time", text, problem);
}

function fromParts(text: string, parts: RegExpExecArray, order: TimeDialect["dateOrder"], isStated: boolean): number {
  const [
    ,
    first,
    ,
    second,
    third,
    hour = "0",
    minute = "0",
    seconds = "0",
    fraction = "0",
    half,
    sign,
    zoneHour = "0",
    zoneMinute = "0",
  ] = parts;
  const yearFirst = first.length === 4;
  const year = fullYear(text, yearFirst ? first : third, isStated);
  if (!yearFirst && order === undefined && +first !== +second) {
    throw new InvalidEventError(
      "time",
      text,
      "could have the day or the month first. Set the dateOrder option to dmy or mdy.",
    );
  }
  const [month, day] = (yearFirst ? [second, third] : order === "dmy" ? [second, first] : [first, second]).map(Number);
  const hours = half ? (+hour % 12) + (half.toUpperCase() === "PM" ? 12 : 0) : +hour;
  const midnight = new Date(0);
  midnight.setUTCFullYear(year, month - 1, day);
  // A day that does not exist, such as 30 February, rolls into the next month.
  if (midnight.getUTCMonth() !== month - 1 || +hour > (half ? 12 : 23) || +minute > 59 || +seconds > 60) return NaN;
  const zone = (sign === "-" ? -1 : 1) * (+zoneHour * 60 + +zoneMinute);
  return (
    midnight.getTime() + ((hours * 60 + +minute - zone) * 60 + +seconds) * 1000 + +fraction.padEnd(3, "0").slice(0, 3)
  );
}

const isMidnight = (cell: unknown): boolean => cell instanceof Date && cell.getTime() % DAY === 0;

/** Whether some timestamps stand for days. Parquet's dates may come as UTC's midnights. */
export const areDates = (sample: readonly unknown[]): boolean =>
  sample.every((cell) => isMidnight(cell) || cell === null);

/** Reads a column of times as epoch milliseconds. One with no zone is UTC, where `Date.parse` would take local time. */
export function timeReader(sample: readonly unknown[], options: TimeDialect): (cell: unknown) => number {
  const unit = options.timeUnit ?? sniffUnit(sample);
  const order = options.dateOrder ?? sniffOrder(sample);
  const days = options.timeZone === undefined ? undefined : daysOf(options.timeZone);
  const dayAt = (midnight: number): number => days?.startOf(midnight / DAY) ?? midnight;
  const hasDates = areDates(sample);
  const read = (cell: unknown): number => {
    if (cell instanceof Date) return hasDates && isMidnight(cell) ? dayAt(cell.getTime()) : cell.getTime();
    const plain = typeof cell === "string" && PLAIN_ISO.test(cell) ? Date.parse(cell) : NaN;
    if (!Number.isNaN(plain)) return plain;
    const epoch = epochOf(cell);
    if (!Number.isNaN(epoch)) {
      if (unit) return epoch * MILLISECONDS[unit];
      throw new InvalidEventError(
        "time",
        cell,
        "is not clearly epoch seconds or milliseconds. Set the timeUnit option to s, ms, us or ns. Save a spreadsheet's day numbers as dates.",
      );
    }
    const text = unwrap(String(cell ?? ""));
    if (text === "") throw new InvalidEventError("time", undefined, "is missing.");
    const parts = DATE_TIME.exec(text);
    const time = parts ? fromParts(text, parts, order, options.dateOrder !== undefined) : NaN;
    return parts?.[5] === undefined ? dayAt(time) : time;
  };
  return (cell) => {
    const time = read(cell);
    if (Math.abs(time) <= LATEST) return time;
    throw new InvalidEventError(
      "time",
      cell,
      "is not a date such as 2024-01-31T08:00:00Z, or an epoch time in the column's unit.",
    );
  };
}

/** A date, or an epoch time that is known to be in milliseconds. */
export const readMilliseconds = timeReader([], { timeUnit: "ms" });

/** A time that stands alone, in epoch milliseconds. A number from 1e8 up to 1e11 is seconds, and any other is as it is. */
export function instantOf(value: unknown): number {
  const epoch = epochOf(value);
  return readMilliseconds(epoch >= 1e8 && epoch < 1e11 ? epoch * 1000 : value);
}
