// Times in the reader's zone, or in the one that the address names.

import { instantIn, offsetAt, timeZoneOption } from "../../../base/calendar.js";
import { timeText } from "../../../render/format.js";
import { parameter } from "./address.js";

const TYPED = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?\s*(Z|UTC|[+-]\d\d:\d\d)?$/;

export const OWN_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

let known = { given: OWN_ZONE, zone: OWN_ZONE };

/** The zone that times are shown in. Each time names it, so one that does not exist can give way to the reader's. */
export function chosenZone(): string {
  const given = parameter("tz") ?? OWN_ZONE;
  try {
    if (given !== known.given) known = { given, zone: timeZoneOption("tz", given) };
    return known.zone;
  } catch {
    return OWN_ZONE;
  }
}

/** The instant whose UTC clock reads as the chosen zone's does at a time. */
export const onClock = (time: number): number => time + offsetAt(time, chosenZone());

/** The inverse of that. */
export const offClock = (reading: number): number => instantIn(chosenZone(), reading);

export function zoneName(time = Date.now()): string {
  const parts = new Intl.DateTimeFormat("en", { timeZone: chosenZone(), timeZoneName: "short" }).formatToParts(time);
  return parts.find(({ type }) => type === "timeZoneName")?.value ?? "";
}

export const clockText = (time: number): string => timeText(onClock(time));

export const instantText = (time: number): string => `${clockText(time - (time % 1000))} ${zoneName(time)}`;

/** A stretch of time, with its date said once. */
export function periodText(start: number, end: number): string {
  const [first, last] = [clockText(start), clockText(end)];
  const isOneDay = last.startsWith(`${first.slice(0, 10)} `);
  return isOneDay ? `${first.length > 10 ? first : `${first} 00:00`} to ${last.slice(11)}` : `${first} to ${last}`;
}

/** The same with its zone, or with each end's if the clocks changed in between. */
export function zonedPeriodText(start: number, end: number): string {
  const zone = zoneName(start);
  return zone === zoneName(end) ? `${periodText(start, end)} ${zone}` : `${instantText(start)} to ${instantText(end)}`;
}

/** A time as someone has typed it; NaN if it is none. */
export function typedTime(text: string): number {
  const [, day, clock = "00:00", zone] = TYPED.exec(text.trim()) ?? [];
  const isDay = day !== undefined && timeText(Date.parse(day)) === day;
  const time = isDay ? Date.parse(`${day}T${clock}${zone?.replace("UTC", "Z") ?? "Z"}`) : NaN;
  return zone === undefined && !Number.isNaN(time) ? offClock(time) : time;
}
