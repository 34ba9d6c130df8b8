import { countBefore } from "../../base/sorted.js";
import { type Bounds, isBefore } from "../windows/window.js";
import type { Evaluation, Revision } from "./evaluation.js";
import { worstFirst } from "./evaluation.js";

/** What is kept of a window. A key that passed leaves no trace, unless it came closest to failing. */
interface Entry {
  window: Revision;
  failures: Map<string, Evaluation> | undefined;
  closest: Evaluation | undefined;
}

type StoredEvaluation = Omit<Evaluation, "window">;

/** A `Timeline` as plain data, which may hold NaN: each window with its failures and the evaluation that came closest. */
export type TimelineState = [window: Revision, failures: StoredEvaluation[], closest: StoredEvaluation | undefined][];

/** One rule's evaluations by window and key, with the runs of failures in them. A key fires on `consecutive` of those. */
export class Timeline {
  /** By end, then start. */
  private entries: Entry[] = [];

  constructor(private readonly consecutive: number) {}

  put(window: Revision, evaluations: readonly Evaluation[]): void {
    const failed = evaluations.filter((each) => each.failed);
    this.entries.splice(this.placeOf(window), this.entryFor(window) ? 1 : 0, {
      window,
      failures: failed.length > 0 ? new Map(failed.map((each) => [each.key, each])) : undefined,
      closest: evaluations.toSorted(worstFirst)[0],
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

  /** How many windows in a row have failed for an evaluation's key, up to and with its own. */
  readonly streakOf = ({ key, window }: Evaluation): number => {
    let streak = 0;
    for (let at = this.placeOf(window); this.entries[at]?.failures?.has(key); at--) {
      streak += this.entries[at].window.steps ?? 1;
      if (!this.follows(at)) break;
    }
    return streak;
  };

  has(window: Bounds): boolean {
    return this.entryFor(window) !== undefined;
  }

  /** The keys that fire on a window. */
  firingOn(window: Bounds): Evaluation[] {
    return [...(this.entryFor(window)?.failures?.values() ?? [])].filter((failure) => this.fires(failure));
  }

  /** The key that came closest to failing on a window. */
  closestOn(window: Bounds): Evaluation | undefined {
    return this.entryFor(window)?.closest;
  }

  /** The same, on the latest window that had enough data. */
  latestJudged(): Evaluation | undefined {
    return this.entries.findLast(({ closest }) => closest?.failed !== undefined)?.closest;
  }

  /** Each run of one key's failures that is long enough to fire, in order. */
  runs(): Evaluation[][] {
    const [runs, latest]: [Evaluation[][], Map<string, Evaluation[]>] = [[], new Map()];
    for (const [at, { failures = [] }] of this.entries.entries())
      for (const [key, failure] of failures) {
        if (!this.follows(at) || !this.entries[at - 1].failures?.has(key)) latest.set(key, runs[runs.push([]) - 1]);
        latest.get(key)?.push(failure);
      }
    return runs.filter((run) => this.fires(run[run.length - 1]));
  }

  state(): TimelineState {
    const stored = ({ window: _, ...rest }: Evaluation): StoredEvaluation => rest;
    return this.entries.map(({ window, failures, closest }) => [
      window,
      Array.from(failures?.values() ?? [], stored),
      closest && stored(closest),
    ]);
  }

  /** Fills a fresh one from `state()`. */
  load(state: TimelineState): void {
    for (const [window, failures, closest] of state) {
      // Where any has failed, the closest is among those.
      const stored = failures.length > 0 || !closest ? failures : [closest];
      this.put(
        window,
        stored.map((each) => ({ ...each, window })),
      );
    }
  }

  /** Whether an entry comes straight after the one before. Windows with no events are no gap, but time that was not judged is. */
  private follows(at: number): boolean {
    const before = this.entries[at - 1]?.window;
    return before !== undefined && (before.steps === undefined || before.end >= this.entries[at].window.start);
  }

  private fires(failure: Evaluation): boolean {
    return this.streakOf(failure) >= this.consecutive;
  }

  private entryFor(bounds: Bounds): Entry | undefined {
    const entry = this.entries[this.placeOf(bounds)];
    return entry?.window.start === bounds.start && entry.window.end === bounds.end ? entry : undefined;
  }

  private placeOf(bounds: Bounds): number {
    return countBefore(this.entries, ({ window }) => isBefore(window, bounds));
  }
}
