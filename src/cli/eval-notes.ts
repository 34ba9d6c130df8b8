import { DEFAULT_THRESHOLD } from "../accumulators/options.js";
import type { TaskReport } from "../accumulators/report.js";
import type { Findings } from "../evaluation/findings.js";
import type { Job } from "../evaluation/job.js";
import { InputError } from "../files/input-error.js";
import { inWholeFile } from "../files/split.js";
import { counted } from "../render/format.js";
import { inFlags } from "./terminal.js";

/** Sentences on the rows that did not count as the rest did. */
export function warningsOf({ skipped, late, join, unusedWeight }: Findings): string[] {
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
  if (join) {
    const { matched, unmatchedPredictions, unmatchedLabels, repeatedPredictions, repeatedLabels } = join;
    warnings.push(
      `Matched ${matched} by id. Unmatched: ${counted(unmatchedPredictions, "prediction")} with no label, ${counted(unmatchedLabels, "label")} with no prediction.`,
    );
    if (repeatedPredictions + repeatedLabels > 0) {
      warnings.push(
        `Each id counts once. Left out as repeats: ${counted(repeatedPredictions, "prediction")}, ${counted(repeatedLabels, "label")}.`,
      );
    }
  }
  if (late > 0) warnings.push(`${counted(late, "row")} came too late for --lateness: in the totals, but in no window.`);
  if (unusedWeight)
    warnings.push("The input has a column of weights that was not used. Name it with --weight to use it.");
  return warnings;
}

/** Sentences on what the command decided by itself. */
export function notesOf(report: TaskReport, findings: Findings, { recipe: { options } }: Job): string[] {
  const notes: string[] = [];
  if (findings.withoutPrediction) {
    const which = findings.withPrediction ? "Where a row has no prediction, it is" : "The prediction is";
    notes.push(
      report.kind === "multiclass"
        ? `${which} the class with the highest score.`
        : `${which} score >= ${options.threshold ?? DEFAULT_THRESHOLD}.`,
    );
  }
  if (report.kind === "multiclass" && report.classes.length === 2) {
    notes.push("There are two classes. Name one with --positive for its AUC, with the score read as that class's.");
  }
  return notes;
}
