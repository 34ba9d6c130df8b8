import { counted } from "../../render/format.js";
import type { ModelSettings } from "../config/config.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { TrafficTally } from "../storage/cells/traffic.js";

/** How many predictions have had their label. The rest of those that do not wait never will. */
export interface Coverage {
  predictions: number;
  labelled: number;
  waiting: number;
}

/** The coverage of the same events' two tallies. A replica's labelled events are among its traffic, if it sends any. */
export function coverageOf(quality: QualityTally | undefined, traffic: TrafficTally | undefined): Coverage {
  const [labelled, labelledSent] = [quality?.accumulator.count ?? 0, quality?.sent ?? 0];
  const [predicted, predictedSent] = [traffic?.accumulator.count ?? 0, traffic?.sent ?? 0];
  const [own, ownLabelled] = [predicted - predictedSent, labelled - labelledSent];
  return {
    predictions: Math.max(own, ownLabelled) + Math.max(predictedSent, labelledSent),
    labelled,
    waiting: Math.max(0, own - ownLabelled - (traffic?.gaveUp ?? 0)),
  };
}

/** Whether the default label has come for every prediction that gets it. Undefined for a model that has none. */
export function settledOf({ defaultLabel }: ModelSettings, { waiting }: Coverage): boolean | undefined {
  return defaultLabel === undefined ? undefined : waiting === 0;
}

/** Whether a figure can be trusted. Until a window is settled only the reported labels are in, which bias all but recall. */
export function isFair(figure: string | undefined, settled: boolean | undefined): boolean {
  return settled !== false || figure === "recall";
}

/** A sentence on figures that are not settled, since so many predictions wait. */
export const notSettled = (waiting: number): string =>
  `Not yet settled: the default label is still to come for ${counted(waiting, "prediction")}. Until then, only recall is fair, and precision looks better than it is.`;
