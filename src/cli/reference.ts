// `--reference`: a file of rows, which may have labels, or a snapshot of some.

import { overallOf, restore } from "../accumulators/restore.js";
import type { Task } from "../accumulators/shared/types.js";
import { SlicedAccumulator } from "../accumulators/sliced/sliced.js";
import type { BuiltIn } from "../accumulators/tasks.js";
import { referenceOf, unlabelledReference } from "../accumulators/traffic/reference.js";
import { TrafficAccumulator } from "../accumulators/traffic/traffic.js";
import { messageOf } from "../base/errors.js";
import type { Job } from "../evaluation/job.js";
import { InputError } from "../files/input-error.js";
import { isSnapshotFile, readSnapshot } from "../files/snapshots.js";
import { type Finding, prefixed } from "../input/finding.js";
import type { EvalFlags } from "./eval-flags.js";
import { evaluateLabelled } from "./evaluate-files.js";
import type { SavedVocabulary } from "./merge-findings.js";
import type { Input } from "./sources.js";
import { UsageError } from "./terminal.js";

const NOT_FOR_IT = {
  window: undefined,
  step: undefined,
  origin: undefined,
  timeZone: undefined,
  lateness: undefined,
  save: undefined,
};

/** A reference that can serve. */
export interface OpenReference extends SavedVocabulary {
  /** Its labelled events or, if it has none, its predictions. */
  reference: BuiltIn;
  /** All its predictions, if only some have labels. */
  referenceTraffic?: BuiltIn;
  task: Task;
  warnings: string[];
  findings: Finding[];
}

/** Whether a reference is a snapshot, and no file of rows. */
export async function isSaved({ named: [path], size }: Input): Promise<boolean> {
  return size !== undefined && (await isSnapshotFile(path));
}

async function readSaved(path: string, flags: EvalFlags): Promise<Omit<OpenReference, "task">> {
  const { labels, defaultLabel, labelSampling } = flags;
  const given = Object.entries({ labels, "default-label": defaultLabel, "label-sampling": labelSampling }).find(
    ([, value]) => value !== undefined,
  );
  if (given) throw new UsageError(`--${given[0]} is for a reference of rows, and this one is a snapshot.`);
  const snapshot = await readSnapshot(path);
  try {
    const { vocabulary } = snapshot as { vocabulary?: SavedVocabulary };
    return {
      reference: restore<BuiltIn>(snapshot),
      labels: [],
      predictions: [],
      ...vocabulary,
      warnings: [],
      findings: [],
    };
  } catch (error) {
    throw new InputError(path, messageOf(error));
  }
}

async function readRows(input: Input, flags: EvalFlags): Promise<Omit<OpenReference, "task">> {
  const adapt = (job: Job): Job => ({
    ...job,
    withTraffic: "whole",
    read: { ...job.read, optional: ["label", "unobserved"] },
  });
  const sink = { add: () => {}, reset: () => true };
  const { evaluation, supported, warnings, byModel, findings } = await evaluateLabelled(
    input,
    { ...flags, ...NOT_FOR_IT },
    sink,
    adapt,
  );
  const { accumulator, traffic = accumulator, observed } = evaluation;
  const [labelled, all] = [accumulator, traffic].map((each) => overallOf(each).count);
  const hasWeight = overallOf(supported).report().weight > 0;
  const unlabelled =
    labelled === 0 ? ["no row has a label, so there is drift alone. To estimate too, give --label or --labels."] : [];
  return {
    // A reference whose figures are withheld has no weight. The finding says why, and ends the command.
    reference: labelled === 0 || !hasWeight ? traffic : (supported as BuiltIn),
    referenceTraffic: labelled > 0 && labelled < all ? traffic : undefined,
    labels: observed.labels,
    predictions: observed.predictions,
    warnings: [...warnings, ...unlabelled].map((text) => `In the reference: ${text}`),
    // The reference is whole, even when the predictions that are compared with it are a shard. Its label file may cover more.
    findings: prefixed("In the reference", [...byModel[0], ...findings]).map((each) => ({
      ...each,
      isAboutAbsence: false,
      isNote: each.isNote || each.code === "unpredicted-labels",
    })),
  };
}

/** Reads a reference. One that is empty, or whose labels are of one class, is refused. */
export async function openReference(input: Input, flags: EvalFlags): Promise<OpenReference> {
  const [path] = input.named;
  const opened = await ((await isSaved(input)) ? readSaved(path, flags) : readRows(input, flags));
  const { reference, findings } = opened;
  const overall: unknown = overallOf(reference);
  const { task, problem, isTooSmall } =
    overall instanceof TrafficAccumulator ? unlabelledReference(overall) : referenceOf(overallOf(reference));
  if (isTooSmall) throw new InputError(path, `the reference ${problem}. Take it from a longer healthy time.`);
  if (problem)
    findings.push({
      code: "no-scores",
      message: `The reference ${problem}, so nothing can be estimated. Name their column with --score.`,
      isNote: true,
    });
  if (flags.by && !(reference instanceof SlicedAccumulator))
    findings.push({
      code: "unsliced-reference",
      message:
        "The reference is not sliced, so every slice would be compared with all of it, and seem to have changed. Save it with --by.",
    });
  return { ...opened, task };
}
