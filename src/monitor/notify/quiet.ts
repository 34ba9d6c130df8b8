import type { AlertStatus } from "../../stream/alerts/alert.js";
import type { Model } from "../ingest/model.js";
import type { Outcome } from "./standing.js";

/** The `metric` of a quiet rule, whose value and limit are milliseconds of silence. */
export const QUIET = "quiet";

/**
 * Where a quiet rule stands. A feed has `quietAfter` from when the monitor started to be heard, so a restart pages
 * nobody; one that was dead already stays so.
 */
export function quietOutcome(
  { lastHeard, settings }: Model,
  now: number,
  started: number,
  wasFiring: boolean,
): Outcome {
  const limit = settings.quietAfter;
  const start = Math.min(now, lastHeard ?? started);
  const value = now - start;
  const isSilent = lastHeard === null || value > limit;
  const isDead = isSilent && (wasFiring || now - Math.max(start, started) > limit);
  const calm: AlertStatus = isSilent ? "insufficient-data" : "ok";
  const measure = { value, limit, start, end: now };
  return {
    alert: { status: isDead ? "firing" : calm, metric: QUIET, ...measure, lower: value, upper: value, streak: +isDead },
    reason:
      isSilent && !isDead
        ? "No prediction has come since the monitor started, which was too lately to tell."
        : undefined,
    firing: isDead ? [{ subject: { key: "", metric: QUIET }, measure, isBackfill: false }] : [],
    recoveries: new Map(isSilent ? [] : [["", measure]]),
  };
}
