import { show } from "../../base/errors.js";
import { formatPath } from "../../base/path.js";
import { needsScores } from "../../metrics/figures.js";
import { sliceValues } from "../../render/names.js";
import { AlertEngine } from "../../stream/alerts/alert.js";
import { untilRecovered } from "../../stream/alerts/policies.js";
import { Rule } from "../../stream/alerts/rule.js";
import type { Ruling } from "../../stream/alerts/timeline.js";
import { type Bounds, windowKey } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import { type FigureRule, isOnTraffic, splitPath, whyNeverFires } from "../config/rules.js";
import type { Listed } from "../ingest/window-list.js";
import type { SliceName } from "../query/tallies.js";
import { type Evidence, sliceOf, type View } from "./evidence.js";
import { lengthsOf, lookBack } from "./lookback.js";
import { RecoverySearch } from "./recovery.js";
import type { Measure, Outcome, Subject } from "./standing.js";

const measureOf = ({ judgement: { figure, side, start }, window: { end } }: Ruling): Measure => ({
  value: figure.value,
  limit: side.limit,
  start,
  end,
});

/** Keeps one rule's judgements of a model's windows up to date. */
export class FigureWatch {
  readonly engine: AlertEngine;
  readonly view: View;
  /** How far back from a window's end its judgement reads. */
  readonly reach: number;
  /** Whether the latest window had events that a `*` cannot watch, since they found no room among the slices. */
  hasOverflow = false;
  private readonly lengths: number[];
  private readonly needsReference: boolean;
  private judged = new WeakSet<Listed>();
  /** For a rule on traffic: how many predictions each window had when it was judged. */
  private volumes = new Map<string, number>();
  private searches = new Map<string, RecoverySearch>();
  private referenceVersion = "";

  constructor(
    readonly config: FigureRule,
    private readonly settings: ModelSettings,
  ) {
    const rule = new Rule(config.rule);
    const { part, figure } = splitPath(rule.pattern);
    const series = isOnTraffic(rule.pattern) ? "traffic" : "quality";
    this.engine = new AlertEngine(
      rule,
      untilRecovered((key) => this.searches.get(key)?.found),
    );
    this.view = {
      series,
      by: config.by,
      withSlices: part !== "overall",
      withScores: needsScores(figure.at(-1) ?? ""),
      challenger: config.challenger,
    };
    this.needsReference = series === "traffic" && figure[0] !== "predicted";
    this.lengths = lengthsOf(config.lookback ?? 1, settings.window);
    this.reach = this.lengths.at(-1) ?? 0;
  }

  /** Starts a review of the windows that are listed now. Returns those that are to be judged, or judged again. */
  async *begin(
    windows: readonly Listed[],
    referenceVersion: string,
    evidence: Evidence,
  ): AsyncGenerator<void, Set<Listed>> {
    if (this.needsReference && referenceVersion !== this.referenceVersion) this.forget();
    this.referenceVersion = referenceVersion;
    const listed = new Set(windows.map(windowKey));
    this.engine.timeline.keep((window) => listed.has(windowKey(window)));
    this.volumes = new Map([...this.volumes].filter(([key]) => listed.has(key)));
    // Late labels revise most windows all the time, and change no traffic. A replica's part may change at one size.
    for (const window of windows.filter((each) => !this.judged.has(each) && !each.replicas)) {
      const volume = this.volumes.get(windowKey(window));
      if (volume !== undefined && volume === (await evidence.volumeOf(window))) this.judged.add(window);
      yield;
    }
    const changed = windows.filter((window) => !this.judged.has(window));
    for (const [key, search] of this.searches)
      if (changed.some((window) => search.restsOn(window))) this.searches.delete(key);
    let lastChange = -Infinity;
    return new Set(
      windows.filter((window) => {
        if (this.judged.has(window)) return window.end < lastChange + this.reach;
        lastChange = window.end;
        return true;
      }),
    );
  }

  /** Has the next review judge every window afresh. */
  forget(): void {
    this.judged = new WeakSet();
    this.volumes.clear();
  }

