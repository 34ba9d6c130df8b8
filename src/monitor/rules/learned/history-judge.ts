import { isDeepStrictEqual } from "node:util";
import { DAY, HOUR } from "../../../base/calendar.js";
import { sharedWobbles } from "../../../metrics/wobble.js";
import type { Bounds } from "../../../stream/windows/window.js";
import type { FigureRule } from "../../config/rules.js";
import {
  type FoundIncident,
  type Incident,
  identity,
  incidentFrom,
  isOverBy,
  type Judged,
  noteFailure,
  type Subject,
} from "../incident.js";
import { type Baseline, baselineOn, type Days, firstSeen, LEARNING, REACH } from "./baseline.js";
import { DayJudge } from "./day-judge.js";
import type { Watched } from "./figure-day.js";
import { type Band, usualBand } from "./usual-band.js";

/** The share of a rule's false alarms that its figures of all events have, if it watches slices too. */
const SHARE_OF_WHOLE = 0.2;
const UNKNOWN_WOBBLE = { value: 0, error: Infinity };

/** What a learned rule judges by. */
export interface History {
  /** For each of its sources. */
  days: readonly Days[];
  /** The times at which learning starts again, in order. */
  restarts: readonly number[];
  /** Whether live data has had a part in a span. */
  isLive(span: Bounds): boolean;
}

/** A figure that can be judged on some day, from a time on. */
interface Ready {
  judge: DayJudge;
  from: number;
}

/** Takes a learned rule through some hours in order, and finds its incidents. All that it remembers is those. */
export class HistoryJudge {
  /** The latest evaluation of a healthy figure. */
  healthy: Judged | undefined;
  /** When the first figure will have been watched for long enough. */
  learnsUntil = Infinity;
  private readonly bySubject = new Map<string, FoundIncident[]>();
  /** Incidents that an earlier review detected in the hours that are to be judged again. */
  private readonly earlier = new Map<string, Incident>();

  /** The figures that could be judged on the last day. */
  private latest: Ready[] = [];

  /** It carries on from the incidents that the rule had at the time `from`. */
  constructor(
    private readonly config: FigureRule,
    private readonly history: History,
    incidents: readonly Incident[],
    private readonly from: number,
  ) {
    for (const old of incidents) {
      const reopened = { ...old, end: null, closed: undefined, backfilled: true };
      if (old.detected > from) this.earlier.set(`${identity(old)} ${old.detected}`, old);
      else this.add(isOverBy(old, from) ? old : reopened);
    }
  }

  /** Those that were not over at the start. */
  get incidents(): FoundIncident[] {
    return [...this.bySubject.values()].flat().filter((each) => !isOverBy(each, this.from));
  }

  /** Judges the hours of a day that end after the start, and by `until`. */
  judgeDay(day: number, until: number): void {
    const first = Math.max(day, this.from) + HOUR;
    let ready: Ready[] = [];
    let shown: [Ready, number] | undefined;
    for (let end = first, restart = NaN; end <= Math.min(until, day + DAY); end += HOUR) {
      const latest = this.history.restarts.findLast((time) => time < end) ?? -Infinity;
      if (latest !== restart) {
        restart = latest;
        this.restartAt(restart);
        [ready, shown] = [this.readyOn(day, restart), undefined];
      }
      for (const each of ready) {
        if (end <= each.from) continue;
        this.judgeHour(each, end, ready);
        if (shown?.[1] !== end && each.judge.hasEventsAt(end)) shown = [each, end];
      }
    }
    for (const [id, old] of this.earlier)
      if (old.detected <= day + DAY && old.end === null && this.history.days[0].on(day)?.withheld)
        this.keepFiring(id, old);
    this.latest = ready;
    if (!shown) return;
    const [{ judge }, end] = shown;
    this.healthy = judge.statusAt(end) ?? ready.map((each) => each.judge.statusAt(end)).find(Boolean) ?? this.healthy;
  }

  /** What gives the usual band of a figure over a span that starts in a day. Undefined if the rule does not watch it. */
  bandsOf({
    metric,
    slice,
  }: Pick<Subject, "metric" | "slice">): ((day: number, span: Bounds) => Band | undefined) | undefined {
    const { judge } =
      this.latest.find(
        ({ judge: { watched } }) => watched.metric === metric && isDeepStrictEqual(watched.slice, slice),
      ) ?? {};
    if (!judge) return undefined;
    const { watched, days, allowance } = judge;
    const baselines = new Map<number, Baseline | undefined>();
    return (day, span) => {
      const restart = this.history.restarts.findLast((time) => time < day + DAY) ?? -Infinity;
      if (!baselines.has(day)) baselines.set(day, this.baselineOf(watched, days, day, restart).baseline);
      const baseline = baselines.get(day);
      return baseline && usualBand(watched.name, baseline, allowance, { days, day, span });
    };
  }

  /** Ends what fired before learning started again. Whoever asked for that needs no page about it. */
  restartAt(time: number): void {
    for (const incident of this.incidents)
      if (incident.end === null && incident.detected <= time)
        Object.assign(incident, { end: time, closed: time + 1, backfilled: true });
    if ((this.healthy?.window.end ?? Infinity) <= time) this.healthy = undefined;
  }

