import type { Alert, AlertStatus, FailingKey } from "../../stream/alerts/alert.js";
import type { Labels } from "../config/labels.js";
import { identity, type Reading, type Subject } from "./incident.js";

// Where a rule stands, and what people are told when that changes.

/** The `metric` of a quiet rule, whose value and limit are milliseconds of silence. */
export const QUIET = "quiet";

/** One figure that fires or has cleared. One that has cleared has a reading only if it recovered. */
export interface AlertItem extends Subject, Partial<Reading> {
  since: number;
  /** True while it fires on a backfill alone, so that nobody is paged. */
  backfilled?: boolean;
  /** Set while its messages are held back. It says whether people had been told before that. */
  held?: "told" | "untold";
  /** The span of its reading. */
  start?: number;
  end?: number;
  /** For one that was found only after it had ended: how long it went on. */
  until?: number;
}

export type RuleStatus = AlertStatus | "learning";

/** Where one rule stands. */
export interface AlertState extends Omit<Alert, "status">, Pick<AlertItem, "since" | "backfilled" | "usual"> {
  name: string;
  status: RuleStatus;
  labels?: Labels;
  /** Why data is insufficient, what it is learning from, or why it is blind. */
  reason?: string;
  /** True when it had a figure and has lost it. */
  blind?: boolean;
  failing?: (FailingKey & Partial<Pick<AlertItem, "since" | "backfilled" | "usual">>)[];
  /** In the order of `failing`. */
  firing: AlertItem[];
  /** The figures that show that keys have recovered. */
  recovered: AlertItem[];
}

/** Something to know of a model that is no failure of a figure. The code is `blind`, or that of a finding. */
export interface Notice {
  code: string;
  message: string;
}

/** A change that people are to be told of. */
export interface Notification {
  model: string;
  time: number;
  alert: ReturnType<typeof shownAlert> & { previous: RuleStatus };
  fired: AlertItem[];
  cleared: AlertItem[];
  notice?: Notice;
  /** True when the rule, or its model, is gone. */
  isWithdrawn?: boolean;
  /** True for the two that tell of incidents which had ended when they were found: that they fired, and that they cleared. */
  isPast?: boolean;
}

/** What people have been told of a rule. */
export interface ToldState extends Pick<AlertState, "name" | "status" | "since" | "backfilled" | "labels" | "firing"> {
  /** What has cleared during a silence, of which they had been told. */
  owed?: AlertItem[];
}

/** An alert as the routes give it. */
export const shownAlert = ({
  firing: _,
  recovered: __,
  ...rest
}: AlertState): Omit<AlertState, "firing" | "recovered"> => rest;

/** Whether people have been told that an item fires. */
export const isTold = (item: AlertItem | undefined): boolean => !!item && !item.backfilled && item.held !== "untold";

/** The status that people have been told of. */
function toldStatus(alert: Pick<ToldState, "status" | "backfilled" | "firing" | "owed"> | undefined): RuleStatus {
  if (!alert || alert.backfilled) return "insufficient-data";
  if (alert.firing.some(isTold) || alert.owed?.length) return "firing";
  return alert.status === "firing" ? "ok" : alert.status;
}

const bare = ({ key, metric, slice, challenger, since, backfilled, held }: AlertItem): AlertItem => ({
  key,
  metric,
  slice,
  challenger,
  since,
  backfilled,
  held,
});

/** Why an item's messages are held back: a silence, or because the page about all events says it already. */
export type Hold = (item: AlertItem) => "silenced" | "explained" | undefined;

/** A rule's next state, from its last and from the one that has just been `found`, whose times are all the present. */
export function transition(
  model: string,
  old: ToldState | undefined,
  found: AlertState,
  holdOn: Hold = () => undefined,
): { state: AlertState; told: ToldState; notification?: Notification } {
  const earlier = [...(old?.firing ?? []), ...(old?.owed ?? [])];
  const before = new Map(earlier.map((each) => [identity(each), each]));
  const fired: AlertItem[] = [];
  const firing = found.firing.map((each): AlertItem => {
    const last = before.get(identity(each));
    const [wasTold, hold] = [isTold(last), holdOn(each)];
    const held = wasTold ? (hold === "silenced" ? "told" : undefined) : hold && "untold";
    const item = {
      ...each,
      since: last?.since ?? each.since,
      backfilled: (each.backfilled && !wasTold) || undefined,
      held,
    } as const;
    if (!item.backfilled && !held && (!wasTold || last?.held)) fired.push(item);
    return item;
  });
  const state: AlertState = {
    ...found,
    since: old?.status === found.status ? old.since : found.since,
    backfilled: (firing.length > 0 && firing.every(({ backfilled }) => backfilled)) || undefined,
    failing: found.failing?.map((each, k) => ({ ...each, since: firing[k].since, backfilled: firing[k].backfilled })),
    firing,
  };

  const stillFiring = new Set(firing.map(identity));
  const recovered = new Map(found.recovered.map((each) => [identity(each), each]));
  const ended = earlier
    .filter((each) => isTold(each) && !stillFiring.has(identity(each)))
    .map((each) => ({ ...each, ...recovered.get(identity(each)), since: each.since, held: undefined }));
  const cleared = ended.filter((each) => holdOn(each) !== "silenced");
  const owed = ended.flatMap((each) => (holdOn(each) === "silenced" ? { ...each, held: "told" as const } : []));
  const { name, since, backfilled, labels } = state;
  const items = firing.map(bare).sort((a, b) => (identity(a) < identity(b) ? -1 : 1));
  const told = {
    name,
    status: state.status,
    since,
    backfilled,
    labels,
    firing: items,
    owed: owed.length > 0 ? owed : undefined,
  };

  const [status, previous] = [toldStatus(told), toldStatus(old)];
  if (fired.length + cleared.length === 0 && (status === previous || backfilled)) return { state, told };
  const alert = { ...shownAlert(state), status, previous };
  return { state, told, notification: { model, time: found.since, alert, fired, cleared } };
}

/** A notification that changes nothing of where a rule stands. */
export function notificationOn(
  model: string,
  state: AlertState,
  time: number,
  content: Partial<Notification>,
): Notification {
  const status = toldStatus(state);
  return { model, time, alert: { ...shownAlert(state), status, previous: status }, fired: [], cleared: [], ...content };
}

/** The state of a rule that has not been judged. */
export function unjudged(name: string, metric: string, reason: string, now: number): AlertState {
  const unknown = { value: NaN, lower: NaN, upper: NaN, limit: NaN, streak: 0 };
  return { name, status: "insufficient-data", metric, ...unknown, since: now, reason, firing: [], recovered: [] };
}

/** The notifications that take back what was told of rules that are gone. */
export function withdrawals(model: string, alerts: Iterable<ToldState>, now: number): Notification[] {
  return [...alerts].flatMap((old) => {
    const gone = unjudged(old.name, old.firing[0]?.metric ?? "", "The rule, or its model, has been removed.", now);
    const { notification } = transition(model, old, { ...gone, labels: old.labels });
    return notification?.cleared.length ? [{ ...notification, isWithdrawn: true }] : [];
  });
}
