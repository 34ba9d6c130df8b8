// A row of a comparison, as the event that a `PairedAccumulator` takes.

import type { FileEvent } from "../files/batches.js";
import { candidateRead, type Job } from "./job.js";

type Output = Pick<FileEvent<unknown>, "prediction" | "score" | "scores">;

interface PairedRow {
  "candidate.prediction": Output["prediction"];
  "candidate.score": Output["score"];
  "candidate.scores": Output["scores"];
  baseline: Output;
  candidate: Output;
}

/** What makes the candidate's prediction from its scores, if it has another threshold than the accumulators do. */
function deciderOf(job: Job): ((output: Output) => unknown) | undefined {
  const { task, options } = job.recipe;
  const { threshold } = candidateRead(job);
  if (threshold === undefined || threshold === options.threshold) return undefined;
  if (task === "multilabel")
    return ({ scores }) => scores && Object.keys(scores).filter((name) => scores[name] >= threshold);
  const { positive = "1", negative = options.positive === undefined ? "0" : `not ${positive}` } = options;
  return ({ score }) => (score === undefined ? undefined : score >= threshold ? positive : negative);
}

/**
 * What gives a row the fields of a paired event, and returns the candidate's prediction as its file has it. The
 * candidate is `other`, or else in the row's own candidate columns.
 */
export function pairer(job: Job): (row: FileEvent<unknown>, other: Output | undefined) => unknown {
  const decide = deciderOf(job);
  return (row, other) => {
    const paired = row as object as PairedRow;
    const given: Output = other ?? {
      prediction: paired["candidate.prediction"],
      score: paired["candidate.score"],
      scores: paired["candidate.scores"],
    };
    const candidate = decide ? { ...given, prediction: given.prediction ?? decide(given) } : given;
    paired.baseline = { prediction: row.prediction, score: row.score, scores: row.scores };
    paired.candidate = candidate;
    return given.prediction;
  };
}
