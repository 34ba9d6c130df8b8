// How a model's events come by their labels.

import { hasSamplingWeights } from "../../accumulators/labelling/sampled-sizes.js";
import { dropIn } from "../../accumulators/labelling/support.js";
import type { Labelling, Precedent, Predictions } from "../../accumulators/shared/labelling.js";
import { defaultClasses } from "../../accumulators/tasks.js";
import { DAY } from "../../base/calendar.js";
import { sum } from "../../metrics/arithmetic.js";
import type { Model } from "../model/model.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import { during } from "./cell-source.js";
import { Counts } from "./counts.js";
import { unlessRebuilding } from "./event-limits.js";
import type { Selection } from "./selection.js";

/** A precedent is of this much settled time, and all since. */
const PRECEDENT_SPAN = 30 * DAY;
/** It is worked out again once so many of its events, or of their labels, have come or changed. */
const STALE_AFTER = { events: 0.25, labels: 0.05 };

const precedents = new WeakMap<Model, { precedent: Precedent; goodUntil: Model["indexer"]["changes"] }>();

/** What some labelled events are a sample of. Undefined if most came from replicas that send no traffic. */
export function predictionsOf(
  { settings }: Model,
  traffic: TrafficTally,
  quality?: QualityTally,
): Predictions | undefined {
  if (quality && 2 * (quality.sent - traffic.sent) > quality.accumulator.count) return undefined;
  const { unobserved, reported } = traffic;
  return { ...traffic.accumulator.predictions(settings.recipe.task), unobserved, reported };
}

async function renewPrecedent(model: Model, labelling: Labelling): Promise<void> {
  const { history, settings, indexer } = model;
  const { tiers } = history.index;
  const { start } = tiers.spanAt(tiers.allTime - 1, Math.max(0, history.latest - settings.ttl - PRECEDENT_SPAN));
  const counts = new Counts(during(model, { from: start, to: Infinity }));
  const [{ accumulator }, traffic] = [await counts.quality.total(), await counts.traffic.total()];
  if (accumulator.kind !== "binary") return;
  const predictions = predictionsOf(model, traffic) as Predictions;
  const matrix = accumulator.matrix();
  const hitUnit = matrix.cells[3].squares / matrix.cells[3].weight || 1;
  const drop = dropIn(accumulator, predictions, { ...labelling, isProvisional: true });
  const sent = labelling.defaults ? sum([...traffic.reported.values()], (each) => each / hitUnit) : Infinity;
  const goodUntil = {
    events: indexer.changes.events + STALE_AFTER.events * predictions.count,
    labels: indexer.changes.labels + STALE_AFTER.labels * Math.min(sent, accumulator.count),
  };
  precedents.set(model, { precedent: { drop, hitUnit: hasSamplingWeights(matrix) ? hitUnit : undefined }, goodUntil });
}

/** What is known of all a model's events. Their usual weight does not hold once they are weighed by a field. */
export async function labellingOf(model: Model, { weight }: Selection = {}): Promise<Labelling> {
  const { labelSampling: sampling, defaultLabel, recipe } = model.settings;
  const labelling = { sampling, defaults: defaultClasses(defaultLabel, recipe) };
  if (recipe.task !== "binary" || sampling === "ignore") return labelling;
  const { events = -1, labels = -1 } = precedents.get(model)?.goodUntil ?? {};
  const { changes } = model.indexer;
  if (changes.events > events || changes.labels > labels) await unlessRebuilding(renewPrecedent(model, labelling));
  const { precedent } = precedents.get(model) ?? {};
  return { ...labelling, precedent: weight === undefined ? precedent : { drop: precedent?.drop } };
}

/** Text that changes when a model's latest weeks would have the same events judged otherwise. */
export function versionOf({ precedent }: Labelling): string {
  return `${precedent?.drop !== undefined} ${Math.round(Math.log(precedent?.hitUnit ?? 1))}`;
}
