// One model of a version 2 checkpoint, as a model of this version. Its cells stay where they are, and become the base.

import { gridOf } from "../../../stream/windows/period.js";
import type { Reply } from "../../ingest/commands.js";
import type { ModelState } from "../../model/model.js";
import { thresholdOf } from "../../model/thresholds.js";
import type { DurableModel } from "../../runtime/durable-model.js";
import { versus } from "../../storage/cells/kinds.js";
import { type LayerState, newLayer } from "../../storage/cells/layer.js";
import { keyOfId } from "../../storage/events/id-index.js";
import { type Extremes, noExtremes } from "../../storage/events/segment.js";
import { ExpiryQueue, type ExpiryQueueState } from "../../storage/expiry-queue.js";
import type { HistoryState } from "../../storage/history.js";
import { adoptKey, adoptLabel, adoptMatched, adoptPrediction } from "../old-records.js";
import { type IdOf2, type ModelOf2, settingsFrom2 } from "./format.js";

/** How many records are looked up together. */
const BATCH = 2048;

/** The steady time of an old uptime. */
export const steadyAt = ({ clock }: ModelOf2, uptime: number): number =>
  Math.floor(uptime - clock.uptime + clock.trusted);

function historyOf({ history: old, settings, clock, lastHeard }: ModelOf2): HistoryState {
  const { floors, earliest, latest, gaps, rowNames, predictedClasses, challengers = [] } = old;
  // For a replica's window, `latest` was its start.
  const pane = gridOf(settings.window).pane(latest);
  const times: Extremes = [earliest, earliest <= latest && pane.start === latest ? pane.end - 1 : latest];
  const series: LayerState["series"] = [
    ["quality", { spans: old.quality }],
    ["traffic", { spans: old.traffic }],
    ...challengers.map(([name, , spans]): LayerState["series"][number] => [versus(name), { spans }]),
  ];
  return {
    kinds: { rowNames, predictedClasses, challengers: challengers.map(([name, names]) => [name, names]) },
    log: { segments: [], nextId: 1, goneUntil: lastHeard === null ? noExtremes()[1] : clock.now },
    index: newLayer(settingsFrom2(settings)),
    bases: [{ ...newLayer(settingsFrom2(settings)), floors, times, series }],
    gaps,
  };
}

/** All of the new state but its ids and keys. Which events each threshold decided was not kept, so any may have decided all. */
export function stateFrom2(old: ModelOf2): ModelState {
  const { clock, lastHeard, gate, windows, fleet, keys, rejected, rejections } = old;
  const [settings, history] = [settingsFrom2(old.settings), historyOf(old)];
  const { by } = settings.recipe;
  const thresholds = [
    ...gate.earlierThresholds.filter((each) => each !== thresholdOf(settings)),
    thresholdOf(settings),
  ];
  const held = fleet.windows.windows.map(({ arrived, released, ...window }) => ({
    ...window,
    arrived: steadyAt(old, arrived),
    released: released === null ? null : steadyAt(old, released),
  }));
  const noKeys = (): ExpiryQueueState => ({ blocks: [], tail: [], size: 0 });
  return {
    settings,
    clock: { now: clock.now, steady: steadyAt(old, clock.uptime) },
    lastHeard,
    history,
    fields: { names: [...by], by, slices: old.slices ?? [] },
    classes: gate,
    thresholds: thresholds.map((threshold) => ({
      threshold,
      times: [...history.bases[0].times],
      isInTotals: lastHeard !== null,
    })),
    challengers: { classes: old.challengers?.gates ?? [], leftOut: old.challengers?.leftOut },
    counts: old.join,
    diagnostics: { ...old.noticed, rejected, rejections },
    windows: {
      ...windows,
      watermark: { ...windows.watermark, newestArrived: steadyAt(old, windows.watermark.newestArrived) },
    },
    fleet: {
      totals: fleet.totals,
      windows: { ...fleet.windows, windows: held },
      liveness: fleet.roster,
      unplaced: fleet.unplaced,
    },
    keys: { epoch: keys.epoch, live: noKeys(), backfill: noKeys() },
    positions: old.cursors,
  };
}

/** Empties an old queue, and calls `convert` with each item and its record. */
async function drain<Stored>(
  durable: DurableModel,
  state: ExpiryQueueState,
  keyOf: (item: string) => string,
  convert: (item: string, since: number, stored: Stored | undefined) => void,
): Promise<void> {
  const { store } = durable.folder;
  const queue = new ExpiryQueue(store, state);
  while (queue.isDue(Number.MAX_VALUE)) {
    const items = queue.take(Number.MAX_VALUE, BATCH);
    await store.prefetch(items.map(([, item]) => keyOf(item)))();
    for (const [since, item] of items) convert(item, since, store.get<Stored>(keyOf(item)));
    if (durable.fullness >= 1) await durable.checkpoint();
  }
}

/** Converts the ids and keys in the store of a model that was made from `stateFrom2(old)`. */
export async function convertRecords(durable: DurableModel, old: ModelOf2): Promise<void> {
  const { model, folder } = durable;
  const receivedAt = (uptime: number): number => old.clock.now - (old.clock.uptime - uptime);
  for (const queue of [old.ids.waiting, old.ids.matched]) {
    await drain<IdOf2>(durable, queue, keyOfId, (id, since, stored) => {
      // An id that was matched still has its old place in the queue of those that wait.
      if (stored?.[0] !== since) return;
      if (stored[1] === "m") adoptMatched(model, id, stored[2] ?? undefined, receivedAt(since));
      else if (stored[1] === "l")
        adoptLabel(model, id, { label: stored[2], weight: stored[3] ?? undefined }, receivedAt(since));
      else {
        const [, , time, slice, classes, score, scores, weight, challenges] = stored;
        adoptPrediction(
          model,
          id,
          { time, slice, said: [classes, score, scores], weight, challenges },
          receivedAt(since),
        );
      }
    });
  }
  for (const queue of [old.keys.live, old.keys.backfill]) {
    await drain<[string, Reply]>(durable, queue, String, (storeKey, since, stored) => {
      const [epoch, key] = JSON.parse(storeKey);
      if (stored && epoch === old.keys.epoch)
        adoptKey(model, [key, stored[0]], stored[1], receivedAt(since), queue === old.keys.backfill);
      else folder.store.set(storeKey, undefined);
    });
  }
}
