// A stored model under a new config.

import { isDeepStrictEqual } from "node:util";
import { overallOf } from "../../accumulators/restore.js";
import { maker } from "../../accumulators/tasks.js";
import { show } from "../../base/errors.js";
import { edgesOf } from "../../input/bands.js";
import type { Grid } from "../../stream/windows/grid.js";
import { gridOf } from "../../stream/windows/period.js";
import type { ModelSettings } from "../config/config.js";
import { defaultRules } from "../config/rules.js";
import { newLayer } from "../storage/cells/layer.js";
import { EARLIEST } from "../storage/cells/tiers.js";
import { ALL_TIME } from "../storage/events/segment.js";
import type { Store } from "../storage/store.js";
import { yieldIfBusy } from "../yield.js";
import { Model } from "./model.js";
import { thoseThatCounted } from "./positions.js";

/** The settings that give stored events their meaning, with their defaults. */
function meaningOf({ recipe }: ModelSettings): Record<string, unknown> {
  return { task: recipe.task, ...overallOf(maker(recipe)()).options, threshold: undefined, classes: undefined };
}

/** The first setting whose change would alter what stored events mean, in words. */
function conflictBetween({ settings, classes }: Model, wanted: ModelSettings): string | undefined {
  const [before, after] = [meaningOf(settings), meaningOf(wanted)];
  const name = Object.keys({ ...before, ...after }).find((each) => !isDeepStrictEqual(before[each], after[each]));
  const text = (value: unknown): string => (value === undefined ? "not set" : show(value));
  if (name !== undefined)
    return `${name} is ${text(before[name])} in the state and ${text(after[name])} in the config.`;
  const declared = wanted.recipe.options.classes?.map(String);
  const lost = classes.names.find((each) => (declared ? !declared.includes(each) : settings.recipe.options.classes));
  return lost === undefined ? undefined : `classes has ${show(lost)} in the state, and not in the config.`;
}

/** Throws when a model's events would no longer mean what the config says. */
export function checkCompatible(name: string, model: Model, wanted: ModelSettings): void {
  const conflict = model.lastHeard !== null && conflictBetween(model, wanted);
  if (!conflict) return;
  throw new Error(
    `The config changes the stored model ${show(name)}: ${conflict} Put the setting back, and then DELETE the model or use a new name.`,
  );
}

/** The settings of a stored model that the config no longer names. */
export function unwatched({ reference: _, ...settings }: ModelSettings): ModelSettings {
  return { ...settings, alerts: defaultRules(settings.recipe), hasDefaultAlerts: true };
}

/** What the cells of kept events depend on, by the names of the settings. */
function cellSettings(settings: ModelSettings): Record<string, unknown> {
  const { recipe, bands, defaultLabel } = settings;
  const { period, by, maxSlices } = newLayer(settings);
  const { timeZone, ...window } = period;
  const edges = by.flatMap((field) => (edgesOf(bands, field) ? [[field, edgesOf(bands, field)]] : []));
  return { by, maxSlices, window, timeZone, bands: edges, defaultLabel, classes: recipe.options.classes };
}

/** The settings whose change has a model's kept events rebuilt. */
export function rebuildsFor(stored: ModelSettings, wanted: ModelSettings): string[] {
  const [before, after] = [cellSettings(stored), cellSettings(wanted)];
  return Object.keys(before).filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

/** Counts every kept event in the coverage of those that waited or, with -1, no longer. */
async function recount({ history, indexer, outcomes }: Model, sign: number): Promise<void> {
  for (const segment of history.log.segments) {
    segment.scan([ALL_TIME], (event) => indexer.count(event, outcomes.of(event, event.truth), sign));
    await yieldIfBusy();
  }
}

/** The start of the first window of a new grid after which none cuts a cell of a base. */
function firstWhole({ history }: Model, grid: Grid): number {
  const latest = history.latestInBase;
  if (latest <= EARLIEST) return EARLIEST;
  const { start: from, end: to } = grid.window(grid.lastStart(latest));
  const fits = grid.length <= grid.step && isDeepStrictEqual(history.widened({ from, to }), { from, to });
  return fits ? from : grid.next(from);
}

/** Has every span with kept events rebuilt, and lists their windows if those are new. The newest go first. */
async function startRebuild(model: Model, hasNewWindows: boolean): Promise<void> {
  const { history, windows } = model;
  const all = history.kinds.all.map((id) => history.index.series(id));
  const relist = (): Promise<unknown> => model.closeWindows({ ...model.clock, backfill: true });
  const { latestInBase } = history;
  if (hasNewWindows && latestInBase > EARLIEST) windows.notePane(latestInBase);
  await relist();
  for (const segment of history.log.segments.sort((a, b) => b.state.times[1] - a.state.times[1])) {
    let span = { start: 0, end: 0 };
    segment.scanTimes(ALL_TIME, (time) => {
      if (time >= span.start && time < span.end) return;
      const { tiers } = history.index;
      const level = tiers.finestAt(time);
      span = tiers.spanAt(level, time);
      span.end = Math.min(span.end, tiers.floors[level - 1] ?? Infinity);
      for (const series of all) series.invalidate(time);
      if (hasNewWindows && level === 0) windows.notePane(time);
    });
    await relist();
  }
}

/** Nothing has counted, so requests that were refused under the old settings may be sent again with their keys. */
async function afresh(store: Store, old: Model, settings: ModelSettings): Promise<Model> {
  const { clock, diagnostics, counts, ids, keys, positions } = await old.flush();
  const { rejected, rejections } = diagnostics;
  const kept = { clock, diagnostics: { rejected, rejections }, counts, ids };
  return new Model(store, {
    ...kept,
    settings,
    keys: { ...keys, epoch: keys.epoch + 1 },
    positions: thoseThatCounted(positions),
  });
}

/** A model under new settings that `checkCompatible` allows. The old one is used up. */
export async function reconfigured(store: Store, old: Model, settings: ModelSettings): Promise<Model> {
  if (old.lastHeard === null) return afresh(store, old, settings);
  const changes = rebuildsFor(old.settings, settings);
  const has = (...names: string[]): boolean => names.some((name) => changes.includes(name));
  if (has("defaultLabel", "classes")) await recount(old, -1);
  const state = { ...(await old.flush()), settings };
  if (changes.length === 0) return new Model(store, state);
  old.history.index.free();
  state.history.index = newLayer(settings);
  if (has("by", "maxSlices", "window", "timeZone")) state.history.bases.push(newLayer(settings));
  const grid = gridOf(settings.window);
  if (has("window", "timeZone")) state.windows = old.windows.stateFor(grid, firstWhole(old, grid));
  const model = new Model(store, state);
  if (has("defaultLabel", "classes")) await recount(model, 1);
  await startRebuild(model, has("window", "timeZone"));
  return model;
}
