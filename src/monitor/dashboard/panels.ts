// A model's page for one range and one slice filter.

import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import { show } from "../../base/errors.js";
import { scoreBins } from "../../metrics/curves.js";
import { MAIN_FIGURES } from "../../metrics/figures.js";
import { CLASS_COLOURS } from "../../render/colours.js";
import { counted, percentText } from "../../render/format.js";
import { inNameOrder } from "../../render/names.js";
import { type Panel, picturePanel } from "../../render/panel.js";
import { absences, largestClasses, qualityPanels } from "../../render/panels.js";
import { compared, scoreChart } from "../../render/score-plot.js";
import { cautions, mainFigures } from "../../render/summary.js";
import { PARTIAL_REASONS } from "../query/cell-source.js";
import type { Coverage } from "../query/coverage.js";
import { Query } from "../query/query.js";
import { reportsOf } from "../query/reports.js";
import { Refusal } from "../refusal.js";
import type { ModelView } from "../runtime/model-runner.js";
import { coveragePanels, feedPanels } from "./feed.js";
import { figuresAt } from "./measured.js";
import { metricsOf, type Question, trafficPaths, watchedFigures } from "./question.js";
import { seriesOf } from "./series.js";
import type { Panels, Scored } from "./shapes.js";

/** The most classes that a table lists. */
const MAX_CLASSES = 1000;

function summaryOf({ predictions, labelled, waiting }: Coverage): string {
  if (predictions === 0) return "No events are in this view.";
  const labels =
    labelled === predictions ? "all labelled" : `${labelled} labelled (${percentText(labelled / predictions)})`;
  return `${counted(predictions, "prediction")}, ${labels}${waiting > 0 ? `, ${waiting} waiting for a label` : ""}.`;
}

function waitingCautions({ labelled, waiting }: Coverage): string[] {
  const count = counted(waiting, "prediction");
  return waiting > labelled && labelled > 0
    ? [`Most labels are still to come, for ${count}. The measured figures may change.`]
    : [];
}

/** The scores of all predictions, against those of the reference or else of the range before. */
async function spreadPanels(
  query: Query,
  before: Query | undefined,
  reference: Reference | undefined,
): Promise<Panel[]> {
  const bins = (await query.traffic.total()).accumulator.scoreBins();
  const other = reference?.spread
    ? { name: "the reference", bins: scoreBins(reference.spread.bins) }
    : { name: "the range before", bins: (await before?.traffic.total())?.accumulator.scoreBins() ?? [] };
  const hasOther = other.bins.length > 0;
  const picture = scoreChart(compared({ name: "this range", bins }, hasOther ? other : undefined));
  const note = `Of all predictions, with a label or not.${hasOther ? "" : " There are no earlier scores to compare them with."}`;
  return bins.length > 0 ? [picturePanel("Spread of scores", picture, { note })] : [];
}

function scoredOf(accumulator: TaskAccumulator): Scored | undefined {
  if (accumulator.kind !== "binary") return undefined;
  const detailed = accumulator.outcomes().scores.detailed();
  const [bins, loose] = [[...detailed.bins], [...detailed.loose]];
  const { threshold } = accumulator.options;
  const unscored = accumulator.confusionAt(Infinity).unplaced;
  return bins.length > 0 ? { bins, loose, threshold, decisions: accumulator.report().confusion, unscored } : undefined;
}

/** The panels, all from one state of the model. */
export async function panelsOf(view: ModelView, question: Question): Promise<Panels> {
  const { model } = view;
  const { settings } = model;
  const selection = { only: question.selection.only };
  const metric = question.metric ?? metricsOf(settings)[0];
  const period = model.period(question);
  const query = new Query(period.cells, selection);
  const before = period.before && new Query(period.before, selection);
  const reference = await model.referenceFor(selection);

  const accumulator = await query.accumulator();
  const quality = await query.overall({ confidence: DEFAULT_CONFIDENCE });
  const traffic = (await query.traffic.total()).accumulator.reportAgainst(reference, DEFAULT_CONFIDENCE);
  const coverage = await query.coverage();
  const paths = [...MAIN_FIGURES[quality.kind], ...trafficPaths(settings), metric];
  const figures = figuresAt({ quality, traffic, coverage }, paths);
  if (!figures[metric]) throw new Refusal("bad-request", `The model has no figure ${show(metric)}.`);

  const names = accumulator.kind === "binary" ? accumulator.options : {};
  const commonest = inNameOrder(Object.keys(traffic.predicted).slice(0, CLASS_COLOURS.length));
  const limits = watchedFigures(settings).flatMap((rule) => (rule.path === metric ? rule.limits : []));
  return {
    range: { from: period.from, to: period.to },
    metric,
    limits: [...new Set(limits)],
    summary: summaryOf(coverage),
    cautions: [
      ...Array.from(
        query.partialReasons("quality", "traffic"),
        (reason) => `This view is partial: ${PARTIAL_REASONS[reason]}.`,
      ),
      ...(quality.provisional ? [] : waitingCautions(coverage)),
      ...cautions(quality),
    ],
    paths: mainFigures(quality),
    figures,
    before: before && figuresAt(await reportsOf(before, reference), paths),
    classes: quality.kind === "binary" ? [] : quality.count > 0 ? largestClasses(quality) : commonest,
    series: await seriesOf(view, period, selection, metric),
    scored: scoredOf(accumulator),
    panels: [
      ...(quality.count > 0 ? qualityPanels(accumulator, quality, names, MAX_CLASSES) : []),
      ...(await spreadPanels(query, before, reference)),
      ...(coverage.labelled < traffic.count
        ? coveragePanels((await query.counted()).report({ maxMatrix: 0 }), traffic)
        : []),
    ],
    absences:
      quality.count === 0 && traffic.count > 0
        ? ["There is no matrix and there are no curves, since no event in this view has a label."]
        : absences(accumulator, quality),
    feed: await feedPanels(view),
  };
}
