import type { Moment } from "../ingest/commands.js";

/** How many times faster than real time `trusted` may run, to catch up with the host's clock. */
const CATCH_UP = 2;
/** The host's clock may be set back by this much without anything being undone. */
export const TOLERANCE = 60_000;

/** The time of a model's last command. */
export interface Clock extends Moment {
  /** The host's clock without its jumps: this never runs slower than real time, and never much faster. */
  trusted: number;
}

/** A clock at a later moment. */
export function advanced(clock: Clock, { now, uptime }: Moment): Clock {
  const passed = uptime - clock.uptime;
  return { now, uptime, trusted: Math.min(Math.max(now, clock.trusted + passed), clock.trusted + CATCH_UP * passed) };
}

/** A time that has surely come. What cannot be undone, such as dropping history, goes by this. */
export const surely = ({ now, trusted }: Clock): number => Math.min(now, trusted);
