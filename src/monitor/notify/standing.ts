// Where a rule stands, and what people have been told of it.

import type { Alert, AlertStatus, FailingKey } from "../../stream/alerts/alert.js";

/** What fires: one figure, of one slice or of all events. */
export interface Subject {
  /** What the rule's `*` stands for, or "". */
  key: string;
  /** Its path in the slice's own report. */
  metric: string;
  /** The slice's value for each field. */
  slice?: Record<string, string>;
  /** For a difference: the challenger that it is with. */
  challenger?: string;
}

/** A figure against its limit, in some stretch of time. */
export interface Measure {
  value: number;
  limit: number;
  start: number;
  end: number;
}

/** What a review finds of one rule. */
export interface Outcome {
  alert: Alert;
  /** Why data is insufficient. */
  reason?: string;
  /** In the order of `alert.failing`. */
  firing: { subject: Subject; measure: Measure; isBackfill: boolean }[];
  /** What shows that keys have recovered. */
  recoveries: ReadonlyMap<string, Measure>;
}

/** Since when something has had its status, and whether it fires on a backfill's windows alone, so that nobody was paged. */
interface Since {
  since: number;
  backfilled?: boolean;
}

/** What must outlast a restart of where a rule stands. The rest is worked out again from the cells. */
export interface Standing extends Since {
  name: string;
  status: AlertStatus;
  firing: (Subject & Since)[];
}

/** Where one rule stands, as the routes give it. */
export interface AlertState extends Alert, Since {
  name: string;
  reason?: string;
  failing?: (FailingKey & Since)[];
}

/** Something that people are told fires, or no longer does. One that has cleared has a measure only if it recovered. */
export type Incident = Subject & Partial<Measure> & { since: number };

/** What has changed of one rule. */
export interface AlertChange {
  alert: AlertState & { previous: AlertStatus };
  fired: Incident[];
  cleared: Incident[];
  /** True when the rule, or its model, is gone. */
  isWithdrawn?: boolean;
}

/** A rule after a review. */
export interface Progress {
  state: AlertState;
  standing: Standing;
  /** All that people have been told fires. */
  incidents: Incident[];
  change: AlertChange | undefined;
}

/** The status that people have been told of. */
const told = (standing: Standing | undefined): AlertStatus =>
  !standing || standing.backfilled ? "insufficient-data" : standing.status;

const identity = ({ key, metric, slice }: Subject): string => JSON.stringify([key, metric, slice]);

/** A rule's next standing, from its last and what a review has found. */
export function progress(name: string, old: Standing | undefined, outcome: Outcome, now: number): Progress {
  const { alert, reason, recoveries } = outcome;
  const before = new Map(old?.firing.map((each) => [identity(each), each]));
  const wasTold = (subject: Subject): boolean =>
    before.has(identity(subject)) && !before.get(identity(subject))?.backfilled;
  const marks = outcome.firing.map(
    ({ subject, isBackfill }): Since => ({
      since: before.get(identity(subject))?.since ?? now,
      backfilled: (isBackfill && !wasTold(subject)) || undefined,
    }),
  );
  const incidents = outcome.firing.flatMap(({ subject, measure }, k) =>
    marks[k].backfilled ? [] : [{ ...subject, ...measure, since: marks[k].since }],
  );
  const own: Since = {
    since: old?.status === alert.status ? old.since : now,
    backfilled: (marks.length > 0 && incidents.length === 0) || undefined,
  };
  const firing = outcome.firing.map(({ subject }, k) => ({ ...subject, ...marks[k] }));
  const standing = { name, status: alert.status, ...own, firing: firing.sort((a, b) => (a.key < b.key ? -1 : 1)) };
  const state = {
    name,
    ...alert,
    failing: alert.failing?.map((each, k) => ({ ...each, ...marks[k] })),
    ...own,
    reason,
  };

  const stillFiring = new Set(firing.map(identity));
  const fired = incidents.filter((each) => !wasTold(each));
  const cleared = (old?.firing ?? [])
    .filter((each) => wasTold(each) && !stillFiring.has(identity(each)))
    .map((each) => ({ ...each, ...recoveries.get(each.key) }));
  const [status, previous] = [told(standing), told(old)];
  const isNews = fired.length + cleared.length > 0 || (status !== previous && !own.backfilled);
  return {
    state,
    standing,
    incidents,
    change: isNews ? { alert: { ...state, status, previous }, fired, cleared } : undefined,
  };
}

/** An outcome that says only why a rule has not been judged. */
export function unjudged(metric: string, reason: string): Outcome {
  const unknown = { value: NaN, lower: NaN, upper: NaN, limit: NaN, streak: 0 };
  return { alert: { status: "insufficient-data", metric, ...unknown }, reason, firing: [], recoveries: new Map() };
}

/** The changes that take back what was told of rules that are gone. */
export function withdrawals(standings: readonly Standing[], now: number): AlertChange[] {
  return standings.flatMap((old) => {
    const outcome = unjudged(old.firing[0]?.metric ?? "", "The rule, or its model, has been removed.");
    const { change } = progress(old.name, old, outcome, now);
    return change && change.cleared.length > 0 ? [{ ...change, isWithdrawn: true }] : [];
  });
}
