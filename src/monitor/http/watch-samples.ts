// What `/metrics` says of a model's traffic and alerts. Every list is capped, since users' text makes the labels.

import type { Family, Sample } from "../../exporters/samples.js";
import { estimatedFigures } from "../../metrics/figures.js";
import { valueAt } from "../../render/summary.js";
import type { Traffic } from "../query/traffic.js";
import type { AlertState } from "../rules/alert-state.js";

/** How many failing keys of one alert get a series, worst first. */
const MAX_KEYS = 20;
const PERCENTILES = ["10", "50", "90"];

/** A family of the monitor's own. */
export const family = (name: string, type: Family["type"], help: string): Family => ({ name, type, help, labels: [] });

const FIRING = family(
  "alert_firing",
  "gauge",
  "1 while an alert fires, and 0 while it is ok. Absent while it learns, or data is insufficient.",
);
const FAILING = family(
  "alert_failing",
  "gauge",
  `1 for each slice or class that fires, up to the ${MAX_KEYS} worst of an alert.`,
);
const FAILING_KEYS = family("alert_failing_keys", "gauge", "How many slices or classes of an alert fire.");
const VOLUME = family("window_predictions", "gauge", "Predictions in the latest window, labelled or not.");
const PREDICTED = family(
  "predicted",
  "ratio",
  "Share of the latest window's predictions, for the ten commonest classes.",
);
const SCORE = family("score", "gauge", "Percentiles of the latest window's scores.");
const DRIFT = family("drift_distance", "gauge", "How far the latest window lies from the reference, from 0 to 1.");
const ESTIMATED = estimatedFigures(true).map((name) => {
  const help = `The latest window's ${name}, estimated without labels. It is blind to a change in what the inputs mean.`;
  return [name, family(`estimated_${name}`, "ratio", help)] as const;
});

/** Values by a label that holds users' text. UTF-8 has no lone surrogate, so names that differ only there are one series. */
function byLabel(of: Family, label: string, values: (readonly [string, number])[], labels: Sample["labels"]): Sample[] {
  const distinct = new Map(values.map(([name, value]) => [name.replace(/\p{Cs}/gu, "\ufffd"), value]));
  return Array.from(distinct, ([name, value]) => ({ family: of, labels: { ...labels, [label]: name }, value }));
}

/** The samples of a model's latest window. An undefined figure gives none. */
export function trafficSamples(
  model: string,
  { count, predicted, scoreQuantiles, drift, estimated }: Traffic,
): Sample[] {
  const labels = { model };
  return [
    { family: VOLUME, labels, value: count },
    ...byLabel(PREDICTED, "class", Object.entries(predicted), labels),
    ...scoreQuantiles.map((value, k) => ({ family: SCORE, labels: { model, percentile: PERCENTILES[k] }, value })),
    { family: DRIFT, labels, value: drift?.distance ?? NaN },
    ...ESTIMATED.map(([name, of]) => ({ family: of, labels, value: valueAt(estimated ?? {}, name) })),
  ].filter(({ value }) => !Number.isNaN(value));
}

/** The samples of one alert. What fires on a backfill alone counts as not firing, so that Prometheus pages nobody. */
export function alertSamples(model: string, { name, status, backfilled, failing }: AlertState): Sample[] {
  if (status !== "ok" && status !== "firing") return [];
  const labels = { model, alert: name };
  const firing = { family: FIRING, labels, value: +(status === "firing" && !backfilled) };
  if (!failing) return [firing];
  const keys = failing.filter((each) => !each.backfilled).map(({ key }) => [key, 1] as const);
  return [
    firing,
    { family: FAILING_KEYS, labels, value: keys.length },
    ...byLabel(FAILING, "key", keys.slice(0, MAX_KEYS), labels),
  ];
}
