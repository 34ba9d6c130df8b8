import { checkEvent, idOf } from "../../accumulators/fields.js";
import { countOption, numberOption } from "../../base/checks.js";
import { InvalidEventError } from "../../base/errors.js";
import { ExpiringMap, type ExpiringMapState } from "../../base/expiring-map.js";

/** Past this many predicted classes, further ones count in the totals of `LabelCoverage` alone. */
const MAX_COVERAGE_CLASSES = 10_000;
/** A Map holds 2^24 entries at most. */
const MAX_PENDING = 16_000_000;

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
  /** Milliseconds that a record waits for its partner, and that a matched id is remembered. */
  ttl: number;
  /** The most records that wait on each side, and the most matched ids remembered. Default 1,000,000. */
  maxPending?: number;
  onUnmatched?(record: Prediction | Truth, reason: UnmatchedReason, side: "prediction" | "label"): void;
}

/** A prediction with its label. */
export type Joined<Prediction, Truth extends LabelRecord> = Omit<Prediction, "label"> & { label: Truth["label"] };

interface Counts {
  predictions: number;
  labelled: number;
  lostPredictions: number;
  lostLabels: number;
  duplicates: number;
}

/** A waiting prediction, and the classes that it predicts. */
type Waiting<Prediction> = [Prediction, string[]];

/** `LabelJoin` as plain data. It is JSON if the records are. */
export interface LabelJoinState<Prediction, Truth> {
  predictions: ExpiringMapState<Waiting<Prediction>>;
  labels: ExpiringMapState<Truth>;
  matched: ExpiringMapState<1>;
  counts: Counts;
  byClass: [string, [number, number]][];
}

const coverageOf = (predictions: number, labelled: number): Coverage => ({
  predictions,
  labelled,
  coverage: labelled / predictions,
});

/** Pairs predictions with labels by id, whichever comes first. `accept` may throw to refuse the later of a pair. */
export class LabelJoin<Prediction extends Identified, Truth extends LabelRecord> {
  private readonly maxPending: number;
  private readonly predictions = new ExpiringMap<Waiting<Prediction>>();
  private readonly labels = new ExpiringMap<Truth>();
  private readonly matched = new ExpiringMap<1>();
  private counts: Counts = { predictions: 0, labelled: 0, lostPredictions: 0, lostLabels: 0, duplicates: 0 };
  /** Predictions, and those labelled. */
  private byClass = new Map<string, [number, number]>();

  constructor(
    private readonly options: LabelJoinOptions<Prediction, Truth>,
    private readonly accept?: (event: Joined<Prediction, Truth>) => void,
  ) {
    const { ttl, maxPending = 1_000_000 } = options;
    numberOption("ttl", ttl, "a number of milliseconds above 0", (n) => n > 0);
    this.maxPending = numberOption(
      "maxPending",
      countOption("maxPending", maxPending),
      `at most ${MAX_PENDING}`,
      (n) => n <= MAX_PENDING,
    );
  }

  /** When the oldest entry expires. */
  get deadline(): number {
    return Math.min(this.predictions.since, this.labels.since, this.matched.since) + this.options.ttl;
  }

  /** How many records wait on each side. */
  get waiting(): { predictions: number; labels: number } {
    return { predictions: this.predictions.size, labels: this.labels.size };
  }

  /** Whether a record with this id would be new, and have to wait. */
  wouldWait(id: string): boolean {
    return !(this.matched.get(id) || this.predictions.get(id) || this.labels.get(id));
  }

  /** Takes a prediction of `classes`. Returns the joined event if its label was waiting, and "duplicate" for a repeat. */
  addPrediction(
    prediction: Prediction,
    classes: string[],
    now: number,
  ): Joined<Prediction, Truth> | "duplicate" | undefined {
    const id = idOf(prediction.id);
    this.expire(now);
    if (this.matched.get(id) || this.predictions.get(id)) return this.duplicate();
    const truth = this.labels.get(id);
    const event = truth && this.match(id, [prediction, classes], truth, now);
    this.counts.predictions++;
    this.tally(classes, 0);
    if (!event) this.predictions.add(id, [prediction, classes], now);
    this.expire(now);
    return event;
  }

