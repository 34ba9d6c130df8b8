import type { ModelReader } from "../query/model-reader.js";
import type { AlertState } from "./alert-state.js";
import { QUIET } from "./alert-state.js";
import type { Incident } from "./incident.js";

/**
 * Where a quiet rule stands. A feed has `quietAfter` from when the monitor started to be heard, so a restart pages
 * nobody; one that was dead already stays so.
 */
export function quietState(
  name: string,
  { lastHeard, settings, now }: ModelReader,
  started: number,
  wasFiring: boolean,
): AlertState {
  const limit = settings.quietAfter;
  const start = Math.min(now, lastHeard ?? started);
  const value = now - start;
  const isSilent = lastHeard === null || value > limit;
  const isDead = isSilent && (wasFiring || now - Math.max(start, started) > limit);
  const calm = isSilent ? "insufficient-data" : "ok";
  const silence = { metric: QUIET, value, limit, start, end: now, since: now };
  return {
    name,
    status: isDead ? "firing" : calm,
    ...silence,
    lower: value,
    upper: value,
    streak: +isDead,
    reason:
      isSilent && !isDead
        ? "No prediction has come since the monitor started, which was too lately to tell."
        : undefined,
    firing: isDead ? [{ key: "", ...silence }] : [],
    recovered: isSilent ? [] : [{ key: "", ...silence }],
  };
}

/** The incident of a quiet rule that fires. */
export function quietIncidents({ name: rule, firing }: AlertState): Incident[] {
  return firing.map(({ key, metric, value = NaN, limit = NaN, start = NaN, end = NaN }) => ({
    ...{ rule, key, metric, value, limit, size: 0 },
    ...{ start, end: null, detected: end, lastFailed: end },
  }));
}
