// Bringing stored models in line with the config.

import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "../../accumulators/shared/types.js";
import { show } from "../../base/errors.js";
import { counted } from "../../render/format.js";
import type { ModelSettings, Settings } from "../config/config.js";
import type { Model } from "../model/model.js";
import { checkCompatible, rebuildsFor, unwatched } from "../model/reconfigure.js";
import { thresholdOf } from "../model/thresholds.js";
import { allTime, hasBase } from "../query/cell-source.js";
import { readReference } from "../query/reference-file.js";
import { configMarker, type Marker } from "../rules/markers.js";
import { ALL_TIME } from "../storage/events/segment.js";
import type { DurableModel } from "./durable-model.js";
import { lossesUnder } from "./losses.js";

const NO_CONFIG =
  "The last start had a config, and this one has no --config, which drops every rule, receiver and source.";

/** How a monitor is started, beyond its config's content. */
export interface Start {
  hasConfig: boolean;
  /** Whether it may drop what is stored. */
  dropHistory: boolean;
}

/** Whether a model has what only a config that names it can keep. */
const isWatched = ({ model: { settings } }: DurableModel): boolean =>
  (settings.alerts.length > 0 && !settings.hasDefaultAlerts) || settings.reference !== undefined;

/** What a start does to stored models. */
export interface Plan {
  /** The new settings of each. */
  wanted: ModelSettings[];
  /** The snapshots that are references. */
  references: Map<string, Snapshot | undefined>;
  /** For each whose settings change, the marker of that. */
  markers: (Marker | undefined)[];
  /** Sentences for the log. */
  notices: string[];
}

function rebuildNotice({ name, model }: DurableModel, wanted: ModelSettings): string[] {
  const [changes, count] = [rebuildsFor(model.settings, wanted), model.history.log.countIn([ALL_TIME])];
  if (changes.length === 0 || model.lastHeard === null) return [];
  const base = hasBase(allTime(model)) ? " Its older cells stay as they are." : "";
  return [
    `The model ${show(name)} has a change to ${changes.join(" and ")}, which rebuilds the cells of ${counted(count, "kept event")}.${base}`,
  ];
}

function markerOf({ settings, history, lastHeard }: Model, wanted: ModelSettings, now: number): Marker | undefined {
  const thresholds = [thresholdOf(settings), thresholdOf(wanted)] as const;
  return lastHeard === null ? undefined : configMarker(settings, wanted, thresholds, { now, latest: history.latest });
}

/**
 * What a config does to stored models, or an error that stops the start. It changes nothing. A model that the config
 * does not name keeps all but its alerts and reference.
 */
export async function planStart(
  stored: readonly DurableModel[],
  { models }: Settings,
  { hasConfig, dropHistory, hadConfig, now }: Start & { hadConfig: boolean | undefined; now: number },
): Promise<Plan> {
  const wanted = stored.map(({ name, model }) => models.get(name) ?? unwatched(model.settings));
  for (const [k, { name, model }] of stored.entries()) checkCompatible(name, model, wanted[k]);
  const watched = stored.filter(isWatched).map(({ name }) => name);
  const losses = !hasConfig && (hadConfig ?? watched.length > 0) ? [NO_CONFIG] : [];
  for (const [k, { name, model }] of stored.entries()) losses.push(...(await lossesUnder(name, model, wanted[k], now)));
  if (losses.length > 0 && !dropHistory)
    throw new Error(
      `This start would drop what is stored. ${losses.join(" ")} Nothing was dropped. If you mean it, start once with --drop-history.`,
    );
  const references = new Map<string, Snapshot | undefined>();
  for (const [name, settings] of models) {
    const model = stored.find((each) => each.name === name)?.model;
    const hasHad = (threshold: number): boolean =>
      !!model && model.lastHeard !== null && model.thresholds.has(threshold);
    references.set(name, await readReference(name, settings, hasHad));
  }
  const unnamed = watched
    .filter((name) => !models.has(name))
    .map((name) => `The config no longer names the model ${show(name)}, so it has the default rules and no reference.`);
  return {
    wanted,
    references,
    markers: stored.map(({ model }, k) => markerOf(model, wanted[k], now)),
    notices: [...losses, ...stored.flatMap((each, k) => rebuildNotice(each, wanted[k])), ...unnamed],
  };
}

/** Gives stored models the settings of a plan. */
export async function applyPlan(stored: readonly DurableModel[], { wanted }: Plan): Promise<void> {
  for (const [k, durable] of stored.entries()) {
    if (isDeepStrictEqual(durable.model.settings, wanted[k])) continue;
    await durable.configure(wanted[k]);
    await durable.checkpoint();
  }
}
