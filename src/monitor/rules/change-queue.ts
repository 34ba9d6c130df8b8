import { HOUR } from "../../base/calendar.js";
import type { Change, ModelReader } from "../query/model-reader.js";

/** While past hours keep changing, as in a dump of labels, their judgement waits this long at most. */
const MAX_WAIT = 10_000;
/** A review judges this many hours from before the listed windows, so that a long queue delays no page about the present. */
const MAX_UNLISTED = 240;

/** What one review is to judge. */
export interface ChangeBatch {
  /** Those that no review has seen. */
  fresh: Change[];
  /** Those whose turn it is, and whether others are left. */
  due: Change[];
  isLast: boolean;
}

/** Says when the hours that have changed are judged. The model keeps each until its alerts have been saved. */
export class ChangeQueue {
  /** By their versions. */
  private readonly judged = new Map<number, Change>();
  private seenVersion = 0;
  private noticedVersion = 0;
  private waitingSince: number | undefined;

  /** With `needsAll`, as for learned rules, no change is handed on while any has to wait. */
  constructor(private readonly needsAll: boolean) {}

  /** Undefined while it is better to wait. Half of a sorted batch may look far worse than the whole. */
  next({ times, now }: ModelReader, mayWait: boolean): ChangeBatch | undefined {
    const pending = times.changes().filter(({ version }) => !this.judged.has(version));
    const latest = pending.reduce((most, { last, version }) => (last < now - HOUR ? Math.max(most, version) : most), 0);
    const isChanging = latest > this.noticedVersion;
    this.noticedVersion = Math.max(latest, this.noticedVersion);
    this.waitingSince ??= now;
    const waits = isChanging && mayWait && Math.abs(now - this.waitingSince) < MAX_WAIT;
    if (waits && this.needsAll) return undefined;
    if (!waits) this.waitingSince = undefined;
    let room = waits ? 0 : MAX_UNLISTED;
    const due = pending.filter(({ first }) => first >= times.listedFrom || room-- > 0);
    return { fresh: pending.filter(({ version }) => version > this.seenVersion), due, isLast: room >= 0 };
  }

  noteJudged({ fresh, due }: ChangeBatch): void {
    for (const { version } of fresh) this.seenVersion = Math.max(this.seenVersion, version);
    for (const change of due) this.judged.set(change.version, change);
  }

  /** Those that have been judged, for the model to forget. */
  take(): Change[] {
    const judged = [...this.judged.values()];
    this.judged.clear();
    return judged;
  }
}
