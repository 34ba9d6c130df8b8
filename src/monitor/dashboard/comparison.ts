import { comparisonCautions } from "../../render/comparison.js";
import { overlaidCurves, verdictPanels } from "../../render/comparison-panels.js";
import { counted } from "../../render/format.js";
import { Query } from "../query/query.js";
import type { ModelView } from "../runtime/model-runner.js";
import type { Question } from "./question.js";
import type { ComparisonView } from "./shapes.js";

/** The comparison with a challenger, by default the latest. */
export async function comparisonOf({ model }: ModelView, question: Question): Promise<ComparisonView> {
  const { selection, challenger = model.challengers.at(-1) } = question;
  const query = new Query(model.period(question).cells, { only: selection.only });
  const { paired, lacking, reports } = await model.comparison(query, challenger);
  const report = reports.overall;
  const missed = `The challenger has no prediction for ${counted(lacking, "labelled event")} in this range. Both models are judged without them.`;
  return {
    challenger: challenger ?? "",
    cautions: [...(lacking > 0 ? [missed] : []), ...comparisonCautions(report)],
    panels: [...verdictPanels(report), ...overlaidCurves(paired, report.baseline)].map((panel) => ({
      ...panel,
      title: `${panel.title}, compared`,
    })),
  };
}
