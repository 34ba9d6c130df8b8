import { show } from "../../base/errors.js";
import { type Figure, unseenFigure } from "../../metrics/figure-at.js";
import { VOLUME } from "../../metrics/figures.js";
import { type Evaluation, excessOf } from "../../stream/alerts/evaluation.js";
import { Rule } from "../../stream/alerts/rule.js";
import { evaluateSpans } from "../../stream/alerts/spans.js";
import { Timeline } from "../../stream/alerts/timeline.js";
import { type Bounds, windowKey } from "../../stream/windows/window.js";
import { MAX_SLICES, type ModelSettings } from "../config/config.js";
import { type FigureRule, isCount, type Part, splitPath, whyNeverFires } from "../config/rules.js";
import type { JudgedWindow } from "../query/judged-times.js";
import type { Change, ModelReader } from "../query/model-reader.js";
import type { References } from "../query/query.js";
import { referenceFigures } from "../query/reference-figures.js";
import { type SliceSpans, type SpanReader, type SpanView, sliceOf } from "../query/span-reader.js";
import type { SliceName } from "../query/tallies.js";
import { type Episode, FailureRuns } from "./failure-runs.js";
import { type FoundIncident, incidentFrom, noteFailure, type Subject, subjectAt } from "./incident.js";
import { changesSeenBy, type Judgement, LatestFigure, type Review, spanViewOf } from "./judgement.js";
import { lateWindows } from "./late-windows.js";
import { lengthsOf, lookBack } from "./lookback.js";

/** Whether a run of failures takes in the time of another. */
const holds = (run: readonly Evaluation[], { key, window }: Evaluation): boolean =>
  run[0].key === key && run[0].window.start <= window.start && run[run.length - 1].window.end >= window.end;

const byEnd = (a: Bounds, b: Bounds): number => a.end - b.end;

/** Keeps the evaluations of a rule with limits or a baseline up to date. A review calls `begin`, `judge` and `finish`. */
export class RuleEvaluator {
  readonly view: SpanView;
  /** How far back from a window's end its evaluation reads. */
  readonly reach: number;
  readonly latestFigure = new LatestFigure();
  /** Whether the latest window had events that it cannot see by slice. */
  hasOverflow = false;
  /** How many failures it has found, each of which it holds while its window is judged. */
  failureCount = 0;
  private readonly rule: Rule;
  private readonly timeline: Timeline;
  private readonly runs: FailureRuns;
  private readonly lengths: number[];
  private readonly isOnVolume: boolean;
  private references: References | undefined;
  private referenceAt: ((path: readonly string[]) => Figure) | undefined;
  /** Those of this review, in order. */
  private windows: JudgedWindow[] = [];
  private changes: readonly Change[] = [];
  private hasHistory = false;
  /** The windows that have been judged as they are, each with whether it had events to judge. */
  private judged = new WeakMap<JudgedWindow, boolean>();
  /** For a rule on traffic: how many predictions each window had when it was judged. */
  private volumes = new Map<string, number>();
  /** For a rule on volume: the slices that have had events, and so can lack them. */
  private readonly slices = new Set<SliceName>();
  /** The latest evaluation from before the listed windows. */
  private unlistedShown: Evaluation | undefined;
  /** Of what its evaluations rest on, beside their own events. */
  private version = "";

  constructor(
    readonly config: FigureRule,
    private readonly settings: ModelSettings,
  ) {
    const referenceAt = (path: readonly string[]): Figure => this.referenceAt?.(path) ?? unseenFigure("");
    this.rule = new Rule(config.rule, config.hasReference && referenceAt);
    const { pattern, consecutive } = this.rule;
    const { part } = splitPath(pattern);
    const maxSlices = typeof part === "object" ? MAX_SLICES : undefined;
    this.view = { ...spanViewOf(pattern, config.by), maxSlices, challenger: config.challenger };
    [this.timeline, this.runs] = [new Timeline(consecutive), new FailureRuns(this.rule)];
    this.lengths = lengthsOf(config.lookback ?? 1, settings.window);
    this.reach = this.lengths.at(-1) ?? 0;
    this.isOnVolume = isCount(pattern, VOLUME);
    if (this.isOnVolume && !this.rule.hasWildcard) this.slices.add(sliceOf(part as Part));
  }

  /** Text that changes when time alone may have changed its judgement. */
  clockVersion({ times, referenceVersion }: ModelReader): string {
    const { quietAfter, window } = this.settings;
    const silence = this.isOnVolume && Math.floor(times.heardUntil(quietAfter) / window.step);
    return `${this.needsReference && referenceVersion} ${silence}`;
  }

