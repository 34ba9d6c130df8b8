// The `figures` option: only some fields of a report.

import { InvalidOptionError, showList } from "../../base/errors.js";
import { parsePath } from "../../base/path.js";
import type { ReportOptions, SlicedReport } from "./types.js";

/** Asks for only some of a report's fields. */
export interface FigureOptions<Figure> {
  /** The fields wanted, such as `["recall", "auc"]`. With `confidence`, their `intervals` come too. */
  figures: readonly Figure[];
}

/** The fields of a report or, if it is sliced, of each slice's. */
export type FigureOf<Report> = Report extends SlicedReport<infer Inner> ? FigureOf<Inner> : keyof Report & string;

/** A report with only some of its fields. */
export type Figures<Report, Figure> =
  Report extends SlicedReport<infer Inner>
    ? SlicedReport<Figures<Inner, Figure>>
    : Pick<Report, (Figure | "intervals" | "withheld") & keyof Report>;

/** @internal The fields of a whole report that the options ask for. */
export function pickFigures(report: object, { figures }: ReportOptions): object {
  if (figures === undefined) return report;
  const { intervals } = report as { intervals?: object };
  const picked = figures.map((name) => {
    if (Object.hasOwn(report, name)) return [name, Reflect.get(report, name)];
    throw new InvalidOptionError(
      "figure",
      name,
      `is not in this report, which has ${showList(Object.keys(report), 30)}.`,
    );
  });
  if (intervals && !figures.includes("intervals")) {
    const own = Object.entries(intervals).filter(([path]) => figures.includes(parsePath(path)?.[0] ?? ""));
    picked.push(["intervals", Object.fromEntries(own)]);
  }
  if ("withheld" in report) picked.push(["withheld", report.withheld]);
  return Object.fromEntries(picked);
}
