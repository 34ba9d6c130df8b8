// Times in the reader's zone, or in UTC if the address says so.

import { timeText } from "../../../render/format.js";
import { parameter } from "./address.js";

const TYPED = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?\s*(Z|UTC|[+-]\d\d:\d\d)?$/;

export const isUtc = (): boolean => parameter("tz") === "utc";

/** The instant whose UTC clock reads as the chosen zone's does at a time. */
export const onClock = (time: number): number => (isUtc() ? time : time - new Date(time).getTimezoneOffset() * 60_000);

/** The inverse of that. */
export const offClock = (reading: number): number =>
  isUtc() ? reading : new Date(new Date(reading).toISOString().slice(0, -1)).getTime();

export function zoneName(time = Date.now()): string {
  const parts = new Intl.DateTimeFormat("en", { timeZoneName: "short" }).formatToParts(time);
  return isUtc() ? "UTC" : (parts.find(({ type }) => type === "timeZoneName")?.value ?? "");
}

export const clockText = (time: number): string => timeText(onClock(time));

export const instantText = (time: number): string => `${clockText(time)} ${zoneName(time)}`;

/** A stretch of time, with its date said once. */
export function periodText(start: number, end: number): string {
  const [first, last] = [clockText(start), clockText(end)];
  const isOneDay = last.startsWith(`${first.slice(0, 10)} `);
  return isOneDay ? `${first.length > 10 ? first : `${first} 00:00`} to ${last.slice(11)}` : `${first} to ${last}`;
}

/** A time as someone has typed it; NaN if it is none. */
export function typedTime(text: string): number {
  const [, day, clock = "00:00", zone = isUtc() ? "Z" : ""] = TYPED.exec(text.trim()) ?? [];
  const isDay = day !== undefined && timeText(Date.parse(day)) === day;
  return isDay ? Date.parse(`${day}T${clock}${zone.replace("UTC", "Z")}`) : NaN;
}