  /**
   * Starts a review, and returns the windows that are to be judged, or judged again. Those before the listed ones are
   * either the hours of some `changes`, or a whole `history`.
   */
  async begin(review: Review, changes: readonly Change[], history: JudgedWindow[] = []): Promise<JudgedWindow[]> {
    const { model } = review;
    const reader = await review.spans(this.view);
    await this.followContext(model, reader);
    const { quietAfter, window } = this.settings;
    // A limit on volume is for one window, and does not suit an hour.
    const kinds = this.isOnVolume ? 0 : changesSeenBy(this.view);
    const late = lateWindows(model, changes, { kinds, run: this.rule.consecutive * window.step, lookback: this.reach });
    const own = [...history.filter(({ steps }) => !this.isOnVolume || steps === 1), ...model.pastWindows];
    const empty = this.isOnVolume ? model.times.emptyBetween(own, model.times.heardUntil(quietAfter)) : [];
    const judged: JudgedWindow[] = [...late.judged, ...own, ...empty].sort(byEnd);
    this.windows = [...late.context, ...judged].sort(byEnd);
    this.hasHistory = history.length > 0;
    this.changes = changes.filter((change) => change.kinds & changesSeenBy(this.view));

    const keys = new Set(judged.map(windowKey));
    this.timeline.keep((each) => keys.has(windowKey(each)));
    this.volumes = new Map([...this.volumes].filter(([key]) => keys.has(key)));
    // Late labels revise most windows all the time, and change no traffic. A replica's part may change at one size.
    for (const each of judged.filter((one) => !this.judged.has(one) && !one.replicas && one.steps === undefined)) {
      const volume = this.volumes.get(windowKey(each));
      if (volume !== undefined && volume === (await reader.volumeOf(each))) this.judged.set(each, true);
      await review.pause();
    }
    this.runs.noteChanged(judged.filter((each) => !this.judged.has(each)));
    let lastChange = -Infinity;
    return judged.filter((each) => {
      if (this.judged.has(each)) return reader.before(each, this.reach) < lastChange;
      lastChange = each.end;
      return true;
    });
  }

  /** Has the next review judge every window afresh. */
  forget(): void {
    this.judged = new WeakMap();
    this.volumes.clear();
  }

  async judge(window: JudgedWindow, reader: SpanReader): Promise<void> {
    const { start, end, revision, steps } = window;
    const all = await reader.whole(window);
    const own = this.ownIn(all, window, reader);
    // A slice with nothing in this window has had all its events judged already.
    const active = [...own].flatMap(([slice, span]) => (reader.hasEvidence(span) ? [slice] : []));
    const longer = this.reach > 0 ? await lookBack(reader, this.upTo(window, reader), this.lengths, active) : [];
    const shorter = this.lengths.filter((length) => reader.before(window, length) > start).length;
    const spans = longer.toSpliced(shorter, 0, own).map((each) => reader.spanOf(each));
    const evaluations = evaluateSpans(this.rule, { start, end, revision, steps }, spans);
    // The rest of a partial slice is in an overflow, and may be what fails.
    for (const each of evaluations)
      if (!each.failed && own.get(sliceOf(splitPath(each.path).part))?.isPartial) each.failed = undefined;
    this.timeline.put({ start, end, revision, steps }, evaluations);
    this.failureCount += evaluations.filter(({ failed }) => failed).length;
    this.judged.set(window, active.length > 0);

    const whole = all.get(undefined);
    const withheld = evaluations.some(({ failed }) => failed !== undefined) ? undefined : reader.withheldIn(all);
    if (withheld || evaluations.some(({ figure }) => !Number.isNaN(figure.value)))
      this.latestFigure.note(end, withheld, whole?.waits);
    if (this.view.series === "traffic") this.volumes.set(windowKey(window), whole?.coverage.predictions ?? 0);
    if (window === this.windows.at(-1)) this.hasOverflow = this.view.maxSlices !== undefined && all.has(null);
  }

  /** Where the rule stands, once the windows that `begin` gave have been judged. */
  async finish(review: Review): Promise<Judgement> {
    const { timeline, rule } = this;
    const { model } = review;
    const reader = await review.spans(this.view);
    const runs = timeline.runs();
    for (const { latest } of review.incidentsOf(this.config.name)) {
      if (!latest || runs.some((run) => holds(run, latest))) continue;
      if (await this.stillFails(latest, model, reader)) runs.push([latest]);
    }
    const episodes = await this.runs.episodes(runs, (time) => this.windowsAfter(time, model), reader, review.pause);
    const live = new Set(this.windows.flatMap((window) => (window.backfilled ? [] : windowKey(window))));
    const { listedFrom } = model.times;
    return {
      incidents: episodes.map((episode) => this.incidentOf(episode, live)),
      // With a lookback, the oldest windows have lost some of the events that they failed on.
      covers: ({ start, detected }) =>
        timeline.has({ start, end: detected }) && (this.reach === 0 || detected - this.reach >= listedFrom),
      otherwise: this.latestAmong(episodes),
      streakOf: (failure) => (timeline.has(failure.window) ? timeline.streakOf(failure) : rule.consecutive),
      reason: this.whyUnjudged(reader),
    };
  }

  /** What the rule fired for on a window. */
  firingOn(window: Bounds): Subject[] {
    return this.timeline.firingOn(window).map((failure) => this.subjectOf(failure));
  }

  private get needsReference(): boolean {
    return this.config.hasReference || (this.view.series === "traffic" && this.view.withScores);
  }

