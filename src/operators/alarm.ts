import type { SchedulerLike, Subscriber, Subscription } from "rxjs";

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
