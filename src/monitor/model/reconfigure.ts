import { isDeepStrictEqual } from "node:util";
import { overallOf } from "../../accumulators/restore.js";
import { DEFAULT_MAX_SLICES, DEFAULT_THRESHOLD } from "../../accumulators/shared/options.js";
import { maker } from "../../accumulators/tasks.js";
import { show } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import type { Model, ModelState } from "./model.js";
import { thoseThatCounted } from "./positions.js";

/** The settings that give stored counts their meaning, with their defaults. A threshold's decisions are stored too. */
function meaningOf({ recipe, window }: ModelSettings): Record<string, unknown> {
  const { task, by, maxSlices = DEFAULT_MAX_SLICES } = recipe;
  return {
    task,
    ...overallOf(maker(recipe)()).options,
    threshold: undefined,
    by,
    maxSlices: by.length > 0 ? maxSlices : undefined,
    "window.duration": window.duration,
    "window.step": window.step,
    "window.origin": window.origin,
  };
}

const thresholdOf = ({ recipe }: ModelSettings): number => recipe.options.threshold ?? DEFAULT_THRESHOLD;

/** The first setting whose change would alter what stored counts mean, in words. */
function conflictBetween(stored: ModelSettings, wanted: ModelSettings): string | undefined {
  const [before, after] = [meaningOf(stored), meaningOf(wanted)];
  const name = Object.keys({ ...before, ...after }).find((each) => !isDeepStrictEqual(before[each], after[each]));
  if (name === undefined) return undefined;
  const unit = name.startsWith("window.") ? " ms" : "";
  const [was, is] = [before[name], after[name]].map((value) => (value === undefined ? "not set" : show(value) + unit));
  return `${name} is ${was} in the state and ${is} in the config.`;
}

/** Throws when a model's counts would no longer mean what the config says. */
export function checkCompatible(name: string, model: Model, wanted: ModelSettings): void {
  const conflict = model.lastHeard !== null && conflictBetween(model.settings, wanted);
  if (!conflict) return;
  throw new Error(
    `The config changes the stored model ${show(name)}: ${conflict} Put the setting back, and then DELETE the model or use a new name.`,
  );
}

/** Whether a stored model has counted under a threshold. */
export function hasHadThreshold(model: Model | undefined, threshold: number): boolean {
  if (!model || model.lastHeard === null) return false;
  return threshold === thresholdOf(model.settings) || model.intake.classes.hasHadThreshold(threshold);
}

/** The settings of a stored model that the config no longer names. */
export function unwatched({ reference: _, ...settings }: ModelSettings): ModelSettings {
  return { ...settings, alerts: [] };
}

/** A model's state under new settings that `checkCompatible` allows. */
export function reconfigured(state: Required<ModelState>, settings: ModelSettings): ModelState {
  const { clock, rejected, rejections, join, ids, keys, cursors, gate } = state;
  if (state.lastHeard === null) {
    // Nothing has counted, so requests that were refused under the old settings may be sent again with their keys.
    return {
      settings,
      clock,
      rejected,
      rejections,
      join,
      ids,
      keys: { ...keys, epoch: keys.epoch + 1 },
      cursors: thoseThatCounted(cursors),
    };
  }
  const earlierThresholds = [...new Set([...gate.earlierThresholds, thresholdOf(state.settings)])];
  return { ...state, settings, gate: { ...gate, earlierThresholds } };
}
