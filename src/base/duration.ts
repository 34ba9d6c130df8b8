const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** A length of time: milliseconds, or text such as `"90s"`, `"5m"`, `"1.5h"`, `"2d"` or `"1w"`. */
export type Duration = number | string;

/** The milliseconds in text such as `90s` or `1.5h`; undefined when it is not of that form. */
export function parseDuration(text: string): number | undefined {
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)$/.exec(text) ?? [];
  return unit === undefined ? undefined : Math.round(Number(count) * UNITS[unit]);
}
