import { restoreTrusted } from "../../accumulators/restore.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import { timeText } from "../../render/format.js";
import type { Model } from "../model/model.js";
import { thresholdOf } from "../model/thresholds.js";
import type { Range } from "./cell-source.js";

/** Which threshold decided some events. With neither field, it is the present one. */
export interface PastThreshold {
  threshold?: number;
  /** A sentence, if there were several. */
  mixed?: string;
}

/** That, for a range or else for all time. */
export function pastThreshold({ thresholds, settings }: Model, range: Range | undefined): PastThreshold {
  const uses = thresholds.usedIn(range);
  const [threshold = thresholdOf(settings), ...others] = new Set(uses.map((use) => use.threshold));
  if (others.length === 0) return threshold === thresholdOf(settings) ? {} : { threshold };
  const texts = uses.map(({ threshold, times: [from, to] }) =>
    from > to ? `${threshold} in a replica's total` : `${threshold} from ${timeText(from)} to ${timeText(to)} UTC`,
  );
  return { mixed: `These events were decided at more than one threshold: ${texts.join(", and ")}.` };
}

/** A task's snapshot that states a threshold, if one is given, in place of its own. */
export function withThreshold(snapshot: Snapshot, threshold: number | undefined): Snapshot {
  const options = { ...(snapshot.options as object), threshold };
  return threshold === undefined ? snapshot : (restoreTrusted({ ...snapshot, options })?.toJSON() as Snapshot);
}
