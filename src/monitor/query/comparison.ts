// A model against one of its challengers.

import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { Supported } from "../../accumulators/labelling/supported.js";
import type { PairedAccumulator } from "../../accumulators/paired/paired.js";
import type { PairedReport } from "../../accumulators/paired/paired-report.js";
import type { Labelling, Predictions, Withheld } from "../../accumulators/shared/labelling.js";
import type { ReportOptions } from "../../accumulators/shared/types.js";
import type { SlicedParts } from "../../accumulators/sliced/sliced-report.js";
import type { Assessment } from "./assessment.js";

export interface Compared {
  /** The settled events that both have predicted, with their weights. */
  paired: PairedAccumulator;
  /** How many labelled events the challenger has no prediction for. */
  lacking: number;
  reports: SlicedParts<PairedReport>;
}

/** The report of some paired events that have the model's weights. What is `withheld` of the model is so of both. */
export function pairedReportOf(
  paired: PairedAccumulator,
  { predictions, withheld }: { predictions?: Predictions; withheld?: Withheld },
  labelling: Labelling,
  options: ReportOptions,
): PairedReport {
  const supportOf = (baseline: TaskAccumulator): Supported =>
    withheld
      ? new Supported(baseline, { withheld })
      : Supported.of(baseline, predictions, { ...labelling, isWeighted: labelling.sampling !== undefined });
  return paired.reportUnder(supportOf, options);
}

/** Cells do not say what the model predicted of a challenger's events, so under `by-prediction` those are read. */
export async function compared(
  assessment: Assessment,
  challenger: string,
  options: ReportOptions,
  withSlices: boolean,
): Promise<Compared> {
  const { settled } = assessment;
  const [{ withheld }, own] = [(await assessment.total()).events.support, await settled.total()];
  const tallies = settled.counts.versus(challenger, own.support.weights);
  const traffic = await settled.traffic(withSlices);
  const reports = await tallies.parts(({ accumulator }, slice) => {
    const predictions = settled.predictionsIn(traffic.get(slice));
    return pairedReportOf(accumulator, { predictions, withheld }, settled.labelling, options);
  }, withSlices);
  const { accumulator: paired } = await tallies.total();
  return { paired, lacking: own.counted.count - paired.count, reports };
}
