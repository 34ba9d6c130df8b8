// A judgement as an alert's state, and the messages about incidents that were over when they were found.

import { DAY } from "../../base/calendar.js";
import { alertOf } from "../../stream/alerts/alert.js";
import { worstFirst } from "../../stream/alerts/evaluation.js";
import { patternOf } from "../../stream/alerts/rule.js";
import type { FigureRule } from "../config/rules.js";
import { type AlertItem, type AlertState, type Notification, notificationOn } from "./alert-state.js";
import { type FoundIncident, type Incident, identity, type Judged, readingOf, type Subject } from "./incident.js";
import type { Judgement } from "./judgement.js";

/** A thin slice may take this long to show a fault that all events have shown. */
const SAME_FAULT_WITHIN = 8 * DAY;

const subjectOf = ({ key, metric, slice, challenger }: Subject): Subject => ({ key, metric, slice, challenger });

function itemOf(subject: Subject, judged: Judged, since: number): AlertItem {
  return { ...subjectOf(subject), ...readingOf(judged), start: judged.start, end: judged.window.end, since };
}

/** Where a rule stands, as if all of that had begun now. */
export function foundState({ name, rule, labels, learned }: FigureRule, judgement: Judgement, now: number): AlertState {
  const { incidents, otherwise, isLearning } = judgement;
  const open = incidents
    .flatMap(({ cause, latest, ...incident }) => {
      const failure = incident.end === null && (cause ?? latest);
      return failure ? { incident, failure } : [];
    })
    .sort((a, b) => worstFirst(a.failure, b.failure));
  const hasKeys = patternOf(rule.metric).includes(null) || !!learned?.fields.length;
  const alert = alertOf(rule, hasKeys, { ...judgement, firing: open.map(({ failure }) => failure) });
  const isUnjudged = alert.status === "insufficient-data";
  return {
    name,
    ...alert,
    status: isUnjudged && isLearning ? "learning" : alert.status,
    usual: (open[0]?.failure ?? otherwise)?.side.usual,
    failing: alert.failing?.map((each, k) => ({ ...each, usual: open[k].failure.side.usual })),
    since: now,
    labels,
    reason: isUnjudged ? judgement.reason : undefined,
    firing: open.map(({ incident, failure }) => ({
      ...itemOf(incident, failure, now),
      backfilled: incident.backfilled,
    })),
    recovered: incidents.flatMap((each) => (each.recovery ? itemOf(each, each.recovery, now) : [])),
  };
}

const changeOf = ({ value, usual = NaN }: Incident): number => Math.abs(value / usual - 1);

/**
 * Whether a slice's incident is part of one of all events, and so needs no page of its own. The slice that had changed most
 * when that began is in the same message. One that breaks much later, and much worse, gets its own.
 */
export function isExplained(incident: Incident, all: readonly Incident[]): boolean {
  const { slice, metric, start, detected, lastFailed, latest } = incident;
  const explains = (whole: Incident): boolean => {
    const isAtOnce = whole.start < lastFailed && (whole.end ?? Infinity) > (latest?.start ?? start);
    const isNamed = detected <= whole.detected && JSON.stringify(whole.worst?.slice) === JSON.stringify(slice);
    const isAlike = start <= whole.detected + SAME_FAULT_WITHIN || changeOf(incident) <= 2 * changeOf(whole);
    return isAtOnce && isAlike && !isNamed;
  };
  return !!slice && all.some((each) => !each.slice && !each.backfilled && each.metric === metric && explains(each));
}

/** Tells of some incidents that are over: first that they fired, so that a pager rings, and then that they have cleared. */
export function pastNotifications(
  model: string,
  state: AlertState,
  past: readonly FoundIncident[],
  now: number,
): Notification[] {
  if (past.length === 0) return [];
  const fired = past.map((each): AlertItem => {
    const { value, limit, usual, isMean, worst, start, detected, end } = each;
    return {
      ...subjectOf(each),
      value,
      limit,
      usual,
      isMean,
      worst,
      start,
      end: detected,
      until: end ?? undefined,
      since: now,
    };
  });
  const firing = new Set(state.firing.map(identity));
  const cleared = past.flatMap((each) =>
    each.recovery && !firing.has(identity(each)) ? itemOf(each, each.recovery, now) : [],
  );
  const [first, second] = [{ fired }, { cleared }].map((items) =>
    notificationOn(model, state, now, { ...items, isPast: true }),
  );
  const { value = NaN, limit = NaN, usual, start, end } = fired[0];
  Object.assign(first.alert, {
    status: "firing",
    value,
    limit,
    usual,
    start,
    end,
    lower: NaN,
    upper: NaN,
    reason: undefined,
  });
  second.alert.previous = "firing";
  return [first, second];
}
