import { overallReport, type Report } from "../../accumulators/report.js";
import type { Alert } from "../../stream/alerts/alert.js";
import { alertTest, type Verdict } from "../../stream/alerts/significance.js";
import type { WindowInfo } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config.js";
import type { Traffic } from "./observations.js";

/** A later window clears an alert only once this share as many of its labels are in, or it could just be early. */
const COMPARABLE_COVERAGE = 0.8;

/** One window as the monitor reports it. It is `partial` while it is open, or waits for a shard. */
export interface WindowRecord extends WindowInfo {
  report: Report;
  traffic: Traffic;
  /** For a window that shards have sent parts of. */
  shards?: string[];
  missing?: string[];
  complete?: boolean;
}

/** Where one rule stands. */
export interface AlertState extends Alert {
  name: string;
  /** When it took this status. */
  since: number;
}

/** `WindowLog` as JSON data. */
export interface WindowLogState {
  records: WindowRecord[];
  alerts: AlertState[];
}

const coverageOf = ({ report, traffic }: WindowRecord): number =>
  Math.min(1, overallReport(report).count / traffic.count);

/** A model's closed windows, and the alerts that follow from them. */
export class WindowLog {
  /** By end, then start. */
  readonly records: WindowRecord[];
  alerts: AlertState[];
  private readonly tests: ((report: unknown) => Verdict)[];
  private readonly verdicts = new WeakMap<WindowRecord, Verdict[]>();

  constructor(
    private readonly settings: ModelSettings,
    state: WindowLogState = { records: [], alerts: [] },
  ) {
    this.records = state.records;
    this.alerts = state.alerts;
    this.tests = settings.alerts.map(({ rule }) => alertTest(rule));
  }

  find({ start, end }: { start: number; end: number }): WindowRecord | undefined {
    return this.records.findLast((record) => record.start === start && record.end === end);
  }

  /** Adds a window, or puts a revision in its place. */
  put(record: WindowRecord): void {
    const { records } = this;
    const at =
      records.findLastIndex(({ start, end }) => end < record.end || (end === record.end && start < record.start)) + 1;
    const isRevision = records[at]?.start === record.start && records[at].end === record.end;
    records.splice(at, +isRevision, record);
    const { history, window, alerts } = this.settings;
    // Whatever `history` says, a window is kept while it can be revised, or a rule's run of failures may need it.
    const revisable = Math.ceil(window.retain / window.step) + 1;
    const kept = Math.max(history, revisable, ...alerts.map(({ rule }) => rule.consecutive ?? 1));
    records.splice(0, Math.max(0, records.length - kept));
  }

  /** The names of the rules that fire on each window. */
  firing(): string[][] {
    const { alerts } = this.settings;
    const streaks = alerts.map((_, k) => this.streaks(k));
    return this.records.map((_, i) =>
      alerts.filter(({ rule }, k) => streaks[k][i] >= (rule.consecutive ?? 1)).map(({ name }) => name),
    );
  }

  /** Works out where each rule stands. Returns those whose status changed, with the one that they had. */
  judge(now: number): { alert: AlertState; previous: Alert["status"] }[] {
    const before = new Map(this.alerts.map((alert) => [alert.name, alert]));
    this.alerts = this.settings.alerts.map(({ name }, k) => {
      const alert = this.standing(k);
      const old = before.get(name);
      return { name, ...alert, since: old?.status === alert.status ? old.since : now };
    });
    return this.alerts
      .map((alert) => ({ alert, previous: before.get(alert.name)?.status ?? "insufficient-data" }))
      .filter(({ alert, previous }) => alert.status !== previous);
  }

  state(): WindowLogState {
    return { records: this.records, alerts: this.alerts };
  }

  private verdict(record: WindowRecord, k: number): Verdict {
    const verdicts = this.verdicts.get(record) ?? this.tests.map((test) => test(record.report));
    this.verdicts.set(record, verdicts);
    return verdicts[k];
  }

  private streaks(k: number): number[] {
    let streak = 0;
    return this.records.map((record) => {
      streak = this.verdict(record, k).failed ? streak + 1 : 0;
      return streak;
    });
  }

  /** By the latest window that fired, unless a later one has cleared it; else by the latest that could be judged. */
  private standing(k: number): Alert {
    const { records } = this;
    const { metric, below, above, consecutive = 1 } = this.settings.alerts[k].rule;
    const streaks = this.streaks(k);
    const fired = streaks.findLastIndex((streak) => streak >= consecutive);
    const clears = (record: WindowRecord): boolean =>
      this.verdict(record, k).failed === false &&
      coverageOf(record) >= COMPARABLE_COVERAGE * coverageOf(records[fired]);
    const firing = fired >= 0 && !records.slice(fired + 1).some(clears);
    const at = firing ? fired : records.findLastIndex((record) => this.verdict(record, k).failed !== undefined);
    if (at < 0)
      return {
        status: "insufficient-data",
        metric,
        value: NaN,
        lower: NaN,
        upper: NaN,
        limit: below ?? above ?? NaN,
        streak: 0,
      };
    const { failed: _, ...verdict } = this.verdict(records[at], k);
    const { start, end, revision } = records[at];
    return { status: firing ? "firing" : "ok", metric, ...verdict, streak: streaks[at], start, end, revision };
  }
}
