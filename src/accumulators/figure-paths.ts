// Where a report's figures are.

import type { TaskReport } from "./task-report.js";

/** The numbers of a report that say how much it rests on, or what guessing would give, and not how good a model is. */
export const NO_FIGURES = ["count", "scoredCount", "weight", "support", "baselineAccuracy"] as const;
export const AVERAGES = ["macro", "micro", "weighted"] as const;

/** A part of a report that has figures: the whole, an average or a class. */
export type FigureNode = Record<string, unknown> & { effectiveSampleSize: Record<string, number> };

/** Each such part, with its path. */
export function nodesIn(report: TaskReport): [path: string[], FigureNode][] {
  const nodes: [string[], object][] = [[[], report]];
  if (report.kind !== "binary") {
    for (const name of AVERAGES) nodes.push([[name], report[name]]);
    for (const name of report.classes) nodes.push([["perClass", name], report.perClass[name]]);
  }
  return nodes as [string[], FigureNode][];
}

/** The names of a part's figures. */
export function figuresIn(node: FigureNode): string[] {
  const isFigure = (value: unknown): boolean => typeof value === "number" || typeof Object(value).value === "number";
  return Object.keys(node).filter((name) => !NO_FIGURES.some((each) => each === name) && isFigure(node[name]));
}
