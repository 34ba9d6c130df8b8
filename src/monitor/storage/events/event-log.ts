import { DAY } from "../../../base/calendar.js";
import { sum } from "../../../metrics/arithmetic.js";
import { yieldIfBusy } from "../../yield.js";
import type { Range } from "../cells/tiers.js";
import type { Store } from "../store.js";
import type { Prediction } from "./records.js";
import { ScorePacker } from "./score-packer.js";
import { include, noExtremes, overlaps, Segment, type SegmentState } from "./segment.js";

/** A segment is read whole, so it takes no more than this. */
const FULL = { count: 2 ** 15, size: 8 * 2 ** 20 };

/** A day with this many events is busy. */
const BUSY = 250_000;

/** An `EventLog` as JSON data, less what the store holds. */
export interface EventLogState {
  segments: SegmentState[];
  nextId: number;
  /** When the records that are no longer kept were received, at the latest. */
  goneUntil: number;
  /** The lists of classes that packed scores name. */
  scored?: string[][];
}

const dayOf = (time: number): number => Math.floor(time / DAY);

/** The predictions that a model keeps, with their labels. They are in segments, each of which has one day's. */
export class EventLog {
  /** About how many bytes of memory wait for `flush`. */
  unsaved = 0;
  /** The least and greatest time of an event. */
  times = noExtremes();
  /** The latest time or receipt of an event. */
  newest = -Infinity;
  /** The start of the first day with too many events to read in place of hourly cells. */
  busyFrom = Infinity;
  goneUntil: number;
  readonly scores: ScorePacker;
  private readonly byId = new Map<number, Segment>();
  /** The latest segment of each day. */
  private readonly byDay = new Map<number, Segment>();
  private readonly changed = new Set<Segment>();
  /** A segment ages out as a whole, so it takes events for only this long. */
  private readonly openFor: number;
  private nextId: number;

  constructor(
    private readonly store: Store,
    keepEvents: number,
    state: EventLogState = { segments: [], nextId: 1, goneUntil: noExtremes()[1] },
  ) {
    this.openFor = Math.min(DAY, keepEvents / 10);
    [this.nextId, this.goneUntil] = [state.nextId, state.goneUntil];
    this.scores = new ScorePacker(state.scored);
    for (const segment of state.segments) this.open(segment, dayOf(segment.times[0]));
    this.measure();
  }

  get segments(): Segment[] {
    return [...this.byId.values()];
  }

  segment(id: number): Segment {
    return this.byId.get(id) as Segment;
  }

  /** The segments that may have events in some ranges. */
  segmentsIn(ranges: readonly Range[]): Segment[] {
    if (!ranges.some((range) => overlaps(this.times, range))) return [];
    return this.segments.filter(({ state }) => ranges.some((range) => overlaps(state.times, range)));
  }

  /** How many events have to be read for some ranges. */
  countIn(ranges: readonly Range[]): number {
    return sum(this.segmentsIn(ranges), ({ state }) => state.count);
  }

  /** The greatest time of an event before `to`. */
  latestBefore(to: number): number | undefined {
    const [range, found] = [{ from: -Infinity, to }, noExtremes()];
    for (const segment of this.segmentsIn([range]).sort((a, b) => b.state.times[1] - a.state.times[1]))
      if (segment.state.times[1] > found[1]) segment.scanTimes(range, (time) => include(found, time));
    return found[0] <= found[1] ? found[1] : undefined;
  }

  /** The segment that is to take an event. */
  segmentFor({ time }: Prediction, received: number): Segment {
    include(this.times, time);
    this.newest = Math.max(this.newest, time, received);
    const latest = this.byDay.get(dayOf(time));
    const { count = Infinity, size = 0, received: [since] = [0] } = latest?.state ?? {};
    if (latest && count < FULL.count && size < FULL.size && Math.abs(received - since) < this.openFor) return latest;
    if (latest) this.findBusy();
    const empty = { count: 0, size: 0, predictions: [], ids: [], labels: [] };
    return this.open(
      { id: this.nextId++, ...empty, times: noExtremes(), received: noExtremes(), labelsReceived: noExtremes() },
      dayOf(time),
    );
  }

  /** Takes some events out of a segment, or else all. */
  remove(segment: Segment, gone?: ReadonlySet<number>): void {
    const day = dayOf(segment.state.times[0]);
    if (gone) segment.rewrite(gone);
    if (!gone || segment.state.times[0] > segment.state.times[1]) {
      segment.free();
      this.byId.delete(segment.state.id);
      this.changed.delete(segment);
      if (this.byDay.get(day) === segment) this.byDay.delete(day);
    }
    this.measure();
  }

  /** Moves the new events and labels into the store. */
  async flush(): Promise<void> {
    for (const segment of [...this.changed]) {
      segment.flush();
      await this.store.spill();
      await yieldIfBusy();
    }
    this.changed.clear();
    this.unsaved = 0;
  }

  /** Whole only after `flush`. */
  state(): EventLogState {
    const { segments, nextId, goneUntil, scores } = this;
    return { segments: segments.map(({ state }) => state), nextId, goneUntil, scored: scores.lists };
  }

  private open(state: SegmentState, day: number): Segment {
    const segment = new Segment(this.store, this.scores, state, this.noteChange);
    this.byId.set(state.id, segment);
    this.byDay.set(day, segment);
    return segment;
  }

  private readonly noteChange = (segment: Segment, bytes: number): void => {
    this.changed.add(segment);
    this.unsaved += bytes;
  };

  private measure(): void {
    [this.times, this.newest] = [noExtremes(), -Infinity];
    for (const { state } of this.byId.values()) {
      for (const time of state.times) include(this.times, time);
      this.newest = Math.max(this.newest, state.times[1], state.received[1]);
    }
    this.findBusy();
  }

  private findBusy(): void {
    const counts = new Map<number, number>();
    this.busyFrom = Infinity;
    for (const { state } of this.byId.values()) {
      const day = dayOf(state.times[0]);
      counts.set(day, (counts.get(day) ?? 0) + state.count);
      if ((counts.get(day) ?? 0) >= BUSY) this.busyFrom = Math.min(this.busyFrom, day * DAY);
    }
  }
}
