// Version 1's traffic, as cells of this version.

import { DECISIONS } from "../../../accumulators/shared/binary-classes.js";
import { weightIn } from "../../../metrics/drift.js";
import type { ModelSettings } from "../../config/config.js";
import { type CellsBySlice, sheetOf } from "../../storage/cells/sheet.js";
import { NO_ROWS } from "../../storage/cells/tally.js";
import { packTraffic } from "../../storage/cells/traffic.js";
import type { Observations } from "./format.js";

/** Version 1 did not keep which scores were flagged, only how many. They are taken to be the highest, as by a threshold. */
function withFlagged(old: readonly number[], flagged: number): Float64Array {
  const bins = new Float64Array(old);
  for (let at = bins.length - 4, left = flagged; at >= 0 && left > 0; at -= 4) {
    bins[at + 1] = Math.min(left, bins[at]);
    bins[at] -= bins[at + 1];
    left -= bins[at + 1];
  }
  return bins;
}

/** Version 1 did not slice traffic, so a sliced model's goes to the overflow. `accounted` have a label, or wait for one. */
export function trafficSheet({ recipe }: ModelSettings, observations: Observations, accounted: number): CellsBySlice {
  const { count, predicted, shift, bins } = observations;
  const scoredCount = weightIn(new Float64Array(bins));
  const positives = recipe.task === "binary" ? (new Map(predicted).get(DECISIONS[1]) ?? 0) : 0;
  const flagged = Math.round((positives * scoredCount) / count);
  const pair = (events: number): number[] => [events, events];
  const weights = {
    unflagged: pair(scoredCount - flagged),
    flagged: pair(flagged),
    unscored: pair(count - scoredCount),
  };
  const packed = packTraffic(
    { count, scoredCount, weights, predicted, scores: { shift, bins: withFlagged(bins, flagged) } },
    { gaveUp: Math.max(0, count - accounted), sent: 0 },
  );
  return sheetOf([{ slice: recipe.by.length === 0 ? "" : null, partial: false, packed, rows: NO_ROWS }]);
}
