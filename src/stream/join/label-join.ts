import { checkEvent, idOf, NO_FIELDS } from "../../accumulators/shared/fields.js";
import type { Duration } from "../../base/duration.js";
import { InvalidEventError } from "../../base/errors.js";
import type { JoinStore, Waiting } from "./join-store.js";

/** Past this many predicted classes, further ones count in the totals of `LabelCoverage` alone. */
const MAX_COVERAGE_CLASSES = 10_000;

/** A prediction or a label, with the id that pairs them. */
export interface Identified {
  id: string | number | bigint;
}

/** The truth about one prediction. */
export interface LabelRecord extends Identified {
  label: unknown;
}

/** Why a record gave up waiting: its `ttl` ran out, `maxPending` was passed, or both streams ended. */
export type UnmatchedReason = "expired" | "evicted" | "completed";

/** How many predictions have had their label. */
export interface Coverage {
  predictions: number;
  labelled: number;
  /** `labelled / predictions`; NaN before any prediction. */
  coverage: number;
}

/** What has become of every record. Where classes differ in coverage, the joined events are a biased sample. */
export interface LabelCoverage extends Coverage {
  byPrediction: Record<string, Coverage>;
  waiting: { predictions: number; labels: number };
  unmatched: { predictions: number; labels: number };
  /** Records whose id was already waiting or matched. The first one counted. */
  duplicates: number;
}

/** How long records wait, and who hears of those that give up. */
export interface LabelJoinOptions<Prediction, Truth> {
  /** How long a record waits for its partner, and a matched id is remembered. */
  ttl: Duration;
  /** The most records that wait on each side, and the most matched ids remembered. Default 1,000,000. */
  maxPending?: number;
  onUnmatched?(record: Prediction | Truth, reason: UnmatchedReason, side: "prediction" | "label"): void;
}

/** A prediction with its label. */
export type Joined<Prediction, Truth extends LabelRecord> = Omit<Prediction, "label"> & { label: Truth["label"] };

/** What the owner of a join has a say in. */
export interface JoinHooks<Prediction, Truth> extends Pick<LabelJoinOptions<Prediction, Truth>, "onUnmatched"> {
  /** Takes each pair. It may throw to refuse the later of the two. */
  accept?(prediction: Prediction, truth: Truth, classes: string[]): void;
  /** The label of a prediction that has waited its `ttl`. With none, or one that is refused, it is unmatched. */
  defaultFor?(prediction: Prediction): Truth | undefined;
}

/** A `LabelJoin` as JSON data, less what its store holds. */
export interface LabelJoinState {
  predictions: number;
  labelled: number;
  waiting: LabelCoverage["waiting"];
  unmatched: LabelCoverage["unmatched"];
  duplicates: number;
  /** For each predicted class, its predictions and those labelled. */
  byClass: [string, [number, number]][];
}

const NOTHING_YET: LabelJoinState = {
  predictions: 0,
  labelled: 0,
  waiting: { predictions: 0, labels: 0 },
  unmatched: { predictions: 0, labels: 0 },
  duplicates: 0,
  byClass: [],
};

const coverageOf = (predictions: number, labelled: number): Coverage => ({
  predictions,
  labelled,
  coverage: labelled / predictions,
});

/** Pairs predictions with labels by id, whichever comes first. Nothing expires until `expire` is called. */
export class LabelJoin<Prediction extends Identified, Truth extends LabelRecord> {
  private readonly counts: Omit<LabelJoinState, "byClass">;
  private readonly byClass: Map<string, [number, number]>;

  constructor(
    private readonly store: JoinStore<Prediction, Truth>,
    private readonly hooks: JoinHooks<Prediction, Truth>,
    state = NOTHING_YET,
  ) {
    const { byClass, ...counts } = structuredClone(state);
    this.counts = counts;
    this.byClass = new Map(byClass);
  }

  /** How many records wait on each side. */
  get waiting(): LabelCoverage["waiting"] {
    return { ...this.counts.waiting };
  }

