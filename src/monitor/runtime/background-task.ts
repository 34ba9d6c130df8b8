import type { Host } from "../host.js";

/** A task starts again only after this many times its own length, so it cannot crowd out requests. */
const COOLDOWN = 20;

/** Work that nobody waits for, with a cooldown after each run. */
export class BackgroundTask {
  private coolsUntil = 0;

  /** `whenAllowed` runs the work once it may. The wait for that earns no cooldown. */
  constructor(
    private readonly host: Host,
    private readonly work: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
    private readonly whenAllowed = (job: () => Promise<void>): Promise<void> => job(),
    private readonly maxCooldown = Infinity,
  ) {}

  /** Starts it, unless it is running or cooling down. */
  async startIfDue(): Promise<void> {
    if (this.host.uptime() < this.coolsUntil) return;
    this.coolsUntil = Infinity;
    let began = performance.now();
    await this.whenAllowed(() => {
      began = performance.now();
      return this.work();
    }).catch(this.onError);
    this.coolsUntil = this.host.uptime() + Math.min(this.maxCooldown, (COOLDOWN - 1) * (performance.now() - began));
  }
}
