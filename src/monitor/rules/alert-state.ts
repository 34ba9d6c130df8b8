import type { Alert, AlertStatus, FailingKey } from "../../stream/alerts/alert.js";

// Where a rule stands, and what people are told when that changes.

/** The `metric` of a quiet rule, whose value and limit are milliseconds of silence. */
export const QUIET = "quiet";

/** One figure that fires or has cleared, of one slice or of all events. */
export interface Incident {
  /** What the rule's `*` stands for, or "". */
  key: string;
  /** The figure's path in the slice's own report. */
  metric: string;
  /** The slice's value for each field. */
  slice?: Record<string, string>;
  /** For a difference: the challenger that it is with. */
  challenger?: string;
  since: number;
  /** True while it fires on a backfill's windows alone, so that nobody is paged. */
  backfilled?: boolean;
  /** The figure against its limit, from `start` to `end`. One that has cleared has these only if it recovered. */
  value?: number;
  limit?: number;
  start?: number;
  end?: number;
}

/** Where one rule stands. */
export interface AlertState extends Alert, Pick<Incident, "since" | "backfilled"> {
  name: string;
  /** Why data is insufficient. */
  reason?: string;
  failing?: (FailingKey & Partial<Pick<Incident, "since" | "backfilled">>)[];
  /** In the order of `failing`. */
  firing: Incident[];
  /** The figures that show that keys have recovered. */
  recovered: Incident[];
}

/** A change that people are to be told of. */
export interface Notification {
  model: string;
  time: number;
  alert: ReturnType<typeof shownAlert> & { previous: AlertStatus };
  fired: Incident[];
  cleared: Incident[];
  /** True when the rule, or its model, is gone. */
  isWithdrawn?: boolean;
}

/** What the catalog keeps of an alert. The rest is worked out again from the cells. */
export type StoredAlert = Pick<AlertState, "name" | "status" | "since" | "backfilled" | "firing">;

export function storedAlert({ name, status, since, backfilled, firing }: AlertState): StoredAlert {
  const bare = firing.map(({ value: _, limit: __, start: ___, end: ____, ...rest }) => rest);
  return { name, status, since, backfilled, firing: bare.sort((a, b) => (a.key < b.key ? -1 : 1)) };
}

/** An alert as the routes give it. */
export const shownAlert = ({
  firing: _,
  recovered: __,
  ...rest
}: AlertState): Omit<AlertState, "firing" | "recovered"> => rest;

/** The status that people have been told of. */
const told = (alert: StoredAlert | undefined): AlertStatus =>
  !alert || alert.backfilled ? "insufficient-data" : alert.status;

const identity = ({ key, metric, slice }: Incident): string => JSON.stringify([key, metric, slice]);

/** A rule's next state, from its last and from the one that has just been `found`, whose times are all the present. */
export function transition(
  model: string,
  old: StoredAlert | undefined,
  found: AlertState,
): { state: AlertState; notification?: Notification } {
  const before = new Map(old?.firing.map((each) => [identity(each), each]));
  const wasTold = (incident: Incident): boolean =>
    before.has(identity(incident)) && !before.get(identity(incident))?.backfilled;
  const firing = found.firing.map((each) => ({
    ...each,
    since: before.get(identity(each))?.since ?? each.since,
    backfilled: (each.backfilled && !wasTold(each)) || undefined,
  }));
  const state: AlertState = {
    ...found,
    since: old?.status === found.status ? old.since : found.since,
    backfilled: (firing.length > 0 && firing.every(({ backfilled }) => backfilled)) || undefined,
    failing: found.failing?.map((each, k) => ({ ...each, since: firing[k].since, backfilled: firing[k].backfilled })),
    firing,
  };

  const stillFiring = new Set(firing.map(identity));
  const recovered = new Map(
    found.recovered.map(({ key, value, limit, start, end }) => [key, { value, limit, start, end }]),
  );
  const fired = firing.filter((each) => !each.backfilled && !wasTold(each));
  const cleared = (old?.firing ?? [])
    .filter((each) => wasTold(each) && !stillFiring.has(identity(each)))
    .map((each) => ({ ...each, ...recovered.get(each.key) }));
  const [status, previous] = [told(state), told(old)];
  if (fired.length + cleared.length === 0 && (status === previous || state.backfilled)) return { state };
  const alert = { ...shownAlert(state), status, previous };
  return { state, notification: { model, time: found.since, alert, fired, cleared } };
}

/** The state of a rule that has not been judged. */
export function unjudged(name: string, metric: string, reason: string, now: number): AlertState {
  const unknown = { value: NaN, lower: NaN, upper: NaN, limit: NaN, streak: 0 };
  return { name, status: "insufficient-data", metric, ...unknown, since: now, reason, firing: [], recovered: [] };
}

/** The notifications that take back what was told of rules that are gone. */
export function withdrawals(model: string, alerts: Iterable<StoredAlert>, now: number): Notification[] {
  return [...alerts].flatMap((old) => {
    const gone = unjudged(old.name, old.firing[0]?.metric ?? "", "The rule, or its model, has been removed.", now);
    const { notification } = transition(model, old, gone);
    return notification?.cleared.length ? [{ ...notification, isWithdrawn: true }] : [];
  });
}
