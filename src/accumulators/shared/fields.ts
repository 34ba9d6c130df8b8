import { InvalidEventError } from "../../base/errors.js";
import type { Label } from "./types.js";

/** Leaves room to add up weights without overflow. */
const MAX_WEIGHT = 1e300;

/** Whether a value names a class. A bigint does, since 64-bit columns arrive that way. */
export function isLabel(value: unknown): value is Label {
  return typeof value === "string" || Number.isFinite(value) || typeof value === "boolean" || typeof value === "bigint";
}

/** Throws unless the event is an object. */
export function checkEvent(event: unknown): void {
  if (typeof event !== "object" || event === null) throw new InvalidEventError("event", event, "is not an object.");
}

/** The name of a label's class. */
export function classOf(field: string, value: unknown): string {
  if (typeof value === "string") return value;
  if (isLabel(value)) return String(value);
  if (value === undefined || value === null) throw new InvalidEventError(field, undefined, "is missing.");
  const code = Array.isArray(value) ? "other-task" : undefined;
  throw new InvalidEventError(field, value, "is not a string, a finite number or a boolean.", undefined, code);
}

/** A score: any finite number. */
export function scoreOf(field: string, value: unknown): number {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  throw new InvalidEventError(field, value, value === undefined ? "is missing." : "is not a finite number.");
}

/** A weight, which is 1 when left out. */
export function weightOf(value: unknown): number {
  if (value === undefined) return 1;
  if (typeof value === "number" && value >= 0 && value <= MAX_WEIGHT) return value;
  throw new InvalidEventError("weight", value, "is not a number from 0 to 1e300.");
}

/** The refusal of an event that says nothing of what the model thought. */
export function noPrediction(scoreField: string): InvalidEventError {
  return new InvalidEventError(
    "prediction",
    undefined,
    `is missing, and so is ${scoreField}. An event needs one of them.`,
  );
}

function sliceText(event: object, field: string): string {
  const value = (event as Record<string, unknown>)[field];
  if (typeof value === "string") return value;
  // A function is what every object inherits under names such as "constructor".
  if (value === undefined || value === null || typeof value === "function") return "";
  if (typeof value !== "object") return String(value);
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
  throw new InvalidEventError(field, value, "cannot name a slice. Use a string, a number or a boolean.");
}

/** The text that an event is sliced under: one field's text, or the JSON array of several. */
export function sliceKey(event: object, by: readonly string[]): string {
  return by.length === 1 ? sliceText(event, by[0]) : JSON.stringify(by.map((field) => sliceText(event, field)));
}

/** An event's time in epoch milliseconds. */
export function timeOf(event: unknown): number {
  checkEvent(event);
  const { time } = event as { time?: unknown };
  const milliseconds = time instanceof Date ? time.getTime() : time;
  if (typeof milliseconds === "number" && Math.abs(milliseconds) <= 8.64e15) return milliseconds;
  throw new InvalidEventError(
    "time",
    time,
    time === undefined ? "is missing." : "is not epoch milliseconds or a valid Date.",
  );
}

/** The text of a record's id. */
export function idOf(id: unknown): string {
  if (typeof id === "string" && id !== "") return id;
  if (typeof id === "bigint" || (typeof id === "number" && Math.abs(id) <= Number.MAX_SAFE_INTEGER)) return String(id);
  if (id === undefined || id === null || id === "") throw new InvalidEventError("id", undefined, "is missing.");
  throw new InvalidEventError("id", id, "is not a string or a number below 2^53, past which ids run together.");
}

/** Spread this first in a copy that gains a field. V8 takes eight times as long over `{ ...event, field }`. */
export const NO_FIELDS = {};
