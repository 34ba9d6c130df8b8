/** What the monitor needs of its process. Nothing else tells it the time, so a test can set these clocks. */
export interface Host {
  /** Epoch milliseconds, which may jump either way. */
  now(): number;
  /** Milliseconds that never jump. */
  uptime(): number;
  /** Takes a sentence on a fault that no request is told of. */
  notice(message: string): void;
}

/** The clocks of the machine. */
export const SYSTEM_CLOCK: Pick<Host, "now" | "uptime"> = { now: () => Date.now(), uptime: () => performance.now() };