  private add(incident: FoundIncident): FoundIncident {
    this.bySubject.set(identity(incident), [...this.incidentsOf(identity(incident)), incident]);
    return incident;
  }

  private incidentsOf(id: string | undefined): FoundIncident[] {
    return this.bySubject.get(id ?? "") ?? [];
  }

  /** A figure that is withheld has not recovered. */
  private keepFiring(id: string, old: Incident): void {
    this.earlier.delete(id);
    if (this.incidentsOf(identity(old)).at(-1)?.end !== null) this.add({ ...old });
  }

  /** The figures that have a baseline on a day, those of all events first. */
  private readyOn(day: number, restart: number): Ready[] {
    const { rule, learned } = this.config;
    this.learnsUntil = Infinity;
    const known = this.history.days.flatMap((days) =>
      this.watchedUpTo(day, days).flatMap((watched) => {
        const { baseline, from } = this.baselineOf(watched, days, day, restart);
        this.learnsUntil = Math.min(this.learnsUntil, from);
        return baseline ? { watched, days, baseline, from } : [];
      }),
    );
    const [ofHours, ofDays] = (["hours", "days"] as const).map((part) =>
      sharedWobbles(known.map(({ baseline }) => baseline[part]?.wobble() ?? UNKNOWN_WOBBLE)),
    );
    const slices = known.filter(({ watched }) => watched.slice).length;
    const ofWholes = slices === 0 ? 1 : slices === known.length ? 0 : SHARE_OF_WHOLE;
    return known.map(({ watched, days, baseline, from }, k) => {
      const share = watched.slice ? (1 - ofWholes) / slices : ofWholes / (known.length - slices);
      const allowance = {
        drop: rule.drop ?? 0,
        falseAlarmsPerYear: share * (learned?.falseAlarmsPerYear ?? 1),
        wobble: { hours: ofHours[k], days: ofDays[k] },
      };
      return { judge: new DayJudge(watched, day, days, baseline, allowance), from };
    });
  }

  private watchedUpTo(day: number, days: Days): Watched[] {
    const all = new Map<string, Watched>();
    for (let start = day - REACH; start <= day; start += DAY)
      for (const watched of days.on(start)?.watched ?? []) all.set(watched.id, watched);
    return [...all.values()];
  }

  /** It leaves out the days of incidents, and stays as it was while the figure fires, or that of all events does. */
  private baselineOf(
    watched: Watched,
    days: Days,
    day: number,
    restart: number,
  ): { baseline?: Baseline; from: number } {
    const incidents = [...this.incidentsOf(watched.id), ...this.incidentsOf(watched.wholeId)].filter(
      ({ detected }) => detected > restart,
    );
    const open = incidents.filter((each) => !isOverBy(each, day));
    const detected = Math.min(day + 1, ...open.map((each) => each.detected));
    const asOf = day - Math.ceil((day - (detected - 1)) / DAY) * DAY;
    const since = firstSeen(watched, days, asOf - REACH, asOf, restart);
    const from = since + LEARNING;
    if (from >= day + DAY) return { from };
    const past = incidents.filter((each) => isOverBy(each, day));
    const isUnusual = (start: number): boolean =>
      past.some((each) => each.start < start + DAY && (each.end ?? 0) > start);
    return { baseline: baselineOn(asOf, watched, days, since, isUnusual), from };
  }

  private judgeHour({ judge }: Ready, end: number, ready: readonly Ready[]): void {
    const { watched } = judge;
    const last = this.incidentsOf(watched.id).at(-1);
    const open = last?.end === null ? last : undefined;
    const recovery = open && judge.recoveryAt(end, open);
    if (recovery) return void Object.assign(open, { end: recovery.start, closed: end, recovery });
    // A span that reaches back into an incident which is over would find that one again.
    const ends = [watched.id, watched.wholeId].map(
      (id) => this.incidentsOf(id).findLast((each) => each.end !== null)?.end,
    );
    const earlier = this.earlier.size > 0 && !open ? this.earlier.get(`${watched.id} ${end}`) : undefined;
    const notBefore = Math.max(...ends.map((each) => each ?? -Infinity));
    const failure = (earlier && judge.confirmed(earlier)) ?? judge.failureAt(end, notBefore);
    if (!failure) return;
    if (!watched.slice)
      failure.worst = worstSlice(
        failure,
        ready.filter((each) => each.judge.watched.wholeId === watched.id),
      );
    const incident =
      open ??
      this.add({
        ...incidentFrom(this.config.name, watched, failure, failure.start),
        onset: judge.onsetOf(failure, notBefore),
      });
    noteFailure(incident, failure, this.history.isLive({ start: failure.start, end }));
  }
}

/** The slice in which a figure has surely changed most, over the span in which that of all events failed. */
function worstSlice(failure: Judged, slices: readonly Ready[]): Judged["worst"] {
  let [worst, most]: [Judged["worst"], number] = [undefined, 0];
  for (const { judge } of slices) {
    const { sure = 0, value = NaN, usual = NaN } = judge.changeOver(failure) ?? {};
    if (sure > most) [worst, most] = [{ slice: judge.watched.slice ?? {}, value, usual }, sure];
  }
  return worst;
}
