// The tables on what a model has been sent.

import type { TaskReport } from "../../accumulators/task-report.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import { countText, durationText, figureText, percentText } from "../../render/format.js";
import { distinctNames } from "../../render/names.js";
import { type Panel, tablePanel } from "../../render/panel.js";
import { QUIET } from "../rules/alert-state.js";
import type { ModelView } from "../runtime/model-runner.js";
import { ago } from "./health.js";

const MAX_CLASSES = 20;
const MAX_NAME = 48;

/** The weight of the labelled events that were predicted to be of a class. */
function labelledAs(report: TaskReport, name: string): number {
  if (report.kind === "binary") {
    const { tp, fp, fn, tn } = report.confusion;
    return name === "positive" ? tp + fp : fn + tn;
  }
  const counts = Object.hasOwn(report.perClass, name) ? report.perClass[name].confusion : { tp: 0, fp: 0 };
  return counts.tp + counts.fp;
}

/** How many of the predictions of each class have labels. */
export function coveragePanels(quality: TaskReport, traffic: TrafficReport): Panel[] {
  const shares = Object.entries(traffic.predicted).slice(0, MAX_CLASSES);
  const rows = distinctNames(
    shares.map(([name]) => name),
    MAX_NAME,
  ).map((text, k) => {
    const [name, share] = shares[k];
    const weight = +(share * traffic.weight).toPrecision(12);
    return [text, countText(weight), percentText(labelledAs(quality, name) / weight)];
  });
  return [tablePanel("Label coverage", [["predicted", "events", "labelled"], ...rows])];
}

/** A model's counts, rules, replicas and sources, which have no range. */
export async function feedPanels({ model, rules: { alerts }, sources: streams }: ModelView): Promise<Panel[]> {
  const { coverage, traffic, count, late, rejected, ignored, shards } = await model.status();
  const counts = {
    predictions: traffic.count,
    "labelled events": count,
    "too late for their window": late,
    rejected,
    ...(ignored > 0 && { ignored }),
    "predictions waiting": coverage.waiting.predictions,
    "labels waiting": coverage.waiting.labels,
    "predictions never labelled": coverage.unmatched.predictions,
    "labels never matched": coverage.unmatched.labels,
    "repeated ids": coverage.duplicates,
  };
  const namesOf = (all: readonly { name: string }[]): string[] =>
    distinctNames(
      all.map((each) => each.name),
      MAX_NAME,
    );
  const rules = namesOf(alerts).map((text, k) => {
    const { status, metric, value, limit } = alerts[k];
    const shown = (each: number): string =>
      metric === QUIET ? durationText(each) : each >= 100 ? each.toFixed(0) : figureText(each);
    return [text, status.replace("-", " "), shown(value), shown(limit)];
  });
  const replicas = namesOf(shards).map((text, k) => {
    const { lastHeard, quiet } = shards[k];
    return [text, lastHeard === null ? "never" : ago(lastHeard, model.now), quiet ? "quiet" : "reporting"];
  });
  const sources = namesOf(streams).map((text, k) => {
    const { kind, lag, trimmed } = streams[k];
    return [text, kind, lag === null ? "unknown" : countText(lag), countText(trimmed)];
  });
  const note = [...new Set(alerts.flatMap(({ reason }) => reason ?? []))].join(" ");
  return [
    tablePanel("Counts", [["", "count"], ...Object.entries(counts).map(([text, value]) => [text, countText(value)])]),
    ...(rules.length > 0
      ? [tablePanel("Rules", [["rule", "status", "value", "limit, or usual"], ...rules], { note })]
      : []),
    ...(replicas.length > 0 ? [tablePanel("Replicas", [["shard", "last heard", "state"], ...replicas])] : []),
    ...(sources.length > 0 ? [tablePanel("Sources", [["stream", "of", "entries behind", "trimmed"], ...sources])] : []),
  ];
}
