import { HOUR } from "../../base/calendar.js";

/** What can change of a time: its predictions, their labels, or whether they still wait for one. These are bits. */
export const CHANGED = { predictions: 1, labels: 2, waiting: 4 };

/** What has changed in one hour of event time, since the rules last judged it. */
export interface Change {
  /** The least and greatest time of an event that has changed. */
  first: number;
  last: number;
  kinds: number;
  /** Those of its kinds that were not changed by a backfill alone. */
  liveKinds: number;
  /** Higher for a later change, of any hour. */
  version: number;
}

/** `ChangedHours` as JSON data. */
export interface ChangedHoursState {
  changes: Change[];
  version: number;
}

const hourOf = (time: number): number => Math.floor(time / HOUR);

/** The hours that the rules have yet to judge again. They are stored with the events, so a crash skips none. */
export class ChangedHours {
  /** Whether what changes now is part of a backfill. */
  isBackfill = false;
  /** In the order that they came. */
  private readonly byHour: Map<number, Change>;
  private version: number;

  constructor(state: ChangedHoursState = { changes: [], version: 0 }) {
    this.byHour = new Map(state.changes.map((change) => [hourOf(change.first), change]));
    this.version = state.version;
  }

  /** Copies of them, those that have waited longest first. */
  list(): Change[] {
    return Array.from(this.byHour.values(), (change) => ({ ...change }));
  }

  note(time: number, kinds: number): void {
    let change = this.byHour.get(hourOf(time));
    if (!change) {
      change = { first: time, last: time, kinds, liveKinds: 0, version: 0 };
      this.byHour.set(hourOf(time), change);
    }
    if (time < change.first) change.first = time;
    if (time > change.last) change.last = time;
    change.kinds |= kinds;
    if (!this.isBackfill) change.liveKinds |= kinds;
    change.version = ++this.version;
  }

  /** Forgets some that have been judged. One that has changed since goes to the back of the queue. */
  forget(judged: Iterable<Change>): void {
    for (const { first, version } of judged) {
      const change = this.byHour.get(hourOf(first));
      this.byHour.delete(hourOf(first));
      if (change && change.version !== version) this.byHour.set(hourOf(first), change);
    }
  }

  /** For commands that an earlier release has judged. */
  clear(): void {
    this.byHour.clear();
  }

  state(): ChangedHoursState {
    return { changes: this.list(), version: this.version };
  }
}
