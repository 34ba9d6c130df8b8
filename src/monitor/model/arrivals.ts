import { DAY, HOUR } from "../../base/calendar.js";
import { EARLIEST } from "../storage/cells/tiers.js";

/** What comes within this long is one delivery, whose events may be in any order. */
const DELIVERY = 10 * 60_000;
/** For how many days of arrival the delay is remembered. */
const DAYS = 3;
/** On a feed's first day, a longer delay than this is that of its history, and not of a batch. */
const MAX_FIRST_DELAY = 2 * DAY;

/** `Arrivals` as JSON data. */
export interface ArrivalsState {
  liveSince?: number;
  lastLabel?: number;
  /** The greatest time of a prediction. */
  newest: number;
  /** When the latest delivery began, what `newest` was then, and the longest that a new prediction in it had taken. */
  delivery: { began: number; newest: number; delay?: number };
  /** The least such delay of the deliveries before it. */
  leastDelay?: number;
  /** The latest days on which predictions came, each with the longest that a new one had taken. */
  delays: { day: number; delay: number }[];
}

/** When a model's predictions and labels come, as opposed to the times that they are about. */
export class Arrivals {
  constructor(
    readonly state: ArrivalsState = { newest: EARLIEST, delivery: { began: EARLIEST, newest: EARLIEST }, delays: [] },
  ) {}

  /** The time of the first prediction that came within an hour of the clock. Until then, silence says nothing. */
  get liveSince(): number | undefined {
    return this.state.liveSince;
  }

  /** When a label last came. */
  get lastLabel(): number | undefined {
    return this.state.lastLabel;
  }

  /**
   * How far behind the clock its feed runs every day, as a nightly batch does. On the first day, it is how far every delivery has.
   * So one catch-up after an outage is no habit.
   */
  get usualDelay(): number {
    const { delays } = this.state;
    if (delays.length > 1) return Math.min(...delays.map(({ delay }) => delay));
    const { leastDelay = Infinity } = this;
    return leastDelay <= MAX_FIRST_DELAY ? leastDelay : 0;
  }

  private get leastDelay(): number | undefined {
    const { leastDelay, delivery } = this.state;
    return delivery.delay === undefined ? leastDelay : Math.min(delivery.delay, leastDelay ?? Infinity);
  }

  notePrediction(time: number, now: number, isBackfill: boolean): void {
    const { state } = this;
    if (Math.abs(now - time) <= HOUR) state.liveSince ??= time;
    if (Math.abs(now - state.delivery.began) > DELIVERY)
      [state.leastDelay, state.delivery] = [this.leastDelay, { began: now, newest: state.newest }];
    if (time > state.newest) state.newest = Math.min(time, now);
    // A straggler is older than what had come before, and says nothing of how long the feed is silent.
    if (isBackfill || time <= state.delivery.newest) return;
    const day = Math.floor(now / DAY);
    if (state.delays.at(-1)?.day !== day) state.delays = [...state.delays.slice(1 - DAYS), { day, delay: 0 }];
    const today = state.delays[state.delays.length - 1];
    today.delay = Math.max(today.delay, now - time);
    state.delivery.delay = Math.max(state.delivery.delay ?? 0, now - time);
  }

  noteLabel(now: number): void {
    this.state.lastLabel = now;
  }
}
