import type { TaskReport } from "../../accumulators/labelled.js";
import { DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import { parsePath } from "../../base/path.js";
import { figureAt } from "../../metrics/figure-at.js";
import { intervalsAt } from "../../metrics/intervals.js";
import { isOnTraffic } from "../config/rules.js";
import type { Coverage } from "../query/coverage.js";
import type { Query } from "../query/query.js";
import type { Figures, Measured } from "./shapes.js";

const intervalFor = intervalsAt(DEFAULT_CONFIDENCE);

/** What some events came to, with their labels and without. */
export interface Reports {
  quality: TaskReport;
  traffic: Pick<TrafficReport, "predicted" | "intervals">;
  coverage: Coverage;
}

export async function reportsOf(query: Query, reference: Reference | undefined): Promise<Reports> {
  return {
    quality: (await query.overall()).report(),
    traffic: (await query.traffic.total()).accumulator.reportAgainst(reference, DEFAULT_CONFIDENCE),
    coverage: await query.coverage(),
  };
}

/** The figure at a path, with its interval. Undefined if the report has no such figure. */
export function measured(report: Pick<TaskReport, "intervals">, path: string): Measured | undefined {
  const figure = figureAt(report, parsePath(path) ?? [""]);
  if (!figure) return undefined;
  const own = figure.size === undefined ? { lower: NaN, upper: NaN } : intervalFor(figure);
  return { value: figure.value, ...(report.intervals?.[path] ?? own) };
}

/** Whether the figure at a path needs labels. */
export const needsLabels = (path: string): boolean => !isOnTraffic(parsePath(path) ?? []);

/** The figures at some paths, each from the report that has it. */
export function figuresAt({ quality, traffic }: Reports, paths: readonly string[]): Figures {
  return Object.fromEntries(paths.map((path) => [path, measured(needsLabels(path) ? quality : traffic, path)]));
}
