import { codeOf, messageOf, show } from "../../base/errors.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import { warningsOf } from "../config/config.js";
import type { YieldLock } from "../lock.js";
import type { ListedWindow, ModelReader } from "../query/model-reader.js";
import type { SpanReader } from "../query/span-reader.js";
import type { AlertState, Incident, Notification, StoredAlert } from "./alert-state.js";
import { QUIET, storedAlert, transition, unjudged, withdrawals } from "./alert-state.js";
import { quietState } from "./quiet.js";
import { RuleEvaluator } from "./rule-evaluator.js";

/** An incident that fires. `onset` is the start of the first window that failed. */
export type Failure = Incident &
  Required<Pick<Incident, "value" | "limit" | "start" | "end">> & { rule: string; onset: number };

/** Judges a model's closed windows by its rules. */
export class RuleManager {
  /** Where each rule stood at the last review. */
  alerts: AlertState[] = [];
  private readonly evaluators: RuleEvaluator[];
  /** The rules that the last review could not judge, with the cause. */
  private readonly faults = new Map<RuleEvaluator, string>();
  private referenceVersion = "";
  private started: number | undefined;

  constructor(
    private readonly settings: ModelSettings,
    public stored: StoredAlert[],
  ) {
    this.evaluators = settings.alerts.flatMap((alert) => (alert.rule ? [new RuleEvaluator(alert, settings)] : []));
  }

  /** Whether time alone can change a status, as it does for a quiet rule or a reference that fills. */
  get followsClock(): boolean {
    const { alerts, reference = {} } = this.settings;
    return this.evaluators.length < alerts.length || (alerts.length > 0 && "from" in reference);
  }

  /** Sentences on what keeps rules from watching all that they name. */
  get warnings(): string[] {
    const of = ({ config }: RuleEvaluator): string => `The alert ${show(config.name)}`;
    return [
      ...warningsOf(this.settings),
      ...Array.from(this.faults, ([evaluator, fault]) => `${of(evaluator)} cannot be judged: ${fault}`),
      ...this.evaluators
        .filter(({ hasOverflow }) => hasOverflow)
        .map((evaluator) => `${of(evaluator)} does not see the slices past maxSlices, and the latest window has some.`),
    ];
  }

  /**
   * Works out where each rule stands, and returns what people are to be told. It awaits `pause` wherever the model may
   * change meanwhile. Without `hasChanged`, the windows are as they were at the last review.
   */
  async review(model: ModelReader, hasChanged: boolean, pause: YieldLock): Promise<Notification[]> {
    const { now } = model;
    const isStale = this.evaluators.length > 0 && (hasChanged || model.referenceVersion !== this.referenceVersion);
    const found = isStale ? await this.evaluate(model, pause).catch(this.startOver) : new Map<string, AlertState>();
    const started = Math.min(now, this.started ?? now);
    this.started = started;

    const before = new Map(this.stored.map((alert) => [alert.name, alert]));
    const next = this.settings.alerts.map(({ name, rule }, k): ReturnType<typeof transition> => {
      const old = before.get(name);
      before.delete(name);
      const state = rule ? found.get(name) : quietState(name, model, started, old?.firing[0]?.metric === QUIET);
      return state ? transition(model.name, old, state) : { state: this.alerts[k] };
    });
    this.alerts = next.map(({ state }) => state);
    this.stored = this.alerts.map(storedAlert);
    return [
      ...withdrawals(model.name, before.values(), now),
      ...next.flatMap(({ notification }) => notification ?? []),
    ];
  }

  /** What each rule fired for on a window. */
  firingOn(window: Bounds): (Incident & { rule: string })[] {
    return this.evaluators.flatMap((each) =>
      each.firingOn(window).map((incident) => ({ ...incident, rule: each.config.name })),
    );
  }

  /** Every figure that fires, also on a backfill alone, the worst of each rule first. */
  failures(): Failure[] {
    return this.evaluators.flatMap(({ config: { name }, engine }) =>
      (this.alerts.find((alert) => alert.name === name)?.firing ?? []).map((incident) => {
        const { key, since, backfilled, start } = incident;
        const onset = engine.timeline.runStart(key, backfilled ? Infinity : since) ?? start;
        return { ...incident, rule: name, onset } as Failure;
      }),
    );
  }

  /** It goes a window at a time through all the rules, so that those with one view read each window once. */
  private async evaluate(model: ModelReader, pause: YieldLock): Promise<Map<string, AlertState>> {
    const { evaluators, faults } = this;
    const { pastWindows: windows, referenceVersion, now } = model;
    this.referenceVersion = referenceVersion;
    const readers = await this.readersOf(model);
    const stale: Set<ListedWindow>[] = [];
    for (const [k, each] of evaluators.entries())
      stale.push(await each.begin(windows, referenceVersion, readers[k], pause));
    const reach = Math.max(...evaluators.map((each) => each.reach));
    faults.clear();
    for (const [at, window] of windows.entries()) {
      for (const [k, each] of evaluators.entries()) {
        if (!stale[k].has(window)) continue;
        await this.attempt(each, () => each.judge(windows, at, readers[k]));
        await pause();
      }
      for (const reader of new Set(readers)) reader.forgetUntil(reader.before(window, reach));
    }
    const found = new Map<string, AlertState>();
    for (const [k, each] of evaluators.entries()) {
      const { name, rule } = each.config;
      await this.attempt(each, async () => {
        await each.seekRecoveries(windows, readers[k], pause);
        found.set(name, each.state(windows, readers[k], now));
      });
      // A fault is no recovery, so a rule that has been judged before keeps what it had.
      const fault = faults.get(each);
      if (fault !== undefined && this.alerts.length === 0) found.set(name, unjudged(name, rule.metric, fault, now));
    }
    return found;
  }

  /** A review that is cut short may have judged a window, and not yet the later ones that look back at it. */
  private readonly startOver = (error: unknown): never => {
    for (const evaluator of this.evaluators) evaluator.forget();
    throw error;
  };

  /** Does some of a rule's work, unless it has failed in this review. One rule's fault stops no other. */
  private async attempt(evaluator: RuleEvaluator, work: () => Promise<void>): Promise<void> {
    try {
      if (!this.faults.has(evaluator)) await work();
    } catch (error) {
      // The model has stopped, has been deleted, or cannot be read just now.
      if (["damaged", "not-found", "unavailable", "rebuilding"].includes(codeOf(error) ?? "")) throw error;
      this.faults.set(evaluator, messageOf(error));
      evaluator.forget();
    }
  }

  /** What each rule reads. */
  private async readersOf(model: ModelReader): Promise<SpanReader[]> {
    const byView = new Map<string, SpanReader>();
    const readers: SpanReader[] = [];
    for (const { view } of this.evaluators) {
      const reader = byView.get(JSON.stringify(view)) ?? (await model.spans(view));
      byView.set(JSON.stringify(view), reader);
      readers.push(reader);
    }
    return readers;
  }
}
