// What a figure usually is: which past days it is learned from, and what they come to.

import { DAY, HOUR, offsetAt } from "../../../base/calendar.js";
import { sum } from "../../../metrics/arithmetic.js";
import { VOLUME } from "../../../metrics/figures.js";
import { CountSamples, ShareSamples } from "../../../metrics/wobble.js";
import { type FigureDay, HOURS, type Watched } from "./figure-day.js";

/** How long a figure is watched before it is judged. */
export const LEARNING = 14 * DAY;
/** The longest span that is judged. A baseline ends this long ago, so that a fault does not become usual before it is seen. */
export const LONGEST_SPAN = 8 * DAY;
/** How long a baseline is. Traffic grows and shrinks with a business, so that of volume is shorter. */
const LENGTH = { figure: 90 * DAY, volume: 42 * DAY };
/** How far back the days of a baseline can lie. */
export const REACH = LENGTH.figure + LONGEST_SPAN;
/** The fewest days with events that make a baseline. */
const LEAST_DAYS = 5;
/** With fewer events a day than this, a fault can take weeks to show. So the baseline leaves out this share of the latest days. */
const THIN = { events: 50, leftOut: 1 / 3 };
const WEEK_HOURS = 7 * HOURS;

/** The days that a figure can be read from. */
export interface Days {
  on(start: number): FigureDay | undefined;
  /** The place in the week of each of a day's hours, by the clocks of the model's zone. */
  slotsOn(start: number): readonly number[];
}

export function slotsOf(start: number, timeZone: string | undefined): number[] {
  return Array.from({ length: HOURS }, (_, hour) => {
    const time = start + hour * HOUR;
    const slot = Math.floor((time + offsetAt(time, timeZone)) / HOUR) % WEEK_HOURS;
    return slot < 0 ? slot + WEEK_HOURS : slot;
  });
}

/** The place of a day in the week. */
export const weekdayOf = (slots: readonly number[]): number => Math.floor(slots[HOURS / 2] / HOURS);

/** A figure's past hours and days. `hours` is undefined where only coarser cells are left. */
export type Baseline =
  | { isVolume: false; hours: ShareSamples | undefined; days: ShareSamples }
  | { isVolume: true; hours: CountSamples | undefined; days: CountSamples };

/** The start of the first hour with events of a figure, on the days from `from` to `to`, and not before `notBefore`. */
export function firstSeen(watched: Watched, days: Days, from: number, to: number, notBefore: number): number {
  const evidence = watched.name === VOLUME ? 0 : 1;
  for (let start = from; start <= to; start += DAY) {
    const day = start + DAY > notBefore ? days.on(start) : undefined;
    const row = day?.rowOf(watched);
    if (!row?.[2 * HOURS + evidence]) continue;
    let hour = 0;
    while (day?.hasHours && hour < HOURS && !(row[2 * hour + evidence] > 0)) hour++;
    return Math.max(notBefore, start + (hour % HOURS) * HOUR);
  }
  return Infinity;
}

/** A figure's day that has events. */
interface PastDay {
  start: number;
  hasHours: boolean;
  row: Float32Array;
}

/** The days of a figure's baseline: the whole ones since it was first seen, less the latest and those that `isUnusual`. */
function pastDays(
  today: number,
  watched: Watched,
  days: Days,
  since: number,
  isUnusual: (start: number) => boolean,
): PastDay[] {
  const isVolume = watched.name === VOLUME;
  const firstDay = today - Math.floor((today - since) / DAY) * DAY;
  const endBefore = (gap: number): number => Math.min(today, Math.max(firstDay + LEARNING, today - gap));
  const to = endBefore(LONGEST_SPAN);
  const past: PastDay[] = [];
  for (let start = Math.max(firstDay, to - LENGTH[isVolume ? "volume" : "figure"]); start < to; start += DAY) {
    const day = isUnusual(start) ? undefined : days.on(start);
    const row = day?.rowOf(watched);
    if (day && row?.[2 * HOURS + 1]) past.push({ start, hasHours: day.hasHours, row });
  }
  if (isVolume || sum(past, ({ row }) => row[2 * HOURS + 1]) >= THIN.events * past.length) return past;
  const end = endBefore(THIN.leftOut * (today - firstDay));
  return past.filter(({ start }, k) => start < end || k < LEAST_DAYS);
}

/** The baseline of a figure for a day. Undefined while it has too few days. */
export function baselineOn(
  today: number,
  watched: Watched,
  days: Days,
  since: number,
  isUnusual: (start: number) => boolean,
): Baseline | undefined {
  const isVolume = watched.name === VOLUME;
  const baseline: Baseline = isVolume
    ? { isVolume, hours: new CountSamples(WEEK_HOURS), days: new CountSamples(7) }
    : { isVolume, hours: new ShareSamples(), days: new ShareSamples() };
  const past = pastDays(today, watched, days, since, isUnusual);
  for (const { start, hasHours, row } of past) {
    if (baseline.isVolume) {
      const slots = days.slotsOn(start);
      baseline.days.add(weekdayOf(slots), row[2 * HOURS]);
      if (!hasHours) baseline.hours = undefined;
      for (let hour = 0; hour < HOURS; hour++) baseline.hours?.add(slots[hour], row[2 * hour]);
    } else {
      baseline.days.add(row[2 * HOURS], row[2 * HOURS + 1]);
      for (let hour = 0; hour < HOURS; hour++) baseline.hours?.add(row[2 * hour], row[2 * hour + 1]);
    }
  }
  if (baseline.hours && baseline.hours.degrees < LEAST_DAYS - 1) baseline.hours = undefined;
  return past.length >= LEAST_DAYS && baseline.days.degrees > 0 ? baseline : undefined;
}
