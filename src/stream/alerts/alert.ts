import { type AlertRule, alertTest, type Verdict } from "./significance.js";

/** How many windows' verdicts are kept, for revisions and runs of failures. */
const HISTORY = 10_000;

/** `firing` when the evidence passes the false alarm rate; `insufficient-data` when nothing could have. */
export type AlertStatus = "firing" | "ok" | "insufficient-data";

/** The judgement of one report or window. */
export interface Alert extends Omit<Verdict, "failed"> {
  status: AlertStatus;
  metric: string;
  /** How many judgements in a row have failed, up to and with this one. */
  streak: number;
  /** The window's, where one was judged. */
  start?: number;
  end?: number;
  revision?: number;
}

/** Each judged window's end and start, and whether it failed, in order. */
export type AlertHistory = [end: number, start: number, failed: boolean][];

/** Judges reports by a rule. A window that comes again takes the place of its earlier verdict. */
export class AlertJudge {
  private readonly test: (report: unknown) => Verdict;

  constructor(
    private readonly rule: AlertRule,
    private readonly history: AlertHistory = [],
  ) {
    this.test = alertTest(rule);
  }

  judge(report: unknown, window?: { start: number; end: number; revision?: number }): Alert {
    const { failed, ...verdict } = this.test(report);
    const { history } = this;
    const { consecutive = 1, metric } = this.rule;
    const end = window?.end ?? (history.at(-1)?.[0] ?? 0) + 1;
    const start = window?.start ?? end;
    const at = history.findLastIndex((entry) => entry[0] < end || (entry[0] === end && entry[1] < start)) + 1;
    const again = history[at]?.[0] === end && history[at][1] === start;
    history.splice(at, +again, [end, start, failed === true]);
    let streak = 0;
    while (history[at - streak]?.[2]) streak++;
    if (history.length > HISTORY + consecutive) history.shift();

    const judged = streak >= consecutive ? "firing" : "ok";
    const bounds = window && { start, end, revision: window.revision ?? 0 };
    return { status: failed === undefined ? "insufficient-data" : judged, metric, ...verdict, streak, ...bounds };
  }

  /** What to give the constructor to carry on from here. */
  state(): AlertHistory {
    return [...this.history];
  }
}
