import { checkEvent, idOf, NO_FIELDS } from "../../accumulators/shared/fields.js";
import type { Duration } from "../../base/duration.js";
import { InvalidEventError } from "../../base/errors.js";
import type { CoverageState, LabelCoverage } from "./coverage-counts.js";
import { CoverageCounts } from "./coverage-counts.js";
import type { JoinStore, Waiting } from "./join-store.js";
import { MATCHED } from "./join-store.js";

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

/** Pairs predictions with labels by id, whichever comes first. Nothing expires until `expire` is called. */
export class LabelJoin<Prediction extends Identified, Truth extends LabelRecord> {
  private readonly counts: CoverageCounts;

  constructor(
    private readonly store: JoinStore<Prediction, Truth>,
    private readonly hooks: Pick<LabelJoinOptions<Prediction, Truth>, "onUnmatched">,
    state?: CoverageState,
  ) {
    this.counts = new CoverageCounts(state);
  }

  /** Takes a prediction of `classes`. Returns the joined event if its label was waiting, and "duplicate" for a repeat. */
  addPrediction(
    record: Prediction,
    classes: string[],
    now: number,
  ): Joined<Prediction, Truth> | "duplicate" | undefined {
    const id = idOf(record.id);
    const known = this.store.get(id);
    if (known && known.side !== "label") return this.duplicate();
    if (known) {
      this.counts.waiting.labels--;
      return this.match(id, record, known.record, classes, now);
    }
    this.store.set(id, { side: "prediction", record, classes }, now);
    this.counts.count(classes, "waiting", 1);
    return undefined;
  }

  /** Takes a label. Returns the joined event if its prediction was waiting, and "duplicate" for a repeat. */
  addLabel(record: Truth, now: number): Joined<Prediction, Truth> | "duplicate" | undefined {
    checkEvent(record);
    const id = idOf(record.id);
    if (record.label === undefined || record.label === null)
      throw new InvalidEventError("label", undefined, "is missing.");
    const known = this.store.get(id);
    if (known && known.side !== "prediction") return this.duplicate();
    if (known) {
      this.counts.count(known.classes, "waiting", -1);
      return this.match(id, known.record, record, known.classes, now);
    }
    this.store.set(id, { side: "label", record }, now);
    this.counts.waiting.labels++;
    return undefined;
  }

  /** Gives up on what has waited for `ttl`, and on what the store has no room for. */
  expire(now: number): void {
    this.store.expire(now, (entry, expired) => this.drop(entry, expired ? "expired" : "evicted"));
  }

  /** Gives up on everything. */
  finish(): void {
    this.store.expire(Infinity, (entry) => this.drop(entry, "completed"));
  }

  coverage(): LabelCoverage {
    return this.counts.coverage();
  }

  state(): CoverageState {
    return this.counts.state();
  }

  private duplicate(): "duplicate" {
    this.counts.duplicates++;
    return "duplicate";
  }

  private match(
    id: string,
    prediction: Prediction,
    { label }: Truth,
    classes: string[],
    now: number,
  ): Joined<Prediction, Truth> {
    this.store.set(id, MATCHED, now);
    this.counts.count(classes, "labelled", 1);
    return { ...NO_FIELDS, ...prediction, label };
  }

  private drop(entry: Waiting<Prediction, Truth>, reason: UnmatchedReason): void {
    const side = entry.side === "label" ? "labels" : "predictions";
    this.counts.waiting[side]--;
    this.counts.unmatched[side]++;
    this.hooks.onUnmatched?.(entry.record, reason, entry.side);
  }
}
