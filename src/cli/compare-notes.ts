import { DEFAULT_THRESHOLD } from "../accumulators/shared/options.js";
import { show } from "../base/errors.js";
import { candidateRead, type Job } from "../evaluation/job.js";
import { scoreColumnNames } from "../files/columns.js";
import { type Finding, type FindingCode, found } from "../input/finding.js";
import { sum } from "../metrics/arithmetic.js";
import { counted } from "../render/format.js";
import type { CompareFlags } from "./compare-flags.js";
import type { Evaluated } from "./evaluate-files.js";
import { ofEachModel } from "./file-findings.js";
import { fileList } from "./file-names.js";

const HARD_ROWS = "A model could look better by leaving out the hard ones.";

/** The baseline's findings, whose advice would otherwise change how a sound candidate is read too. */
function sparingCandidate(
  { byModel: [baseline, candidate], job, evaluation }: Evaluated,
  flags: CompareFlags,
): Finding[] {
  const { scoreOf = "positive" } = candidateRead(job);
  const keepsDecisions = evaluation.observed.withCandidatePrediction
    ? flags.candidatePrediction === undefined && "--candidate-prediction prediction"
    : flags.candidateThreshold === undefined && `--candidate-threshold ${DEFAULT_THRESHOLD}`;
  const keeping: [FindingCode[], string | false][] = [
    [
      ["scores-contradict", "scores-backwards"],
      job.recipe.task === "binary" && !flags.candidateScoreOf && `--candidate-score-of ${scoreOf}`,
    ],
    [["not-probabilities"], keepsDecisions],
  ];
  return baseline.map((finding) => {
    const [codes = [], flag] = keeping.find(([each]) => each.includes(finding.code)) ?? [];
    const isNeeded = flag && !candidate.some(({ code }) => codes.includes(code));
    return isNeeded
      ? { ...finding, message: `${finding.message} To leave the candidate as it is, add ${flag} too.` }
      : finding;
  });
}

/** What is suspect about either model, and the ways in which they may not have been put to the same test. */
export function comparisonFindings(evaluated: Evaluated, flags: CompareFlags): Finding[] {
  const {
    job,
    evaluation: { observed },
    reports: [baseline, candidate],
    byModel,
    findings,
  } = evaluated;
  const { unmatched = 0, unused = 0, repeated = 0, repeatedInFile = 0 } = observed.candidateJoin ?? {};
  const skipped = sum(observed.skipped, ({ count }) => count);
  const order = job.candidate?.read.by?.[0];
  const own = found(
    observed.isInOtherOrder && {
      code: "other-order",
      message: `The files were matched row by row, but have the values of ${show(order)} in different orders. Match them with --id ${order}.`,
    },
    unmatched + unused > 0 && {
      code: "unpaired-ids",
      message: `Only the baseline has ${counted(unmatched, "id")}, and only the candidate ${unused}. They would be left out. ${HARD_ROWS} Have both predict the same rows.`,
    },
    repeated + repeatedInFile > 0 && {
      code: "repeated-ids",
      message: `Each id counts once, so ${counted(repeated, "row")} of the baseline and ${repeatedInFile} of the candidate are left out.`,
      isNote: true,
    },
    skipped > 0 && {
      code: "skipped-pairs",
      message: `Both models are judged without the ${counted(skipped, "row")} that --skip-invalid skipped. ${HARD_ROWS}`,
      isNote: true,
    },
    baseline.scoredCount !== candidate.scoredCount &&
      Math.min(baseline.scoredCount, candidate.scoredCount) > 0 && {
        code: "unpaired-scores",
        message: `The baseline has a score for ${counted(baseline.scoredCount, "row")}, and the candidate for ${candidate.scoredCount}. So their AUCs and losses are not of the same events. Score every row with both.`,
      },
  );
  // Rows that are out of order make a sound candidate look wrong, and advice on that would mislead.
  const ofModels = observed.isInOtherOrder ? [] : ofEachModel([sparingCandidate(evaluated, flags), byModel[1]]);
  return [...ofModels, ...findings, ...own];
}

/** Sentences on where each model's predictions come from, when they are made from scores. */
export function comparisonNotes({ job, evaluation: { observed } }: Evaluated): string[] {
  const madeAt = ({ threshold = DEFAULT_THRESHOLD }: Job["read"]): string =>
    job.recipe.task === "multiclass" ? "the class with the highest score" : `score >= ${threshold}`;
  const [baseline, candidate] = [
    observed.withPrediction ? "from its column" : madeAt(job.read),
    observed.withCandidatePrediction ? "from its column" : madeAt(candidateRead(job)),
  ];
  if (baseline !== candidate) return [`The baseline's prediction is ${baseline}, and the candidate's is ${candidate}.`];
  return observed.withPrediction ? [] : [`Each model's prediction is ${baseline}.`];
}

/** A sentence on where the candidate was read from. */
export function candidateMethod({ read, candidate }: Job, inputs: readonly string[]): string {
  const { prediction, score, scores } = candidate?.read ?? read.candidate ?? {};
  const columns = [prediction, score, ...scoreColumnNames(scores)].filter(Boolean).map(show).join(", ");
  if (!candidate) return `The candidate is in ${columns}.`;
  return `The candidate is in ${fileList([candidate.file], inputs)}${columns && `, in ${columns}`}, and is matched by ${read.id === undefined ? "row" : "id"}.`;
}
