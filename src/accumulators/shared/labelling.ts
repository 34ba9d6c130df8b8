// What is known of how some events came by their labels.

import type { Bins } from "../../histogram/bins.js";
import type { Cell } from "../../metrics/confusion.js";
import type { ThresholdDrop } from "../../metrics/label-bias.js";

export const LABEL_SAMPLINGS = ["by-prediction", "ignore"] as const;

/** `by-prediction`: labels are a random sample within each predicted class. `ignore`: they are taken as they are. */
export type LabelSampling = (typeof LABEL_SAMPLINGS)[number];

/** Why a report's figures are undefined. The message gives the evidence and the way out. */
export interface Withheld {
  code: "uneven-labels" | "blocked-predictions" | "unlabelled-class" | "not-settled";
  message: string;
}

/** A weight for each predicted class. A binary model's are its `DECISIONS`. */
export type ByClass = ReadonlyMap<string, number>;

/** Some predictions, labelled or not. */
export interface Predictions {
  count: number;
  weights: ByClass;
  /** The sum of their squared weights. */
  squares: number;
  /** Those whose outcome can never be seen. */
  unobserved?: ByClass;
  /** Under a default label: those with a label that was sent. */
  reported?: ByClass;
  /** Their scores, against the decision. */
  bins?: () => Bins;
}

/** What a binary model's latest weeks show, and a short span of them is too small to. */
export interface Precedent {
  drop?: ThresholdDrop;
  /** What a true positive usually weighs, if its events have sampling weights. */
  hitUnit?: number;
}

export interface Labelling {
  sampling?: LabelSampling;
  /** The classes of the default label, if there is one. */
  defaults?: readonly string[];
  /** Whether some predictions still wait for it. */
  isProvisional?: boolean;
  /** Whether the events already have the weights that `by-prediction` gives a larger whole. */
  isWeighted?: boolean;
  precedent?: Precedent;
}

/** What is to be done to some labelled events' figures. With no field, they are taken as they are. */
export interface Support {
  withheld?: Withheld;
  /** The paths of the figures that stay all the same. */
  kept?: (path: readonly string[]) => boolean;
  /** What the events of each predicted class are multiplied by. */
  weights?: ByClass;
  /** What the intervals need to know of the predictions. */
  predictions?: Predictions;
}

/** A confusion matrix, whose cells number their classes as `names` does. */
export interface Matrix {
  names: readonly string[];
  cells: Cell[];
}

/** The sum of two weights for each class. */
function addedByClass(a: ByClass = new Map(), b: ByClass = new Map()): ByClass {
  const sums = new Map(a);
  for (const [name, weight] of b) sums.set(name, (sums.get(name) ?? 0) + weight);
  return sums;
}

/** Both as one, less their scores. */
export function addedPredictions(a: Predictions, b: Predictions): Predictions {
  return {
    count: a.count + b.count,
    weights: addedByClass(a.weights, b.weights),
    squares: a.squares + b.squares,
    unobserved: addedByClass(a.unobserved, b.unobserved),
    reported: addedByClass(a.reported, b.reported),
  };
}
