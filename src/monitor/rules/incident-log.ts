import { HOUR } from "../../base/calendar.js";
import { type FoundIncident, type Incident, identity } from "./incident.js";
import type { Judgement } from "./judgement.js";

/** The most incidents that a model keeps. Past it, the oldest that have ended go. */
export const MAX_INCIDENTS = 10_000;

const overlaps = (old: Incident, found: Incident): boolean =>
  old.start < (found.end ?? Infinity) && found.start < (old.end ?? old.lastFailed);

const stored = ({ cause: _, recovery: __, latest, ...rest }: FoundIncident): Incident =>
  rest.end === null || rest.closed ? { ...rest, latest } : rest;

/** Changes when some incidents are worth saving again. A start judges the listed windows anew, so that is not at each failure. */
const savedForm = (incidents: readonly Incident[]): string =>
  JSON.stringify(
    incidents
      .map((each) => [
        identity(each),
        each.start,
        each.end,
        each.value,
        each.backfilled,
        each.withdrawn,
        Math.floor(each.lastFailed / HOUR),
      ])
      .sort(),
  );

/** An incident that was found, with what earlier reviews knew of it and this one could not see. */
function continued(found: FoundIncident, unseen: readonly Incident[]): FoundIncident {
  const first = unseen.find(({ start }) => start < found.detected) ?? found;
  const { start, onset, detected, value, limit, usual, isMean, worst, size } = first;
  const end =
    found.end === null || found.closed ? found.end : Math.max(found.end, ...unseen.map((old) => old.end ?? -Infinity));
  return { ...found, start, onset, detected, value, limit, usual, isMean, worst, size, end };
}

/** A model's incidents, past and present. A review sees only part of the history, so what it finds is merged into these. */
export class IncidentLog {
  constructor(
    public all: Incident[],
    private readonly onChange: () => void,
  ) {}

  /** Those of a rule that still stand. */
  of(rule: string): Incident[] {
    return this.all.filter((each) => each.rule === rule && !each.withdrawn);
  }

  /**
   * Takes what a review has found of a rule, and returns those incidents as they now stand. `past` has the ones that
   * live data has brought to light only after they ended. A rule that `isNew` has none of those.
   */
  update(
    rule: string,
    { incidents, covers }: Pick<Judgement, "incidents" | "covers">,
    isNew = false,
  ): { incidents: FoundIncident[]; past: FoundIncident[] } {
    const before = this.all.filter((each) => each.rule === rule);
    const bySubject = new Map<string, Incident[]>();
    for (const old of before) {
      const own = bySubject.get(identity(old)) ?? [];
      if (own.push(old) === 1) bySubject.set(identity(old), own);
    }
    const [replaced, past]: [Set<Incident>, FoundIncident[]] = [new Set(), []];
    const after = incidents.flatMap((found) => {
      const same = bySubject.get(identity(found))?.filter((old) => overlaps(old, found)) ?? [];
      const wasLive = same.some(({ backfilled }) => !backfilled);
      // A late label has a whole hour judged, which says less than the incidents of its minutes do.
      if (wasLive && (found.latest?.window.steps ?? 1) > 1 && [found, ...same].every(({ end }) => end !== null))
        return [];
      const next = continued(
        found,
        same.filter((old) => !covers(old) && !replaced.has(old)),
      );
      const hasGrown = same.every((old) => found.start < old.start || found.lastFailed > old.lastFailed);
      const isPast = found.end !== null && !found.backfilled && !wasLive && hasGrown && !isNew;
      next.backfilled = !(wasLive || isPast || (found.end === null && !found.backfilled)) || undefined;
      for (const old of same) replaced.add(old);
      if (isPast) past.push(next);
      return next;
    });
    const rest = before.flatMap((old) => {
      if (replaced.has(old) || (old.backfilled && covers(old))) return [];
      return stored({ ...old, end: old.end ?? old.lastFailed, withdrawn: old.withdrawn || covers(old) || undefined });
    });
    const own = [...rest, ...after.map(stored)].sort((a, b) => a.start - b.start);
    this.all = [...this.all.filter((each) => each.rule !== rule), ...own];
    if (savedForm(own) !== savedForm(before)) this.onChange();
    return { incidents: after, past };
  }

  /** Ends the incidents of a rule that is gone. */
  close(rule: string): void {
    this.update(rule, { incidents: [], covers: () => false });
  }

  /** Forgets those that ended before a time, and any past the limit. */
  forgetBefore(time: number): void {
    const ends =
      this.all.length > MAX_INCIDENTS ? this.all.map(({ end }) => end ?? Infinity).sort((a, b) => b - a) : [];
    const cutoff = Math.max(time, ends[MAX_INCIDENTS] ?? time);
    const kept = this.all.filter(({ end }) => end === null || end > cutoff);
    if (kept.length < this.all.length) this.onChange();
    this.all = kept;
  }
}
