import { ScoreSummary } from "../../../accumulators/score-summary.js";
import { type Bins, LAYOUT } from "../../../histogram/bins.js";
import { ScoreHistogram } from "../../../histogram/score-histogram.js";
import { type ScoreBin, scoreBins } from "../../../metrics/curves.js";
import { ClassNames } from "./class-names.js";
import { numberOrNaN, type Packed, type Tally, type TallyKind } from "./tally.js";

/** Past this many predicted classes, further ones count in the volume alone. */
const MAX_CLASSES = 100_000;
const SCORE_BINS = 256;

// A row is two numbers. From 0 up, the first is a prediction's class and the second its score, or NaN.
/** A prediction of no class, and its score. */
const NO_CLASS = -1;
/** One more class of the prediction before, and that class. */
const ALSO = -2;
/** A prediction that waits for its label no longer. */
const GAVE_UP = -3;

/** What can be said of predictions without their labels. */
export interface Traffic {
  count: number;
  /** The ten classes that are predicted most, with their shares. */
  predicted: Record<string, number>;
  /** The 10th, 50th and 90th percentiles, to the width of a bin. Empty without scores. */
  scoreQuantiles: number[];
}

/** A packed `TrafficTally`, less its bins. */
export interface TrafficData {
  count: number;
  gaveUp: number;
  predicted: [string, number][];
  shift: number;
}

function quantiles(bins: Bins): number[] {
  const { STRIDE, NEGATIVE, LEAST, GREATEST } = LAYOUT;
  let total = 0;
  for (let at = 0; at < bins.length; at += STRIDE) total += bins[at + NEGATIVE];
  return (total === 0 ? [] : [0.1, 0.5, 0.9]).map((share) => {
    let left = share * total;
    let at = 0;
    for (; left > bins[at + NEGATIVE]; at += STRIDE) left -= bins[at + NEGATIVE];
    const part = left / bins[at + NEGATIVE];
    return bins[at + LEAST] * (1 - part) + bins[at + GREATEST] * part;
  });
}

/** Predictions, labelled or not. */
export class TrafficTally implements Tally {
  count = 0;
  /** How many will never have a label. */
  gaveUp = 0;
  /** By class number. */
  private readonly predicted: number[] = [];
  /** Only its histogram is read, and stored. */
  private readonly scores = ScoreSummary.empty(SCORE_BINS);

  constructor(private readonly classes: ClassNames) {}

  addRows(rows: ArrayLike<number>): void {
    for (let at = 0; at < rows.length; at += 2) {
      const tag = rows[at] | 0;
      const value = rows[at + 1];
      if (tag === GAVE_UP) this.gaveUp++;
      else if (tag === ALSO) this.addPredicted(value, 1);
      else {
        this.count++;
        this.addPredicted(tag, 1);
        if (!Number.isNaN(value)) this.scores.add(value, 0, 1);
      }
    }
  }

  addPacked({ data, numbers }: Packed): void {
    const { count, gaveUp, predicted, shift } = data as TrafficData;
    this.count += count;
    this.gaveUp += gaveUp;
    for (const [name, times] of predicted) this.addPredicted(this.classes.numberOf(name), times);
    this.scores.merge(new ScoreSummary(new ScoreHistogram(SCORE_BINS, numbers, shift)));
  }

  pack(): Packed {
    const { count, gaveUp, scores } = this;
    const data: TrafficData = { count, gaveUp, predicted: this.byName(), shift: scores.shift };
    return { data, numbers: scores.bins() };
  }

  report(): Traffic {
    const commonest = this.byName()
      .sort((a, b) => b[1] - a[1])
      .slice(0, 10);
    const predicted = Object.fromEntries(commonest.map(([name, times]) => [name, times / this.count]));
    return { count: this.count, predicted, scoreQuantiles: quantiles(this.scores.bins()) };
  }

  /** The scores of all predictions, as `negative` weight. */
  scoreBins(): ScoreBin[] {
    return scoreBins(this.scores.bins());
  }

  private addPredicted(number: number, times: number): void {
    if (number >= 0) this.predicted[number] = (this.predicted[number] ?? 0) + times;
  }

  private byName(): [string, number][] {
    return Object.entries(this.predicted).map(([number, times]) => [this.classes.names[+number], times]);
  }
}

/** How predictions become rows, and rows a tally. */
export class TrafficKind implements TallyKind<TrafficTally> {
  readonly heavy = 8 * SCORE_BINS;
  readonly classes: ClassNames;

  constructor(names?: string[]) {
    this.classes = new ClassNames(names, MAX_CLASSES);
  }

  make(): TrafficTally {
    return new TrafficTally(this.classes);
  }

  pushPrediction(rows: number[], classes: readonly string[], score: unknown): void {
    rows.push(classes.length > 0 ? this.classes.numberOf(classes[0]) : NO_CLASS);
    rows.push(numberOrNaN(score));
    for (let k = 1; k < classes.length; k++) rows.push(ALSO, this.classes.numberOf(classes[k]));
  }

  pushGaveUp(rows: number[]): void {
    rows.push(GAVE_UP, 0);
  }
}
