// Bringing stored models in line with the config.

import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "../../accumulators/shared/types.js";
import { show } from "../../base/errors.js";
import type { Settings } from "../config/config.js";
import { checkCompatible, hasHadThreshold, unwatched } from "../model/reconfigure.js";
import { readReference } from "../query/reference-file.js";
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
  settings.alerts.length > 0 || settings.reference !== undefined;

/**
 * Gives stored models the config's settings, or throws and changes none. A model that the config does not name keeps all
 * but its alerts and reference. Returns the snapshots that are references, and sentences for the log.
 */
export async function applyConfig(
  stored: readonly DurableModel[],
  { models }: Settings,
  { hasConfig, dropHistory, hadConfig, now }: Start & { hadConfig: boolean | undefined; now: number },
): Promise<{ references: Map<string, Snapshot | undefined>; notices: string[] }> {
  const wanted = stored.map(({ name, model }) => models.get(name) ?? unwatched(model.settings));
  for (const [k, { name, model }] of stored.entries()) checkCompatible(name, model, wanted[k]);
  const watched = stored.filter(isWatched).map(({ name }) => name);
  if (!dropHistory) {
    const losses = !hasConfig && (hadConfig ?? watched.length > 0) ? [NO_CONFIG] : [];
    for (const [k, { name, model }] of stored.entries())
      losses.push(...(await lossesUnder(name, model, wanted[k], now)));
    if (losses.length > 0)
      throw new Error(
        `This start would drop what is stored. ${losses.join(" ")} Nothing was dropped. If you mean it, start once with --drop-history.`,
      );
  }
  const references = new Map<string, Snapshot | undefined>();
  for (const [name, settings] of models) {
    const model = stored.find((each) => each.name === name)?.model;
    references.set(name, await readReference(name, settings, (threshold) => hasHadThreshold(model, threshold)));
  }
  for (const [k, durable] of stored.entries()) {
    if (isDeepStrictEqual(durable.model.settings, wanted[k])) continue;
    await durable.configure(wanted[k]);
    await durable.checkpoint();
  }
  const notices = watched
    .filter((name) => !models.has(name))
    .map((name) => `The config no longer names the model ${show(name)}, so it has no rules or reference.`);
  return { references, notices };
}
