// `--reference`: a file of labelled rows, or a snapshot of some.

import { referenceOf } from "../accumulators/reference.js";
import type { TaskReport } from "../accumulators/report.js";
import { overallOf, restore } from "../accumulators/restore.js";
import { SlicedAccumulator } from "../accumulators/sliced.js";
import type { BuiltIn } from "../accumulators/tasks.js";
import { messageOf } from "../base/errors.js";
import { InputError } from "../files/input-error.js";
import { isSnapshotFile, readSnapshot } from "../files/snapshots.js";
import type { Finding } from "../input/finding.js";
import type { EvalFlags } from "./eval-flags.js";
import { evaluateLabelled } from "./evaluate-files.js";
import { labelFileSize, openSources } from "./sources.js";
import { UsageError } from "./terminal.js";

const NO_WINDOWS = { window: undefined, step: undefined, origin: undefined, lateness: undefined };

/** A reference that can serve. */
export interface OpenReference {
  accumulator: BuiltIn;
  report: TaskReport;
  /** The labels and predictions that a binary one is known to have. */
  labels: string[];
  predictions: string[];
  warnings: string[];
  findings: Finding[];
}

async function read(path: string, flags: EvalFlags): Promise<Omit<OpenReference, "report">> {
  await labelFileSize(flags.labels);
  const input = await openSources([path]);
  if (input.size !== undefined && (await isSnapshotFile(path))) {
    if (flags.labels !== undefined)
      throw new UsageError("--labels is for a reference of rows, and this one is a snapshot.");
    const snapshot = await readSnapshot(path);
    try {
      return { accumulator: restore<BuiltIn>(snapshot), labels: [], predictions: [], warnings: [], findings: [] };
    } catch (error) {
      throw new InputError(path, messageOf(error));
    }
  }
  const { evaluation, warnings, findings } = await evaluateLabelled(
    input,
    { ...flags, ...NO_WINDOWS },
    { add: () => {}, reset: () => true },
  );
  return {
    accumulator: evaluation.accumulator,
    labels: evaluation.observed.labels,
    predictions: evaluation.observed.predictions,
    warnings: warnings.map((text) => `In the reference: ${text}`),
    findings: findings.map(({ code, message }) => ({ code, message: `In the reference: ${message}` })),
  };
}

/** Reads a reference. One that is empty or has one class is refused. */
export async function openReference(path: string, flags: EvalFlags): Promise<OpenReference> {
  const reference = await read(path, flags);
  const { accumulator, findings } = reference;
  const { problem, isTooSmall } = referenceOf(overallOf(accumulator));
  if (isTooSmall) throw new InputError(path, `the reference ${problem}. Take it from a longer healthy time.`);
  if (problem)
    findings.push({
      code: "no-scores",
      message: `The reference ${problem}, so nothing can be estimated. Name their column with --score.`,
    });
  if (flags.by && !(accumulator instanceof SlicedAccumulator))
    findings.push({
      code: "unsliced-reference",
      message: "The reference is not sliced, so every slice is compared with all of it. Save it with --by.",
    });
  return { ...reference, report: overallOf(accumulator).report() };
}
