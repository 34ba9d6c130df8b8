import { utcMillisecond, utcMonth, utcYear } from "d3-time";
import { DAY, HOUR } from "../base/calendar.js";
import type { Axis } from "./chart.js";

const [SECOND, MINUTE] = [1000, 60_000];
const [MONTH, YEAR] = [30 * DAY, 365 * DAY];
/** d3's own steps lie too far apart: they can leave a phone's axis with one tick. */
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14].map((n) => n * DAY),
  ...[1, 2, 3, 6].map((n) => n * MONTH),
  ...[1, 2, 5, 10, 20, 50, 100, 1000, 10_000, 100_000].map((n) => n * YEAR),
];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** The pixels that a tick's text needs. */
const roomFor = (step: number): number => (step < SECOND ? 96 : step < MINUTE ? 66 : step < DAY ? 43 : 50);

function timesOf(from: number, to: number, width: number): { times: number[]; step: number } {
  const step = STEPS.find((each) => (each / (to - from)) * width >= roomFor(each)) ?? Infinity;
  const [interval, unit] = step < MONTH ? [utcMillisecond, 1] : step < YEAR ? [utcMonth, MONTH] : [utcYear, YEAR];
  const dates = interval.every(step / unit)?.range(new Date(from), new Date(to + 1)) ?? [];
  return { times: dates.map(Number), step };
}

/** What a tick says of its time, in UTC, and what it says underneath when that changes. */
function tickTexts(time: number, step: number): [string, string] {
  const date = new Date(time);
  const [day, clock] = date.toISOString().split("T");
  const [year, month] = [String(date.getUTCFullYear()), MONTHS[date.getUTCMonth()]];
  if (step < DAY) return [clock.slice(0, step < SECOND ? 12 : step < MINUTE ? 8 : 5), day];
  if (step < MONTH) return [`${month} ${date.getUTCDate()}`, year];
  return step < YEAR ? [month, year] : [year, ""];
}

/** Each tick's two lines. A second line is left out if it repeats the last, or would run into the next. */
function tickLines(texts: readonly [string, string][]): [string, string][] {
  const isNew = texts.map(([, under], k) => under !== texts[k - 1]?.[1]);
  return texts.map(([text, under], k) => [text, isNew[k] && !(isNew[k + 1] && under.length > 4) ? under : ""]);
}

/** As many round times as can be written along `width` pixels. */
export function timeTicks(from: number, to: number, width: number): Axis["ticks"] {
  const { times, step } = timesOf(from, to, width);
  return tickLines(times.map((time) => tickTexts(time, step))).map((lines, k) => [times[k], ...lines]);
}
