import { type Command, InvalidArgumentError } from "commander";
import { noObservations, observing, skip } from "../evaluation/observations.js";
import type { InputError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import type { Backfill } from "../monitor/client/backfill.js";
import { counted, nameText } from "../render/format.js";
import { list } from "./arguments.js";
import { warningsOf } from "./eval-notes.js";
import { readingFindings } from "./file-findings.js";
import { addColumnFlags, addReadingFlags, type ReadingFlags, readOptionsOf } from "./reading-flags.js";
import { FILES_HELP, labelFileSize, openSources } from "./sources.js";
import { clearProgress, inFlags, progressBar, tell } from "./terminal.js";

/** How many of the rows that the monitor rejects are shown. */
const MAX_SHOWN = 10;

interface SendFlags extends ReadingFlags {
  url: string;
  model: string;
}

function address(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.origin + url.pathname;
  throw new InvalidArgumentError("It must be an http or https URL. A token goes in METRICFOLD_TOKEN.");
}

function summarise({ accepted, rejected, untimed, labelled }: Backfill, { model, labels }: SendFlags): void {
  clearProgress();
  const sent = [
    counted(accepted.events, "prediction"),
    ...(labels === undefined ? [] : [counted(accepted.labels, "label")]),
  ];
  process.stdout.write(`Sent ${sent.join(" and ")} to ${nameText(model, 60)}. Any that it already had count once.\n`);
  if (rejected > 0) tell(`The monitor rejected ${counted(rejected, "row")}.`);
  if (labelled + accepted.labels === 0)
    tell("No row has a label. To send those too, name a column with --label, or a file with --labels.");
  if (untimed > 0) tell("There is no time column, so these count as happening now. Name one with --time.");
}

async function run(paths: string[], flags: SendFlags): Promise<void> {
  const { url, model, labels, skipInvalid } = flags;
  const labelBytes = await labelFileSize(labels);
  const { sources, size } = await openSources(paths);
  const [{ Backfill }, { FileRecords }] = await Promise.all([
    import("../monitor/client/backfill.js"),
    import("../monitor/client/file-records.js"),
  ]);
  let shown = 0;
  const onRejected = (error: InputError): void => {
    if (!skipInvalid)
      throw new Error(`${error.message} The rows around it have counted. To send the rest, add --skip-invalid.`);
    if (shown++ < MAX_SHOWN) tell(error.message);
  };
  const backfill = new Backfill(
    { url, model, token: process.env.METRICFOLD_TOKEN || undefined },
    { onRejected, onRetry: (error) => tell(`${error.message} Trying again.`) },
    flags.scoreOf !== undefined,
  );
  const reader = new FileRecords(await backfill.emptyAccumulator(), readOptionsOf(flags), labels !== undefined);
  // Labels go first, or an old prediction would take the model's default label before its own had come.
  const files = [
    ...(labels === undefined ? [] : [{ type: "labels", source: labels } as const]),
    ...sources.map((source) => ({ type: "events", source }) as const),
  ];

  // Nothing that is sent can be taken back, so every file is first read through. A pipe cannot be.
  const checking = { onProgress: progressBar(size && size + labelBytes, "Checking") };
  for (const { type, source } of files)
    if (!skipInvalid && typeof source === "string") for await (const _ of reader[type](source, checking));

  const observed = noObservations();
  const sending: ReadOptions = {
    ...observing(observed),
    onProgress: progressBar(size && size + labelBytes, "Sending"),
    onInvalid: skipInvalid ? (error) => skip(observed, error) : undefined,
  };
  for (const { type, source } of files) await backfill.send(type, reader[type](source, sending));
  for (const warning of warningsOf(observed)) tell(warning);
  for (const { message } of readingFindings(observed)) tell(inFlags(message), "finding: ");
  if (backfill.accepted.events === 0) throw new Error(`${paths.join(", ")}: no prediction was counted.`);
  summarise(backfill, flags);
}

/** `metricfold send`: files into a monitor's history. */
export function defineSend(program: Command): void {
  const command = program
    .command("send")
    .description("send the predictions in files to a monitor, as history that pages nobody")
    .argument("<file...>", FILES_HELP)
    .requiredOption(
      "--url <url>",
      "the monitor, such as http://127.0.0.1:8080; a token goes in METRICFOLD_TOKEN",
      address,
    )
    .requiredOption("--model <name>", "the model, whose config says how its events count");
  addColumnFlags(command, 'when it happened (default: "time")')
    .option("--by <column,...>", "a column for each of the model's slice fields (default: their names)", list)
    .option("--id <column>", 'the id by which a row with no label waits for one (default: "id")')
    .option("--labels <file>", "take the labels from this file, matched by --id");
  addReadingFlags(command)
    .addHelpText(
      "after",
      `
Examples:
  metricfold send scored/*.parquet --labels chargebacks.csv --url http://127.0.0.1:8080 --model fraud
  metricfold send test.csv --label truth --time at --url http://127.0.0.1:8080 --model spam`,
    )
    .action(run);
}
