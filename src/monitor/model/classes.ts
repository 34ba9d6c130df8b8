import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { overallSnapshot } from "../../accumulators/restore.js";
import { sideOf } from "../../accumulators/shared/binary-classes.js";
import { ClassSchema } from "../../accumulators/shared/class-schema.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import { DEFAULT_NAMED } from "../../exporters/samples.js";
import type { Fields } from "../ingest/records.js";
import type { SeriesName } from "../storage/cells/kinds.js";
import type { QualityKind } from "../storage/cells/quality.js";
import { scoreIn } from "../storage/cells/quality-rows.js";
import type { Output } from "../storage/events/records.js";

/** A `ModelClasses` as JSON data. */
export interface ModelClassesState {
  classes: Snapshot;
  firstClasses?: string[];
}

/** Whether a snapshot is of labelled events or of traffic. */
export const seriesOf = (snapshot: Snapshot): SeriesName =>
  overallSnapshot(snapshot).kind === "traffic" ? "traffic" : "quality";

/** The classes of a model and its replicas. It refuses what could not be merged, so no query has to. */
export class ModelClasses {
  private readonly schema: ClassSchema<TaskAccumulator>;
  private readonly met: TaskAccumulator;
  /** A snapshot sorts its classes, so this keeps the order in which they came. */
  private readonly earliest: string[];

  constructor(
    private readonly kind: QualityKind,
    state?: ModelClassesState,
  ) {
    this.met = state ? kind.restore(state.classes) : kind.make().accumulator;
    this.schema = new ClassSchema(this.met);
    this.earliest = state?.firstClasses ?? [];
  }

  /** The classes that it has met, in a list that grows. A binary model has none. */
  get names(): readonly string[] {
    return this.met.kind === "binary" ? [] : this.met.classes.names;
  }

  /** The classes that came first, as many as `/metrics` names. */
  get firstClasses(): string[] {
    return [...new Set([...this.earliest, ...this.names.slice(0, DEFAULT_NAMED)])].slice(0, DEFAULT_NAMED);
  }

  /** Checks an event apart from its label, and names the classes that it predicts. */
  predict(event: Fields): string[] {
    return this.met.predict(event);
  }

  /** Checks a label whose event is yet to come. */
  checkLabel(label: unknown): void {
    this.met.checkLabel(label);
  }

  /** Text that is the same for two good labels when they would count the same, as `1` and `true` do. */
  meaningOf(label: unknown): string {
    if (this.met.kind === "binary") return String(sideOf("label", label, this.met.options));
    return JSON.stringify([...new Set([label].flat().map(String))].sort());
  }

  areSame(label: unknown, other: unknown): boolean {
    return label === other || this.meaningOf(label) === this.meaningOf(other);
  }

  /** Checks a label with the output that it is about to count for, and takes in their classes. */
  admit(label: unknown, { decision, scores }: Output): void {
    const { met } = this;
    if (met.kind === "binary") met.checkLabel(label);
    else {
      const { classes, sparseScores } = met.options;
      const whole = scores && classes && !sparseScores ? classes.map((name) => scoreIn(scores, name)) : scores;
      this.schema.admit({ label, scores: whole, prediction: decision });
    }
  }

  /** Throws unless `admitSnapshot` would take a snapshot. */
  checkClasses(snapshot: Snapshot): void {
    this.mergeInto(this.schema.clone(), snapshot);
  }

  /** Takes in the classes of a snapshot whose options have been checked, or throws and changes nothing. */
  admitSnapshot(snapshot: Snapshot): void {
    this.mergeInto(this.schema, snapshot);
  }

  state(): ModelClassesState {
    return { classes: this.met.toJSON(), firstClasses: this.firstClasses };
  }

  private mergeInto(schema: ClassSchema<TaskAccumulator>, snapshot: Snapshot): void {
    if (this.met.kind !== "binary" && seriesOf(snapshot) === "quality")
      schema.merge(this.kind.restore(overallSnapshot(snapshot)));
  }
}
