import { HOUR, standardOffset } from "../../base/calendar.js";
import { Grid } from "../../stream/windows/grid.js";
import { gridOf } from "../../stream/windows/period.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import type { Change } from "../model/changed-hours.js";
import { KEEP, type Model } from "../model/model.js";
import type { ListedWindow } from "../model/window-list.js";
import { overlaps } from "../storage/events/segment.js";
import { during, type Range } from "./cell-source.js";

/** A listed window or, if it has `steps`, a stretch of time that stands for so many windows. */
export interface JudgedWindow extends ListedWindow {
  readonly steps?: number;
}

/** Hours, or days of 24 of them, which keep to the standard time of the model's zone. */
export function steadyGrid({ window: { timeZone, origin } }: ModelSettings, length: number): Grid {
  return new Grid("length", length, length, timeZone === undefined ? origin : -standardOffset(timeZone));
}

/** The stretches of a model's time that rules judge beside its listed windows. */
export class JudgedTimes {
  /** `readUntil` is set while a source lags. */
  constructor(
    private readonly model: Model,
    private readonly now: number,
    private readonly readUntil = Infinity,
  ) {}

  /** The time of its newest event that is not ahead of the clock. */
  get latest(): number {
    return Math.min(this.now, this.model.history.latest);
  }

  /** What is older than the model's `keep` is neither judged nor remembered. */
  get keptFrom(): number {
    const { history, settings, clock } = this.model;
    return Math.max(
      history.keptFrom,
      Math.min(this.latest, clock.steady) - (settings.keep ?? KEEP) - settings.window.duration,
    );
  }

  /** The first time since then that may have an event. It is after `latest` while there are none. */
  get earliest(): number {
    return Math.max(this.keptFrom, this.model.history.earliest);
  }

  get listedFrom(): number {
    return this.model.windows.listedFrom;
  }

  /** The time of its first prediction that came within an hour of the clock, if one has. */
  get liveSince(): number | undefined {
    return this.model.arrivals.liveSince;
  }

  /** When a label last came. */
  get lastLabel(): number | undefined {
    return this.model.arrivals.lastLabel;
  }

  /** The hours whose events have changed since they were judged. */
  changes(): Change[] {
    return this.model.changedHours.list();
  }

  /** Up to when its predictions have all come: those before its newest, and any that are overdue by `patience`. */
  heardUntil(patience: number): number {
    const { arrivals, settings } = this.model;
    const overdue = arrivals.liveSince === undefined ? -Infinity : this.now - arrivals.usualDelay - patience;
    return Math.min(this.readUntil, Math.max(this.latest - settings.window.lateness, overdue));
  }

  /** The panes of a grid that end in a range and may have events. Where only a coarser cell is left, it takes their place. */
  panesIn(grid: Grid, { from, to }: Range): Bounds[] {
    const { model } = this;
    const [first, last] = [Math.max(from, this.earliest), Math.min(to, model.history.latest + 1)];
    const panes: Bounds[] = [];
    for (let start = first < last ? grid.pane(first).start : last; start < last; ) {
      const end = Math.min(to, grid.pane(start).end);
      const cells = this.mayHaveEvents({ from: start, to: end }) ? during(model, { from: start, to: end }) : undefined;
      if (cells && cells.to <= to) panes.push({ start: cells.from, end: cells.to });
      start = cells?.to ?? end;
    }
    return panes;
  }

  /** What is judged of a range before the listed windows: its hours or, if the model's windows are longer, those. */
  unlistedIn({ from, to }: Range): JudgedWindow[] {
    const { listedFrom } = this;
    if (from >= Math.min(to, listedFrom)) return [];
    const { window } = this.model.settings;
    const length = Math.max(HOUR, window.duration);
    const grid = gridOf({ ...window, duration: length, step: length });
    const range = { from, to: Math.min(listedFrom, grid.pane(Math.min(to, listedFrom) - 1).end) };
    return this.panesIn(grid, range).map((pane) => this.unlisted(pane));
  }

  /** All before the listed windows. The latest `most` are the model's own windows, as far as their events are kept. */
  unlistedHistory(most: number): JudgedWindow[] {
    const { history, windows } = this.model;
    const { grid } = windows.watermark;
    const kept = { from: Math.max(history.latestInBase + 1, this.keptFrom), to: this.listedFrom + grid.length };
    const panes = new Set<number>();
    for (const segment of history.log.segmentsIn([kept]))
      segment.scanTimes(kept, (time) => panes.add(grid.pane(time).start));
    const starts = windows.watermark.startsOver(panes, kept.from, this.listedFrom, most).reverse();
    const ownFrom = starts[0] ?? Infinity;
    return [
      ...this.unlistedIn({ from: -Infinity, to: ownFrom }).filter(({ end }) => end <= ownFrom),
      ...starts.map((start) => ({ ...this.unlisted(grid.window(start)), steps: 1 })),
    ];
  }

  /** The stretches of windows with no events between some that have them, and after those up to a time. */
  emptyBetween(windows: readonly Bounds[], until: number): JudgedWindow[] {
    const { watermark } = this.model.windows;
    const { grid } = watermark;
    // Windows that are open, or wait for a replica, are not listed yet and are not empty.
    const held = this.model.fleet.windows.all().flatMap(({ start, released }) => (released === null ? start : []));
    const last = [...watermark.open.keys(), ...held].reduce((a, b) => Math.min(a, b), until);
    return windows.flatMap((window, k) => {
      if (!grid.has(window) || last <= window.end) return [];
      const next = Math.min(windows[k + 1]?.start ?? Infinity, grid.firstStart(last));
      const [start, lastStart] = [grid.next(window.start), grid.plus(next, -grid.step)];
      return start <= lastStart ? this.unlisted({ start, end: grid.window(lastStart).end }) : [];
    });
  }

  private unlisted({ start, end }: Bounds): JudgedWindow {
    const steps = Math.max(1, Math.round((end - start) / this.model.settings.window.step));
    return { start, end, revision: 0, late: 0, steps };
  }

  private mayHaveEvents(range: Range): boolean {
    const { bases, log } = this.model.history;
    return bases.some(({ times }) => overlaps(times, range)) || log.segmentsIn([range]).length > 0;
  }
}
