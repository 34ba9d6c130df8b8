import { DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import type { TaskReport } from "../../accumulators/task-report.js";
import { parsePath } from "../../base/path.js";
import { figureAt } from "../../metrics/figure-at.js";
import { needsLabels } from "../../metrics/figures.js";
import { intervalsAt } from "../../metrics/intervals.js";
import type { Reports } from "../query/reports.js";
import type { Figures, Measured } from "./shapes.js";

const [usual, exact] = [intervalsAt(DEFAULT_CONFIDENCE), intervalsAt(DEFAULT_CONFIDENCE, true)];

/** The figure at a path, with its interval. Undefined if the report has no such figure. */
export function measured(report: Pick<TaskReport, "intervals" | "classWeights">, path: string): Measured | undefined {
  const figure = figureAt(report, parsePath(path) ?? [""]);
  if (!figure) return undefined;
  const own = figure.size === undefined ? { lower: NaN, upper: NaN } : (report.classWeights ? exact : usual)(figure);
  return { value: figure.value, ...(report.intervals?.[path] ?? own) };
}

/** The figures at some paths, each from the report that has it. */
export function figuresAt({ quality, traffic }: Reports, paths: readonly string[]): Figures {
  return Object.fromEntries(paths.map((path) => [path, measured(needsLabels(path) ? quality : traffic, path)]));
}
