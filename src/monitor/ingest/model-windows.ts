import type { Report } from "../../accumulators/report.js";
import { type BuiltIn, maker } from "../../accumulators/tasks.js";
import { TimeWindows, type TimeWindowsState } from "../../stream/windows/time-windows.js";
import type { ClosedWindow } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config.js";
import type { Fleet } from "./fleet.js";
import { type Observation, Observations } from "./observations.js";
import { WindowLog, type WindowLogState, type WindowRecord } from "./window-log.js";

/** After this much silence, event time is taken to run on with the clock, so that the last window closes. */
const IDLE = 2000;
/** A kept report leaves out a confusion matrix of more classes than this. */
const MAX_KEPT_MATRIX = 50;

interface Bounds {
  start: number;
  end: number;
}

/** `ModelWindows` as JSON data. */
export interface ModelWindowsState {
  own: TimeWindowsState;
  log: WindowLogState;
  newestArrived: number;
}

function slim(report: Report): Report {
  if (report.kind === "sliced")
    for (const part of [report.overall, report.overflow, ...Object.values(report.slices)]) slim(part);
  else if (report.kind === "multiclass" && report.classes.length > MAX_KEPT_MATRIX) report.confusion = null;
  return report;
}

/** A model's windows: those of its own events, merged with the shards' where the bounds are the same. */
export class ModelWindows {
  readonly log: WindowLog;
  private readonly own: TimeWindows<Observations>;
  private readonly make: () => BuiltIn;
  /** When the event with the greatest time came. */
  private newestArrived: number;

  constructor(
    settings: ModelSettings,
    private readonly fleet: Fleet,
    state?: ModelWindowsState,
  ) {
    this.make = maker(settings.recipe);
    this.own = new TimeWindows(() => new Observations(this.make()), settings.window);
    if (state) this.own.load(state.own, Observations);
    this.log = new WindowLog(settings, state?.log);
    this.newestArrived = state?.newestArrived ?? 0;
  }

  /** False when it is too late for all its windows. */
  add(observation: Observation, time: number): boolean {
    return this.own.add(observation, time);
  }

  /** Notes when a prediction came. */
  heard(time: number, now: number): void {
    if (time >= this.own.newest) this.newestArrived = now;
  }

  /** Whether a shard's part could no longer be merged with the monitor's own events for that window. */
  isGone({ start = NaN, end = NaN }: Partial<Bounds>): boolean {
    return this.own.stageOf(start) === "gone" && (this.log.find({ start, end })?.traffic.count ?? 0) > 0;
  }

  /** Whether `settle` would do anything if it were told that time has passed. */
  isDue(now: number): boolean {
    return this.own.hasRevisions || this.own.wouldFlush(this.eventTime(now)) || this.fleet.isDue(now);
  }

  /** Closes what the events have ended. On a `tick`, also revises, and closes what silence has. Returns all of those. */
  settle(now: number, tick: boolean): WindowRecord[] {
    const { own, fleet } = this;
    const windows = own.due();
    const records: WindowRecord[] = [];
    const publish = (record: WindowRecord): void => {
      if (record.partial) return;
      this.log.put(record);
      records.push(record);
    };
    for (const window of windows) publish(this.recordOf(window, now, window));
    if (tick) for (const window of own.flush(this.eventTime(now))) publish(this.recordOf(window, now, window));
    const keep = (bounds: Bounds): boolean =>
      own.hasEvents && this.isOwn(bounds) && own.stageOf(bounds.start) !== "gone";
    for (const window of fleet.release(now, keep)) publish(this.recordOf(window, now));
    return records;
  }

  /** The closed windows that are kept, and then the open ones. */
  all(now: number): (WindowRecord & { firing: string[] })[] {
    const firing = this.log.firing();
    const starts = this.own.openStarts().map((start) => ({ start, end: start + this.own.grid.length }));
    const waiting = this.fleet.windows
      .all()
      .filter(
        ({ released, start, end }) =>
          released === null && !starts.some((own) => own.start === start && own.end === end),
      );
    const open = [...starts, ...waiting]
      .filter((bounds) => !this.log.find(bounds))
      .map((bounds) => ({ ...this.recordOf(bounds, now), partial: true, firing: [] }));
    return [...this.log.records.map((record, i) => ({ ...record, firing: firing[i] })), ...open].sort(
      (a, b) => a.end - b.end,
    );
  }

  state(): ModelWindowsState {
    return { own: this.own.state(), log: this.log.state(), newestArrived: this.newestArrived };
  }

  private eventTime(now: number): number {
    const silence = now - this.newestArrived;
    return this.own.newest + (silence >= IDLE ? silence : 0);
  }

  private isOwn({ start, end }: Bounds): boolean {
    return end - start === this.own.grid.length && this.own.grid.lastStart(start) === start;
  }

  private recordOf({ start, end }: Bounds, now: number, closed?: ClosedWindow<Observations>): WindowRecord {
    const bounds = { start, end };
    const stage = this.isOwn(bounds) ? this.own.stageOf(start) : "gone";
    const observed = closed?.accumulator ?? (stage === "gone" ? new Observations(this.make()) : this.own.peek(start));
    const sent = this.fleet.windows.get(bounds);
    if (sent) observed.quality.merge(sent.merger.result().accumulator);
    const missing = sent && this.fleet.missing(sent, now);
    return {
      ...bounds,
      report: slim(observed.quality.report()),
      traffic: observed.report(),
      partial: sent?.released === null || (stage === "open" && observed.count > 0),
      revision: (this.log.find(bounds)?.revision ?? -1) + 1,
      late: closed?.late ?? 0,
      ...(sent && { shards: sent.merger.shards(), missing, complete: missing?.length === 0 }),
    };
  }
}
