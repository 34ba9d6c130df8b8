import type { Axis } from "./chart.js";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14].map((n) => n * DAY),
];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** The pixels that a tick's text needs. */
const roomFor = (step: number): number => (step < SECOND ? 96 : step < MINUTE ? 66 : step < DAY ? 43 : 50);

function timesOf(from: number, to: number, width: number): { times: number[]; step: number } {
  const fits = (step: number): boolean => (step / (to - from)) * width >= roomFor(step);
  const times: number[] = [];
  const step = STEPS.find(fits);
  if (step) {
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) times.push(time);
    return { times, step };
  }
  const months = MONTH_STEPS.find((each) => fits(each * 30 * DAY)) ?? 12 * Math.ceil((to - from) / (1000 * DAY));
  for (let month = Math.floor((new Date(from).getUTCFullYear() * 12) / months) * months; ; month += months) {
    const time = new Date(0).setUTCFullYear(0, month, 1);
    if (!(time <= to)) return { times, step: months * 31 * DAY };
    if (time >= from) times.push(time);
  }
}

/** What a tick says of its time, in UTC, and what it says underneath when that changes. */
function tickTexts(time: number, step: number): [string, string] {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return [String(time), ""];
  const [day, clock] = date.toISOString().split("T");
  const [year, month] = [String(date.getUTCFullYear()), MONTHS[date.getUTCMonth()]];
  if (step < DAY) return [clock.slice(0, step < SECOND ? 12 : step < MINUTE ? 8 : 5), day];
  if (step < 28 * DAY) return [`${month} ${date.getUTCDate()}`, year];
  return step < 365 * DAY ? [month, year] : [year, ""];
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
