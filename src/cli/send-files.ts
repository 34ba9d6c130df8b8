// What each of the files of `send` holds.

import { show } from "../base/errors.js";
import { type Header, headerOf, isWeightName } from "../evaluation/header.js";
import { nameOf } from "../files/bytes.js";
import type { ReadOptions, Source } from "../files/options.js";
import { type Finding, found } from "../input/finding.js";
import { looseName } from "../input/names.js";
import { nestedField } from "../input/nested.js";
import { unusedWeights } from "./file-findings.js";
import { labelFileOf, type ReadingFlags, readOptionsOf } from "./reading-flags.js";
import type { Input } from "./sources.js";

/** A file of predictions or of labels. One of labels may have its own columns for the id. */
export interface FileToSend {
  type: "events" | "labels";
  source: Source;
  id?: ReadOptions["id"];
  /** For one of predictions. */
  header?: Header;
}

const TIME_LIKE =
  /^@?((event|request|prediction) ?)?(time ?stamp|date ?time|date|day|ts|time|at)$|^(created|scored|predicted) ?at$/;

/** With any other column, it could be a file of predictions whose column of scores has not been named. */
function hasLabelsAlone(
  { names, has }: Header,
  { id = ["id"], label = "label", time = "time" }: ReadingFlags,
): boolean {
  const used = [...id, label, time].map((name) => looseName(nestedField(name)?.outer ?? name));
  const isUsed = (name: string): boolean =>
    name === "" || used.includes(looseName(name)) || TIME_LIKE.test(looseName(name));
  return [...id, label].every(has) && names.every(isUsed);
}

/** The columns of a file of predictions that would change what is counted, and that no flag names. */
function unusedColumns(source: Source, { names, has }: Header, flags: ReadingFlags): Finding[] {
  const weight = flags.weight === undefined && names.find((name) => isWeightName(name) && !flags.by?.includes(name));
  const time = flags.time === undefined && !has("time") && names.find((name) => TIME_LIKE.test(looseName(name)));
  return found(
    weight !== false && unusedWeights(weight),
    typeof time === "string" && {
      code: "unused-times",
      message: `The column ${show(time)} of ${nameOf(source)} looks like times, but every row would count as happening now. Name it with --time.`,
    },
  );
}

/** The files in the order that they are named, and then that of `--labels`. */
export async function filesToSend(
  input: Input,
  flags: ReadingFlags,
): Promise<{ files: FileToSend[]; findings: Finding[] }> {
  const labels = labelFileOf(flags);
  const files: FileToSend[] = [];
  const findings = new Map(input.findings.map((finding) => [finding.code, finding]));
  const namesOutput = (flags.prediction ?? flags.score ?? flags.scores) !== undefined;
  for (const source of input.sources) {
    const header = await headerOf(source, { ...readOptionsOf(flags), id: flags.id ?? "id" });
    if (!namesOutput && hasLabelsAlone(header, flags)) files.push({ type: "labels", source });
    else {
      files.push({ type: "events", source, header });
      for (const finding of unusedColumns(source, header, flags)) findings.set(finding.code, finding);
    }
  }
  if (labels) files.push({ type: "labels", source: labels.file, id: labels.id });
  return { files, findings: [...findings.values()] };
}
