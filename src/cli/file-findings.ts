// The findings of a run over files.

import type { TaskReport } from "../accumulators/report.js";
import type { TaskAccumulator } from "../accumulators/restore.js";
import { show } from "../base/errors.js";
import type { Job } from "../evaluation/job.js";
import type { Observations } from "../evaluation/observations.js";
import { inWholeFile } from "../files/split.js";
import { type Circumstances, type Finding, found } from "../input/finding.js";
import { findingsOf } from "../input/findings.js";
import { misspelling, unmatchedPositive, vocabularyOf } from "../input/vocabulary.js";
import { counted } from "../render/format.js";

/** Throws when the figures are only bad because classes are spelled in two ways. */
export function checkSpelling(
  model: TaskAccumulator,
  report: TaskReport,
  observed: Pick<Circumstances, "labels" | "predictions">,
): void {
  const vocabulary = vocabularyOf(model, report, observed);
  const fault = unmatchedPositive(model, report, observed.labels) ?? (vocabulary && misspelling(report, vocabulary));
  if (fault) throw fault;
}

/** What is suspect about one model's events. `isByScore` says whether some had no prediction of their own. */
export function modelFindings(
  model: TaskAccumulator,
  report: TaskReport,
  observed: Observations,
  { recipe }: Job,
  isByScore: boolean,
): Finding[] {
  checkSpelling(model, report, observed);
  return findingsOf(model, report, {
    ...observed,
    usesDefaultThreshold: isByScore && recipe.options.threshold === undefined,
  });
}

/** The rows that may have been lost on the way in. */
export function readingFindings({ swallowed: { count, first }, join }: Observations): Finding[] {
  const place = first && inWholeFile(first);
  return found(
    place && {
      code: "swallowed-rows",
      message: `Rows seem to lie inside ${counted(count, "quoted cell")}, first at ${place.file} line ${place.position}, and so do not count. If quotes are plain text in this file, set the noQuotes option.`,
    },
    join &&
      join.unused > 0 && {
        code: "unpredicted-labels",
        message: `The label file has ${counted(join.unused, "label")} with no prediction, beside ${join.matched} with one. If the model failed on those rows, the figures flatter it. Predict them too, or leave them out of that file.`,
      },
    join &&
      join.differing > 0 && {
        code: "differing-repeats",
        message: `Only the first row of an id counts, which leaves out ${counted(join.differing, "row")} that differ from it, as for the id ${show(join.differingId)}. To count every row, add --keep-repeats.`,
      },
  );
}
