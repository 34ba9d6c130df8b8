import type { ClassField } from "../../input/class-cells.js";
import { MAX_VOCABULARY } from "../../input/finding.js";
import { DAY } from "../storage/cells/tiers.js";

/** How long something that is no longer sent stays noticed. */
const MEMORY = 7 * DAY;

/** A `Noticed` as JSON data. Times are the host's. */
export interface NoticedState {
  /** What a binary model's classes have been called, and when last. */
  names: Record<ClassField, [name: string, time: number][]>;
  ignored: number;
  excused: number;
  /** When an event last came with no prediction of its own. */
  lastByScore: number;
  /** Second predictions for an id that said something else than the first. */
  differing?: { count: number; id: string; time: number };
}

/** What findings need to know of a model's records, and its cells do not hold. */
export class Noticed {
  /** How many records `ignore` has left out. */
  ignored: number;
  /** How many scores have been missing by one of the `missing` words. */
  excused: number;
  lastByScore: number;
  differing: NoticedState["differing"];
  private readonly names: Record<ClassField, Map<string, number>>;

  constructor(state?: NoticedState) {
    this.names = { label: new Map(state?.names.label), prediction: new Map(state?.names.prediction) };
    this.ignored = state?.ignored ?? 0;
    this.excused = state?.excused ?? 0;
    this.lastByScore = state?.lastByScore ?? 0;
    this.differing = state?.differing;
  }

  /** Whether something that was last seen at a time still matters. */
  static isRecent(time: number, now: number): boolean {
    return now - time < MEMORY;
  }

  noteName(field: ClassField, value: unknown, now: number): void {
    const [names, name] = [this.names[field], String(value)];
    if (names.size < MAX_VOCABULARY || names.has(name)) names.set(name, now);
  }

  recentNames(field: ClassField, now: number): string[] {
    return [...this.names[field]].flatMap(([name, time]) => (Noticed.isRecent(time, now) ? [name] : []));
  }

  state(): NoticedState {
    const { names, ignored, excused, lastByScore, differing } = this;
    return {
      names: { label: [...names.label], prediction: [...names.prediction] },
      ignored,
      excused,
      lastByScore,
      differing,
    };
  }
}
