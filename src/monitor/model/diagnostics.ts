import { DAY } from "../../base/calendar.js";
import type { ClassField } from "../../input/class-cells.js";
import { MAX_VOCABULARY } from "../../input/finding.js";
import type { Post } from "../ingest/commands.js";

/** How long something that is no longer sent stays noticed. */
const MEMORY = 7 * DAY;
/** How many reasons for rejections are kept. */
const MAX_REJECTIONS = 5;

/** Why some records were refused, and when the last of them was. */
export interface Rejection {
  type: Post["type"];
  /** The field that was at fault. */
  field: string;
  /** The message of the latest. */
  message: string;
  count: number;
  time: number;
}

/** An `InputDiagnostics` as JSON data. Times are the host's. */
export interface InputDiagnosticsState {
  rejected: number;
  rejections: Rejection[];
  /** What a binary model's classes have been called, and when last. */
  names: Record<ClassField, [name: string, time: number][]>;
  ignored: number;
  excused: number;
  /** When an event last came with no prediction of its own. */
  lastByScore: number;
  /** Second predictions for an id that said something else than the first. */
  differing?: { count: number; id: string; time: number };
}

/** What the status and the findings need to know of a model's records, and its cells do not hold. */
export class InputDiagnostics {
  /** How many records have been refused. */
  rejected: number;
  /** The reasons, latest first, with one entry for each field of each type. */
  readonly rejections: Rejection[];
  /** How many records `ignore` has left out. */
  ignored: number;
  /** How many scores have been missing by one of the `missing` words. */
  excused: number;
  lastByScore: number;
  differing: InputDiagnosticsState["differing"];
  private readonly names: Record<ClassField, Map<string, number>>;

  constructor(state?: Partial<InputDiagnosticsState>) {
    this.rejected = state?.rejected ?? 0;
    this.rejections = state?.rejections ?? [];
    this.names = { label: new Map(state?.names?.label), prediction: new Map(state?.names?.prediction) };
    this.ignored = state?.ignored ?? 0;
    this.excused = state?.excused ?? 0;
    this.lastByScore = state?.lastByScore ?? 0;
    this.differing = state?.differing;
  }

  /** Whether something that was last seen at a time still matters. */
  static isRecent(time: number, now: number): boolean {
    return now - time < MEMORY;
  }

  noteRejection(rejection: Omit<Rejection, "count">): void {
    const { rejections } = this;
    const at = rejections.findIndex(({ type, field }) => type === rejection.type && field === rejection.field);
    const [earlier] = at < 0 ? [] : rejections.splice(at, 1);
    const message = rejection.message || (earlier?.message ?? `${rejection.field} is not valid.`);
    rejections.unshift({ ...rejection, message, count: (earlier?.count ?? 0) + 1 });
    rejections.splice(MAX_REJECTIONS);
    this.rejected++;
  }

  /** Notes what a binary model's classes are called in a record. */
  noteNames({ label, prediction }: { label?: unknown; prediction?: unknown }, now: number): void {
    if (label !== undefined && label !== null) this.noteName("label", String(label), now);
    if (prediction !== undefined) this.noteName("prediction", String(prediction), now);
  }

  recentNames(field: ClassField, now: number): string[] {
    return [...this.names[field]].flatMap(([name, time]) => (InputDiagnostics.isRecent(time, now) ? [name] : []));
  }

  /** Notes a prediction that was left out because its id has another. */
  noteDiffering(id: string, time: number): void {
    this.differing = { count: (this.differing?.count ?? 0) + 1, id, time };
  }

  state(): InputDiagnosticsState {
    const { rejected, rejections, ignored, excused, lastByScore, differing } = this;
    const names = { label: [...this.names.label], prediction: [...this.names.prediction] };
    return { rejected, rejections: [...rejections], names, ignored, excused, lastByScore, differing };
  }

  private noteName(field: ClassField, name: string, now: number): void {
    const names = this.names[field];
    if (names.size < MAX_VOCABULARY || names.has(name)) names.set(name, now);
  }
}
