import { access, constants, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { regressionsIn } from "../accumulators/regressions.js";
import { type AnyReport, isComparison } from "../accumulators/report.js";
import { checkReportSize } from "../accumulators/report-size.js";
import { overallOf } from "../accumulators/restore.js";
import type { AnyAccumulator, ReportOptions, Snapshot } from "../accumulators/shared/types.js";
import { messageOf } from "../base/errors.js";
import type { Finding } from "../input/finding.js";
import { printable } from "../render/format.js";
import type { Run } from "../render/run.js";
import type { ClassNames } from "../render/summary.js";
import { chooseThreshold } from "./choose-threshold.js";
import { withoutFolders } from "./file-names.js";
import type { OutputFlags } from "./output-flags.js";
import { verdictOn } from "./require.js";
import { findingText, type JudgedFinding, judgeFindings, tellFindings, wayPast } from "./stopping.js";
import { clearProgress, coloured, tell, UsageError } from "./terminal.js";
import type { WindowOutput } from "./window-output.js";

/** What a command came to. */
export interface Delivery {
  accumulator: AnyAccumulator;
  snapshot(): Snapshot;
  title: string;
  /** What was skipped or unmatched. These and the findings go to standard error, and into HTML and Markdown. */
  warnings: string[];
  findings: Finding[];
  /** Whether this is one part of the data, which `merge` is yet to judge as a whole. */
  isShard?: boolean;
  /** What the command decided by itself. */
  notes: string[];
  /** What was read. Only the HTML report says it, since that leaves the command line behind. */
  method: string[];
  /** The paths that were read. */
  inputs: readonly string[];
  negative?: string;
  /** What predictions with no labels are compared with, or what labelled ones are a sample of. */
  reportOptions?: ReportOptions;
  /** The accumulator as its labels support it, where that differs. */
  supported?: AnyAccumulator;
  windows?: WindowOutput;
}

/** Refuses, before any work is done, outputs that cannot be written or would destroy one of `inputs`. */
export async function checkOutputs(
  { json, save, html, markdown }: OutputFlags,
  inputs: readonly string[],
): Promise<void> {
  const [first, second] = [save === "-" && "--save -", markdown === "-" && "--markdown -", json && "--json"].filter(
    Boolean,
  );
  if (second) throw new UsageError(`${first} and ${second} both need standard output. Choose one.`);
  if (html === "-") throw new UsageError("--html needs a file name.");
  const taken = inputs.map((input) => resolve(input));
  for (const path of [save, html, markdown]) {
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
  if (path === "-") return void process.stdout.write(text);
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

async function writeFiles(
  delivery: Delivery,
  flags: OutputFlags,
  report: AnyReport,
  names: ClassNames,
  run: Run,
): Promise<void> {
  const { supported: accumulator = delivery.accumulator, snapshot, reportOptions } = delivery;
  const reference = reportOptions?.referenceTraffic ?? reportOptions?.reference;
  if (flags.save !== undefined) await write(flags.save, `${JSON.stringify(snapshot())}\n`);
  if (flags.html !== undefined) {
    const { contentOf, reportPage } = await import("../render/html-report.js");
    await write(
      flags.html,
      reportPage(contentOf(accumulator, report, { ...names, confidence: flags.confidence, reference }), run),
    );
  }
  if (flags.markdown !== undefined) {
    const { markdownReport } = await import("../render/markdown.js");
    await write(flags.markdown, markdownReport(report, names, run));
  }
}

/** Says why there are no figures: on standard error, and in each report, so that no earlier one is left standing. */
async function stop(
  { title, warnings, inputs }: Delivery,
  flags: OutputFlags,
  findings: readonly JudgedFinding[],
  way: string,
): Promise<void> {
  process.exitCode = 2;
  for (const warning of warnings) tell(warning);
  tellFindings(findings);
  tell(`No figures are given${flags.save === undefined ? "" : ", and nothing is saved"}. ${way}`);
  if (flags.html === undefined && flags.markdown === undefined) return;
  const { stoppedMarkdown, stoppedPage } = await import("../render/stopped.js");
  const errors = findings.filter(({ level }) => level === "error");
  const reasons = withoutFolders([...errors.map(findingText), way], inputs);
  if (flags.html !== undefined) await write(flags.html, stoppedPage(title, reasons));
  if (flags.markdown !== undefined) await write(flags.markdown, stoppedMarkdown(title, reasons));
}

/** Writes the files, prints the report, and sets the exit code by the requirements. False if a finding stops all that. */
export async function deliver(delivery: Delivery, flags: OutputFlags): Promise<boolean> {
  const findings = judgeFindings(delivery.findings, flags, delivery.isShard);
  const way = wayPast(findings);
  await (way ? stop(delivery, flags, findings, way) : publish(delivery, flags, findings));
  return !way;
}

async function publish(delivery: Delivery, flags: OutputFlags, findings: readonly JudgedFinding[]): Promise<void> {
  const { accumulator, title, warnings, notes, method, inputs, negative, reportOptions, windows } = delivery;
  const { confidence } = flags;
  const choice = flags.chooseThreshold && chooseThreshold(delivery.supported ?? accumulator, flags.chooseThreshold);
  checkReportSize(accumulator);
  const own = accumulator.report({ confidence, ...reportOptions }) as AnyReport;
  const report = { ...own, chosenThreshold: choice?.chosenThreshold };
  const requirements = flags.require?.map((each) => windows?.verdictOn(each) ?? verdictOn(each, report));
  const task = overallOf(accumulator);
  const given = task.options as ClassNames;
  const names = { positive: given.positive, negative: given.negative ?? negative };

  clearProgress();
  await writeFiles(delivery, flags, report, names, {
    title,
    notes: choice?.sentences,
    verdicts: requirements,
    warnings: withoutFolders([...findings.map(findingText), ...warnings], inputs),
    method: withoutFolders([...method, ...notes], inputs),
    windows: windows?.digest,
  });
  windows?.finish();
  const hasText = !flags.json && flags.save !== "-" && flags.markdown !== "-";
  if (flags.json && !windows) {
    const worse = isComparison(own) ? regressionsIn(own).worse : undefined;
    const told = findings.length > 0 ? findings : undefined;
    process.stdout.write(`${JSON.stringify({ ...report, worse, requirements, findings: told })}\n`);
  } else if (hasText) {
    const { renderText } = await import("../render/text.js");
    const ranges =
      confidence === undefined ? [] : [`Ranges in brackets are ${+(confidence * 100).toFixed(4)}% sampling intervals.`];
    const sentences = [...(choice?.sentences ?? []), ...notes, ...ranges];
    process.stdout.write([renderText(report, names), ...sentences.map((note) => `${printable(note)}\n`)].join("\n"));
  } else if (flags.markdown !== "-") for (const sentence of choice?.sentences ?? []) tell(sentence);

  for (const warning of warnings) tell(warning);
  tellFindings(findings);
  for (const { condition, found, passed } of requirements ?? [])
    tell(
      passed ? condition : `${condition}: ${found}`,
      passed ? coloured("passed ", "green") : coloured("FAILED ", "red"),
    );
  if (requirements?.some(({ passed }) => !passed)) process.exitCode = 1;
}
