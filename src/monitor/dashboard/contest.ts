import { comparisonCautions } from "../../render/comparison.js";
import { overlaidCurves, verdictPanels } from "../../render/comparison-panels.js";
import { counted } from "../../render/format.js";
import { comparisonWith } from "../query/comparison.js";
import { Query } from "../query/query.js";
import type { Reading } from "../service/hosted.js";
import { periodOf } from "./period.js";
import type { Question } from "./question.js";
import type { Contest } from "./shapes.js";

/** The comparison with a challenger, by default the latest. Call it during a turn. */
export async function contestOf({ model, now }: Reading, question: Question): Promise<Contest> {
  const { selection, challenger = model.challengers.names.at(-1) } = question;
  const query = new Query(model, periodOf(model, question, now).scope, selection);
  const { paired, lacking } = await comparisonWith(model, query, challenger);
  const report = paired.report();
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
