import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";
import { basename, normalize } from "node:path";
import type { Command } from "commander";
import { overallOf } from "../accumulators/restore.js";
import { withShards } from "../accumulators/shard-merger.js";
import { showList } from "../base/errors.js";
import { checkNotEmpty, evaluateInferred, type Runner } from "../evaluation/evaluate.js";
import { Evaluation } from "../evaluation/evaluation.js";
import { isOrdered } from "../evaluation/job.js";
import { checkSpelling } from "../evaluation/spelling.js";
import { nameOf } from "../files/bytes.js";
import type { Source } from "../files/options.js";
import { addEvalFlags, type EvalFlags, jobOf, taskOf } from "./eval-flags.js";
import { notesOf, warningsOf } from "./eval-notes.js";
import { keepRowsYoung } from "./heap.js";
import { checkOutputs, deliver } from "./output.js";
import { labelFileSize, openSources } from "./sources.js";
import { progressBar, tell, UsageError } from "./terminal.js";
import { WindowOutput } from "./window-output.js";

/** Below this many bytes, starting threads costs more than it saves. */
const LARGE_INPUT = 64 * 2 ** 20;

function runner(sources: readonly Source[], size: number | undefined, { redis, jobs, shardSize }: EvalFlags): Runner {
  const files = sources.map(nameOf);
  if (redis !== undefined && size === undefined)
    throw new UsageError("--redis needs files that the workers can open, not a pipe.");
  const threads = jobs ?? ((size ?? 0) >= LARGE_INPUT ? availableParallelism() : 1);
  return async (job, onWindow) => {
    const onProgress = progressBar(size);
    const evaluation = new Evaluation(job, onWindow);
    const whole = isOrdered(job) || size === undefined;
    if (whole && (redis !== undefined || (jobs ?? 1) > 1))
      tell("Pipes, --labels, --lateness and windows of rows are read in order, by one worker.");
    if (redis !== undefined) {
      const { evaluateOnRedis } = await import("../cluster/files.js");
      return evaluateOnRedis(job, files, { redis, shardSize, onWindow, onProgress, onNotice: tell });
    }
    if (whole || threads === 1) {
      const pieces = sources.map((source) => ({ source }));
      return (await evaluation.read(pieces, onProgress)).finish();
    }
    const { readOnThreads } = await import("../evaluation/threads.js");
    return (await readOnThreads(evaluation, files, { threads, shardSize }, onProgress)).finish();
  };
}

async function run(paths: string[], flags: EvalFlags): Promise<void> {
  keepRowsYoung();
  const task = taskOf(flags);
  const labels = flags.labels === undefined ? [] : [flags.labels];
  await checkOutputs(flags, [...paths, ...labels]);
  await labelFileSize(flags.labels);
  const { sources, size } = await openSources(paths);
  const windows = new WindowOutput(flags, flags.window?.timed ?? false, size === undefined);
  const { job, evaluation } = await evaluateInferred(
    (each) => jobOf(flags, each),
    task,
    sources,
    runner(sources, size, flags),
    windows,
  );
  const { accumulator, findings } = evaluation;

  const report = overallOf(accumulator).report();
  const warnings = warningsOf(findings);
  try {
    checkNotEmpty(report, findings, sources);
    warnings.push(...checkSpelling(report, findings, job.recipe));
  } catch (error) {
    for (const warning of warnings) tell(warning);
    throw error;
  }
  const shards =
    flags.shard === undefined
      ? sources.map((source) => (typeof source === "string" ? normalize(source) : `pipe-${randomUUID()}`))
      : [flags.shard];
  const negatives = findings.labels.filter((name) => name !== job.recipe.options.positive);
  await deliver(
    {
      accumulator,
      snapshot: () => withShards(accumulator.toJSON(), shards),
      title:
        sources.length === 1
          ? basename(nameOf(sources[0]))
          : showList(
              sources.map((source) => basename(nameOf(source))),
              3,
            ),
      warnings,
      notes: notesOf(report, findings, job),
      negative: negatives.length === 1 ? negatives[0] : undefined,
      windows: flags.window && windows,
    },
    flags,
  );
}

/** `metricfold eval`: files in, a report out. */
export function defineEval(program: Command): void {
  const command = program
    .command("eval")
    .description("evaluate the predictions in files")
    .argument("<file...>", "CSV, TSV, JSON Lines, a JSON array or Parquet, plain or gzipped (- is standard input)");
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
