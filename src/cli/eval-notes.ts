import { DEFAULT_THRESHOLD } from "../accumulators/shared/options.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { show, showList } from "../base/errors.js";
import type { Job } from "../evaluation/job.js";
import type { Observations } from "../evaluation/observations.js";
import { scoreColumnNames } from "../files/columns.js";
import { InputError } from "../files/input-error.js";
import { inWholeFile } from "../files/split.js";
import { counted } from "../render/format.js";
import { fileList } from "./file-names.js";
import { inFlags } from "./terminal.js";

/** Sentences on the rows that did not count as the rest did. */
export function warningsOf({ skipped, ignored, late, join, repeats }: Observations): string[] {
  const warnings: string[] = [];
  if (skipped.length > 0)
    warnings.push(
      `Skipped ${counted(
        skipped.reduce((sum, { count }) => sum + count, 0),
        "row",
      )}:`,
    );
  for (const { count, reason, problem, place } of skipped) {
    const first = place ? ` The first is ${new InputError(inWholeFile(place), problem.split(". ")[0]).message}` : "";
    warnings.push(inFlags(`  ${count}: ${reason}${first}`));
  }
  for (const [field, count] of Object.entries(ignored))
    if (count > 0) warnings.push(`Left out by --ignore: ${counted(count, "row")} with such a ${field}.`);
  if (join) {
    const { matched, unmatched, unused, repeated, repeatedInFile } = join;
    warnings.push(
      `Matched ${matched} by id. Unmatched: ${counted(unmatched, "prediction")} with no label, ${counted(unused, "label")} with no prediction.`,
    );
    if (repeated + repeatedInFile > 0) {
      warnings.push(
        `Each id counts once. Left out as repeats: ${counted(repeated, "prediction")}, ${counted(repeatedInFile, "label")}.`,
      );
    }
  }
  if (repeats?.repeated)
    warnings.push(`Each id counts once. Left out as repeats: ${counted(repeats.repeated, "row")}.`);
  if (late > 0) warnings.push(`${counted(late, "row")} came too late for --lateness: in the totals, but in no window.`);
  return warnings;
}

/** Sentences on what the command decided by itself. Traffic has no `report` of labelled events. */
export function notesOf(
  report: TaskReport | undefined,
  observed: Observations,
  { recipe: { task, options }, read, defaultLabel }: Job,
): string[] {
  const notes =
    defaultLabel === undefined ? [] : [`A row with no label has ${show(defaultLabel)}, unless it is unobserved.`];
  if (read.scoreOf === "negative" || read.scoreOf === "predicted")
    notes.push(`Each score was the probability of the ${read.scoreOf} class, and is now that of the positive one.`);
  if (observed.withoutPrediction) {
    const which = observed.withPrediction ? "Where a row has no prediction, it is" : "The prediction is";
    notes.push(
      task === "multiclass"
        ? `${which} the class with the highest score.`
        : `${which} score >= ${options.threshold ?? DEFAULT_THRESHOLD}.`,
    );
  }
  if (!report || report.kind === "binary") return notes;
  if (options.other !== undefined) {
    const wrong = counted(report.perClass[options.other].confusion.fp, "prediction");
    notes.push(`Outside --classes, and so wrong: ${wrong}, as ${show(options.other)}. The averages leave that out.`);
  } else if (report.kind === "multiclass" && report.classes.length === 2) {
    notes.push("There are two classes. Name one with --positive for its AUC, with the score read as that class's.");
  }
  return notes;
}

/** Sentences on which files and columns were read. `inputs` are all of the command's files. */
export function methodOf(
  paths: readonly string[],
  inputs: readonly string[],
  { read, labels, recipe }: Job,
  observed: Observations,
  scoredCount: number,
): string[] {
  const scores = read.scores ? scoreColumnNames(read.scores).map(show).join(", ") : read.score && show(read.score);
  const columns = {
    labels: read.label !== false && show(read.label ?? "label"),
    predictions: observed.withPrediction && show(read.prediction ?? "prediction"),
    scores: scores || (scoredCount > 0 && (recipe.task === "binary" ? '"score"' : '"score" or "scores"')),
    weights: read.weight && show(read.weight),
    times: read.time && show(read.time),
    ids: read.id && showList([read.id].flat()),
    slices: read.by?.slice(0, recipe.by.length).map(show).join(", "),
    clusters: recipe.paired?.cluster && show(read.by?.[recipe.by.length]),
  };
  const used = Object.entries(columns).flatMap(([what, name]) => (name ? [`${what} from ${name}`] : []));
  return [
    `Read from ${fileList(paths, inputs)}${labels === undefined ? "" : `, with the labels in ${fileList([labels.file], inputs)}`}.`,
    `Columns: ${used.join("; ")}.`,
  ];
}
