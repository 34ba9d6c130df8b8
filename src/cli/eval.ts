import type { Command } from "commander";
import { addEvalFlags, type EvalFlags, taskOf, windowAxisOf } from "./eval-flags.js";
import { methodOf, notesOf } from "./eval-notes.js";
import { evaluateLabelled, openInput, resultOf } from "./evaluate-files.js";
import { keepRowsYoung } from "./heap.js";
import { checkOutputs, deliver } from "./output.js";
import { FILES_HELP, labelFileSize } from "./sources.js";
import { WindowOutput } from "./window-output.js";

async function run(paths: string[], flags: EvalFlags): Promise<void> {
  keepRowsYoung();
  // Flags that do not go together are told before any file is touched.
  taskOf(flags);
  const labels = flags.labels === undefined ? [] : [flags.labels];
  await checkOutputs(flags, [...paths, ...labels]);
  await labelFileSize(flags.labels);
  const input = await openInput(paths, flags);
  const windows = new WindowOutput(flags, windowAxisOf(flags), input.size === undefined);
  const evaluated = await evaluateLabelled(input, flags, windows);
  const { job, evaluation, warnings, byModel, findings, negative } = evaluated;
  const [report] = evaluated.reports;
  const { observed } = evaluation;
  await deliver(
    {
      ...resultOf(evaluation, input, flags, evaluated),
      warnings,
      findings: [...byModel[0], ...findings],
      notes: notesOf(report, observed, job),
      method: methodOf(paths, [...paths, ...labels], job, observed, report.scoredCount),
      inputs: [...paths, ...labels],
      negative,
      windows: flags.window ? windows : undefined,
    },
    flags,
  );
}

/** `metricfold eval`: files in, a report out. */
export function defineEval(program: Command): void {
  const command = program
    .command("eval")
    .description("evaluate the predictions in files")
    .argument("<file...>", FILES_HELP);
  addEvalFlags(command)
    .addHelpText(
      "after",
      `
Examples:
  metricfold eval scores.csv --label truth --score p_spam --positive spam
  metricfold eval run.parquet --scores cat=p_cat,dog=p_dog --by country --html report.html
  metricfold eval log.jsonl.gz --labels truth.csv --id request --window 1h --json
  metricfold eval test.csv --require 'auc>=0.9' --require 'recall>0.8'`,
    )
    .action(run);
}
