import { show } from "../../base/errors.js";
import { formatPath } from "../../base/path.js";
import { needsScores } from "../../metrics/figures.js";
import { sliceValues } from "../../render/names.js";
import { AlertEngine } from "../../stream/alerts/alert.js";
import type { Evaluation } from "../../stream/alerts/evaluation.js";
import { untilRecovered } from "../../stream/alerts/policies.js";
import { Rule } from "../../stream/alerts/rule.js";
import { type Bounds, windowKey } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import { type FigureRule, isOnTraffic, splitPath, whyNeverFires } from "../config/rules.js";
import type { YieldLock } from "../lock.js";
import type { ListedWindow } from "../query/model-reader.js";
import { type SpanReader, type SpanView, sliceOf } from "../query/span-reader.js";
import type { SliceName } from "../query/tallies.js";
import type { AlertState, Incident } from "./alert-state.js";
import { lengthsOf, lookBack } from "./lookback.js";
import { RecoverySearch } from "./recovery.js";

/** Keeps one rule's evaluations of a model's windows up to date. */
export class RuleEvaluator {
  readonly engine: AlertEngine;
  readonly view: SpanView;
  /** How far back from a window's end its evaluation reads. */
  readonly reach: number;
  /** Whether the latest window had events that a `*` cannot watch, since they found no room among the slices. */
  hasOverflow = false;
  private readonly lengths: number[];
  private readonly needsReference: boolean;
  private judged = new WeakSet<ListedWindow>();
  /** For a rule on traffic: how many predictions each window had when it was judged. */
  private volumes = new Map<string, number>();
  private searches = new Map<string, RecoverySearch>();
  /** Of what its evaluations rest on, beside their own events. */
  private version = "";
  /** Why the latest window's figures are withheld, if they are. */
  private withheld: string | undefined;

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
  async begin(
    windows: readonly ListedWindow[],
    referenceVersion: string,
    reader: SpanReader,
    pause: YieldLock,
  ): Promise<Set<ListedWindow>> {
    const version = this.needsReference ? referenceVersion : reader.version;
    if (version !== this.version) this.forget();
    this.version = version;
    const listed = new Set(windows.map(windowKey));
    this.engine.timeline.keep((window) => listed.has(windowKey(window)));
    this.volumes = new Map([...this.volumes].filter(([key]) => listed.has(key)));
    // Late labels revise most windows all the time, and change no traffic. A replica's part may change at one size.
    for (const window of windows.filter((each) => !this.judged.has(each) && !each.replicas)) {
      const volume = this.volumes.get(windowKey(window));
      if (volume !== undefined && volume === (await reader.volumeOf(window))) this.judged.add(window);
      await pause();
    }
    const changed = windows.filter((window) => !this.judged.has(window));
    for (const [key, search] of this.searches)
      if (changed.some((window) => search.restsOn(window))) this.searches.delete(key);
    let lastChange = -Infinity;
    return new Set(
      windows.filter((window) => {
        if (this.judged.has(window)) return reader.before(window, this.reach) < lastChange;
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

  async judge(windows: readonly ListedWindow[], at: number, reader: SpanReader): Promise<void> {
    const window = windows[at];
    const { start, end, revision } = window;
    const all = await reader.whole(window);
    const own = new Map([...all].filter(([slice]) => this.isAbout(slice)));
    let first = at;
    while (windows[first - 1]?.end > reader.before(window, this.reach)) first--;
    // A slice with nothing in this window has had all its events judged already.
    const active = [...own].flatMap(([slice, { coverage }]) =>
      coverage.labelled > 0 && this.reach > 0 ? [slice] : [],
    );
    const longer = await lookBack(reader, windows.slice(first, at + 1).reverse(), this.lengths, active);
    const shorter = this.lengths.filter((length) => reader.before(window, length) > start).length;
    this.engine.judge(
      { start, end, revision },
      longer.toSpliced(shorter, 0, own).map((spans) => reader.spanOf(spans)),
    );
    this.judged.add(window);
    if (this.view.series === "traffic")
      this.volumes.set(windowKey(window), all.get(undefined)?.coverage.predictions ?? 0);
    if (at < windows.length - 1) return;
    this.hasOverflow = this.engine.rule.pattern[1] === null && all.has(null);
    this.withheld = reader.withheldIn(all)?.message;
  }

  /** Looks for the recovery of each key that has fired. */
  async seekRecoveries(windows: readonly ListedWindow[], reader: SpanReader, pause: YieldLock): Promise<void> {
    const { rule, timeline } = this.engine;
    this.searches = new Map(
      timeline.latestFirings().map((failure) => {
        const known = this.searches.get(failure.key);
        return [failure.key, known?.failure === failure ? known : new RecoverySearch(rule, failure)];
      }),
    );
    const lastEnd = windows.at(-1)?.end ?? -Infinity;
    const open = [...this.searches.values()].filter(({ found, failure }) => !found && failure.window.end < lastEnd);
    for (const window of open.length > 0 ? windows : []) {
      for (const search of open) if (!search.found && window.end > search.until) await search.see(window, reader);
      reader.forgetUntil(window.end);
      await pause();
    }
  }

  /** Where the rule stands, as if all of that had begun now. */
  state(windows: readonly ListedWindow[], reader: SpanReader, now: number): AlertState {
    const { alert, firing } = this.engine.status();
    const backfills = new Set(windows.filter((window) => window.backfilled).map(windowKey));
    return {
      name: this.config.name,
      ...alert,
      since: now,
      reason: alert.status === "insufficient-data" ? this.whyUnjudged(windows, reader) : undefined,
      firing: firing.map((each) => ({
        ...this.incidentOf(each, now),
        backfilled: backfills.has(windowKey(each.window)),
      })),
      recovered: [...this.searches.values()].flatMap(({ found }) => (found ? this.incidentOf(found, now) : [])),
    };
  }

  /** What the rule fired for on a window. */
  firingOn(window: Bounds): Incident[] {
    return this.engine.timeline.firingOn(window).map((each) => this.incidentOf(each, window.start));
  }

  private isAbout(slice: SliceName): boolean {
    const { part } = splitPath(this.engine.rule.pattern);
    if (typeof part !== "object") return slice === sliceOf(part);
    return typeof slice === "string" && (part.slice === null || part.slice === slice);
  }

  private incidentOf({ key, path, figure, side, start, window }: Evaluation, since: number): Incident {
    const { by, challenger } = this.config;
    const subject = subjectAt(path, by === undefined ? this.settings.recipe.by : [by]);
    return { key, ...subject, challenger, value: figure.value, limit: side.limit, start, end: window.end, since };
  }

  private whyUnjudged(windows: readonly ListedWindow[], reader: SpanReader): string {
    const never = whyNeverFires(this.config, this.settings.recipe);
    const { part } = splitPath(this.engine.rule.pattern);
    const slice = typeof part === "object" ? (part.slice ?? undefined) : undefined;
    const problem = this.needsReference && (reader.referenceProblem(undefined) ?? reader.referenceProblem(slice));
    if (never || problem) return never ?? `The reference ${problem}.`;
    if (reader.lacksChallenger) return `No event has had the challenger ${show(this.config.challenger)}.`;
    if (windows.length === 0) return "No window has closed yet.";
    if (this.withheld) return this.withheld;
    const events = this.view.series === "traffic" ? "predictions" : "labelled events";
    return `No listed window has enough ${events}${slice === undefined ? "" : ` of the slice ${show(slice)}`} for the rule to fire.`;
  }
}

/** What a path is about, in a model whose slices are named by `fields`. */
export function subjectAt(path: readonly string[], fields: readonly string[]): Pick<Incident, "metric" | "slice"> {
  const { part, figure } = splitPath(path);
  if (typeof part !== "object") return { metric: formatPath(part === "overflow" ? path : figure) };
  return { metric: formatPath(figure), slice: Object.fromEntries(sliceValues(part.slice, fields)) };
}
