import { parsePath } from "../../base/path.js";
import type { Alert, AlertStatus } from "../../stream/alerts/alert.js";
import { alertTest, type Verdict } from "../../stream/alerts/significance.js";
import { type Bounds, windowKey } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config.js";
import type { Model } from "../ingest/model.js";
import type { Listed } from "../ingest/window-list.js";
import { pastWindows } from "../query/scope.js";
import { readWindow, type WindowRecord } from "../query/windows.js";
import { pace } from "../turns.js";

/** A later window clears an alert only once this share as many of its labels are in, or it could just be early. */
const COMPARABLE_COVERAGE = 0.8;

/** What must outlast a restart of where a rule stands. The rest is worked out again from the cells. */
export interface Standing {
  name: string;
  status: AlertStatus;
  /** When it took this status. */
  since: number;
  /** True while it fires on a backfill's windows alone, so that nobody has been paged. */
  backfilled?: boolean;
}

/** Where one rule stands. */
export interface AlertState extends Alert, Standing {}

/** An alert's change of status. */
export interface AlertChange extends AlertState {
  previous: AlertStatus;
}

/** One window, judged by every rule. */
interface Judged {
  window: Listed;
  verdicts: Verdict[];
  /** The share of its predictions that have a label. */
  coverage: number;
}

/** How many windows in a row have failed a rule, up to and with each. */
function streaksOf(judged: readonly Judged[], k: number): number[] {
  let streak = 0;
  return judged.map(({ verdicts }) => {
    streak = verdicts[k].failed ? streak + 1 : 0;
    return streak;
  });
}

/** The status that people have been told of. */
const told = (standing: Standing | undefined): AlertStatus =>
  !standing || standing.backfilled ? "insufficient-data" : standing.status;

/** Judges a model's closed windows by its rules. */
export class Judge {
  /** Where each rule stood at the last review. */
  alerts: AlertState[] = [];
  private judged: Judged[] = [];
  private readonly cache = new WeakMap<Listed, Judged>();
  private readonly rules: { keys: string[]; test: (report: unknown) => Verdict }[];

  constructor(
    private readonly settings: ModelSettings,
    public standings: Standing[],
  ) {
    this.rules = settings.alerts.map(({ rule }) => ({ keys: parsePath(rule.metric) ?? [], test: alertTest(rule) }));
  }

  /** Works out where each rule stands. Returns the changes that people are to be told of. */
  async review(model: Model, now: number): Promise<AlertChange[]> {
    const judged: Judged[] = [];
    for (const window of this.rules.length > 0 ? pastWindows(model, now) : [])
      judged.push(this.cache.get(window) ?? (await this.judge(model, window, now)));
    this.judged = judged;

    const before = new Map(this.standings.map((standing) => [standing.name, standing]));
    this.alerts = this.settings.alerts.map(({ name }, k) => {
      const { alert, window } = this.standing(k);
      const old = before.get(name);
      const backfilled = alert.status === "firing" && told(old) !== "firing" && window?.backfilled;
      return {
        name,
        ...alert,
        since: old?.status === alert.status ? old.since : now,
        backfilled: backfilled || undefined,
      };
    });
    this.standings = this.alerts.map(({ name, status, since, backfilled }) => ({ name, status, since, backfilled }));
    return this.alerts
      .map((alert) => ({ ...alert, previous: told(before.get(alert.name)) }))
      .filter(({ status, previous, backfilled }) => status !== previous && !backfilled);
  }

  /** What gives the names of the rules that fired on a window, as of the last review. */
  firingOn(): (window: Bounds) => string[] {
    const { alerts } = this.settings;
    const streaks = alerts.map((_, k) => streaksOf(this.judged, k));
    const places = new Map(this.judged.map(({ window }, i) => [windowKey(window), i]));
    return (window) => {
      const i = places.get(windowKey(window)) ?? -1;
      return alerts.filter(({ rule }, k) => streaks[k][i] >= (rule.consecutive ?? 1)).map(({ name }) => name);
    };
  }

  private async judge(model: Model, window: Listed, now: number): Promise<Judged> {
    const withSlices = this.rules.some(({ keys }) => keys[0] === "slices" || keys[0] === "overflow");
    const { report, coverage, settled } = (await readWindow(model, window, now, {
      withSlices,
      withWaiting: false,
    })) as WindowRecord;
    const verdicts = this.rules.map(({ keys, test }) =>
      settled === false && keys.at(-1) !== "recall" ? { ...test(report), failed: undefined } : test(report),
    );
    const judged = { window, verdicts, coverage: coverage.labelled / coverage.predictions };
    this.cache.set(window, judged);
    await pace();
    return judged;
  }

  /** By the latest window that fired, unless a later one has cleared it; else by the latest that could be judged. */
  private standing(k: number): { alert: Alert; window?: Listed } {
    const { judged } = this;
    const { metric, below, above, consecutive = 1 } = this.settings.alerts[k].rule;
    const streaks = streaksOf(judged, k);
    const fired = streaks.findLastIndex((streak) => streak >= consecutive);
    const clears = ({ verdicts, coverage }: Judged): boolean =>
      verdicts[k].failed === false && coverage >= COMPARABLE_COVERAGE * judged[fired].coverage;
    const firing = fired >= 0 && !judged.slice(fired + 1).some(clears);
    const at = firing ? fired : judged.findLastIndex(({ verdicts }) => verdicts[k].failed !== undefined);
    if (at < 0) {
      const unknown = { value: NaN, lower: NaN, upper: NaN, limit: below ?? above ?? NaN };
      return { alert: { status: "insufficient-data", metric, ...unknown, streak: 0 } };
    }
    const { window, verdicts } = judged[at];
    const { failed: _, ...verdict } = verdicts[k];
    const { start, end, revision } = window;
    return {
      alert: { status: firing ? "firing" : "ok", metric, ...verdict, streak: streaks[at], start, end, revision },
      window,
    };
  }
}