  async judge(windows: readonly Listed[], at: number, evidence: Evidence): Promise<void> {
    const window = windows[at];
    const { start, end, revision } = window;
    const all = await evidence.whole(window);
    const own = new Map([...all].filter(([slice]) => this.isAbout(slice)));
    let first = at;
    while (windows[first - 1]?.end > end - this.reach) first--;
    // A slice with nothing in this window has had all its evidence judged already.
    const active = [...own].flatMap(([slice, { coverage }]) =>
      coverage.labelled > 0 && this.reach > 0 ? [slice] : [],
    );
    const longer = await lookBack(evidence, windows.slice(first, at + 1).reverse(), this.lengths, active);
    const shorter = this.lengths.filter((length) => length < end - start).length;
    this.engine.judge(
      { start, end, revision },
      longer.toSpliced(shorter, 0, own).map((pieces) => evidence.spanOf(pieces)),
    );
    this.judged.add(window);
    if (this.view.series === "traffic" && !window.frozen)
      this.volumes.set(windowKey(window), all.get(undefined)?.coverage.predictions ?? 0);
    if (at === windows.length - 1) this.hasOverflow = this.engine.rule.pattern[1] === null && all.has(null);
  }

  /** Looks for the recovery of each key that has fired. It yields after each window. */
  async *seekRecoveries(windows: readonly Listed[], evidence: Evidence): AsyncGenerator<void> {
    const { rule, timeline } = this.engine;
    this.searches = new Map(
      timeline.latestFirings().map((failure) => {
        const known = this.searches.get(failure.judgement.key);
        const isSame = known?.failure.judgement === failure.judgement;
        return [failure.judgement.key, known && isSame ? known : new RecoverySearch(rule, failure)];
      }),
    );
    const lastEnd = windows.at(-1)?.end ?? -Infinity;
    const open = [...this.searches.values()].filter(({ found, failure }) => !found && failure.window.end < lastEnd);
    for (const window of open.length > 0 ? windows : []) {
      for (const search of open) if (!search.found && window.end > search.until) await search.see(window, evidence);
      evidence.forgetUntil(window.end);
      yield;
    }
  }

  /** Where the rule stands. */
  outcome(windows: readonly Listed[], evidence: Evidence): Outcome {
    const { alert, firing } = this.engine.standing();
    const backfilled = new Set(windows.filter((window) => window.backfilled).map(windowKey));
    const recoveries = [...this.searches].flatMap(([key, { found }]) =>
      found ? [[key, measureOf(found)] as const] : [],
    );
    return {
      alert,
      reason: alert.status === "insufficient-data" ? this.whyUnjudged(windows, evidence) : undefined,
      firing: firing.map((ruling) => ({
        subject: this.subjectOf(ruling),
        measure: measureOf(ruling),
        isBackfill: backfilled.has(windowKey(ruling.window)),
      })),
      recoveries: new Map(recoveries),
    };
  }

  /** What the rule fired for on a window. */
  subjectsOn(window: Bounds): Subject[] {
    return this.engine.timeline.firingOn(window).map((ruling) => this.subjectOf(ruling));
  }

  private isAbout(slice: SliceName): boolean {
    const { part } = splitPath(this.engine.rule.pattern);
    if (typeof part !== "object") return slice === sliceOf(part);
    return typeof slice === "string" && (part.slice === null || part.slice === slice);
  }

  private subjectOf({ judgement: { key, path } }: Ruling): Subject {
    const { by, challenger } = this.config;
    return {
      ...subjectAt(key, path, by === undefined ? this.settings.recipe.by : [by]),
      ...(challenger && { challenger }),
    };
  }

  private whyUnjudged(windows: readonly Listed[], evidence: Evidence): string {
    const never = whyNeverFires(this.config, this.settings.recipe);
    const { part } = splitPath(this.engine.rule.pattern);
    const slice = typeof part === "object" ? (part.slice ?? undefined) : undefined;
    const problem = this.needsReference && (evidence.referenceProblem(undefined) ?? evidence.referenceProblem(slice));
    if (never || problem) return never ?? `The reference ${problem}.`;
    if (evidence.lacksChallenger) return `No event has had the challenger ${show(this.config.challenger)}.`;
    if (windows.length === 0) return "No window has closed yet.";
    const events = this.view.series === "traffic" ? "predictions" : "labelled events";
    return `No listed window has enough ${events}${slice === undefined ? "" : ` of the slice ${show(slice)}`} for the rule to fire.`;
  }
}

/** What a path is about, in a model whose slices are named by `fields`. */
export function subjectAt(key: string, path: readonly string[], fields: readonly string[]): Subject {
  const { part, figure } = splitPath(path);
  if (typeof part !== "object") return { key, metric: formatPath(part === "overflow" ? path : figure) };
  return { key, metric: formatPath(figure), slice: Object.fromEntries(sliceValues(part.slice, fields)) };
}
