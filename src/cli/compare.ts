import type { Command } from "commander";
import type { Job } from "../evaluation/job.js";
import { addCompareFlags, type CompareFlags, checkCompareFlags, matchingOf, pairedJob } from "./compare-flags.js";
import { candidateMethod, comparisonFindings, comparisonNotes } from "./compare-notes.js";
import { taskOf, windowAxisOf } from "./eval-flags.js";
import { methodOf } from "./eval-notes.js";
import { evaluateLabelled, openInput, resultOf } from "./evaluate-files.js";
import { fileName } from "./file-names.js";
import { keepRowsYoung } from "./heap.js";
import { checkOutputs, deliver } from "./output.js";
import { labelFileSize } from "./sources.js";
import { WindowOutput } from "./window-output.js";

async function run(baseline: string, candidate: string | undefined, flags: CompareFlags): Promise<void> {
  keepRowsYoung();
  taskOf(flags);
  const inputs = [baseline, candidate, flags.labels].filter((path) => path !== undefined);
  await checkCompareFlags(flags, candidate);
  await checkOutputs(flags, inputs);
  await labelFileSize(flags.labels);
  const input = await openInput([baseline], flags);
  const matching = await matchingOf(input.sources[0], candidate, flags);
  const windows = new WindowOutput(flags, windowAxisOf(flags), input.size === undefined);
  const adapt = (job: Job): Job => pairedJob(job, flags, candidate, matching);
  const evaluated = await evaluateLabelled(input, { ...flags, id: matching.id }, windows, adapt);
  const { job, evaluation, reports, warnings, negative } = evaluated;
  const result = resultOf(evaluation, input, flags, evaluated);
  await deliver(
    {
      ...result,
      title:
        candidate === undefined ? result.title : `${fileName(candidate, inputs)} against ${fileName(baseline, inputs)}`,
      warnings,
      findings: comparisonFindings(evaluated, flags),
      notes: comparisonNotes(evaluated),
      method: [
        ...methodOf([baseline], inputs, job, evaluation.observed, reports[0].scoredCount),
        candidateMethod(job, inputs),
      ],
      inputs,
      negative,
      windows: flags.window ? windows : undefined,
    },
    flags,
  );
}

/** `metricfold compare`: two models' predictions for the same events in, their differences out. */
export function defineCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("tell whether a candidate model is better than a baseline, on the same events")
    .argument("<baseline>", "a file of labels and predictions, as eval takes")
    .argument("[candidate]", "the candidate's file, matched by id or else by row");
  addCompareFlags(command)
    .addHelpText(
      "after",
      `
Examples:
  metricfold compare scores.csv --score old --candidate-score new --by country
  metricfold compare main.csv branch.csv --require 'difference.auc.lower>=-0.005' --markdown -`,
    )
    .action(run);
}
