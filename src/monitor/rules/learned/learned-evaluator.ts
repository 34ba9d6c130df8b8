import { DAY, HOUR } from "../../../base/calendar.js";
import { VOLUME } from "../../../metrics/figures.js";
import { timeText } from "../../../render/format.js";
import { patternOf } from "../../../stream/alerts/rule.js";
import type { Grid } from "../../../stream/windows/grid.js";
import type { Bounds } from "../../../stream/windows/window.js";
import type { ModelSettings } from "../../config/config.js";
import { type FigureRule, isCount, splitPath, whyNeverFires } from "../../config/rules.js";
import { steadyGrid } from "../../query/judged-times.js";
import type { Change, ModelReader } from "../../query/model-reader.js";
import type { SpanView } from "../../query/span-reader.js";
import { type Incident, isOverBy, type Subject } from "../incident.js";
import { changesSeenBy, type Judgement, LatestFigure, type Review, spanViewOf } from "../judgement.js";
import { type Days, LEARNING, LONGEST_SPAN, REACH, slotsOf } from "./baseline.js";
import type { DailyFigures } from "./daily-figures.js";
import { HOURS, type Source } from "./figure-day.js";
import { HistoryJudge } from "./history-judge.js";
import type { Band } from "./usual-band.js";

/** An hour's volume is judged this long after its end, since some senders are slower than others. */
const GRACE = 5 * 60_000;
/** An hour with an event this near its end has all come, though a sender of hourly batches has sent nothing later. */
const LAST_MINUTE = 60_000;
const TOO_FEW = "The latest days have too few events for the rule to fire, or too few days before them have any.";

/** Keeps the judgement of a learned rule up to date, as hours end and past ones change. */
export class LearnedEvaluator {
  readonly view: SpanView;
  readonly latestFigure = new LatestFigure();
  /** Whether the latest day had slices or classes that it cannot see. */
  hasOverflow = false;
  /** The days before this can be let go. */
  neededFrom = -Infinity;
  private readonly sources: [Source, DailyFigures][];
  private readonly hours: Grid;
  private readonly days: Grid;
  private readonly isOnVolume: boolean;
  /** The end of the last hour that has been judged, and the start of the first that has changed since. */
  private judgedUntil: number | undefined;
  private changedFrom = Infinity;
  /** The starts of the hours that live data has changed, until they have been judged. */
  private readonly liveHours = new Set<number>();
  /** That of the last review. */
  private last: HistoryJudge | undefined;
  private restarts: readonly number[] | undefined;
  private version = "";

  /** `figuresOf` gives the days of a view, which rules share. */
  constructor(
    readonly config: FigureRule,
    private readonly settings: ModelSettings,
    figuresOf: (view: SpanView) => DailyFigures,
  ) {
    const { rule, by, learned } = config;
    const pattern = patternOf(rule.metric);
    const fields = learned?.fields ?? [];
    const ofSlices = ["slices", null, ...splitPath(pattern).figure];
    const views = fields.map((field) => spanViewOf(ofSlices, field));
    // A view of slices has the figures of all events too.
    this.view = views[0] ?? spanViewOf(pattern, by);
    this.sources = [
      [{ pattern, fields: by === undefined ? settings.recipe.by : [by], keyPrefix: "" }, figuresOf(this.view)],
      ...fields.map((field, k): [Source, DailyFigures] => [
        { pattern: ofSlices, fields: [field], keyPrefix: fields.length > 1 ? `${field}=` : "" },
        figuresOf(views[k]),
      ]),
    ];
    for (const [source, figures] of this.sources) figures.watch(source);
    [this.hours, this.days] = [steadyGrid(settings, HOUR), steadyGrid(settings, DAY)];
    this.isOnVolume = isCount(pattern, VOLUME);
  }

  /** Learning starts again at each of `restarts`, which are in order. */
  noteChanges(changes: readonly Change[], restarts: readonly number[]): void {
    const added = this.restarts ? restarts.filter((time) => !this.restarts?.includes(time)) : [];
    if (added.length > 0) this.judgeAgainFrom(Math.min(added[0], this.judgedUntil ?? Infinity) - HOUR);
    this.restarts = restarts;
    const seen = changesSeenBy(this.view);
    for (const { first, last, kinds, liveKinds } of changes) {
      if (kinds & seen) this.judgeAgainFrom(first);
      if (liveKinds & seen) for (const time of [first, last]) this.liveHours.add(this.hours.lastStart(time));
    }
  }

  judgeAgainFrom(time: number): void {
    this.changedFrom = Math.min(this.changedFrom, this.hours.lastStart(time));
  }

  /** Has the next review judge the latest weeks afresh. */
  forget(): void {
    this.judgedUntil = undefined;
  }

  /** Whether `judge` could find anything new. */
  isDue(model: ModelReader): boolean {
    const front = this.frontOf(model);
    return front !== this.judgedUntil || this.changedFrom <= front - HOUR || this.version !== this.contextVersion;
  }

