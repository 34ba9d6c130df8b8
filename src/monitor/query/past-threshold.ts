import { timeText } from "../../render/format.js";
import type { Model } from "../model/model.js";
import { thresholdOf } from "../model/thresholds.js";
import { Refusal } from "../refusal.js";
import type { Range } from "./cell-source.js";

/** The threshold that decided the events of a range, where that is not the present one. Throws if several did. */
export function pastThreshold({ thresholds, settings }: Model, range: Range | undefined): number | undefined {
  const uses = thresholds.usedIn(range);
  const [threshold = thresholdOf(settings), ...others] = new Set(uses.map((use) => use.threshold));
  if (others.length === 0) return threshold === thresholdOf(settings) ? undefined : threshold;
  const texts = uses.map(({ threshold, times: [from, to] }) =>
    from > to ? `${threshold} in a replica's total` : `${threshold} from ${timeText(from)} to ${timeText(to)} UTC`,
  );
  const way = "Ask for a range with one, or say which the snapshot is to state with threshold=";
  throw new Refusal("conflict", `A snapshot has one threshold, and these events had ${texts.join(", and ")}. ${way}.`);
}
