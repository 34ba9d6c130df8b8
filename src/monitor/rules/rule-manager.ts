import { isDeepStrictEqual } from "node:util";
import { show } from "../../base/errors.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import { warningsOf } from "../config/config.js";
import type { YieldLock } from "../lock.js";
import { CHANGED, type Change, type ModelReader } from "../query/model-reader.js";
import type { AlertItem, AlertState, Notification } from "./alert-state.js";
import { notificationOn, unjudged, withdrawals } from "./alert-state.js";
import { AlertTracker, type StoredAlert } from "./alert-tracker.js";
import { ChangeQueue } from "./change-queue.js";
import { type Evaluator, Evaluators, reviewOf } from "./evaluators.js";
import { FindingNotices } from "./finding-notices.js";
import { type Incident, identity, onsetOf, type Subject } from "./incident.js";
import { IncidentLog } from "./incident-log.js";
import type { Judgement } from "./judgement.js";
import type { LearnedEvaluator } from "./learned/learned-evaluator.js";
import { type Marker, Markers } from "./markers.js";
import { type Silence, Silences } from "./silences.js";

/** A review reads the days of learned rules for about this many milliseconds, and leaves the rest to the next. */
const MAX_READING = 2000;
/** What messages about a model's input are called, in place of a rule's name. */
export const FINDINGS = "findings";

/** What the catalog keeps of a model's alerts. */
export interface AlertRecords {
  standings: StoredAlert[];
  incidents?: Incident[];
  silences?: Silence[];
  markers?: Marker[];
  /** When people were told of each finding. */
  findings?: Record<string, number>;
}

/** Why a review is made. */
export interface Occasion {
  /** False if the model has had no command since the last. */
  hasChanged: boolean;
  /** Whether a reader waits for it to judge all that has come. */
  isUrgent?: boolean;
  /** Whether any receiver would be told of a finding. */
  isHeard?: boolean;
}

/** Judges a model by its rules, and keeps its incidents, silences and markers. */
export class RuleManager {
  readonly log: IncidentLog;
  readonly silences: Silences;
  readonly markers: Markers;
  /** Whether the last review left something for the next. */
  hasMore = false;
  private readonly evaluators: Evaluators;
  private readonly trackers: AlertTracker[];
  private readonly findings: FindingNotices;
  private readonly queue: ChangeQueue;
  /** The rules that the config no longer has, until people have been told. */
  private gone: StoredAlert[];
  /** Hours to judge at the start, since some status rested on them. */
  private resumed: Change[];
  private clockVersion = "";
  private started: number | undefined;

  /** `onChange` is called when its records have changed. */
  constructor(
    private readonly settings: ModelSettings,
    { standings, incidents = [], silences = [], markers = [], findings = {} }: AlertRecords,
    hasEvents: boolean,
    private readonly onChange: () => void,
  ) {
    const { alerts } = settings;
    this.log = new IncidentLog(incidents, onChange);
    this.silences = new Silences(silences, onChange);
    this.markers = new Markers(markers, onChange);
    this.findings = new FindingNotices(findings, onChange);
    this.evaluators = new Evaluators(
      alerts.filter((alert) => alert.rule !== undefined),
      settings,
    );
    this.queue = new ChangeQueue(this.evaluators.learned.length > 0);
    this.trackers = alerts.map((config) => {
      const evaluator = this.evaluators.all.find((each) => each.config === config);
      return new AlertTracker(
        config,
        evaluator,
        standings.find(({ name }) => name === config.name),
        hasEvents,
        this,
      );
    });
    this.gone = standings.filter(({ name }) => !alerts.some((alert) => alert.name === name));
    const kinds = CHANGED.predictions | CHANGED.labels;
    this.resumed = standings.flatMap(({ restsOn: time }) =>
      time === undefined ? [] : { first: time, last: time, kinds, liveKinds: 0, version: 0 },
    );
  }

  /** Where each rule stood at the last review. */
  get alerts(): AlertState[] {
    return this.trackers.flatMap(({ state }) => state ?? []);
  }

  get records(): Required<AlertRecords> {
    const standings = [...this.trackers.flatMap(({ stored }) => stored ?? []), ...this.gone];
    const { log, silences, markers, findings } = this;
    return { standings, incidents: log.all, silences: silences.all, markers: markers.all, findings: findings.told };
  }

  /** Sentences on what keeps rules from watching all that they name. */
  get warnings(): string[] {
    const of = ({ config }: Evaluator): string => `The alert ${show(config.name)}`;
    return [
      ...warningsOf(this.settings),
      ...Array.from(this.evaluators.faults, ([evaluator, fault]) => `${of(evaluator)} cannot be judged: ${fault}`),
      ...this.evaluators.all
        .filter(({ hasOverflow }) => hasOverflow)
        .map(
          (evaluator) =>
            `${of(evaluator)} does not see every slice: the latest events have some past maxSlices, or its own limit.`,
        ),
    ];
  }

