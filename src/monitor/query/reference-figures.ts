import type { Reference } from "../../accumulators/traffic/reference.js";
import { type Figure, figureAt, unseenFigure } from "../../metrics/figure-at.js";
import { splitPath } from "../config/rules.js";
import type { References } from "./query.js";
import { sliceOf } from "./span-reader.js";
import type { SliceName } from "./tallies.js";

/** What gives a reference's own figure at a rule's path. An estimate is compared with what the reference's labels gave. */
export function referenceFigures(references: References): (path: readonly string[]) => Figure {
  const reports = new Map<SliceName, ReturnType<NonNullable<Reference["report"]>> | undefined>();
  return (path) => {
    const { part, figure } = splitPath(path);
    const slice = sliceOf(part);
    const { spread, report } = references(slice);
    if (figure[0] === "predicted") {
      const value = spread ? (spread.shares.get(figure[1]) ?? 0) : NaN;
      return { metric: "share", value, lower: value, upper: value, size: spread?.size ?? 0 };
    }
    if (!reports.has(slice)) reports.set(slice, report?.());
    const own = figure[0] === "estimated" ? figure.slice(1) : figure;
    return figureAt(reports.get(slice), own) ?? unseenFigure(own[own.length - 1]);
  };
}
