import type { Evaluation } from "../../stream/alerts/evaluation.js";
import type { Rule } from "../../stream/alerts/rule.js";
import type { YieldLock } from "../lock.js";
import type { JudgedWindow } from "../query/judged-times.js";
import type { SpanReader } from "../query/span-reader.js";
import { RecoverySearch } from "./recovery.js";

/** One key's failures from the first of an incident to the last, and its recovery if it has had one. */
export interface Episode {
  failures: Evaluation[];
  recovery?: Evaluation;
}

/** Joins a rule's runs of failures into incidents: two runs of one key are one incident unless it recovered between them. */
export class FailureRuns {
  /** By the last failure of a run. */
  private searches = new Map<Evaluation, RecoverySearch>();

  constructor(private readonly rule: Rule) {}

  /** Has the searches that have seen some windows start again. */
  noteChanged(windows: readonly JudgedWindow[]): void {
    for (const [failure, search] of this.searches)
      if (windows.some((window) => search.restsOn(window))) this.searches.delete(failure);
  }

  /** `windowsAfter` gives those that end after a time and may show a recovery, in order. */
  async episodes(
    runs: readonly Evaluation[][],
    windowsAfter: (time: number) => JudgedWindow[],
    reader: SpanReader,
    pause: YieldLock,
  ): Promise<Episode[]> {
    const nextFailure = new Map<string, number>();
    const gaps = runs
      .toSorted((a, b) => a[0].window.end - b[0].window.end)
      .reverse()
      .map((run) => {
        const last = run[run.length - 1];
        const before = nextFailure.get(last.key) ?? Infinity;
        nextFailure.set(last.key, run[0].window.end);
        return { run, before, search: this.searches.get(last) ?? new RecoverySearch(this.rule, last) };
      })
      .reverse();
    this.searches = new Map(gaps.map(({ search }) => [search.failure, search]));

    // Latest first, so that each is taken off the end when the windows reach it.
    const waiting = gaps.filter(({ search }) => !search.found).sort((a, b) => b.search.until - a.search.until);
    const nextUntil = (): number => waiting.at(-1)?.search.until ?? Infinity;
    let open: typeof gaps = [];
    for (const window of waiting.length > 0 ? windowsAfter(nextUntil()) : []) {
      while (nextUntil() < window.end) open.push(...waiting.splice(-1));
      open = open.filter(({ search, before }) => !search.found && window.end < before);
      for (const { search } of open) if (window.end > search.until) await search.see(window, reader);
      reader.forgetUntil(window.end);
      await pause();
    }

    const [episodes, unrecovered]: [Episode[], Map<string, Episode>] = [[], new Map()];
    for (const { run, before, search } of gaps) {
      const { key } = search.failure;
      const episode = unrecovered.get(key) ?? episodes[episodes.push({ failures: [] }) - 1];
      for (const failure of run) episode.failures.push(failure);
      episode.recovery = search.found && search.found.window.end < before ? search.found : undefined;
      if (episode.recovery) unrecovered.delete(key);
      else unrecovered.set(key, episode);
    }
    return episodes;
  }
}
