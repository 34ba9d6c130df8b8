// What the labels of a run support, where only some rows have one.

import { givenSupport } from "../accumulators/labelling/supported.js";
import { overallOf } from "../accumulators/restore.js";
import type { AnyAccumulator, ReportOptions } from "../accumulators/shared/types.js";
import { SlicedAccumulator } from "../accumulators/sliced/sliced.js";
import { show } from "../base/errors.js";
import type { Evaluation } from "../evaluation/evaluation.js";
import { samplingOptions } from "../evaluation/sampling.js";
import type { Finding, FindingCode } from "../input/finding.js";
import { counted } from "../render/format.js";
import { modelsIn } from "./file-findings.js";
import type { FindingFlags } from "./stopping.js";

export interface LabelSupport {
  /** The options for a report of the rows as they were counted. */
  sampling: ReportOptions;
  /** The rows with their weights: for curves, thresholds and `--save`. */
  supported: AnyAccumulator;
  /** What a comparison's rows are to be multiplied by. */
  classWeights?: [string, number][];
  findings: Finding[];
}

/** A note on the slices whose figures are withheld, though those of all rows are not. */
function slicesNote(accumulator: AnyAccumulator, sampling: ReportOptions): Finding[] {
  if (!(accumulator instanceof SlicedAccumulator)) return [];
  const all = [...accumulator.withheld(sampling)];
  if (all.length === 0) return [];
  const [[name, { code, message }]] = all;
  const text = `There are no figures for ${counted(all.length, "slice")}. In ${show(name)}: ${message}`;
  return [{ code: code as FindingCode, message: text, isNote: true }];
}

/** To allow a finding is to take the labels as they are, but nothing can stand in for a class that has none. */
export function labelSupportOf({ job, accumulator, traffic }: Evaluation, { allow }: FindingFlags): LabelSupport {
  const asCounted = { sampling: {}, supported: accumulator, findings: [] };
  if (!traffic || overallOf(accumulator).count === 0) return asCounted;
  const sampling = samplingOptions(job, traffic);
  const { events, support } = givenSupport(modelsIn(accumulator)[0], sampling);
  if (support.withheld) {
    const findings = [{ ...support.withheld, code: support.withheld.code as FindingCode }];
    const isAllowed = allow?.includes(findings[0].code) && findings[0].code !== "unlabelled-class";
    return isAllowed ? { ...asCounted, findings } : { sampling, supported: accumulator.clone().scale(0), findings };
  }
  const classWeights = support.weights && [...support.weights];
  if (job.recipe.paired && classWeights) return { ...asCounted, classWeights };
  const findings = slicesNote(accumulator, sampling);
  if (job.recipe.paired) return { sampling, supported: accumulator, findings };
  return {
    sampling,
    supported: accumulator instanceof SlicedAccumulator ? accumulator.supported(sampling) : events,
    findings,
  };
}
