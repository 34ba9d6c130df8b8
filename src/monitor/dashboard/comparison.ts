import { slicedReport } from "../../accumulators/sliced/sliced-report.js";
import { comparisonCautions } from "../../render/comparison.js";
import { overlaidCurves, slicesComparedPanel, verdictPanels } from "../../render/comparison-panels.js";
import { counted } from "../../render/format.js";
import { Query } from "../query/query.js";
import type { ModelView } from "../runtime/model-runner.js";
import { metricsOf, periodFor, type Question } from "./question.js";
import type { ComparisonView } from "./shapes.js";

/** The comparison with a challenger, by default the latest. With a `by`, it has each slice too. */
export async function comparisonOf(view: ModelView, question: Question): Promise<ComparisonView> {
  const { model } = view;
  const { selection, challenger = model.challengers.at(-1), metric = metricsOf(model.settings)[0] } = question;
  const query = new Query((await periodFor(view, question)).cells, selection);
  const { paired, lacking, reports } = await model.comparison(query, challenger);
  const report = reports.overall;
  const sliced = selection.by === undefined ? undefined : slicedReport([selection.by], reports);
  const missed = `The challenger has no prediction for ${counted(lacking, "labelled event")} in this range. Both models are judged without them.`;
  const panels = [
    ...verdictPanels(sliced ?? report),
    ...(sliced ? [slicesComparedPanel(sliced, metric)] : []),
    ...overlaidCurves(paired, report.baseline),
  ];
  return {
    challenger: challenger ?? "",
    cautions: [...(lacking > 0 ? [missed] : []), ...comparisonCautions(report)],
    panels: panels.map((panel) => ({ ...panel, title: `${panel.title}, compared` })),
  };
}
