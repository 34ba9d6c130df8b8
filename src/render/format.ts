import type { Figure } from "../metrics/figure-at.js";
import type { Interval } from "../metrics/intervals.js";

/** Control characters, and the marks that reorder or break lines. */
const UNPRINTABLE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows as it is, and does not obey. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A class or slice name, made printable and at most `most` characters long. */
export function nameText(name: string, most = 60): string {
  const characters = [...(name === "" ? "(empty)" : printable(name))];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : characters.join("");
}

/** A figure to three places; "n/a" when it is undefined, which a report that came through JSON holds as null. */
export function figureText(value: number | null | undefined): string {
  return typeof value === "number" && !Number.isNaN(value) ? value.toFixed(3) : "n/a";
}

/** A sampling interval; "" when there is none. */
export function intervalText(interval: Interval | undefined): string {
  const ends = [interval?.lower, interval?.upper].map(figureText);
  return ends.includes("n/a") ? "" : ends.join(" to ");
}

/** A difference between two figures, with its sign: to four places or, if those would hide it, to two digits. */
export function differenceText(value: number | null | undefined): string {
  if (typeof value !== "number" || Number.isNaN(value)) return "n/a";
  if (value === 0) return "0";
  return (value > 0 ? "+" : "") + (Math.abs(value) < 5e-5 ? value.toExponential(1) : value.toFixed(4));
}

/** A share in per cent, to one place, or to two digits if it is small. */
export function percentText(share: number): string {
  if (Number.isNaN(share)) return "n/a";
  return `${share > 0 && share < 0.01 ? +(share * 100).toPrecision(2) : (share * 100).toFixed(1)}%`;
}

/** A count or a weight. */
export function countText(value: number): string {
  return String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(Math.abs(value) < 100 ? 2 : 1)));
}

/** "1 row" or "2 rows". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${countText(count)} ${count === 1 ? noun : plural}`;
}

/** What the histogram's bounds add to a figure: nothing when it is exact. */
export function boundsText({ value, lower, upper }: Pick<Figure, "value" | "lower" | "upper">): string {
  const error = Math.max(value - lower, upper - value);
  if (!(error > 0)) return "";
  // Rounded up, so that it still holds.
  const unit = 10 ** Math.max(-9, Math.floor(Math.log10(error)) - 1);
  return `± ${(Math.ceil(error / unit) * unit).toFixed(Math.round(-Math.log10(unit)))}`;
}

const TIME_UNITS = { d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000 };

/** A length of time, rounded, in the largest unit that it has two of, or exactly one. */
export function durationText(milliseconds: number): string {
  const fits = (unit: number): boolean => milliseconds >= 2 * unit || milliseconds === unit;
  const [name, unit] = Object.entries(TIME_UNITS).find(([, each]) => fits(each)) ?? ["ms", 1];
  return `${Math.round(milliseconds / unit)} ${name}`;
}

/** A time in UTC, without the parts at its end that are zero. */
export function timeText(time: number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return date
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "")
    .replace(/(\d\d:\d\d):00$/, "$1")
    .replace(/ 00:00$/, "");
}
