import type { ScoreSummary } from "./score-summary.js";

/** What a labelled accumulator knows that traffic can use. */
export interface Outcomes {
  /** The weight of each predicted class. */
  predicted: [string, number][];
  size: number;
  /** Against the label or, for many classes, against whether the prediction was right. */
  scores: ScoreSummary;
  /** The weight of each of those two outcomes, with the events that have no score. */
  weights: number[];
}
