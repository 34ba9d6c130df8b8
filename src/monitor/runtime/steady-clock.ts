import type { Host } from "../host.js";
import type { Moment } from "../ingest/commands.js";

/** How much faster or slower than real time it may run. */
const SLEW = 0.25;

/** Follows the host's clock without its jumps, as NTP slews one. Downtime is such a jump. */
export class SteadyClock {
  private readAt: number;

  constructor(
    private readonly host: Host,
    private steady: number,
  ) {
    this.readAt = host.uptime();
  }

  read(): Moment {
    const [now, uptime] = [this.host.now(), this.host.uptime()];
    const passed = uptime - this.readAt;
    this.readAt = uptime;
    this.steady += Math.min(Math.max(now - this.steady, (1 - SLEW) * passed), (1 + SLEW) * passed);
    return { now, steady: Math.floor(this.steady) };
  }
}