  /** Reads the days that `judge` needs. False if `isOverdue` has stopped it first. */
  async read(review: Review, isOverdue: () => boolean): Promise<boolean> {
    const { model } = review;
    const [from, front] = [this.fromOf(model), this.frontOf(model)];
    const firing = review.incidentsOf(this.config.name).filter((each) => !isOverBy(each, from));
    const oldest = firing.reduce((least, { detected }) => Math.min(least, detected - 1), from);
    const first = this.days.lastStart(Math.max(oldest - REACH, Math.min(front, model.times.earliest)));
    for (let day = first; day < front; day += DAY)
      for (const [, figures] of this.sources) {
        if (isOverdue()) return false;
        await figures.read(day, review);
      }
    this.neededFrom = Math.min(first, front - REACH - this.settings.ttl - LONGEST_SPAN - DAY);
    return true;
  }

  /** Judges the hours that are new or have changed, and all after them. */
  async judge({ model, incidentsOf, pause }: Review): Promise<Judgement> {
    const { restarts = [] } = this;
    const [from, front] = [this.fromOf(model), this.frontOf(model)];
    const slots = new Map<number, number[]>();
    const slotsOn = (day: number): number[] =>
      slots.get(day) ?? (slots.set(day, slotsOf(day, this.settings.window.timeZone)).get(day) as number[]);
    const days = this.sources.map(([source, figures]): Days => ({ on: (day) => figures.on(day, source), slotsOn }));
    const history = { days, restarts, isLive: (span: Bounds) => this.isLive(span, model) };
    const judge = new HistoryJudge(this.config, history, incidentsOf(this.config.name), from);
    const healthy = this.last?.healthy;
    judge.healthy = healthy && healthy.window.end <= from ? healthy : undefined;
    for (let day = this.days.lastStart(from); day < front; day += DAY) {
      judge.judgeDay(day, front);
      this.noteDay(day, days);
      await pause();
    }
    const ahead = restarts.find((time) => time >= front);
    if (ahead !== undefined) judge.restartAt(ahead);

    [this.judgedUntil, this.changedFrom, this.version, this.last] = [front, Infinity, this.contextVersion, judge];
    // A figure that does not add up is judged when its day ends.
    for (const hour of this.liveHours) if (hour < this.days.lastStart(front)) this.liveHours.delete(hour);
    const learnsUntil = ahead === undefined ? judge.learnsUntil : Infinity;
    const never = whyNeverFires(this.config, this.settings.recipe);
    const { withheld } = this.latestFigure;
    const isLearning = !never && !withheld && learnsUntil >= this.latestFigure.until;
    return {
      incidents: judge.incidents,
      covers: ({ detected }: Incident) => detected > from,
      otherwise: judge.healthy,
      streakOf: () => 1,
      isLearning,
      reason: never ?? withheld?.message ?? (isLearning ? this.learningText(learnsUntil) : TOO_FEW),
    };
  }

  /** What gives the usual band of a figure over a span. Undefined if the rule does not watch it, or still learns. */
  bandsOf(subject: Pick<Subject, "metric" | "slice">): ((span: Bounds) => Band | undefined) | undefined {
    const bandOn = this.last?.bandsOf(subject);
    return bandOn && ((span) => bandOn(this.days.lastStart(span.start), span));
  }

  private get contextVersion(): string {
    return this.sources.map(([, { generation }]) => generation).join();
  }

  /** The end of the last hour that can be judged. */
  private frontOf({ times, now }: ModelReader): number {
    if (times.latest < times.earliest) return this.hours.lastStart(now);
    const { lateness } = this.settings.window;
    // A figure is sound whatever share of its events has come, and a volume only when all have.
    const complete = this.isOnVolume
      ? Math.min(now - GRACE, times.heardUntil(HOUR) + LAST_MINUTE)
      : Math.min(now - lateness, this.days.pane(times.latest).end);
    return this.hours.lastStart(complete);
  }

  /** The start of the first hour to judge. After a start, that is where the latest labels may be. */
  private fromOf(model: ModelReader): number {
    const front = this.frontOf(model);
    const judged = this.version === this.contextVersion ? this.judgedUntil : undefined;
    const from = Math.min(this.changedFrom, judged ?? front - this.settings.ttl - LONGEST_SPAN, front - HOUR);
    return this.hours.lastStart(Math.max(from, Math.min(model.times.earliest, front - HOUR)));
  }

  private isLive({ start, end }: Bounds, { times }: ModelReader): boolean {
    // The gap between a backfill and the live feed is no outage.
    if (this.isOnVolume && end > (times.liveSince ?? Infinity)) return start >= (times.liveSince ?? Infinity);
    for (let hour = start; hour < end; hour += HOUR) if (this.liveHours.has(hour)) return true;
    return false;
  }

  private noteDay(start: number, days: readonly Days[]): void {
    const all = days.flatMap((each) => each.on(start) ?? []);
    const [day] = all;
    const hasFigure = day?.watched.some((watched) => day.rowOf(watched)?.[2 * HOURS + 1]);
    if (hasFigure || day?.withheld)
      this.latestFigure.note(start + DAY, hasFigure ? undefined : day.withheld, day.waits);
    if (hasFigure) this.hasOverflow = all.some(({ isComplete }) => !isComplete);
  }

  private learningText(until: number): string {
    if ((this.settings.keep ?? Infinity) <= LEARNING)
      return "It cannot learn what is usual, since that takes 14 days and the model's keep is no longer.";
    const what = this.view.series === "quality" ? "labelled events" : "predictions";
    const end = until === Infinity ? "" : ` That ends with those of ${timeText(until)} UTC.`;
    return `It is learning what is usual, from the first 14 days of ${what}.${end}`;
  }
}
