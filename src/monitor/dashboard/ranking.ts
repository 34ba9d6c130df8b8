// The slices of a range, by one figure.

import { DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import type { SlicedParts } from "../../accumulators/sliced/sliced-report.js";
import type { TaskReport } from "../../accumulators/task-report.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import { DISTANCE, lowerIsBetter, needsLabels } from "../../metrics/figures.js";
import { distinctNames, sliceName, sliceValues } from "../../render/names.js";
import type { CellSource } from "../query/cell-source.js";
import type { ModelReader } from "../query/model-reader.js";
import { Query } from "../query/query.js";
import type { Selection } from "../query/selection.js";
import type { ModelView } from "../runtime/model-runner.js";
import { basisOf } from "./basis.js";
import { measured } from "./measured.js";
import { metricsOf, periodFor, type Question } from "./question.js";
import { bearsOn } from "./series.js";
import type { RankedSlice, Ranking } from "./shapes.js";

const MAX_NAME = 60;
const UNKNOWN = { value: NaN, lower: NaN, upper: NaN };

type Row = Pick<RankedSlice, "count" | "figure" | "mistakes" | "basis">;

async function rowsOf(
  model: ModelReader,
  cells: CellSource,
  selection: Selection,
  metric: string,
): Promise<SlicedParts<Row>> {
  const query = new Query(cells, selection);
  const rowOf = (report: TaskReport | TrafficReport): Row => ({
    count: report.count,
    figure: measured(report, metric) ?? UNKNOWN,
    basis: report.kind === "traffic" ? [] : basisOf(report, model.settings, selection),
    mistakes:
      report.kind === "binary"
        ? { fp: report.withheld ? NaN : report.confusion.fp, fn: report.confusion.fn }
        : undefined,
  });
  if (needsLabels(metric)) return query.reportParts(rowOf, { maxMatrix: 0 }, true);
  const references = metric.startsWith("predicted") ? undefined : await model.references(selection, true);
  return query.traffic.parts(
    ({ accumulator }, slice) => rowOf(accumulator.reportAgainst(references?.(slice), DEFAULT_CONFIDENCE)),
    true,
  );
}

/**
 * How bad a slice surely is: the kinder end of its interval, so that one unlucky event does not top the list. No share
 * of predictions is bad in itself, so those go by how far they have moved.
 */
function badness({ figure, before }: RankedSlice, metric: string): number {
  if (metric.startsWith("predicted")) return Math.abs(figure.value - (before?.value || 0));
  const isLoss = metric === DISTANCE || metric.startsWith("confusion.f") || lowerIsBetter(metric);
  const end = isLoss ? figure.lower : figure.upper;
  return (isLoss ? 1 : -1) * (Number.isNaN(end) ? figure.value : end);
}

/** Those that fire come first, and then the worst. */
export async function rankingOf(view: ModelView, question: Question): Promise<Ranking> {
  const { model, rules } = view;
  const { selection, metric = metricsOf(model.settings)[0] } = question;
  const fields = selection.by === undefined ? model.settings.recipe.by : [selection.by];
  const period = await periodFor(view, question);
  const own = await rowsOf(model, period.cells, selection, metric);
  const earlier = period.before && (await rowsOf(model, period.before, selection, metric));
  const before = new Map(earlier?.slices.map(({ key, value }) => [key, value.figure]));
  const failures = rules.failures().filter(({ onset, end = Infinity }) => onset < period.to && end > period.from);
  const names = own.slices.map(({ key, partial }) => sliceName(key, fields) + (partial ? " (partial)" : ""));
  const slices = distinctNames(names, MAX_NAME * fields.length).map((name, k): RankedSlice => {
    const { key, value } = own.slices[k];
    const values = sliceValues(key, fields);
    const only = new Map([...(selection.only ?? []), ...values]);
    const isFiring = failures.some((failure) => bearsOn(failure, { only }));
    return { name, values: Object.fromEntries(values), ...value, before: before.get(key), isFiring };
  });
  const rank = (slice: RankedSlice): number =>
    Number.isNaN(slice.figure.value) ? -Number.MAX_VALUE : badness(slice, metric);
  return {
    metric,
    counted: needsLabels(metric) ? "labelled" : "predictions",
    slices: slices.sort((a, b) => +b.isFiring - +a.isFiring || rank(b) - rank(a)),
    overflow: own.overflow?.count ?? 0,
  };
}