  /** Works out where each rule stands, and returns what people are to be told. It awaits `pause` wherever the model may change. */
  async review(model: ModelReader, occasion: Occasion, pause: YieldLock): Promise<Notification[]> {
    const { name, now, times } = model;
    const started = Math.min(now, this.started ?? now);
    this.started = started;
    const judgements = await this.evaluate(model, occasion, pause).catch((error: unknown) => {
      this.evaluators.forget();
      throw error;
    });
    // Labels that come first are usual at the very start.
    const mayTell = model.lastHeard !== null || now - started > this.settings.quietAfter;
    const isHeard = occasion.isHeard && mayTell && this.trackers.length > 0 && !this.silences.holds(now, FINDINGS);
    const findings = isHeard ? await this.findings.take(model).catch(() => []) : [];

    const before = this.records.standings;
    const notifications = withdrawals(name, this.gone, now);
    for (const rule of this.gone.splice(0)) this.log.close(rule.name);
    for (const tracker of this.trackers) {
      const { evaluator } = tracker;
      const judgement = evaluator && judgements.get(evaluator);
      if (judgement) tracker.take(judgement, now);
      notifications.push(...tracker.review(model, started, evaluator && this.evaluators.faults.get(evaluator)));
    }
    for (const each of [this.log, this.markers]) each.forgetBefore(times.keptFrom);
    if (!isDeepStrictEqual(before, this.records.standings)) this.onChange();
    const told = findings.map((notice) =>
      notificationOn(name, unjudged(FINDINGS, "", notice.message, now), now, { notice }),
    );
    return [...notifications, ...told];
  }

  /** The changes that the model may forget, once the records have been saved. */
  takeJudged(): Change[] {
    return this.evaluators.isReading ? [] : this.queue.take();
  }

  /** What each rule fired for on a listed window. A learned rule fires on all the windows of an incident. */
  firingOn(window: Bounds): (Subject & { rule: string })[] {
    const { withLimits, learned } = this.evaluators;
    return [
      ...withLimits.flatMap((each) => each.firingOn(window).map((subject) => ({ ...subject, rule: each.config.name }))),
      ...(learned.length > 0 ? this.firingDuring(window) : []).filter(({ rule }) =>
        learned.some(({ config }) => config.name === rule),
      ),
    ];
  }

  /** The incidents of any stretch of time. */
  firingDuring({ start, end }: Bounds): Incident[] {
    return this.log.all.filter(
      (each) => !each.withdrawn && onsetOf(each) < end && (each.end ?? each.lastFailed) > start,
    );
  }

  /** What gives a figure's usual band over a span, if a learned rule watches it. */
  bandsOf(subject: Pick<Subject, "metric" | "slice">): ReturnType<LearnedEvaluator["bandsOf"]> {
    return this.evaluators.learned.map((each) => each.bandsOf(subject)).find(Boolean);
  }

  /** Every figure that fires, also on a backfill alone, the worst of each rule first. `onset` is when its incident began. */
  failures(): (AlertItem & { rule: string; onset: number })[] {
    return this.trackers.flatMap(({ config: { name: rule }, evaluator, state }) => {
      const onsets = new Map(
        this.log.of(rule).flatMap((each) => (each.end === null ? [[identity(each), onsetOf(each)]] : [])),
      );
      return (
        (evaluator &&
          state?.firing.map((item) => ({ ...item, rule, onset: onsets.get(identity(item)) ?? item.since }))) ??
        []
      );
    });
  }

  private async evaluate(
    model: ModelReader,
    { hasChanged, isUrgent }: Occasion,
    pause: YieldLock,
  ): Promise<Map<Evaluator, Judgement>> {
    const { evaluators, queue, trackers } = this;
    const review = reviewOf(
      model,
      pause,
      (rule) => trackers.find(({ config }) => config.name === rule)?.incidents ?? [],
    );
    const batch = queue.next(model, !isUrgent);
    const due = [...this.resumed, ...(batch?.due ?? [])];
    const clockVersion = evaluators.withLimits.map((each) => each.clockVersion(model)).join();
    const isStale = hasChanged || due.length > 0 || clockVersion !== this.clockVersion;
    const found = isStale ? await evaluators.judgeWindows(review, due) : new Map<Evaluator, Judgement>();
    if (batch) {
      const deadline = performance.now() + MAX_READING;
      const restarts = this.markers.restartsBy(model.now);
      const isOverdue = (): boolean => performance.now() > deadline;
      for (const each of await evaluators.judgeHours(review, batch.fresh, restarts, isOverdue)) found.set(...each);
      queue.noteJudged(batch);
      if (batch.fresh.some(({ liveKinds }) => liveKinds)) this.findings.noteLiveChange();
    }
    [this.resumed, this.clockVersion, this.hasMore] = [[], clockVersion, !batch?.isLast || evaluators.isReading];
    return found;
  }
}
