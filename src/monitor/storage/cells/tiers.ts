import { DAY } from "../../../base/calendar.js";
import { Grid } from "../../../stream/windows/grid.js";
import type { ModelSettings } from "../../config/config.js";

const HOUR = 3_600_000;
/** How long hourly cells stay. */
const HOURLY_FOR = 90 * DAY;
/** A window of more steps than this gets a tier between its panes and the hours. */
const MANY_STEPS = 60;

/** Before any time that an event can have. JSON has no -Infinity. */
export const EARLIEST = -9e15;

/** A stretch of time, from `from` up to `to`. */
export interface Range {
  from: number;
  to: number;
}

/** The spans of one tier that start in a range. */
export interface Extent extends Range {
  level: number;
}

/** The extents that hold a range. Its bounds have moved out to the edges of cells. */
export interface Cover extends Range {
  extents: Extent[];
}

interface Tier {
  grid: Grid;
  /** How long it is kept beyond the listed windows, unless `keep` is shorter. */
  age: number;
}

/** The divisor of `n` that is nearest its square root. */
function middleDivisor(n: number): number {
  let divisor = Math.floor(Math.sqrt(n));
  while (n % divisor !== 0) divisor--;
  return divisor;
}

function tiersOf({ duration, step, origin }: ModelSettings["window"]): Tier[] {
  const tiers = [{ grid: new Grid("duration", duration, step, origin), age: 0 }];
  const add = (least: number, age: number): void => {
    const last = tiers[tiers.length - 1];
    const width = Math.ceil(least / last.grid.step) * last.grid.step;
    if (width === last.grid.step && last.grid.length % width === 0) last.age = age;
    else tiers.push({ grid: new Grid("duration", width, width, origin), age });
  };
  if (duration / step > MANY_STEPS && step < HOUR) add(step * middleDivisor(Math.ceil(HOUR / step)), 0);
  add(HOUR, HOURLY_FOR);
  for (const days of [1, 4, 16]) add(days * DAY, Infinity);
  return tiers;
}

/** How time is cut into spans: the windows' panes, then hours, days, 4 and 16 days, and last one span for all time. */
export class Tiers {
  /** The level of the span for all time. */
  readonly allTime: number;
  private readonly tiers: Tier[];

  /** `floors` says from when each tier is whole. A coarser one reaches back at least as far. */
  constructor(
    window: ModelSettings["window"],
    readonly floors: number[] = [],
  ) {
    this.tiers = tiersOf(window);
    this.allTime = this.tiers.length;
    while (floors.length <= this.allTime) floors.push(EARLIEST);
  }

  /** Events before this are in the all-time totals alone. */
  get keptFrom(): number {
    return this.floors[this.allTime - 1];
  }

  /** The bounds of the span that holds a time. */
  spanAt(level: number, time: number): { start: number; end: number } {
    return level === this.allTime ? { start: EARLIEST, end: Infinity } : this.tiers[level].grid.pane(time);
  }

  /** The finest tier that still takes events of this time. */
  finestAt(time: number): number {
    return this.floors.findIndex((floor) => time >= floor);
  }

  /** Raises the floors for a history that ends at `latest`. All from `listedFrom` on stays. False if none moved. */
  age(latest: number, keep: number, listedFrom: number): boolean {
    const before = [...this.floors];
    for (const [level, { age }] of this.tiers.entries()) {
      const oldest = Math.min(listedFrom, age === 0 ? Infinity : latest - Math.min(age, keep));
      if (oldest > EARLIEST) this.floors[level] = Math.max(before[level], this.floorAt(level, oldest));
    }
    return this.floors.some((floor, level) => floor !== before[level]);
  }

  /** Lets every tier take events from this time on again. */
  lowerTo(time: number): void {
    for (const level of this.tiers.keys()) this.floors[level] = Math.min(this.floors[level], this.floorAt(level, time));
  }

  /** The fewest spans that hold what is kept of a range. */
  cover(range: Range): Cover {
    const cover: Cover = { ...range, extents: [] };
    const take = (level: number, from: number, to: number): void => {
      cover.extents.push({ level, from, to });
      [cover.from, cover.to] = [Math.min(cover.from, from), Math.max(cover.to, to)];
    };
    const visit = (level: number, from: number, to: number): void => {
      if (from >= to) return;
      const [first, last] = [this.edgeAfter(level, from), this.edgeBefore(level, to)];
      const ragged = (start: number, end: number): void => {
        if (start >= end) return;
        if (level > 0 && start >= this.floors[level - 1]) visit(level - 1, start, end);
        else take(level, this.edgeBefore(level, start), this.edgeAfter(level, end));
      };
      ragged(from, Math.min(first, to));
      if (first < last) take(level, first, last);
      if (first <= last) ragged(last, to);
    };
    visit(this.allTime - 1, Math.max(range.from, this.keptFrom), range.to);
    return cover;
  }

  /** Where a tier starts if it is to hold `time`. One that only saves merges starts where the one below it does. */
  private floorAt(level: number, time: number): number {
    const { grid, age } = this.tiers[level];
    const finer = this.floors[level - 1] ?? time;
    return age === this.tiers[level - 1]?.age ? finer : grid.lastStart(Math.min(finer, time));
  }

  private edgeBefore(level: number, time: number): number {
    return Number.isFinite(time) ? this.spanAt(level, time).start : time;
  }

  private edgeAfter(level: number, time: number): number {
    return this.edgeBefore(level, time) === time ? time : this.spanAt(level, time).end;
  }
}
