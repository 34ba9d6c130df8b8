import type { Task } from "../../accumulators/shared/types.js";
import { formatPath, parsePattern } from "../../base/path.js";
import { estimatedFigures, MAIN_FIGURES, VOLUME } from "../../metrics/figures.js";
import type { ModelSettings } from "../config/config.js";
import { COVERAGE, splitPath } from "../config/rules.js";
import type { PeriodChoice } from "../query/period.js";
import type { Selection } from "../query/selection.js";

/** What a model's page asks about. */
export interface Question extends PeriodChoice {
  selection: Selection;
  /** The figure to draw and to rank slices by. */
  metric?: string;
  challenger?: string;
}

const USUAL: Record<Task, string> = { binary: "f1", multiclass: "accuracy", multilabel: "micro.f1" };

/** The figures of a model's predictions, which need no labels. */
export function trafficPaths({ recipe: { task }, reference }: ModelSettings): string[] {
  const estimates = estimatedFigures(task === "binary").map((name) => `estimated.${name}`);
  return [...(task === "binary" ? ["predicted.positive"] : []), ...(reference ? [...estimates, "drift.distance"] : [])];
}

/** The figure that each rule of its config watches, unless it is a difference, a count or that of any class, with its fixed limits. */
export function watchedFigures({ alerts, hasDefaultAlerts }: ModelSettings): { path: string; limits: number[] }[] {
  return (hasDefaultAlerts ? [] : alerts).flatMap(({ rule }) => {
    const { figure } = splitPath((rule && parsePattern(rule.metric)) ?? [null]);
    const limits = [rule?.below, rule?.above].filter((limit) => limit !== undefined);
    return figure.includes(null) || ["difference", VOLUME, COVERAGE].includes(figure[0] ?? "")
      ? []
      : [{ path: formatPath(figure as string[]), limits }];
  });
}

/** The figures that a model's page offers. The first is shown unasked: that of its first rule, if it has one. */
export function metricsOf(settings: ModelSettings): string[] {
  const { task } = settings.recipe;
  const watched = watchedFigures(settings).map(({ path }) => path);
  return [...new Set([...watched, USUAL[task], ...MAIN_FIGURES[task], ...trafficPaths(settings)])];
}
