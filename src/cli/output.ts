import { access, constants, stat, writeFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import type { Report, UnlabelledReport } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import type { AnyAccumulator, Snapshot } from "../accumulators/types.js";
import { messageOf } from "../base/errors.js";
import type { OutputFlags } from "./output-flags.js";
import { verdictOn } from "./require.js";
import { clearProgress, coloured, tell, UsageError } from "./terminal.js";
import type { WindowOutput } from "./window-output.js";

/** What a command came to. */
export interface Delivery {
  accumulator: AnyAccumulator;
  snapshot(): Snapshot;
  title: string;
  /** What was skipped, unmatched or doubtful. These go to standard error, and into the HTML report. */
  warnings: string[];
  /** What the command decided by itself. */
  notes: string[];
  /** What was read. Only the HTML report says it, since that leaves the command line behind. */
  method: string[];
  /** The paths that were read. */
  inputs: readonly string[];
  negative?: string;
  /** What predictions with no labels are compared with. */
  reference?: AnyAccumulator;
  windows?: WindowOutput;
}

/** Refuses, before any work is done, outputs that cannot be written or would destroy one of `inputs`. */
export async function checkOutputs({ json, save, html }: OutputFlags, inputs: readonly string[]): Promise<void> {
  if (save === "-" && json) throw new UsageError("--save - and --json both need standard output. Choose one.");
  if (html === "-") throw new UsageError("--html needs a file name.");
  const taken = inputs.map((input) => resolve(input));
  for (const path of [save, html]) {
    if (path === undefined || path === "-") continue;
    if (taken.includes(resolve(path)))
      throw new UsageError(`${path} would be overwritten, but this command also uses it.`);
    taken.push(resolve(path));
    await access(dirname(path), constants.F_OK).catch(() => {
      throw new UsageError(`${path} cannot be written: its folder does not exist.`);
    });
  }
}

async function write(path: string, text: string): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  // Renaming over a device or a pipe, such as /dev/null, would replace it.
  const special = await stat(path).then(
    (stats) => !stats.isFile(),
    () => false,
  );
  await (special ? writeFile : writeFileAtomic)(path, text).catch((error: unknown) => {
    throw new UsageError(`${path} cannot be written: ${messageOf(error)}`);
  });
}

/** Some sentences with file names in place of paths, for a report that is passed around. */
function withoutFolders(sentences: readonly string[], paths: readonly string[]): string[] {
  const longestFirst = paths.toSorted((a, b) => b.length - a.length);
  return sentences.map((text) => longestFirst.reduce((rest, path) => rest.split(path).join(basename(path)), text));
}

/** Writes the files, prints the report, and sets the exit code by the requirements. */
export async function deliver(
  { accumulator, snapshot, title, warnings, notes, method, inputs, negative, reference, windows }: Delivery,
  flags: OutputFlags,
): Promise<void> {
  const { confidence, require: requirements = [] } = flags;
  const report = accumulator.report({ confidence, reference }) as Report | UnlabelledReport;
  const verdicts = requirements.map((each) => windows?.verdictOn(each) ?? verdictOn(each, report));
  const task = overallOf(accumulator);
  const names =
    task.kind === "binary" ? { positive: task.options.positive, negative: task.options.negative ?? negative } : {};

  clearProgress();
  if (flags.save === "-") process.stdout.write(`${JSON.stringify(snapshot())}\n`);
  else if (flags.save !== undefined) await write(flags.save, `${JSON.stringify(snapshot())}\n`);
  if (flags.html !== undefined) {
    const { contentOf, reportPage } = await import("../render/html-report.js");
    const run = {
      title,
      verdicts,
      warnings: withoutFolders(warnings, inputs),
      method: withoutFolders([...method, ...notes], inputs),
      windows: windows?.digest,
    };
    await write(flags.html, reportPage(contentOf(accumulator, { ...names, confidence, reference }), run));
  }
  windows?.finish();
  if (flags.json && !windows) process.stdout.write(`${JSON.stringify(report)}\n`);
  if (!flags.json && flags.save !== "-") {
    const { renderText } = await import("../render/text.js");
    const ranges =
      confidence === undefined ? [] : [`Ranges in brackets are ${+(confidence * 100).toFixed(4)}% sampling intervals.`];
    process.stdout.write([renderText(report, names), ...[...notes, ...ranges].map((note) => `${note}\n`)].join("\n"));
  }
  for (const warning of warnings) tell(warning);
  for (const { condition, found, passed } of verdicts)
    tell(
      passed ? condition : `${condition}: ${found}`,
      passed ? coloured("passed ", "green") : coloured("FAILED ", "red"),
    );
  if (verdicts.some(({ passed }) => !passed)) process.exitCode = 1;
}
