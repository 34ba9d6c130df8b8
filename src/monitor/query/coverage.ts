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
