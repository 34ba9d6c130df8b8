import { performance } from "node:perf_hooks";
import type { Host } from "../host.js";
import type { YieldLock } from "../lock.js";
import { Lock } from "../lock.js";
import { yieldIfBusy } from "../yield.js";

/** Long work yields the model's lock after this many milliseconds, so that requests get in. */
const TIME_SLICE = 50;
/** A review is followed by a cooldown of so many times its length: while the process is busy, and while it is not. */
const COOLDOWN = { busy: 15, idle: 1 };
/** It is busy from this share of so many milliseconds. */
const BUSY = { from: 0.4, over: 400 };
/** This much cooldown may be owed before a review has to wait, and no review waits for more than the most. */
const OWED = { free: 3000, most: 30_000 };
/** A reader gets the last review's results if that took longer than this. One that asks for the alerts waits longer. */
const PATIENCE = { usual: 2000, urgent: 10_000 };

/** Does some work, whose `pause` yields the lock now and then. Returns its result, and for how long it held the lock. */
export async function inSlices<T>(yieldLock: YieldLock, work: (pause: YieldLock) => Promise<T>): Promise<[T, number]> {
  let [took, began] = [0, performance.now()];
  const result = await work(async () => {
    await yieldIfBusy();
    if (performance.now() < began + TIME_SLICE) return;
    took += performance.now() - began;
    await yieldLock();
    began = performance.now();
  });
  return [result, took + performance.now() - began];
}

/** Says when a model's rules are reviewed, and keeps reviews from crowding out requests. */
export class ReviewSchedule {
  private readonly lock = new Lock();
  /** How many reviews are under way, or wait to start. */
  private pending = 0;
  private coolsUntil = -Infinity;
  private last = { took: 0, ended: 0 };
  private load = { sample: performance.eventLoopUtilization(), isIdle: false };

  /** `review` returns how many milliseconds it worked, and whether it has left something for the next. */
  constructor(
    private readonly host: Host,
    private readonly review: (isUrgent: boolean) => Promise<{ took: number; hasMore: boolean }>,
  ) {}

  get isBusy(): boolean {
    return this.pending > 0;
  }

  /** A replay of old events can close windows faster than reviews can follow. Those wait for the cooldown. */
  async runIfDue(): Promise<void> {
    const { took, ended } = this.last;
    if (this.isBusy && took > TIME_SLICE) return;
    const uptime = this.host.uptime();
    if (uptime >= this.coolsUntil || (uptime >= ended + COOLDOWN.idle * took && this.isIdle())) await this.run(false);
  }

  /** Brings the alerts up to date for a reader, unless that takes too long to wait for. */
  async runForReader(isUrgent: boolean): Promise<void> {
    const patience = PATIENCE[isUrgent ? "urgent" : "usual"];
    const deadline = performance.now() + patience;
    let hasMore = this.last.took < patience;
    while (hasMore) hasMore = (await this.run(isUrgent)) && isUrgent && performance.now() < deadline;
  }

  /** Whether the process has lately had time to spare. */
  private isIdle(): boolean {
    const { idle, active, utilization } = performance.eventLoopUtilization(this.load.sample);
    if (idle + active >= BUSY.over)
      this.load = { sample: performance.eventLoopUtilization(), isIdle: utilization < BUSY.from };
    return this.load.isIdle;
  }

  private run(isUrgent: boolean): Promise<boolean> {
    this.pending++;
    const timed = async (): Promise<boolean> => {
      const { took, hasMore } = await this.review(isUrgent);
      const ended = this.host.uptime();
      const coolsUntil = Math.max(this.coolsUntil, ended - OWED.free) + COOLDOWN.busy * took;
      this.coolsUntil = Math.min(coolsUntil, ended + Math.max(OWED.most, 5 * took));
      this.last = { took, ended };
      this.load = { sample: performance.eventLoopUtilization(), isIdle: false };
      return hasMore;
    };
    return this.lock.run(timed).finally(() => this.pending--);
  }
}