  /**
   * Takes a prediction of `classes`, whose `ttl` runs from `since`. Returns the joined event if its label was waiting,
   * and "duplicate" for a repeat.
   */
  addPrediction(
    record: Prediction,
    classes: string[],
    now: number,
    since = now,
  ): Joined<Prediction, Truth> | "duplicate" | undefined {
    const id = idOf(record.id);
    const known = this.store.get(id);
    if (known && known.side !== "label") return this.duplicate();
    const event = known && this.match(id, record, known.record, classes, now);
    this.counts.predictions++;
    this.tally(classes, 0);
    if (known) this.counts.waiting.labels--;
    else {
      this.store.set(id, { side: "prediction", record, classes }, since);
      this.counts.waiting.predictions++;
    }
    return event;
  }

  /** Takes a label. Returns the joined event if its prediction was waiting, and "duplicate" for a repeat. */
  addLabel(record: Truth, now: number): Joined<Prediction, Truth> | "duplicate" | undefined {
    checkEvent(record);
    const id = idOf(record.id);
    if (record.label === undefined || record.label === null)
      throw new InvalidEventError("label", undefined, "is missing.");
    const known = this.store.get(id);
    if (known && known.side !== "prediction") return this.duplicate();
    const event = known && this.match(id, known.record, record, known.classes, now);
    if (known) this.counts.waiting.predictions--;
    else {
      this.store.set(id, { side: "label", record }, now);
      this.counts.waiting.labels++;
    }
    return event;
  }

  /** Gives up on what has waited for `ttl`, and on what the store has no room for. */
  expire(now: number): void {
    this.store.expire(now, (entry, expired) => this.drop(entry, expired ? "expired" : "evicted", now));
  }

  /** Gives up on everything. */
  finish(): void {
    this.store.expire(Infinity, (entry) => this.drop(entry, "completed", Infinity));
  }

  coverage(): LabelCoverage {
    const { predictions, labelled, unmatched, duplicates } = this.counts;
    return {
      ...coverageOf(predictions, labelled),
      byPrediction: Object.fromEntries(Array.from(this.byClass, ([name, counts]) => [name, coverageOf(...counts)])),
      waiting: this.waiting,
      unmatched: { ...unmatched },
      duplicates,
    };
  }

  state(): LabelJoinState {
    return structuredClone({ ...this.counts, byClass: [...this.byClass] });
  }

  private duplicate(): "duplicate" {
    this.counts.duplicates++;
    return "duplicate";
  }

  private match(
    id: string,
    prediction: Prediction,
    truth: Truth,
    classes: string[],
    now: number,
  ): Joined<Prediction, Truth> {
    const { label } = truth;
    this.hooks.accept?.(prediction, truth, classes);
    this.store.set(id, { side: "matched", label }, now);
    this.counts.labelled++;
    this.tally(classes, 1);
    return { ...NO_FIELDS, ...prediction, label };
  }

  private tally(classes: readonly string[], place: 0 | 1): void {
    for (const name of classes) {
      if (!this.byClass.has(name) && this.byClass.size < MAX_COVERAGE_CLASSES) this.byClass.set(name, [0, 0]);
      const counts = this.byClass.get(name);
      if (counts) counts[place]++;
    }
  }

  private drop(entry: Waiting<Prediction, Truth>, reason: UnmatchedReason, now: number): void {
    const side = entry.side === "label" ? "labels" : "predictions";
    this.counts.waiting[side]--;
    if (entry.side === "prediction" && this.matchDefault(entry.record, entry.classes, now)) return;
    this.counts.unmatched[side]++;
    this.hooks.onUnmatched?.(entry.record, reason, entry.side);
  }

  private matchDefault(prediction: Prediction, classes: string[], now: number): boolean {
    const truth = this.hooks.defaultFor?.(prediction);
    try {
      if (truth) this.match(idOf(prediction.id), prediction, truth, classes, now);
      return truth !== undefined;
    } catch (error) {
      if (error instanceof InvalidEventError) return false;
      throw error;
    }
  }
}
