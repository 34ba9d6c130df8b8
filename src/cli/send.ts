import { type Command, InvalidArgumentError } from "commander";
import { codeOf, messageOf, show } from "../base/errors.js";
import { noObservations, type Observations, observing, skip } from "../evaluation/observations.js";
import type { InputError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import type { Finding } from "../input/finding.js";
import type { Backfill } from "../monitor/client/backfill.js";
import type { FileRecord } from "../monitor/client/file-records.js";
import { counted, nameText } from "../render/format.js";
import { list } from "./arguments.js";
import { warningsOf } from "./eval-notes.js";
import { readingFindings } from "./file-findings.js";
import {
  addColumnFlags,
  addLabelFlags,
  addReadingFlags,
  labelFileOf,
  type ReadingFlags,
  readOptionsOf,
} from "./reading-flags.js";
import { type FileToSend, filesToSend } from "./send-files.js";
import { FILES_HELP, labelFileSize, openSources } from "./sources.js";
import { addFindingFlags, type FindingFlags, judgeFindings, tellFindings, wayPast } from "./stopping.js";
import { clearProgress, progressBar, tell, UsageError } from "./terminal.js";

/** How many of the rows that the monitor rejects are shown. */
const MAX_SHOWN = 10;

interface SendFlags extends ReadingFlags, FindingFlags {
  url: string;
  model: string;
  replace?: boolean;
}

function address(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.origin + url.pathname;
  throw new InvalidArgumentError("It must be an http or https URL. A token goes in METRICFOLD_TOKEN.");
}

function summarise(
  { accepted, rejected, untimed, labelled }: Backfill,
  files: readonly FileToSend[],
  model: string,
): void {
  clearProgress();
  const nouns = { events: "prediction", labels: "label" };
  const sent = (["events", "labels"] as const)
    .filter((type) => files.some((file) => file.type === type))
    .map((type) => counted(accepted[type], nouns[type]));
  process.stdout.write(`Sent ${sent.join(" and ")} to ${nameText(model, 60)}. Any that it already had count once.\n`);
  if (rejected > 0) tell(`The monitor rejected ${counted(rejected, "row")}.`);
  if (labelled + accepted.labels === 0)
    tell("No row has a label. To send those too, name a column with --label, or a file with --labels.");
  if (untimed > 0) tell("There is no time column, so these count as happening now. Name one with --time.");
}

/** Tells some findings, and throws if one is an error. */
function heed(findings: readonly Finding[], flags: FindingFlags, outcome: string): void {
  const judged = judgeFindings(findings, flags);
  tellFindings(judged);
  const way = wayPast(judged);
  if (way) throw new UsageError(`${outcome} ${way}`);
}

/** Reads some records through. A file with no predictions may be one of labels. */
async function check(records: AsyncIterable<FileRecord[]>): Promise<void> {
  try {
    for await (const _ of records);
  } catch (error) {
    if (codeOf(error) !== "no-predictions") throw error;
    throw new UsageError(`${messageOf(error)} If it is a file of labels, give it to --labels.`);
  }
}

async function run(paths: string[], flags: SendFlags): Promise<void> {
  const { url, model, skipInvalid } = flags;
  const labels = labelFileOf(flags);
  if (paths.length === 0 && !labels) throw new UsageError("Name a file to send, or a file of labels with --labels.");
  const labelBytes = await labelFileSize(labels?.file);
  const input = await openSources(paths);
  const { files, findings } = await filesToSend(input, flags);
  const size = input.size === undefined ? undefined : input.size + labelBytes;
  const [{ Backfill }, { FileRecords }] = await Promise.all([
    import("../monitor/client/backfill.js"),
    import("../monitor/client/file-records.js"),
  ]);
  let shown = 0;
  const onRejected = (error: InputError): void => {
    error.message = error.message.replace("post with replace=true", "add --replace");
    if (!skipInvalid)
      throw new Error(`${error.message} The rows around it have counted. To send the rest, add --skip-invalid.`);
    if (shown++ < MAX_SHOWN) tell(error.message);
  };
  const backfill = new Backfill(
    { url, model, token: process.env.METRICFOLD_TOKEN || process.env.METRICFOLD_WRITE_TOKEN || undefined },
    { onRejected, onRetry: (error) => tell(`${error.message} Trying again.`) },
    { areScoresRead: flags.scoreOf !== undefined, replace: flags.replace },
  );
  const shape = await backfill.model();
  const reader = new FileRecords(shape, readOptionsOf(flags), labels !== undefined);
  const recordsOf = (
    { type, source, id, header }: FileToSend,
    observed: Observations,
    onProgress: ReadOptions["onProgress"],
  ): AsyncGenerator<FileRecord[]> => {
    const onInvalid = skipInvalid ? (error: InputError) => skip(observed, error) : undefined;
    const hooks = { ...observing(observed), onInvalid, onProgress };
    return type === "labels"
      ? reader.labels(source, hooks, id)
      : reader.events(
          source,
          hooks,
          shape.tags.filter((tag) => header?.has(tag)),
        );
  };

  // A file with a fault is better not sent at all, so every file is first read through. A pipe cannot be.
  const [checked, checking] = [noObservations(), progressBar(size, "Checking")];
  for (const file of files) if (typeof file.source === "string") await check(recordsOf(file, checked, checking));
  heed([...findings, ...readingFindings(checked)], flags, "Nothing was sent.");

  const [observed, sending] = [noObservations(), progressBar(size, "Sending")];
  for (const file of files) await backfill.send(file.type, recordsOf(file, observed, sending));
  for (const warning of warningsOf(observed)) tell(warning);
  for (const tag of shape.tags.filter((each) => files.some(({ header }) => header?.has(each) === false)))
    tell(`The model keeps the tag ${show(tag)}, and not every file has such a column.`);
  if (observed.swallowed.count > checked.swallowed.count)
    heed(readingFindings(observed), { ...flags, repeatedFlags: [] }, "The other rows were sent.");
  const main = files.some(({ type }) => type === "events") ? "events" : "labels";
  if (backfill.accepted[main] === 0)
    throw new Error(
      `${paths.join(", ") || labels?.file}: no ${main === "events" ? "prediction" : "label"} was counted.`,
    );
  summarise(backfill, files, model);
}

/** `metricfold send`: files into a monitor's history. */
export function defineSend(program: Command): void {
  const command = program
    .command("send")
    .description("send the predictions or labels in files to a monitor, as history that pages nobody")
    .argument("[file...]", FILES_HELP)
    .requiredOption(
      "--url <url>",
      "the monitor, such as http://127.0.0.1:8080; a token goes in METRICFOLD_TOKEN",
      address,
    )
    .requiredOption("--model <name>", "the model, whose config says how its events count");
  addColumnFlags(command, 'when it happened (default: "time")').option(
    "--by <column,...>",
    "a column for each of the model's slice fields (default: their names)",
    list,
  );
  addLabelFlags(command, 'the id by which a row with no label waits for one (default: "id")').option(
    "--replace",
    "a label that differs replaces the one that its id has",
  );
  addFindingFlags(addReadingFlags(command))
    .addHelpText(
      "after",
      `
Examples:
  metricfold send scored/*.parquet --labels chargebacks.csv --url http://127.0.0.1:8080 --model fraud
  metricfold send test.csv --label truth --time at --url http://127.0.0.1:8080 --model spam`,
    )
    .action(run);
}
