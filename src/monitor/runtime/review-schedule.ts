import type { Host } from "../host.js";
import type { YieldLock } from "../lock.js";
import { Lock } from "../lock.js";
import { yieldIfBusy } from "../yield.js";

/** A review yields the model's lock after this many milliseconds, so that requests get in. */
const TIME_SLICE = 50;
/** One that takes longer than that is followed by a cooldown of this many times its length. */
const COOLDOWN = 5;
/** After one that took longer than this, readers get the last one's results. */
const TOO_SLOW_TO_WAIT_FOR = 2000;

/** Says when a model's rules are reviewed, and keeps a slow review from crowding out requests. */
export class ReviewSchedule {
  private readonly lock = new Lock();
  /** How many reviews are under way, or wait to start. */
  private pending = 0;
  private last = { took: 0, coolsUntil: 0 };

  constructor(
    private readonly host: Host,
    private readonly review: () => Promise<void>,
  ) {}

  get isBusy(): boolean {
    return this.pending > 0;
  }

  /** A replay of old events can close windows faster than a slow review can follow. Those wait for its cooldown. */
  async runIfDue(): Promise<void> {
    const isSlow = this.last.took > TIME_SLICE;
    if (!isSlow || (!this.isBusy && this.host.uptime() >= this.last.coolsUntil)) await this.run();
  }

  /** Brings the alerts up to date for a reader, unless that takes too long to wait for. */
  async runForReader(): Promise<void> {
    if (this.last.took < TOO_SLOW_TO_WAIT_FOR) await this.run();
  }

  /** Does a review's work, whose `pause` yields the lock now and then. With `isFull`, its length sets the cooldown. */
  async inSlices(yieldLock: YieldLock, isFull: boolean, work: (pause: YieldLock) => Promise<void>): Promise<void> {
    let [took, began] = [0, performance.now()];
    await work(async () => {
      await yieldIfBusy();
      if (performance.now() < began + TIME_SLICE) return;
      took += performance.now() - began;
      await yieldLock();
      began = performance.now();
    });
    took += performance.now() - began;
    if (isFull) this.last = { took, coolsUntil: this.host.uptime() + COOLDOWN * took };
  }

  private run(): Promise<void> {
    this.pending++;
    return this.lock.run(this.review).finally(() => this.pending--);
  }
}
