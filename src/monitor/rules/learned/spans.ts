import { DAY, HOUR } from "../../../base/calendar.js";

/** The hours of a year. */
const YEAR = (365 * DAY) / HOUR;
/**
 * A span that moves on by the hour is counted as this many tries in the time that it is long. Chance has more than that, and
 * the tests are stricter than they say. bench/learned.ts measures what is left.
 */
const TRIES = 2;

/**
 * The spans that a learned rule judges at the end of each hour, in hours. Each has a share of the rule's false alarms. A
 * thin slice can be judged only over the longest, so that has the most.
 */
export const SPANS = [
  { hours: 1, share: 0.1 },
  { hours: 24, share: 0.1 },
  { hours: 48, share: 0.1 },
  { hours: 96, share: 0.1 },
  { hours: 192, share: 0.6 },
];

/** For each span, the chance of one false failure that gives a figure so many false alarms a year. */
export function tailsFor(falseAlarmsPerYear: number): number[] {
  return SPANS.map(({ hours, share }) =>
    Math.min(0.01, (falseAlarmsPerYear * share) / ((YEAR / hours) * Math.min(hours, TRIES))),
  );
}
