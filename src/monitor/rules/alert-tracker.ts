import { digest } from "../../accumulators/shared/digest.js";
import type { MonitorRule } from "../config/rules.js";
import type { ModelReader } from "../query/model-reader.js";
import type { AlertState, Hold, Notification, ToldState } from "./alert-state.js";
import { notificationOn, QUIET, transition } from "./alert-state.js";
import { Blindness, type BlindState } from "./blindness.js";
import type { Evaluator } from "./evaluators.js";
import { foundState, isExplained, pastNotifications } from "./found-state.js";
import { type FoundIncident, type Incident, identity } from "./incident.js";
import type { IncidentLog } from "./incident-log.js";
import type { Judgement } from "./judgement.js";
import { quietIncidents, quietState } from "./quiet.js";
import type { Silences } from "./silences.js";

const READING = "It is still reading the model's history.";

/** What the catalog keeps of a rule, beside its incidents. The rest is worked out again from the cells. */
export interface StoredAlert extends ToldState, BlindState {
  /** Of the rule, so that one which has changed under its name starts afresh. */
  digest?: string;
  /** The start of the hour that its status rests on, if that is older than the listed windows. */
  restsOn?: number;
}

/** What the trackers of one model share. */
export interface TrackerContext {
  log: IncidentLog;
  silences: Silences;
}

/** Follows one rule from its judgements to what people are told. */
export class AlertTracker {
  /** Where it stood at the last review. */
  state: AlertState | undefined;
  private readonly digest: string;
  private readonly blindness: Blindness | undefined;
  /** Whether it has yet to judge events that were there before it. Incidents that had ended by then page nobody. */
  private isNew: boolean;
  private found: AlertState | undefined;
  private explained = new Set<string>();
  private past: FoundIncident[] = [];
  private restsOn: number | undefined;

  constructor(
    readonly config: MonitorRule,
    readonly evaluator: Evaluator | undefined,
    public stored: StoredAlert | undefined,
    hasEvents: boolean,
    private readonly context: TrackerContext,
  ) {
    this.digest = digest(JSON.stringify({ ...config, labels: undefined }));
    this.isNew = hasEvents && stored?.digest !== this.digest;
    const { hadFigure, blindSince, isBlind, restsOn } = stored ?? {};
    if (evaluator?.view.series === "quality")
      this.blindness = new Blindness(evaluator.latestFigure, this.isNew ? {} : { hadFigure, blindSince, isBlind });
    this.restsOn = restsOn;
  }

  /** Those that its evaluator may carry on from. */
  get incidents(): Incident[] {
    return this.isNew ? [] : this.context.log.of(this.config.name);
  }

  /** Takes what its evaluator has found. */
  take(judgement: Judgement, now: number): void {
    const { config, isNew } = this;
    const { log } = this.context;
    if (!config.rule) return;
    const { incidents, past } = log.update(
      config.name,
      isNew ? { ...judgement, covers: () => false } : judgement,
      isNew,
    );
    const wholes = config.learned?.fields.length ? log.of(config.name).filter(({ slice }) => !slice) : [];
    this.explained = new Set(incidents.filter((each) => each.end === null && isExplained(each, wholes)).map(identity));
    this.past.push(...past.filter((each) => !isExplained(each, wholes)));
    this.found = foundState(config, { ...judgement, incidents }, now);
    const shown = judgement.otherwise?.window;
    this.restsOn = shown?.steps === undefined ? undefined : shown.start;
    this.isNew = false;
  }

  /** Works out where it stands now, and returns what people are to be told. `fault` is why it could not be judged. */
  review(model: ModelReader, started: number, fault: string | undefined): Notification[] {
    const { name, now } = model;
    const { config, blindness } = this;
    const { silences } = this.context;
    const found = { ...this.foundNow(model, started, fault), since: now, labels: config.labels };
    const isJudged = found.status === "ok" || found.status === "firing";
    const why = this.found && blindness?.why(model, isJudged, started);
    if (why)
      Object.assign(found, {
        status: found.status === "firing" ? "firing" : "insufficient-data",
        reason: why,
        blind: true,
      });
    found.firing = found.firing.map((item) => ({ ...item, since: now }));

    const holdOn: Hold = (item) =>
      silences.holds(now, config.name, item.key)
        ? "silenced"
        : this.explained.has(identity(item))
          ? "explained"
          : undefined;
    const { state, told, notification } = transition(name, this.stored, found, holdOn);
    const past = this.past.splice(0).filter(({ key }) => !silences.holds(now, config.name, key));
    const isBlindNews = this.found && !(why && silences.holds(now, config.name)) && blindness?.isNews(!!why, now);
    this.state = state;
    this.stored = {
      ...told,
      ...blindness?.state,
      digest: this.isNew ? this.stored?.digest : this.digest,
      restsOn: this.restsOn,
    };
    return [
      ...(notification ? [notification] : []),
      ...pastNotifications(name, state, past, now),
      ...(why && isBlindNews ? [notificationOn(name, state, now, { notice: { code: "blind", message: why } })] : []),
    ];
  }

  /** A fault is no recovery, so a rule keeps what it had until it is judged again. */
  private foundNow(model: ModelReader, started: number, fault = READING): AlertState {
    const { config, stored } = this;
    const { log } = this.context;
    if (config.rule) {
      const incidents = this.found ? [] : log.of(config.name);
      const kept = { incidents, covers: () => false, otherwise: undefined, streakOf: () => 1, reason: fault };
      return this.found ?? foundState(config, kept, model.now);
    }
    const state = quietState(config.name, model, started, stored?.firing[0]?.metric === QUIET);
    log.update(config.name, { incidents: quietIncidents(state), covers: () => false });
    this.isNew = false;
    return state;
  }
}
