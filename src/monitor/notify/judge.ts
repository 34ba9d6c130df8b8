import { messageOf, show } from "../../base/errors.js";
import type { Bounds } from "../../stream/windows/window.js";
import { warningsOf } from "../config/config.js";
import type { Model } from "../ingest/model.js";
import type { Listed } from "../ingest/window-list.js";
import type { ModelReference } from "../query/reference.js";
import { pastWindows } from "../query/scope.js";
import { DamageError } from "../storage/checksum.js";
import { pace } from "../turns.js";
import { Evidence } from "./evidence.js";
import { FigureWatch } from "./figure-watch.js";
import { QUIET, quietOutcome } from "./quiet.js";
import {
  type AlertChange,
  type AlertState,
  type Incident,
  type Measure,
  type Outcome,
  progress,
  type Standing,
  type Subject,
  unjudged,
  withdrawals,
} from "./standing.js";

/** A figure that fires. `onset` is the start of the first window that failed. */
export interface Failure extends Subject, Measure {
  rule: string;
  onset: number;
  isBackfill: boolean;
}

/** Judges a model's closed windows by its rules. */
export class Judge {
  /** Where each rule stood at the last review. */
  alerts: AlertState[] = [];
  /** What people have been told fires, by rule. */
  incidents = new Map<string, Incident[]>();
  private readonly watches: FigureWatch[];
  private readonly outcomes = new Map<string, Outcome>();
  /** The rules that the last review could not judge, with the cause. */
  private readonly faults = new Map<FigureWatch, string>();
  private referenceVersion = "";
  private started: number | undefined;

  constructor(
    private readonly model: Model,
    public standings: Standing[],
    private readonly reference?: ModelReference,
  ) {
    const { settings } = model;
    this.watches = settings.alerts.flatMap((alert) => (alert.rule ? [new FigureWatch(alert, settings)] : []));
  }

  /** Whether time alone may have changed a status since the last review. */
  isDue(now: number): boolean {
    return this.watches.length < this.model.settings.alerts.length || this.isReferenceNew(now);
  }

  /** Sentences on what keeps rules from watching all that they name. */
  get warnings(): string[] {
    const of = ({ config }: FigureWatch): string => `The alert ${show(config.name)}`;
    return [
      ...warningsOf(this.model.settings),
      ...Array.from(this.faults, ([watch, fault]) => `${of(watch)} cannot be judged: ${fault}`),
      ...this.watches
        .filter(({ hasOverflow }) => hasOverflow)
        .map((watch) => `${of(watch)} does not see the slices past maxSlices, and the latest window has some.`),
    ];
  }

  /**
   * Works out where each rule stands, and returns the changes that people are to be told of. It yields wherever the
   * model may be let go for a while. Without `hasChanged`, the windows are as they were at the last review.
   */
  async *review(now: number, hasChanged = true): AsyncGenerator<void, AlertChange[]> {
    const { model } = this;
    if (this.watches.length > 0 && (hasChanged || this.isReferenceNew(now))) yield* this.judgeWindows(now);
    const started = Math.min(now, this.started ?? now);
    this.started = started;

    const before = new Map(this.standings.map((standing) => [standing.name, standing]));
    const all = model.settings.alerts.map(({ name }) => {
      const old = before.get(name);
      before.delete(name);
      const wasQuiet = old?.firing[0]?.metric === QUIET;
      return progress(name, old, this.outcomes.get(name) ?? quietOutcome(model, now, started, wasQuiet), now);
    });
    this.alerts = all.map(({ state }) => state);
    this.standings = all.map(({ standing }) => standing);
    this.incidents = new Map(all.map(({ state, incidents }) => [state.name, incidents]));
    return [...withdrawals([...before.values()], now), ...all.flatMap(({ change }) => change ?? [])];
  }

  /** What each rule fired for on a window. */
  firingOn(window: Bounds): (Subject & { rule: string })[] {
    return this.watches.flatMap((watch) =>
      watch.subjectsOn(window).map((each) => ({ ...each, rule: watch.config.name })),
    );
  }

  /** Every figure that fires, also on a backfill alone, the worst of each rule first. */
  failures(): Failure[] {
    return this.watches.flatMap(({ config: { name }, engine }) => {
      const told = new Map(this.incidents.get(name)?.map(({ key, since }) => [key, since]));
      return (this.outcomes.get(name)?.firing ?? []).map(({ subject, measure }) => ({
        rule: name,
        ...subject,
        ...measure,
        onset: engine.timeline.runStart(subject.key, told.get(subject.key) ?? Infinity) ?? measure.start,
        isBackfill: !told.has(subject.key),
      }));
    });
  }

  private isReferenceNew(now: number): boolean {
    return (
      this.watches.length > 0 && this.reference !== undefined && this.reference.version(now) !== this.referenceVersion
    );
  }

  /** It goes a window at a time through all the rules, so that those with one view read each window once. */
  private async *judgeWindows(now: number): AsyncGenerator<void> {
    const { watches, faults } = this;
    const windows = pastWindows(this.model, now);
    const version = this.reference?.version(now) ?? "";
    this.referenceVersion = version;
    const evidences = await this.evidences(now);
    const stale: Set<Listed>[] = [];
    for (const [k, watch] of watches.entries()) stale.push(yield* watch.begin(windows, version, evidences[k]));
    const reach = Math.max(...watches.map((watch) => watch.reach));
    faults.clear();
    for (const [at, window] of windows.entries()) {
      for (const [k, watch] of watches.entries()) {
        if (!stale[k].has(window) || faults.has(watch)) continue;
        await watch.judge(windows, at, evidences[k]).catch((error: unknown) => this.noteFault(watch, error));
        await pace();
        yield;
      }
      for (const evidence of new Set(evidences)) evidence.forgetUntil(window.end - reach);
    }
    for (const [k, watch] of watches.entries()) yield* this.conclude(watch, windows, evidences[k]);
  }

  private async *conclude(watch: FigureWatch, windows: readonly Listed[], evidence: Evidence): AsyncGenerator<void> {
    const { name, rule } = watch.config;
    try {
      if (!this.faults.has(watch)) {
        yield* watch.seekRecoveries(windows, evidence);
        this.outcomes.set(name, watch.outcome(windows, evidence));
      }
    } catch (error) {
      this.noteFault(watch, error);
    }
    // A fault is no recovery, so a rule that has been judged before keeps what it had.
    if (!this.outcomes.has(name)) this.outcomes.set(name, unjudged(rule.metric, this.faults.get(watch) ?? ""));
  }

  /** One rule's fault stops no other. */
  private noteFault(watch: FigureWatch, error: unknown): void {
    if (error instanceof DamageError) throw error;
    this.faults.set(watch, messageOf(error));
    watch.forget();
  }

  /** What each rule reads. */
  private async evidences(now: number): Promise<Evidence[]> {
    const byView = new Map<string, Evidence>();
    const evidences: Evidence[] = [];
    for (const { view } of this.watches) {
      const key = JSON.stringify(view);
      const references =
        view.series === "traffic" ? await this.reference?.for({ by: view.by }, view.withSlices, now) : undefined;
      const evidence = byView.get(key) ?? new Evidence(this.model, view, references);
      byView.set(key, evidence);
      evidences.push(evidence);
    }
    return evidences;
  }
}
