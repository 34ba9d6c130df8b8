import { restore } from "../../accumulators/restore.js";
import { ScoreSummary } from "../../accumulators/score-summary.js";
import { SNAPSHOT_VERSION } from "../../accumulators/snapshot.js";
import type { BuiltIn } from "../../accumulators/tasks.js";
import type { Accumulator, Snapshot } from "../../accumulators/types.js";
import { ScoreHistogram } from "../../histogram/score-histogram.js";
import { type ScoreBin, scoreBins } from "../../metrics/curves.js";

/** Past this many predicted classes, further ones count in the volume alone. */
const MAX_CLASSES = 1000;
const SCORE_BINS = 256;

/** A prediction as it arrives, a labelled event, or both at once. */
export interface Observation {
  event: { score?: number };
  /** The predicted classes, when this is the first that is heard of the prediction. */
  classes?: readonly string[];
  labelled: boolean;
}

/** What can be said of predictions without their labels. */
export interface Traffic {
  count: number;
  /** The ten classes that are predicted most, with their shares. */
  predicted: Record<string, number>;
  /** The 10th, 50th and 90th percentiles, to the width of a bin. Empty without scores. */
  scoreQuantiles: number[];
}

function quantiles(bins: readonly ScoreBin[]): number[] {
  const total = bins.reduce((sum, bin) => sum + bin.negative, 0);
  return (total === 0 ? [] : [0.1, 0.5, 0.9]).map((share) => {
    let left = share * total;
    let at = 0;
    while (left > bins[at].negative) left -= bins[at++].negative;
    const part = left / bins[at].negative;
    return bins[at].least * (1 - part) + bins[at].greatest * part;
  });
}

/** A model's quality, which needs labels, beside its traffic, which does not. */
export class Observations implements Accumulator<Observation, Traffic> {
  count = 0;
  private predicted = new Map<string, { count: number }>();
  /** Only its histogram is read, and stored. */
  private scores = ScoreSummary.empty(SCORE_BINS);

  constructor(readonly quality: BuiltIn) {}

  add({ event, classes, labelled }: Observation): this {
    if (labelled) this.quality.add(event);
    if (classes === undefined) return this;
    this.count++;
    for (const name of classes) this.tally(name, 1);
    if (Number.isFinite(event.score)) this.scores.add(event.score as number, 0, 1);
    return this;
  }

  merge(other: this): this {
    this.quality.merge(other.quality);
    return this.mergeTraffic(other);
  }

  clone(): this {
    return new Observations(this.quality.clone()).mergeTraffic(this) as this;
  }

  report(): Traffic {
    const commonest = [...this.predicted].sort((a, b) => b[1].count - a[1].count).slice(0, 10);
    const predicted = Object.fromEntries(commonest.map(([name, { count }]) => [name, count / this.count]));
    return { count: this.count, predicted, scoreQuantiles: quantiles(this.scoreBins()) };
  }

  /** The scores of all predictions, as `negative` weight. */
  scoreBins(): ScoreBin[] {
    return scoreBins(this.scores.bins());
  }

  toJSON(): Snapshot {
    const predicted = Array.from(this.predicted, ([name, { count }]) => [name, count]);
    const state = {
      quality: this.quality.toJSON(),
      count: this.count,
      predicted,
      bins: [...this.scores.bins()],
      shift: this.scores.shift,
    };
    return { format: "metricfold", version: SNAPSHOT_VERSION, kind: "observations", ...state };
  }

  /** Only the journal holds these snapshots, and it checks them. */
  static restore(snapshot: Snapshot): Observations {
    const state = snapshot as Snapshot & {
      count: number;
      predicted: [string, number][];
      bins: number[];
      shift: number;
    };
    const restored = new Observations(restore<BuiltIn>(state.quality));
    restored.count = state.count;
    restored.predicted = new Map(state.predicted.map(([name, count]) => [name, { count }]));
    restored.scores = new ScoreSummary(new ScoreHistogram(SCORE_BINS, new Float64Array(state.bins), state.shift));
    return restored;
  }

  private mergeTraffic(other: Observations): this {
    this.count += other.count;
    for (const [name, { count }] of other.predicted) this.tally(name, count);
    this.scores.merge(other.scores);
    return this;
  }

  private tally(name: string, count: number): void {
    const known = this.predicted.get(name);
    if (known) known.count += count;
    else if (this.predicted.size < MAX_CLASSES) this.predicted.set(name, { count });
  }
}
