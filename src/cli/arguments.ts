import { InvalidArgumentError } from "commander";
import { timeZoneOption } from "../base/calendar.js";
import { countOption } from "../base/checks.js";
import { parseDuration } from "../base/duration.js";
import type { Bands } from "../input/bands.js";
import { areEdges } from "../input/bands.js";
import { instantOf } from "../input/times.js";
import { lengthOption } from "../stream/windows/period.js";

/** A finite number. */
export function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

/** A whole number from `least` to `most`. */
export function whole(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && +text >= least && +text <= most) return +text;
    throw new InvalidArgumentError(
      `It must be a whole number from ${least} ${most < Number.MAX_SAFE_INTEGER ? `to ${most}` : "up"}.`,
    );
  };
}

/** A confidence level. */
export function level(text: string): number {
  if (number(text) > 0 && number(text) < 1) return number(text);
  throw new InvalidArgumentError("It must be between 0 and 1, such as 0.95.");
}

/** A length of time, in milliseconds. */
export function duration(text: string): number {
  const milliseconds = text === "0" ? 0 : parseDuration(text);
  if (milliseconds === undefined)
    throw new InvalidArgumentError("It must be a time such as 500ms, 30s, 10m, 1h, 7d or 2w.");
  return milliseconds;
}

/** A point in time, in epoch milliseconds. */
export function instant(text: string): number {
  try {
    return Math.round(instantOf(text));
  } catch {
    throw new InvalidArgumentError("It must be a date such as 2024-01-01T00:00-03:00, or an epoch time.");
  }
}

/** So many rows, or a length of time as it was written. */
export type Span = number | string;

/** A bare number is rows; one with a unit is time. */
export function span(text: string): Span {
  try {
    return /^\d+$/.test(text) ? countOption("rows", Number(text)) : lengthOption("time", text) && text;
  } catch {
    throw new InvalidArgumentError(
      "It must be a number of rows such as 5000, or a time such as 5m, 1h, 1d, 1w or 1mo.",
    );
  }
}

/** The name of a time zone. */
export function timeZone(text: string): string {
  try {
    return timeZoneOption("timeZone", text);
  } catch {
    throw new InvalidArgumentError("It must be a time zone such as Europe/Berlin or UTC.");
  }
}

/** Collects the edges of bands, from a flag such as `amount=10,100` that may repeat. */
export function bands(text: string, earlier: Bands = {}): Bands {
  const [, column, list] = /^(.+)=([^=]+)$/.exec(text) ?? [];
  const edges = list?.split(",").map((edge) => Number(edge.trim() || NaN));
  if (areEdges(edges)) return { ...earlier, [column.trim()]: edges };
  throw new InvalidArgumentError("It must be a column with rising numbers, such as amount=10,100.");
}

/** A size in bytes. */
export function bytes(text: string): number {
  const [, count, unit = ""] = /^(\d+) ?([kmg])?i?b?$/i.exec(text) ?? [];
  if (!(Number(count) > 0)) throw new InvalidArgumentError("It must be a size such as 512K or 64M.");
  return Number(count) * 1024 ** ["", "k", "m", "g"].indexOf(unit.toLowerCase());
}

/** Collects a flag that may repeat, or list several values with commas. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}
