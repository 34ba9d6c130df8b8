import type { Snapshot } from "../../../accumulators/shared/types.js";
import { type Recipe, trafficOptionsOf } from "../../../accumulators/tasks.js";
import { MAX_PREDICTED, TrafficAccumulator, type TrafficState } from "../../../accumulators/traffic/traffic.js";
import type { TrafficOptions } from "../../../accumulators/traffic/traffic-options.js";
import { ClassNames } from "./class-names.js";
import { NO_ROWS, numberOrNaN, type Packed, type Tally, type TallyKind } from "./tally.js";

const SCORE_BINS = 256;

// A row is two numbers. From 0 up, the first is a prediction's class and the second its score, or NaN.
/** A prediction of no class, and its score. */
const NO_CLASS = -1;
/** One more class of the next prediction, and that class. */
const ALSO = -2;
/** A prediction that waits for its label no longer. */
const GAVE_UP = -3;
/** The weight of the next prediction, where it is not 1. */
const WEIGHT = -4;
/** One of those that gave up has had a label after all, or waits again. */
const TAKEN_BACK = -5;
/** A weight, which may be below 0, for the unobserved predictions of a class, or for those with a label that was sent. */
const NOTES = { unobserved: -6, reported: -7 };

type Note = keyof typeof NOTES;

/** A prediction that has been checked. */
export interface Predicted {
  classes: readonly string[];
  score: unknown;
  weight: number;
}

/** A packed `TrafficTally`, less its bins. */
interface TrafficData extends Omit<TrafficState, "scores">, Pick<TrafficTally, "gaveUp" | "sent"> {
  shift: number;
  unobserved?: [string, number][];
  reported?: [string, number][];
}

/** Some traffic as it is stored. */
export function packTraffic(state: TrafficState, { gaveUp, sent }: Pick<TrafficTally, "gaveUp" | "sent">): Packed {
  const { count, scoredCount, weights, predicted, scores } = state;
  const data: TrafficData = { count, scoredCount, weights, predicted, shift: scores.shift, gaveUp, sent };
  return { data, numbers: Float64Array.from(scores.bins) };
}

/** Predictions, labelled or not. */
export class TrafficTally implements Tally {
  /** How many have had their `ttl`, and have no label. */
  gaveUp = 0;
  /** How many of them replicas counted. */
  sent = 0;
  /** By predicted class: the weight of the unobserved ones and, under a default label, of those whose label was sent. */
  readonly unobserved = new Map<string, number>();
  readonly reported = new Map<string, number>();

  constructor(
    readonly accumulator: TrafficAccumulator,
    private readonly classes: ClassNames,
    private readonly withScores: boolean,
  ) {}

  addRows(rows: ArrayLike<number>, from: number): number {
    const { accumulator } = this;
    const { names } = this.classes;
    let classes: string[] = [];
    let weight = 1;
    for (let at = from; at < rows.length; at += 2) {
      const tag = rows[at] | 0;
      const value = rows[at + 1];
      if (tag === GAVE_UP) this.gaveUp++;
      else if (tag === TAKEN_BACK) this.gaveUp--;
      else if (tag === WEIGHT) weight = value;
      else if (tag === ALSO) classes.push(names[value]);
      else if (tag <= NOTES.unobserved) {
        this.note(tag === NOTES.unobserved ? "unobserved" : "reported", names[value], weight);
        weight = 1;
      } else {
        if (tag !== NO_CLASS) classes.push(names[tag]);
        accumulator.fold(classes, this.withScores && !Number.isNaN(value) ? value : undefined, weight);
        classes = [];
        weight = 1;
      }
    }
    return rows.length;
  }

  addPacked({ data, numbers }: Packed): void {
    const { shift, gaveUp, sent, predicted, unobserved = [], reported = [], ...state } = data as TrafficData;
    const known = predicted.filter(([name]) => this.classes.numberOf(name) >= 0);
    this.accumulator.absorb({
      ...state,
      predicted: known,
      scores: { shift, bins: this.withScores ? numbers : NO_ROWS },
    });
    this.gaveUp += gaveUp;
    this.sent += sent;
    for (const [name, weight] of unobserved) this.note("unobserved", name, weight);
    for (const [name, weight] of reported) this.note("reported", name, weight);
  }

  pack(): Packed {
    const { data, numbers } = packTraffic(this.accumulator.state(), this);
    return { data: { ...data, unobserved: [...this.unobserved], reported: [...this.reported] }, numbers };
  }

  private note(note: Note, name: string, weight: number): void {
    this[note].set(name, (this[note].get(name) ?? 0) + weight);
  }
}

/** How predictions become rows, and rows a tally. Past `MAX_PREDICTED` classes, further ones count in the volume alone. */
export class TrafficKind implements TallyKind<TrafficTally> {
  readonly heavy = 8 * SCORE_BINS;
  readonly classes: ClassNames;
  private readonly options: TrafficOptions;

  constructor(recipe: Recipe, names?: string[]) {
    this.classes = new ClassNames(names, MAX_PREDICTED);
    this.options = { ...trafficOptionsOf(recipe), classes: undefined, other: undefined, maxBins: SCORE_BINS };
  }

  /** The same for a reader that needs no scores, which are most of the work. */
  get unscored(): TallyKind<TrafficTally> {
    return { heavy: this.heavy, packSnapshot: this.packSnapshot, make: () => this.make(false) };
  }

  make(withScores = true): TrafficTally {
    return new TrafficTally(new TrafficAccumulator(this.options), this.classes, withScores);
  }

  packSnapshot(snapshot: Snapshot, isSent: boolean): Packed {
    const state = snapshot as Snapshot & TrafficState;
    return packTraffic(state, { gaveUp: 0, sent: isSent ? state.count : 0 });
  }

  pushPrediction(rows: number[], { classes, score, weight }: Predicted): void {
    if (weight !== 1) rows.push(WEIGHT, weight);
    for (let k = 1; k < classes.length; k++) {
      const number = this.classes.numberOf(classes[k]);
      if (number >= 0) rows.push(ALSO, number);
    }
    rows.push(classes.length > 0 ? this.classes.numberOf(classes[0]) : NO_CLASS);
    rows.push(numberOrNaN(score));
  }

  pushNote(rows: number[], note: Note, name: string, weight: number): void {
    const number = this.classes.numberOf(name);
    if (number >= 0 && weight !== 1) rows.push(WEIGHT, weight);
    if (number >= 0) rows.push(NOTES[note], number);
  }

  pushGaveUp(rows: number[], isTakenBack = false): void {
    rows.push(isTakenBack ? TAKEN_BACK : GAVE_UP, 0);
  }
}
