// The findings of a run over files.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import { PairedAccumulator } from "../accumulators/paired/paired.js";
import { overallOf } from "../accumulators/restore.js";
import { type AnyAccumulator, TASKS } from "../accumulators/shared/types.js";
import { SlicedAccumulator } from "../accumulators/sliced/sliced.js";
import { show } from "../base/errors.js";
import type { Observations } from "../evaluation/observations.js";
import { inWholeFile } from "../files/split.js";
import { type Finding, found, prefixed } from "../input/finding.js";
import { sliceFindings } from "../input/spelling-findings.js";
import { counted } from "../render/format.js";

/** The labelled events of each model in an accumulator: one, a baseline and a candidate, or for traffic none. */
export function modelsIn(accumulator: AnyAccumulator): TaskAccumulator[] {
  const overall: unknown = overallOf(accumulator);
  if (overall instanceof PairedAccumulator) return [overall.baseline(), overall.candidate()];
  return [overallOf(accumulator)].filter(({ kind }) => TASKS.includes(kind));
}

/** The findings of one model, or of two. One that only the baseline or only the candidate has says so. */
export function ofEachModel([baseline = [], candidate = baseline]: readonly Finding[][]): Finding[] {
  const isShared = ({ message }: Finding): boolean =>
    [baseline, candidate].every((own) => own.some((other) => other.message === message));
  const [first, second] = [baseline, candidate].map((own) => own.filter((finding) => !isShared(finding)));
  return [
    ...baseline.filter(isShared),
    ...prefixed("For the baseline", first),
    ...prefixed("For the candidate", second),
  ];
}

/** The findings of the slices of some accumulators, taken together. */
export function slicesFindings(...accumulators: (AnyAccumulator | undefined)[]): Finding[] {
  const sliced = accumulators.filter((each) => each instanceof SlicedAccumulator);
  return sliceFindings(
    sliced[0]?.options.by ?? [],
    sliced.flatMap(({ bySlice }) => [...bySlice.keys()]),
  );
}

/** The rows that may have been lost on the way in, or counted with the wrong weight. */
export function readingFindings(observed: Observations): Finding[] {
  const { swallowed, join, candidateJoin, repeats, unusedWeight } = observed;
  const place = swallowed.first && inWholeFile(swallowed.first);
  const repeated = [candidateJoin, join, repeats].find((each) => each && each.differing > 0);
  const forRepeats =
    repeated === candidateJoin ? "To match row by row, add --by-row." : "To count every row, add --keep-repeats.";
  return found(
    place && {
      code: "swallowed-rows",
      message: `Rows seem to lie inside ${counted(swallowed.count, "quoted cell")}, first at ${place.file} line ${place.position}, and so do not count. If quotes are plain text in this file, set the noQuotes option.`,
    },
    join &&
      join.unused > 0 && {
        code: "unpredicted-labels",
        message: `The label file has ${counted(join.unused, "label")} with no prediction, beside ${join.matched} with one. If the model failed on those rows, the figures flatter it. Predict them too, or leave them out of that file.`,
      },
    repeated && {
      code: "differing-repeats",
      message: `Only the first row of an id counts, which leaves out ${counted(repeated.differing, "row")} that differ from it, as for the id ${show(repeated.differingId)}. If it takes several columns to name a row, give them all to --id. ${forRepeats}`,
    },
    unusedWeights(unusedWeight),
  );
}

/** The finding for a column that is named like weights and is not read, if there is one. */
export function unusedWeights(column: string | undefined): Finding | false {
  return (
    column !== undefined && {
      code: "unused-weights",
      message: `The column ${show(column)} looks like weights, but every row would count as 1. If they are weights, name it with the weight option.`,
    }
  );
}
