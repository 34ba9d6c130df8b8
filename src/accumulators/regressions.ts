import { formatPath } from "../base/path.js";
import { type Difference, holm } from "../metrics/difference.js";
import type { PairedReport } from "./paired/paired-report.js";
import { type Comparison, overallReport } from "./report.js";

/** The figures that are looked at in each class, and so in each slice of a binary model. */
const OF_CLASS = ["precision", "recall", "f1", "auc"];

/** One figure of a slice or a class. */
export interface Part {
  /** Its path in the whole report. */
  path: string;
  slice?: string;
  class?: string;
  figure: string;
  baseline: number;
  candidate: number;
  difference: Difference;
}

const at = (node: unknown, keys: readonly string[]): unknown =>
  keys.reduce((inner, key) => (inner && Object.hasOwn(inner, key) ? Reflect.get(inner, key) : undefined), node);

/** The difference at the path of a figure, such as `macro.f1`. */
export const differenceAt = (report: PairedReport, keys: readonly string[]): Difference | undefined =>
  at(report.difference, keys) as Difference | undefined;

function partAt(report: PairedReport, root: string[], keys: string[]): Omit<Part, "figure"> {
  const [baseline, candidate] = [report.baseline, report.candidate].map((side) => {
    const figure = at(side, keys);
    return (at(figure, ["value"]) ?? figure ?? NaN) as number;
  });
  return {
    path: formatPath([...root, "difference", ...keys]),
    baseline,
    candidate,
    difference: differenceAt(report, keys) as Difference,
  };
}

/**
 * The slices and classes in which the candidate is surely worse, the surest first, and how many figures were tested.
 * Holm's method allows for that number, so two equal models list any with a chance of 1 less the confidence at most.
 */
export function regressionsIn(comparison: Comparison): { worse: Part[]; tested: number } {
  const overall = overallReport(comparison);
  const isBinary = overall.baseline.kind === "binary";
  const ofSlice = isBinary ? ["accuracy", ...OF_CLASS] : ["accuracy", "macro.f1", "macro.auc"];
  const slices = Object.entries(comparison.kind === "sliced" ? comparison.slices : {}).flatMap(([slice, report]) =>
    ofSlice.map((figure): Part => ({ slice, figure, ...partAt(report, ["slices", slice], figure.split(".")) })),
  );
  const classes = Object.keys(at(overall.difference, ["perClass"]) ?? {}).flatMap((name) =>
    OF_CLASS.map((figure): Part => ({ class: name, figure, ...partAt(overall, [], ["perClass", name, figure]) })),
  );
  const tested = [...slices, ...classes].filter(({ difference }) => difference.verdict !== "undefined");
  const holds = holm(
    tested.map(({ difference }) => difference.pValue),
    1 - overall.confidence,
  );
  const worse = tested.filter(({ difference }, k) => holds[k] && difference.verdict === "worse");
  return { worse: worse.sort((a, b) => a.difference.pValue - b.difference.pValue), tested: tested.length };
}
