// A model's page for one range and one slice filter.

import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import { show } from "../../base/errors.js";
import { scoreBins } from "../../metrics/curves.js";
import { MAIN_FIGURES } from "../../metrics/figures.js";
import { CLASS_COLOURS } from "../../render/colours.js";
import { counted, nameText, percentText } from "../../render/format.js";
import { inNameOrder } from "../../render/names.js";
import { type Panel, picturePanel } from "../../render/panel.js";
import { absences, detailPanels, largestClasses, mistakePanels } from "../../render/panels.js";
import { compared, scoreChart } from "../../render/score-plot.js";
import { cautions, mainFigures } from "../../render/summary.js";
import { PARTIAL_REASONS } from "../query/cell-source.js";
import type { Period } from "../query/chart.js";
import type { Coverage } from "../query/coverage.js";
import { Query } from "../query/query.js";
import { reportsOf } from "../query/reports.js";
import type { Selection } from "../query/selection.js";
import { Refusal } from "../refusal.js";
import type { ModelView } from "../runtime/model-runner.js";
import { basisOf } from "./basis.js";
import { coveragePanels, feedPanels } from "./feed.js";
import { figuresAt } from "./measured.js";
import { metricsOf, periodFor, type Question, trafficPaths, watchedFigures } from "./question.js";
import { seriesOf } from "./series.js";
import type { Panels, Scored } from "./shapes.js";

/** The most classes that a table lists. */
const MAX_CLASSES = 1000;

function summaryOf({ predictions, labelled, waiting }: Coverage, { weight }: Selection): string {
  if (predictions === 0) return "No events are in this view.";
  const labels =
    labelled === predictions ? "all labelled" : `${labelled} labelled (${percentText(labelled / predictions)})`;
  const weighed = weight === undefined ? "" : ` Each counts for as much as its ${nameText(weight)}.`;
  return `${counted(predictions, "prediction")}, ${labels}${waiting > 0 ? `, ${waiting} waiting for a label` : ""}.${weighed}`;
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

function reportParameters({ from, to, kind }: Period, { only = new Map(), weight }: Selection): string {
  const query = new URLSearchParams({ format: "html", confidence: String(DEFAULT_CONFIDENCE) });
  if (kind !== "all")
    for (const [name, time] of Object.entries({ from, to })) query.set(name, new Date(time).toISOString());
  for (const [field, value] of only) query.set(`slice.${field}`, value);
  if (weight !== undefined) query.set("weight", weight);
  return String(query);
}

/** The panels, all from one state of the model. */
export async function panelsOf(view: ModelView, question: Question): Promise<Panels> {
  const { model } = view;
  const { settings } = model;
  const selection = { ...question.selection, by: undefined };
  const metric = question.metric ?? metricsOf(settings)[0];
  const period = await periodFor(view, { ...question, selection });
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
  const { from, to, asked, marker } = period;
  const recall = quality.provisional?.recall;
  const limits = watchedFigures(settings).flatMap((rule) => (rule.path === metric ? rule.limits : []));
  return {
    range: { from, to },
    widenedFrom: asked && (asked.from !== from || asked.to !== to) ? asked : undefined,
    marker,
    report: reportParameters(period, selection),
    basis: basisOf(quality, settings, selection, coverage),
    provisionalRecall: !quality.withheld && typeof recall === "number" ? recall : undefined,
    metric,
    limits: [...new Set(limits)],
    summary: summaryOf(coverage, selection),
    cautions: [
      ...(period.kind === "labelled"
        ? ["The latest windows have no labels yet, so this view goes back to some that have."]
        : []),
      ...Array.from(
        query.partialReasons("quality", "traffic"),
        (reason) => `This view is partial: ${PARTIAL_REASONS[reason]}.`,
      ),
      ...(quality.provisional || period.kind === "labelled" ? [] : waitingCautions(coverage)),
      ...cautions(quality),
    ],
    paths: mainFigures(quality),
    figures,
    before: before && figuresAt(await reportsOf(before, reference), paths),
    classes: quality.kind === "binary" ? [] : quality.count > 0 ? largestClasses(quality) : commonest,
    series: await seriesOf(view, period, selection, metric, { step: question.step, withBefore: !!marker }),
    scored: scoredOf(accumulator),
    mistakes: quality.count > 0 ? mistakePanels(quality, names, MAX_CLASSES, true) : [],
    details: quality.count > 0 ? detailPanels(accumulator, quality, names, MAX_CLASSES) : [],
    traffic: [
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
