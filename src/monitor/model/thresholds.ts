import { DEFAULT_THRESHOLD } from "../../accumulators/shared/options.js";
import type { ModelSettings } from "../config/config.js";
import type { Range } from "../storage/cells/tiers.js";
import { type Extremes, include, noExtremes, overlaps } from "../storage/events/segment.js";

/** One threshold that a model has had, with the times of the events that it decided. */
export interface ThresholdUse {
  threshold: number;
  times: Extremes;
  /** Whether a replica's running total has it, which has no times. */
  isInTotals?: boolean;
}

export const thresholdOf = ({ recipe }: ModelSettings): number => recipe.options.threshold ?? DEFAULT_THRESHOLD;

/** The thresholds that a model has had, the present one last. A replica may still be on any of them. */
export class Thresholds {
  constructor(
    settings: ModelSettings,
    readonly uses: ThresholdUse[] = [],
  ) {
    const threshold = thresholdOf(settings);
    if (uses.at(-1)?.threshold !== threshold) uses.push({ threshold, times: noExtremes() });
  }

  has(threshold: number): boolean {
    return this.uses.some((use) => use.threshold === threshold);
  }

  /** Notes that the present threshold, or a replica's, has decided an event of some time or of a running total. */
  note(time: number | undefined, threshold?: number): void {
    const { uses } = this;
    const use = threshold === undefined ? uses[uses.length - 1] : uses.findLast((each) => each.threshold === threshold);
    if (use && time !== undefined) include(use.times, time);
    else if (use) use.isInTotals = true;
  }

  /** Those that may have decided events of a range or, with none, of all time. */
  usedIn(range: Range | undefined): ThresholdUse[] {
    return this.uses.filter(({ times, isInTotals }) =>
      range ? overlaps(times, range) : isInTotals || times[0] <= times[1],
    );
  }
}
