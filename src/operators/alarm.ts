import type { SchedulerLike, Subscriber, Subscription } from "rxjs";
import { stored } from "../accumulators/shared/snapshot.js";

/** A JavaScript timer set for longer than this, 24.8 days, fires at once. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** One timer that ends with its subscriber. What `ring` throws errors the stream. */
export class Alarm {
  private at = Infinity;
  private timer: Subscription | undefined;

  constructor(
    private readonly out: Subscriber<never>,
    private readonly scheduler: SchedulerLike,
    private readonly ring: () => void,
  ) {
    out.add(() => this.timer?.unsubscribe());
  }

  /** Rings at once, in order, those of some alarms whose time has passed. A timer would let new events in first. */
  static ringOverdue(alarms: readonly Alarm[]): void {
    for (const alarm of alarms.toSorted((a, b) => a.at - b.at || 0)) {
      if (alarm.at > alarm.scheduler.now() || alarm.out.closed) continue;
      alarm.clear();
      alarm.ring();
    }
  }

  /** When it will ring. */
  state(): number | null {
    return stored(this.at);
  }

  get isSet(): boolean {
    return this.at < Infinity;
  }

  /** Rings at `time`, or earlier if it is already set for earlier. */
  setBy(time: number): void {
    if (time >= this.at || this.out.closed) return;
    this.clear();
    this.at = time;
    const delay = Math.min(LONGEST_DELAY, Math.max(0, time - this.scheduler.now()));
    this.timer = this.scheduler.schedule(() => {
      this.at = Infinity;
      try {
        if (this.scheduler.now() < time) this.setBy(time);
        else this.ring();
      } catch (error) {
        this.out.error(error);
      }
    }, delay);
  }

  clear(): void {
    this.timer?.unsubscribe();
    this.at = Infinity;
  }
}