  /** Forgets all that was judged, if the reference or the model's way of labelling has changed. */
  private async followContext(model: ModelReader, reader: SpanReader): Promise<void> {
    const version = `${reader.version} ${this.needsReference && model.referenceVersion}`;
    if (version === this.version) return;
    this.forget();
    const { by, withSlices } = this.view;
    this.references = this.needsReference ? await model.references({ by }, withSlices) : undefined;
    this.referenceAt = this.references && referenceFigures(this.references);
    this.version = version;
  }

  /** The spans that the rule is about. */
  private ownIn(all: SliceSpans, window: Bounds, reader: SpanReader): SliceSpans {
    const { part } = splitPath(this.rule.pattern);
    const isAbout = (slice: SliceName): boolean =>
      typeof part === "object" ? typeof slice === "string" && (part.slice ?? slice) === slice : slice === sliceOf(part);
    const own = new Map([...all].filter(([slice]) => isAbout(slice)));
    if (!this.isOnVolume || (all.has(null) && typeof part === "object")) return own;
    for (const slice of own.keys()) if (this.slices.size < MAX_SLICES) this.slices.add(slice);
    return reader.withEmpty(own, this.slices, window);
  }

  /** A window and those that it looks back at, latest first. */
  private upTo(window: JudgedWindow, reader: SpanReader): JudgedWindow[] {
    const [at, from] = [this.windows.indexOf(window), reader.before(window, this.reach)];
    let first = at;
    while (this.windows[first - 1]?.end > from) first--;
    return this.windows.slice(first, at + 1).reverse();
  }

  /** The windows after a time that could show a recovery. */
  private windowsAfter(time: number, { times }: ModelReader): JudgedWindow[] {
    const hours = this.isOnVolume || this.hasHistory ? [] : times.unlistedIn({ from: time, to: Infinity });
    const own = this.windows.filter((each) => each.end > time && (this.hasHistory || each.steps === undefined));
    return [...hours, ...own.filter((each) => this.judged.get(each))].sort(byEnd);
  }

  /**
   * Whether the latest failure of an incident stands, though this review has not found it. One that has only left the
   * list does, and so does one whose figure is now withheld.
   */
  private async stillFails(failure: Evaluation, { times, now }: ModelReader, reader: SpanReader): Promise<boolean> {
    const { start, window, path } = failure;
    if (window.end <= times.keptFrom || window.start > now) return false;
    const isJudged = this.timeline.has(window);
    if (!isJudged && !this.changes.some(({ first, last }) => first < window.end && last >= start)) return true;
    const bounds = { start, end: window.end };
    const spans = this.ownIn(await reader.during(bounds), bounds, reader);
    const excess = excessOf(this.rule.evaluateAgain(reader.spanOf(spans), window, failure));
    if (!Number.isNaN(excess)) return !isJudged && excess > 0;
    const slice = sliceOf(splitPath(path).part);
    return this.needsReference ? spans.has(slice) : reader.withheldIn(spans, slice) !== undefined;
  }

  private subjectOf({ key, path }: Evaluation): Subject {
    const { by, challenger } = this.config;
    return { key, ...subjectAt(path, by === undefined ? this.settings.recipe.by : [by]), challenger };
  }

  private incidentOf({ failures, recovery }: Episode, live: ReadonlySet<string>): FoundIncident {
    const [first] = failures;
    const incident = incidentFrom(this.config.name, this.subjectOf(first), first, first.window.start);
    for (const failure of failures) noteFailure(incident, failure, live.has(windowKey(failure.window)));
    return recovery ? { ...incident, end: incident.lastFailed, recovery } : incident;
  }

  /** The latest evaluation that had enough data. */
  private latestAmong(episodes: readonly Episode[]): Evaluation | undefined {
    const all = [this.timeline.latestJudged(), ...episodes.map(({ recovery }) => recovery), this.unlistedShown];
    const latest = all.reduce((a, b) => (b && b.window.end > (a?.window.end ?? -Infinity) ? b : a));
    this.unlistedShown = latest?.window.steps === undefined ? undefined : latest;
    return latest;
  }

  private whyUnjudged(reader: SpanReader): string {
    const never = whyNeverFires(this.config, this.settings.recipe);
    const { part } = splitPath(this.rule.pattern);
    const slice = typeof part === "object" ? (part.slice ?? undefined) : undefined;
    const problem = this.references?.(undefined).problem ?? this.references?.(slice).problem;
    if (never || problem) return never ?? `The reference ${problem}.`;
    if (reader.lacksChallenger) return `No event has had the challenger ${show(this.config.challenger)}.`;
    if (this.windows.length === 0) return "No window has closed yet.";
    if (this.latestFigure.withheld) return this.latestFigure.withheld.message;
    const events = { traffic: "predictions", quality: "labelled events", coverage: "settled predictions" }[
      this.view.series
    ];
    return `No listed window has enough ${events}${slice === undefined ? "" : ` of the slice ${show(slice)}`} for the rule to fire.`;
  }
}
