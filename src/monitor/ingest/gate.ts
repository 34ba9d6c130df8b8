import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { restore } from "../../accumulators/restore.js";
import { sideOf } from "../../accumulators/shared/binary-classes.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import type { BuiltIn, Recipe } from "../../accumulators/tasks.js";
import { DEFAULT_NAMED } from "../../exporters/samples.js";
import type { SeriesName } from "../storage/cells/history.js";
import type { QualityKind } from "../storage/cells/quality.js";
import type { Labelled } from "../storage/cells/quality-rows.js";
import { checkFits } from "./fit.js";
import type { Fields } from "./records.js";

/** A `Gate` as JSON data. */
export interface GateState {
  classes: Snapshot;
  /** The thresholds that the model has had. A replica may still be on one of them. */
  earlierThresholds: number[];
  firstClasses?: string[];
}

/** The snapshot of all events: the one given, or a sliced one's `overall`. */
export const overallSnapshot = (snapshot: Snapshot): Snapshot => (snapshot.overall as Snapshot | undefined) ?? snapshot;

/** Whether a snapshot is of labelled events or of traffic. */
export const seriesOf = (snapshot: Snapshot): SeriesName =>
  overallSnapshot(snapshot).kind === "traffic" ? "traffic" : "quality";

/**
 * Refuses what could not be merged with all that a model already holds, so that no query ever has to. It is an
 * accumulator that has met every class of the model and its replicas, with no weight.
 */
export class Gate {
  private readonly met: TaskAccumulator;
  private readonly earlierThresholds: number[];
  /** A snapshot sorts its classes, so this keeps the order in which they came. */
  private readonly earliest: string[];

  constructor(
    private readonly recipe: Recipe,
    private readonly kind: QualityKind,
    state?: GateState,
  ) {
    this.met = state ? kind.restore(state.classes).scale(0) : kind.make().accumulator;
    this.earlierThresholds = state?.earlierThresholds ?? [];
    this.earliest = state?.firstClasses ?? [];
  }

  /** The classes that it has met, in a list that grows. A binary model has none. */
  get classes(): readonly string[] {
    return this.met.kind === "binary" ? [] : this.met.classes.names;
  }

  /** The classes that came first, as many as `/metrics` names. */
  get firstClasses(): string[] {
    return [...new Set([...this.earliest, ...this.classes.slice(0, DEFAULT_NAMED)])].slice(0, DEFAULT_NAMED);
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

  /** Checks a labelled event that is about to count, and takes in its classes. */
  admit({ label, scores }: Labelled, predicted: string[]): void {
    const { met } = this;
    if (met.kind === "binary") met.checkLabel(label);
    else
      (met as BuiltIn).add({
        label,
        scores,
        prediction: met.kind === "multilabel" ? predicted : predicted[0],
        weight: 0,
      });
  }

  /** Whether the model has had a threshold before its present one. */
  hasHadThreshold(threshold: number): boolean {
    return this.earlierThresholds.includes(threshold);
  }

  /** Throws unless a replica's snapshot is whole, and of this model's kind and options. */
  checkOptions(snapshot: unknown): void {
    checkFits(restore<BuiltIn>(snapshot), this.recipe, (threshold) => this.hasHadThreshold(threshold));
  }

  /** Throws unless `admitSnapshot` would take a snapshot. */
  checkClasses(snapshot: Snapshot): void {
    this.mergeInto(this.met.clone(), snapshot);
  }

  /** Takes in the classes of a snapshot whose options have been checked, or throws and changes nothing. */
  admitSnapshot(snapshot: Snapshot): void {
    this.mergeInto(this.met, snapshot);
  }

  state(): GateState {
    return { classes: this.met.toJSON(), earlierThresholds: this.earlierThresholds, firstClasses: this.firstClasses };
  }

  private mergeInto(accumulator: TaskAccumulator, snapshot: Snapshot): void {
    if (accumulator.kind !== "binary" && seriesOf(snapshot) === "quality")
      (accumulator as BuiltIn).merge(this.kind.restore(overallSnapshot(snapshot)).scale(0) as BuiltIn);
  }
}
