import type { Command } from "commander";
import { DEFAULT_CONFIDENCE } from "../accumulators/options.js";
import { overallReport, type UnlabelledReport } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import { maker } from "../accumulators/tasks.js";
import type { TrafficReport } from "../accumulators/traffic-report.js";
import { show, showList } from "../base/errors.js";
import { checkNotEmpty } from "../evaluation/evaluate.js";
import type { Job } from "../evaluation/job.js";
import type { Observations } from "../evaluation/observations.js";
import { type Finding, found } from "../input/finding.js";
import { missingScores } from "../input/score-findings.js";
import { counted } from "../render/format.js";
import { BLIND_SPOT } from "../render/traffic-summary.js";
import { addEvalFlags, type EvalFlags, jobOf, taskOf } from "./eval-flags.js";
import { fileList, methodOf, notesOf, warningsOf } from "./eval-notes.js";
import { checked, resultOf, runner } from "./evaluate-files.js";
import { checkSpelling, readingFindings } from "./file-findings.js";
import { keepRowsYoung } from "./heap.js";
import { checkOutputs, deliver } from "./output.js";
import { type OpenReference, openReference } from "./reference.js";
import { FILES_HELP, openSources } from "./sources.js";
import { tell, UsageError } from "./terminal.js";
import { WindowOutput } from "./window-output.js";

/** The job that reads predictions as the reference's were read. Throws if the flags say otherwise. */
function trafficJob(flags: EvalFlags, { accumulator: reference }: OpenReference): Job {
  const labelled = overallOf(reference);
  const { positive, negative, threshold, classes, other, sparseScores } = labelled.options as Partial<EvalFlags>;
  const own = { positive, negative, classes, other, sparseScores, ...flags, labels: undefined };
  const job = jobOf(own, taskOf(flags) ?? labelled.kind);
  const options = { ...job.recipe.options, threshold: flags.threshold ?? threshold };
  const recipe = { ...job.recipe, options, traffic: true };
  maker(recipe)().report({ reference });
  return { ...job, recipe, read: { ...job.read, label: false }, reference: job.windows && reference.toJSON() };
}

/** Throws, or warns, when the predictions do not look like those of the reference's model. */
function checkLikeness(
  traffic: TrafficReport,
  observed: Observations,
  job: Job,
  { accumulator, report, labels, predictions }: OpenReference,
): Finding[] {
  const { positive, negative } = job.recipe.options;
  const findings = found(missingScores(traffic, observed.excused));
  if (traffic.scoredCount === 0 && report.scoredCount > 0)
    findings.push({
      code: "no-scores",
      message: "No row has a score, so nothing can be estimated. Name their column with --score.",
    });
  const otherwise = (message: string): number => findings.push({ code: "other-vocabulary", message });
  const checkAmong = (known: readonly string[], names: readonly string[]): void => {
    const familiar = new Set(known);
    const strangers = names.filter((name) => !familiar.has(name));
    if (strangers.length > 0)
      otherwise(`The reference never had the classes ${showList(strangers)}. Are they spelled as its are?`);
  };
  if (report.kind !== "binary") checkAmong(report.classes, Object.keys(traffic.predicted));
  else if (labels.length > 0) {
    checkSpelling(overallOf(accumulator), report, { ...observed, labels });
    if (positive !== undefined && negative === undefined) checkAmong([...labels, ...predictions], observed.predictions);
  } else if (
    positive !== undefined &&
    observed.predictions.length > 0 &&
    !observed.predictions.includes(String(positive))
  )
    otherwise(
      `No prediction is the positive class, ${show(positive)}. They are ${showList(observed.predictions.toSorted())}.`,
    );
  return findings;
}

async function run(paths: string[], given: EvalFlags & { reference: string }): Promise<void> {
  keepRowsYoung();
  const flags = { ...given, confidence: given.confidence ?? DEFAULT_CONFIDENCE };
  taskOf(flags);
  if (flags.chooseThreshold)
    throw new UsageError("--choose-threshold needs labels. Use it with eval, on the reference.");
  if (flags.reference === "-" && paths.includes("-")) throw new UsageError("Only one input can be standard input.");
  const inputs = [...paths, flags.reference, ...(flags.labels === undefined ? [] : [flags.labels])];
  await checkOutputs(flags, inputs);
  const input = await openSources(paths);
  const reference = await openReference(flags.reference, flags);
  const job = trafficJob(flags, reference);
  const windows = new WindowOutput(flags, flags.window?.timed ?? false, input.size === undefined);
  const { accumulator, observed } = await runner(input, flags)(job, (window) => windows.add(window));
  const traffic = overallReport(accumulator.report() as object as UnlabelledReport);
  const warnings = [...reference.warnings, ...warningsOf(observed)];
  const findings = checked(warnings, () => {
    checkNotEmpty(traffic, observed, input.sources);
    return [...reference.findings, ...checkLikeness(traffic, observed, job, reference), ...readingFindings(observed)];
  });
  await deliver(
    {
      ...resultOf(accumulator, input, flags),
      reference: reference.accumulator,
      warnings,
      findings,
      notes: [
        `The reference has ${counted(reference.report.count, "labelled event")}.`,
        ...notesOf(reference.report, observed, job),
      ],
      method: [
        ...methodOf(paths, job, observed, traffic.scoredCount),
        `The reference is ${fileList([flags.reference])}.`,
      ],
      inputs,
      windows: flags.window && windows,
    },
    flags,
  );
  if (flags.json) tell(BLIND_SPOT);
}

/** `metricfold estimate`: predictions with no labels in, their drift and estimated figures out. */
export function defineEstimate(program: Command): void {
  const command = program
    .command("estimate")
    .description("estimate the figures of predictions whose labels have not come, and measure their drift")
    .argument("<file...>", FILES_HELP)
    .requiredOption(
      "--reference <file>",
      "labelled rows from a healthy time, or a snapshot of them; --label and --labels are for it",
    );
  addEvalFlags(command)
    .addHelpText(
      "after",
      `
${BLIND_SPOT}

Examples:
  metricfold estimate today.csv --reference test.csv --label truth --score p_fraud --by country
  metricfold estimate june.parquet --reference may.json --window 1d --require 'estimated.recall>=0.7'`,
    )
    .action(run);
}