  /** Takes a label. Returns the joined event if its prediction was waiting, and "duplicate" for a repeat. */
  addLabel(truth: Truth, now: number): Joined<Prediction, Truth> | "duplicate" | undefined {
    checkEvent(truth);
    const id = idOf(truth.id);
    if (truth.label === undefined || truth.label === null)
      throw new InvalidEventError("label", undefined, "is missing.");
    this.expire(now);
    if (this.matched.get(id) || this.labels.get(id)) return this.duplicate();
    const waiting = this.predictions.get(id);
    const event = waiting && this.match(id, waiting, truth, now);
    if (!event) this.labels.add(id, truth, now);
    this.expire(now);
    return event;
  }

  /** Gives up on what has waited for `ttl`, and on the oldest past `maxPending`. */
  expire(now: number): void {
    const full = Math.max(this.predictions.size, this.labels.size, this.matched.size) > this.maxPending;
    if (full || now >= this.deadline) this.drop(now, "expired");
  }

  /** Gives up on everything. */
  finish(): void {
    this.drop(Infinity, "completed");
  }

  coverage(): LabelCoverage {
    const { predictions, labelled, lostPredictions, lostLabels, duplicates } = this.counts;
    return {
      ...coverageOf(predictions, labelled),
      byPrediction: Object.fromEntries(Array.from(this.byClass, ([name, counts]) => [name, coverageOf(...counts)])),
      waiting: this.waiting,
      unmatched: { predictions: lostPredictions, labels: lostLabels },
      duplicates,
    };
  }

  state(): LabelJoinState<Prediction, Truth> {
    return {
      predictions: this.predictions.state(),
      labels: this.labels.state(),
      matched: this.matched.state(),
      counts: { ...this.counts },
      byClass: structuredClone([...this.byClass]),
    };
  }

  /** Fills a fresh join from `state()`. */
  load(state: LabelJoinState<Prediction, Truth>): this {
    this.predictions.load(state.predictions);
    this.labels.load(state.labels);
    this.matched.load(state.matched);
    this.counts = { ...state.counts };
    this.byClass = new Map(structuredClone(state.byClass));
    return this;
  }

  private duplicate(): "duplicate" {
    this.counts.duplicates++;
    return "duplicate";
  }

  private match(
    id: string,
    [prediction, classes]: Waiting<Prediction>,
    truth: Truth,
    now: number,
  ): Joined<Prediction, Truth> {
    const event = { ...prediction, label: truth.label };
    this.accept?.(event);
    this.predictions.delete(id);
    this.labels.delete(id);
    this.matched.add(id, 1, now);
    this.counts.labelled++;
    this.tally(classes, 1);
    return event;
  }

  private tally(classes: readonly string[], place: 0 | 1): void {
    for (const name of classes) {
      if (!this.byClass.has(name) && this.byClass.size < MAX_COVERAGE_CLASSES) this.byClass.set(name, [0, 0]);
      const counts = this.byClass.get(name);
      if (counts) counts[place]++;
    }
  }

  private drop(now: number, reason: UnmatchedReason): void {
    this.matched.trim(now, this.options.ttl, this.maxPending);
    this.predictions.trim(now, this.options.ttl, this.maxPending, ([prediction], expired) => {
      this.counts.lostPredictions++;
      this.options.onUnmatched?.(prediction, expired ? reason : "evicted", "prediction");
    });
    this.labels.trim(now, this.options.ttl, this.maxPending, (truth, expired) => {
      this.counts.lostLabels++;
      this.options.onUnmatched?.(truth, expired ? reason : "evicted", "label");
    });
  }
}
