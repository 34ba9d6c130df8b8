// `GET /report` as the command writes it.

import { restore } from "../../accumulators/restore.js";
import { binaryClassesOf } from "../../accumulators/tasks.js";
import { offsetAt } from "../../base/calendar.js";
import { show } from "../../base/errors.js";
import { counted, timeText } from "../../render/format.js";
import { contentOf, reportPage } from "../../render/html-report.js";
import { code, markdownReport } from "../../render/markdown.js";
import { PARTIAL_REASONS } from "../query/cell-source.js";
import type { ModelReader } from "../query/model-reader.js";
import { withThreshold } from "../query/past-threshold.js";
import type { Query } from "../query/query.js";
import type { Parameters } from "./parameters.js";

/** An end that was left open is where the model's events end. */
function rangeText({ cells }: Query, { extent }: ModelReader, timeZone: string | undefined): string {
  const [from, to] = (["from", "to"] as const).map((end) => (Number.isFinite(cells[end]) ? cells : extent)[end]);
  const text = (time: number): string => timeText(time + offsetAt(time, timeZone));
  const which = cells.isAllTime ? "All events" : "Events";
  return from < to
    ? `${which} from ${text(from)} up to ${text(to)}, ${timeZone ?? "UTC"}.`
    : `${which}, with no times.`;
}

/** A query's report, headed by its model, range, slices and coverage. */
export async function reportText(
  format: "html" | "markdown",
  model: ModelReader,
  query: Query,
  { range, timeZone, confidence }: Parameters,
): Promise<string> {
  const { only = new Map(), weight } = query.selection;
  const { threshold, mixed } = model.pastThreshold(range && query.cells);
  const quoted = format === "html" ? String : code;
  const report = await query.report({ confidence });
  const accumulator = restore(withThreshold((await query.accumulator()).toJSON(), threshold));
  const { predictions, labelled, waiting } = await query.coverage();
  const notes = [
    rangeText(query, model, timeZone),
    ...(only.size > 0
      ? [`Only ${Array.from(only, ([field, value]) => quoted(`${field} = ${show(value)}`)).join(", ")}.`]
      : model.settings.recipe.by.length > 0
        ? ["Every slice."]
        : []),
    ...(weight === undefined ? [] : [`Weighed by ${quoted(show(weight))}.`]),
    `${counted(predictions, "prediction")}: ${labelled} labelled, and ${waiting} waiting for a label.`,
  ];
  const warnings = Array.from(
    query.partialReasons("quality"),
    (reason) => `This report is partial: ${PARTIAL_REASONS[reason]}.`,
  );
  if (mixed) warnings.push(mixed);
  const names = binaryClassesOf(model.settings.recipe);
  const run = { title: model.name, notes, warnings };
  return format === "html"
    ? reportPage(contentOf(accumulator, report, { ...names, confidence }), run)
    : markdownReport(report, names, run);
}
