import { checkNames, numberOption, pathOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import { figureAt } from "../../metrics/figure-at.js";
import { lowerIsBetter } from "../../metrics/figures.js";
import type { SlicedReport } from "../shared/types.js";

/** Which slices to list. */
export interface WorstSlicesOptions {
  /** A report path. Default `accuracy`. */
  metric?: string;
  /** The least effective sample size of that figure: for recall, the positives. Default 30. */
  minCount?: number;
  /** Default 10. */
  limit?: number;
}

/** One slice with the figure that it was ranked by. */
export interface RankedSlice<Report> {
  slice: string;
  value: number;
  report: Report & { partial: boolean };
}

/**
 * The slices that do worst on a figure, worst first. Those too small to judge, or where it is undefined, are left out.
 *
 * @example worstSlices(sliced.report(), { metric: "recall", minCount: 50 })[0]?.slice // "DE"
 */
export function worstSlices<Report>(
  sliced: SlicedReport<Report>,
  options: WorstSlicesOptions = {},
): RankedSlice<Report>[] {
  checkNames(options, ["metric", "minCount", "limit"]);
  const { metric = "accuracy", minCount = 30, limit = 10 } = options;
  const keys = pathOption("metric", metric);
  for (const [name, value] of Object.entries({ minCount, limit }))
    numberOption(name, value, "from 0 up", (n) => n >= 0);
  const whole = figureAt(sliced.overall, keys);
  if (!whole) throw new InvalidOptionError("metric", metric, "is not a figure of this report.");
  const direction = lowerIsBetter(whole.metric) ? -1 : 1;
  return Object.entries(sliced.slices)
    .flatMap(([slice, report]) => {
      const figure = figureAt(report, keys);
      const size = figure?.size ?? figureAt(report, ["count"])?.value ?? Infinity;
      return figure && !Number.isNaN(figure.value) && size >= minCount ? [{ slice, value: figure.value, report }] : [];
    })
    .sort((a, b) => direction * (a.value - b.value))
    .slice(0, limit);
}
