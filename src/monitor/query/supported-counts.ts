import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { Supported } from "../../accumulators/labelling/supported.js";
import type { Labelling, Predictions } from "../../accumulators/shared/labelling.js";
import type { SlicedParts } from "../../accumulators/sliced/sliced-report.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import type { Counts } from "./counts.js";
import { predictionsOf } from "./labelling.js";
import { byName, type SliceName } from "./tallies.js";

/** A model's labelled events, with what their labels support. */
export type SupportedEvents = Supported<TaskAccumulator>;

/** Some counts that are all settled, or all provisional, as their labels support them. */
export class SupportedCounts {
  private whole: Promise<SupportedEvents> | undefined;

  constructor(
    readonly counts: Counts,
    readonly labelling: Labelling,
  ) {}

  /** All that match. */
  total(): Promise<SupportedEvents> {
    const { quality, traffic } = this.counts;
    this.whole ??= quality.total().then(async (tally) => this.supported(tally, await traffic.total()));
    return this.whole;
  }

  /** The predictions of each part. A slice that may have some in overflow is left out. */
  async traffic(withSlices: boolean): Promise<Map<SliceName, TrafficTally>> {
    // Only the test for blocked predictions reads their scores.
    const tallies = withSlices && !this.labelling.defaults ? this.counts.volume : this.counts.traffic;
    const parts = await tallies.parts((tally) => tally, withSlices);
    return byName({ ...parts, overflow: undefined, slices: parts.slices.filter(({ partial }) => !partial) });
  }

  predictionsIn(traffic: TrafficTally | undefined, quality?: QualityTally): Predictions | undefined {
    return traffic && predictionsOf(this.counts.cells.model, traffic, quality);
  }

  /** Something for each part. One that is not whole, or has no traffic of its own, goes by what all events support. */
  async parts<R>(
    present: (events: SupportedEvents, slice: SliceName, tally: QualityTally) => R,
    withSlices: boolean,
  ): Promise<SlicedParts<R>> {
    const { counts, labelling } = this;
    const whole = await this.total();
    const { predictions } = whole.support;
    const mayDiffer =
      predictions !== undefined && (labelling.defaults !== undefined || whole.counted.count < predictions.count);
    const traffic = await this.traffic(withSlices && mayDiffer);
    return counts.quality.parts((tally, slice, isPartial) => {
      if (slice === undefined) return present(whole, slice, tally);
      const own = isPartial ? undefined : traffic.get(slice);
      if (own) return present(this.supported(tally, own), slice, tally);
      const support = tally.accumulator.count > 0 ? { ...whole.support, predictions: undefined } : {};
      return present(new Supported(tally.accumulator, support, labelling), slice, tally);
    }, withSlices);
  }

  private supported(quality: QualityTally, traffic: TrafficTally): SupportedEvents {
    return Supported.of(quality.accumulator, this.predictionsIn(traffic, quality), this.labelling);
  }
}
