import { countBefore } from "../../base/sorted.js";
import type { Bounds } from "../windows/window.js";
import { excessOf } from "./significance.js";
import type { Judgement } from "./spans.js";

/** A window that is judged. One that comes again takes the place of its earlier self. */
export interface Revision extends Bounds {
  revision: number;
}

/** A judgement that a status rests on. */
export interface Ruling {
  judgement: Judgement;
  window: Revision;
  /** How many windows in a row have failed for its key, up to and with this one. */
  streak: number;
}

/** What is kept of a window. A key that passed leaves no trace, unless it came closest to failing. */
interface Entry {
  window: Revision;
  failures: Map<string, Judgement> | undefined;
  closest: Judgement | undefined;
}

/** A `Timeline` as plain data, which may hold NaN: each window with its failures and the judgement that came closest. */
export type TimelineState = [window: Revision, failures: Judgement[], closest: Judgement | undefined][];

/** Orders judgements: failures, passes and then the rest, each with the furthest past its limit first. */
export function worstFirst(a: Judgement, b: Judgement): number {
  const rank = ({ failed }: Judgement): number => (failed === undefined ? 2 : +!failed);
  return rank(a) - rank(b) || excessOf(b) - excessOf(a) || 0;
}

/** One rule's judgements by window and key, with the runs of failures in them. A key fires on `consecutive` of those. */
export class Timeline {
  /** By end, then start. */
  private entries: Entry[] = [];

  constructor(private readonly consecutive: number) {}

  put(window: Revision, judgements: readonly Judgement[]): void {
    const failed = judgements.filter((each) => each.failed);
    this.entries.splice(this.placeOf(window), this.entryFor(window) ? 1 : 0, {
      window,
      failures: failed.length > 0 ? new Map(failed.map((each) => [each.key, each])) : undefined,
      closest: judgements.toSorted(worstFirst)[0],
    });
  }

  /** Forgets the windows that fail a test. */
  keep(test: (window: Revision) => boolean): void {
    this.entries = this.entries.filter(({ window }) => test(window));
  }

  /** Forgets the oldest windows, beyond `most` and a run of failures. */
  trim(most: number): void {
    while (this.entries.length > most + this.consecutive) this.entries.shift();
  }

  /** The keys that fire on a window. */
  firingOn(window: Bounds): Ruling[] {
    const failures = this.entryFor(window)?.failures?.values() ?? [];
    const at = this.placeOf(window);
    return Array.from(failures, (each) => this.ruling(at, each)).filter(({ streak }) => streak >= this.consecutive);
  }

  /** The key that came closest to failing on a window. */
  closestOn(window: Bounds): Ruling | undefined {
    const closest = this.entryFor(window)?.closest;
    return closest && this.ruling(this.placeOf(window), closest);
  }

  /** The same, on the latest window that had enough data. */
  latestJudged(): Ruling | undefined {
    const entry = this.entries.findLast(({ closest }) => closest?.failed !== undefined);
    return entry && this.closestOn(entry.window);
  }

  /** For each key that has ever fired, the latest window on which it did. */
  latestFirings(): Ruling[] {
    const latest = new Map<string, Ruling>();
    for (let at = this.entries.length - 1; at >= 0; at--) {
      for (const [key, failure] of this.entries[at].failures ?? []) {
        const ruling = latest.has(key) ? undefined : this.ruling(at, failure);
        if (ruling && ruling.streak >= this.consecutive) latest.set(key, ruling);
      }
    }
    return [...latest.values()];
  }

  /** Where the run of a key's failures began that was the latest at some time or, if that is gone, the first that is kept. */
  runStart(key: string, time: number): number | undefined {
    const fails = (entry: Entry | undefined): boolean => entry?.failures?.has(key) ?? false;
    let at = this.entries.findLastIndex((entry) => entry.window.end <= time && fails(entry));
    while (at > 0 && fails(this.entries[at - 1])) at--;
    return (this.entries[at] ?? this.entries.find(fails))?.window.start;
  }

  state(): TimelineState {
    return this.entries.map(({ window, failures, closest }) => [window, [...(failures?.values() ?? [])], closest]);
  }

  /** Fills a fresh one from `state()`. */
  load(state: TimelineState): void {
    // Where any has failed, the closest is among those.
    for (const [window, failures, closest] of state)
      this.put(window, failures.length > 0 || !closest ? failures : [closest]);
  }

  private ruling(at: number, judgement: Judgement): Ruling {
    let streak = 0;
    while (this.entries[at - streak]?.failures?.has(judgement.key)) streak++;
    return { judgement, window: this.entries[at].window, streak };
  }

  private entryFor(bounds: Bounds): Entry | undefined {
    const entry = this.entries[this.placeOf(bounds)];
    return entry?.window.start === bounds.start && entry.window.end === bounds.end ? entry : undefined;
  }

  private placeOf({ start, end }: Bounds): number {
    return countBefore(this.entries, ({ window }) => window.end < end || (window.end === end && window.start < start));
  }
}
