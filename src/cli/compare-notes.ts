import { DEFAULT_THRESHOLD } from "../accumulators/options.js";
import { show } from "../base/errors.js";
import type { Job } from "../evaluation/job.js";
import { scoreColumnNames } from "../files/columns.js";
import type { Finding } from "../input/finding.js";
import { sum } from "../metrics/arithmetic.js";
import { counted } from "../render/format.js";
import { fileList } from "./eval-notes.js";
import type { Evaluated } from "./evaluate-files.js";

const HARD_ROWS = "A model could look better by leaving out the hard ones.";

/** The ways in which two models may not have been put to the same test. */
export function comparisonFindings({ evaluation: { observed }, reports: [baseline, candidate] }: Evaluated): Finding[] {
  const { unmatched = 0, unused = 0, repeated = 0, repeatedInFile = 0 } = observed.candidateJoin ?? {};
  const skipped = sum(observed.skipped, ({ count }) => count);
  return [
    unmatched + unused > 0 && {
      code: "unpaired-ids",
      message: `Only the baseline has ${counted(unmatched, "id")}, and only the candidate ${unused}. They are left out. ${HARD_ROWS} Have both predict the same rows.`,
    },
    repeated + repeatedInFile > 0 && {
      code: "repeated-ids",
      message: `Each id counts once, so ${counted(repeated, "row")} of the baseline and ${repeatedInFile} of the candidate are left out. Give each row an id of its own.`,
    },
    skipped > 0 && {
      code: "skipped-pairs",
      message: `Both models are judged without the ${counted(skipped, "row")} that --skip-invalid skipped. ${HARD_ROWS}`,
    },
    baseline.scoredCount !== candidate.scoredCount &&
      Math.min(baseline.scoredCount, candidate.scoredCount) > 0 && {
        code: "unpaired-scores",
        message: `The baseline has a score for ${counted(baseline.scoredCount, "row")}, and the candidate for ${candidate.scoredCount}. So their AUCs and losses are not of the same events. Score every row with both.`,
      },
  ].filter((finding) => finding !== false);
}

/** Sentences on where each model's predictions come from, when they are made from scores. */
export function comparisonNotes({ job, evaluation: { observed }, reports }: Evaluated): string[] {
  const made =
    reports[0].kind === "multiclass"
      ? "the class with the highest score"
      : `score >= ${job.recipe.options.threshold ?? DEFAULT_THRESHOLD}`;
  const { withPrediction, withCandidatePrediction } = observed;
  if (withPrediction === withCandidatePrediction) return withPrediction ? [] : [`Each model's prediction is ${made}.`];
  const [given, other] = withPrediction ? ["baseline", "candidate"] : ["candidate", "baseline"];
  return [`The ${given}'s predictions are from its column, and the ${other}'s prediction is ${made}.`];
}

/** A sentence on where the candidate was read from. */
export function candidateMethod({ read, candidate }: Job): string {
  const { prediction, score, scores } = candidate?.read ?? read.candidate ?? {};
  const columns = [prediction, score, ...scoreColumnNames(scores)].filter(Boolean).map(show).join(", ");
  if (!candidate) return `The candidate is in ${columns}.`;
  return `The candidate is in ${fileList([candidate.file])}${columns && `, in ${columns}`}, and is matched by ${read.id === undefined ? "row" : "id"}.`;
}
