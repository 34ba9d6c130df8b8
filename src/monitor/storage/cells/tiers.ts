import { DAY, HOUR } from "../../../base/calendar.js";
import type { Grid } from "../../../stream/windows/grid.js";
import type { CheckedPeriod } from "../../../stream/windows/period.js";
import { gridOf } from "../../../stream/windows/period.js";
import type { Bounds } from "../../../stream/windows/window.js";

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

/** The spans that lie wholly in a range, and the stretches of it that none of them holds. */
export interface Cover {
  extents: Extent[];
  uncovered: Range[];
}

interface Tier {
  grid: Grid;
  /** Whether its spans are cut at the zone's midnights too, so that each lies within a day. */
  isCut: boolean;
  /** How long it is kept beyond the listed windows, unless `keep` is shorter. */
  age: number;
}

/** The divisor of `n` that is nearest its square root. */
function middleDivisor(n: number): number {
  let divisor = Math.floor(Math.sqrt(n));
  while (n % divisor !== 0) divisor--;
  return divisor;
}

function tiersOf(period: CheckedPeriod): Tier[] {
  const { duration, step, timeZone } = period;
  const tierOf = (own: CheckedPeriod, age: number): Tier => {
    const grid = gridOf(own);
    return { grid, age, isCut: timeZone !== undefined && !grid.calendar };
  };
  const tiers = [tierOf(period, 0)];
  const add = (least: number, age: number): void => {
    const last = tiers[tiers.length - 1];
    const width = last.isCut && least >= DAY ? least : Math.ceil(least / last.grid.step) * last.grid.step;
    if (width === last.grid.step && last.grid.length % width === 0) last.age = age;
    else tiers.push(tierOf({ ...period, duration: width, step: width }, age));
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
  private readonly days: Grid;

  /** `floors` says from when each tier is whole. A coarser one reaches back at least as far. */
  constructor(
    period: CheckedPeriod,
    readonly floors: number[] = [],
  ) {
    this.tiers = tiersOf(period);
    this.days = gridOf({ ...period, duration: DAY, step: DAY });
    this.allTime = this.tiers.length;
    while (floors.length <= this.allTime) floors.push(EARLIEST);
  }

  /** Events before this are in the all-time totals alone. */
  get keptFrom(): number {
    return this.floors[this.allTime - 1];
  }

  /** The bounds of the span that holds a time. */
  spanAt(level: number, time: number): Bounds {
    if (level === this.allTime) return { start: EARLIEST, end: Infinity };
    const { grid, isCut } = this.tiers[level];
    const [pane, day] = [grid.pane(time), isCut && this.days.pane(time)];
    return day ? { start: Math.max(pane.start, day.start), end: Math.min(pane.end, day.end) } : pane;
  }

  /** The usual width of a tier's spans. */
  widthAt(level: number): number {
    return this.tiers[level].grid.step;
  }

  /** Whether a window is one span of the finest tier. */
  isPane({ start, end }: Bounds): boolean {
    const { grid } = this.tiers[0];
    return grid.length <= grid.step && grid.has({ start, end }) && this.spanAt(0, start).end === end;
  }

  /** The finest tier that still takes events of this time. */
  finestAt(time: number): number {
    return this.floors.findIndex((floor) => time >= floor);
  }

  /** The floors for a history that ends at `latest`. All from `listedFrom` on stays, and no hours are needed before `hourlyFrom`. */
  floorsFor(latest: number, keep: number, listedFrom: number, hourlyFrom = -Infinity): number[] {
    const floors: number[] = [];
    for (const [level, { age }] of this.tiers.entries()) {
      const own =
        age === 0 ? Infinity : Math.max(latest - Math.min(age, keep), age === HOURLY_FOR ? hourlyFrom : -Infinity);
      floors.push(this.floorAt(level, Math.min(listedFrom, own), floors));
    }
    return [...floors, EARLIEST];
  }

  /** Lets every tier take events from this time on again. */
  lowerTo(time: number): void {
    for (const level of this.tiers.keys())
      this.floors[level] = Math.min(this.floors[level], this.floorAt(level, time, this.floors));
  }

  /** The fewest spans that lie in a range, of the tiers up to `top`. Those that `staleIn` gives the starts of are passed over. */
  cover(range: Range, staleIn: (extent: Extent) => number[] = () => [], top = this.allTime - 1): Cover {
    const cover: Cover = { extents: [], uncovered: [] };
    const visit = (level: number, from: number, to: number): void => {
      if (from >= to) return;
      if (level < 0) {
        const last = cover.uncovered.at(-1);
        if (last?.to === from) last.to = to;
        else cover.uncovered.push({ from, to });
        return;
      }
      const first = this.edgeAfter(level, Math.max(from, this.floors[level]));
      const last = this.edgeBefore(level, to);
      if (first >= last) {
        visit(level - 1, from, to);
        return;
      }
      visit(level - 1, from, first);
      let next = first;
      for (const start of [...staleIn({ level, from: first, to: last }), last]) {
        if (next < start) cover.extents.push({ level, from: next, to: start });
        next = start === last ? to : this.spanAt(level, start).end;
        visit(level - 1, start, next);
      }
    };
    visit(top, Math.max(range.from, EARLIEST), range.to);
    return cover;
  }

  /** Where a tier starts if it is to hold `time`. One that only saves merges starts where the one below it does. */
  private floorAt(level: number, time: number, floors: readonly number[]): number {
    const { grid, age } = this.tiers[level];
    const finer = floors[level - 1] ?? time;
    if (age === this.tiers[level - 1]?.age) return finer;
    return Math.min(finer, time) <= EARLIEST ? EARLIEST : grid.lastStart(Math.min(finer, time));
  }

  private edgeBefore(level: number, time: number): number {
    return time > EARLIEST && time < Infinity ? this.spanAt(level, time).start : time;
  }

  private edgeAfter(level: number, time: number): number {
    return this.edgeBefore(level, time) === time ? time : this.spanAt(level, time).end;
  }
}
