import type { Command } from "commander";
import { overallOf } from "../accumulators/restore.js";
import { DEFAULT_CONFIDENCE } from "../accumulators/shared/options.js";
import { maker } from "../accumulators/tasks.js";
import { TrafficAccumulator } from "../accumulators/traffic/traffic.js";
import { checkNotEmpty } from "../evaluation/evaluate.js";
import { headerOf } from "../evaluation/header.js";
import type { Job } from "../evaluation/job.js";
import { counted } from "../render/format.js";
import { BLIND_SPOT } from "../render/traffic-summary.js";
import { trafficFindings } from "./estimate-findings.js";
import { addEvalFlags, type EvalFlags, jobOf, taskOf, windowAxisOf } from "./eval-flags.js";
import { methodOf, notesOf, warningsOf } from "./eval-notes.js";
import { checkRows, openInput, resultOf, runner } from "./evaluate-files.js";
import { fileList } from "./file-names.js";
import { keepRowsYoung } from "./heap.js";
import { checkOutputs, deliver } from "./output.js";
import { readOptionsOf } from "./reading-flags.js";
import { isSaved, type OpenReference, openReference } from "./reference.js";
import { FILES_HELP, type Input, labelFileSize, openSources } from "./sources.js";
import { tell, UsageError } from "./terminal.js";
import { WindowOutput } from "./window-output.js";

/** The job that reads predictions as the reference's were read. Throws if the flags say otherwise. */
function trafficJob(flags: EvalFlags, { reference, referenceTraffic, task }: OpenReference): Job {
  const { positive, negative, threshold, classes, other, sparseScores } = overallOf(reference)
    .options as Partial<EvalFlags>;
  // With --labels, the id is the reference's alone.
  const noJoin = flags.labels !== undefined && {
    labels: undefined,
    labelId: undefined,
    id: undefined,
    keepRepeats: undefined,
  };
  const own = { ...flags, ...noJoin, defaultLabel: undefined, labelSampling: undefined };
  const job = jobOf({ positive, negative, classes, other, sparseScores, ...own }, taskOf(flags) ?? task);
  const options = { ...job.recipe.options, threshold: flags.threshold ?? threshold };
  const recipe = { ...job.recipe, options, traffic: true };
  maker(recipe)().report({ reference });
  const saved = job.windows && { reference: reference.toJSON(), referenceTraffic: referenceTraffic?.toJSON() };
  return { ...job, recipe, read: { ...job.read, label: false }, reference: saved };
}

/** The flags for each of two inputs. `--weight` is for whichever has that column, and an error if neither has. */
async function flagsByInput(flags: EvalFlags, traffic: Input, reference: Input): Promise<EvalFlags[]> {
  const { weight } = flags;
  if (weight === undefined) return [flags, flags];
  const isIn = async ({ sources }: Input): Promise<boolean> =>
    (await headerOf(sources[0], readOptionsOf(flags))).has(weight);
  const found = [await isIn(traffic), !(await isSaved(reference)) && (await isIn(reference))];
  return found.map((has) => (has || !found.includes(true) ? flags : { ...flags, weight: undefined }));
}

function referenceNote({ reference, referenceTraffic }: OpenReference): string {
  const [overall, { count }] = [overallOf(reference) as unknown, overallOf(reference)];
  if (overall instanceof TrafficAccumulator) return `The reference has ${counted(count, "prediction")}, and no labels.`;
  const among = referenceTraffic ? ` Drift is from all its ${overallOf(referenceTraffic).count} predictions.` : "";
  return `The reference has ${counted(count, "labelled event")}.${among}`;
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
  await labelFileSize(flags.labels);
  const [input, referenceInput] = [await openInput(paths, flags), await openSources([flags.reference])];
  const [trafficFlags, referenceFlags] = await flagsByInput(flags, input, referenceInput);
  const opened = await openReference(referenceInput, referenceFlags);
  const { reference, referenceTraffic } = opened;
  const job = trafficJob(trafficFlags, opened);
  const windows = new WindowOutput(flags, windowAxisOf(flags), input.size === undefined);
  const evaluation = await runner(input, flags)(job, (window) => windows.add(window));
  const { accumulator, observed } = evaluation;
  const traffic = (overallOf(accumulator) as object as TrafficAccumulator).report({ reference });
  const warnings = [...opened.warnings, ...warningsOf(observed)];
  checkRows(warnings, () => checkNotEmpty(traffic, observed, input.sources, flags.save !== undefined));
  const isGiven = await deliver(
    {
      ...resultOf(evaluation, input, flags),
      reportOptions: { reference, referenceTraffic },
      warnings,
      findings: [...opened.findings, ...input.findings, ...trafficFindings(traffic, evaluation, opened)],
      notes: [referenceNote(opened), ...notesOf(undefined, observed, job)],
      method: [
        ...methodOf(paths, inputs, job, observed, traffic.scoredCount),
        `The reference is ${fileList([flags.reference], inputs)}.`,
      ],
      inputs,
      windows: flags.window ? windows : undefined,
    },
    flags,
  );
  if (isGiven && flags.json && traffic.estimated) tell(BLIND_SPOT);
}

/** `metricfold estimate`: predictions with no labels in, their drift and estimated figures out. */
export function defineEstimate(program: Command): void {
  const command = program
    .command("estimate")
    .description("estimate the figures of predictions whose labels have not come, and measure their drift")
    .argument("<file...>", FILES_HELP)
    .requiredOption(
      "--reference <file>",
      "rows from a healthy time, or a snapshot of them; --label and --labels are for it",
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
