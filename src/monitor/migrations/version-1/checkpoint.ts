// One model of a version 1 checkpoint, as a model of this version.

import { overallSnapshot } from "../../../accumulators/restore.js";
import type { ShardMergerState } from "../../../accumulators/shard-merger.js";
import { sliceKey } from "../../../accumulators/shared/fields.js";
import type { Snapshot } from "../../../accumulators/shared/types.js";
import { sum } from "../../../metrics/arithmetic.js";
import { type Bounds, windowKey } from "../../../stream/windows/window.js";
import type { Model, ModelState } from "../../model/model.js";
import { newState } from "../../model/model.js";
import { Parts } from "../../model/parts.js";
import type { ListedWindow } from "../../model/window-list.js";
import type { DurableModel } from "../../runtime/durable-model.js";
import { sheetOfSnapshot } from "../../storage/cells/sheet.js";
import { EARLIEST } from "../../storage/cells/tiers.js";
import { include } from "../../storage/events/segment.js";
import type { Store } from "../../storage/store.js";
import { adoptKey, adoptLabel, adoptMatched, adoptPrediction } from "../old-records.js";
import { type Observations, type OldModel, upgraded } from "./format.js";
import { trafficSheet } from "./traffic.js";

const labelledIn = ({ quality }: Observations): number => overallSnapshot(quality).count as number;

/** Before this time, some of the model's own events are in its totals and in no pane. */
function frozenUntil({ total, windows: { own } }: OldModel): number {
  const inPanes = (count: (pane: Observations) => number): number => sum(own.panes, ([, pane]) => count(pane));
  const isWhole = inPanes(({ count }) => count) === total.count && inPanes(labelledIn) === labelledIn(total);
  return isWhole ? EARLIEST : (own.keptFrom ?? EARLIEST);
}

/** The slices that a model has stored. */
function slicesIn({ total, join, settings: { recipe } }: OldModel): string[] {
  const labelled = (total.quality.slices as { key: string }[] | undefined) ?? [];
  return [...labelled.map(({ key }) => key), ...join.predictions.map(([, [event]]) => sliceKey(event, recipe.by))];
}

/** All of the new state that needs no store. */
export function stateOf(old: OldModel, now: number): ModelState {
  const { join, fleet, counts, lastHeard } = old;
  const { by } = old.settings.recipe;
  const { own, newestArrived } = old.windows;
  const { predictions, labelled, duplicates, lostPredictions, lostLabels } = join.counts;
  const openFrom = own.openFrom ?? EARLIEST;
  const open = own.panes.flatMap(([start]): [number, boolean][] => (start >= openFrom ? [[start, true]] : []));
  return {
    ...newState(upgraded(old.settings), now),
    diagnostics: { rejected: counts.rejected },
    lastHeard,
    fields: { names: [...by], by, slices: slicesIn(old) },
    classes: { classes: overallSnapshot(old.total.quality) },
    windows: {
      closed: [],
      watermark: { newest: own.newest ?? EARLIEST, newestArrived, openFrom, open },
      frozenUntil: frozenUntil(old),
      late: counts.late,
      lateTold: counts.late - own.late,
    },
    fleet: {
      totals: { folded: null, receipts: [] },
      windows: { windows: [], forgotten: [] },
      liveness: {
        lastHeardFrom: fleet.heard,
        openRuns: fleet.grown.map(([shard, run, lastGrew]) => ({ shard, run, lastGrew })),
        wokeAt: fleet.joined,
      },
      unplaced: [],
    },
    counts: {
      predictions,
      labelled,
      duplicates,
      waiting: { predictions: join.predictions.length, labels: join.labels.length },
      unmatched: { predictions: lostPredictions, labels: lostLabels },
      byClass: join.byClass,
    },
  };
}

async function loadCells(model: Model, old: OldModel): Promise<void> {
  const { history, windows, thresholds } = model;
  const { base } = history;
  const add = async (levels: number[], time: number, observations: Observations, waiting: number): Promise<void> => {
    for (const level of levels) {
      if (labelledIn(observations) > 0)
        await base
          .series("quality")
          .absorb(level, time, sheetOfSnapshot(history.kinds.quality, observations.quality, false));
      if (observations.count > 0)
        await base
          .series("traffic")
          .absorb(level, time, trafficSheet(model.settings, observations, labelledIn(observations) + waiting));
    }
  };
  const waiting = new Map<number, number>();
  for (const [, [{ time }]] of old.join.predictions) {
    const { start } = windows.watermark.grid.pane(time);
    waiting.set(start, (waiting.get(start) ?? 0) + 1);
  }
  await add([base.tiers.allTime], 0, old.total, old.join.predictions.length);
  for (const [start, pane] of old.windows.own.panes) {
    for (const time of [start, windows.watermark.grid.pane(start).end - 1]) {
      include(base.times, time);
      thresholds.note(time);
    }
    await add(base.timedLevels, start, pane, waiting.get(start) ?? 0);
  }
  if (frozenUntil(old) > EARLIEST) history.addGap({ cause: "state-version-1", from: EARLIEST, to: frozenUntil(old) });
}

async function loadReplicas({ fleet, history, clock }: Model, { totals, windows }: OldModel["fleet"]): Promise<void> {
  const stored = async (shard: string, run: string, snapshot: Snapshot, window?: Bounds): Promise<Snapshot> => {
    const part = fleet.partOf(shard, run, snapshot);
    await fleet.store(part, snapshot, window, clock.now);
    return new Parts().add(part).toJSON();
  };
  const converted = async ({ folded, receipts }: ShardMergerState, window?: Bounds): Promise<ShardMergerState> => {
    const state: ShardMergerState = {
      folded: folded && (await stored("", "", folded as Snapshot, window)),
      receipts: [],
    };
    for (const { snapshot, ...receipt } of receipts)
      state.receipts.push({
        ...receipt,
        snapshot: snapshot && (await stored(receipt.shard, receipt.run, snapshot as Snapshot, window)),
      });
    return state;
  };
  fleet.totals.load(await converted(totals));
  const held = [];
  for (const window of windows.windows) held.push({ ...window, merger: await converted(window.merger, window) });
  fleet.windows.load({ ...windows, windows: held });
  for (const [from, to] of windows.forgotten.map(([bounds]) => bounds.split("/").map(Number)))
    history.addGap({ cause: "state-version-1", from, to: Math.min(to, clock.now) });
}

/** A window whose events are all in panes or in replicas' parts is read from those. The others keep their reports. */
function loadWindows({ windows, fleet, settings }: Model, store: Store, { own, log }: OldModel["windows"]): void {
  const listed = new Map<string, ListedWindow>();
  for (const { start, end, revision, late, report, traffic, shards, missing = [] } of log.records) {
    const bounds = { start, end };
    const hasParts = shards === undefined || fleet.windows.get(bounds) !== undefined;
    const isWhole = hasParts && (windows.hasPanes(bounds) || (shards !== undefined && traffic.count === 0));
    const frozen = isWhole ? undefined : store.putJson({ report, traffic });
    listed.set(windowKey(bounds), { ...bounds, revision, late, frozen, replicas: shards && { shards, missing } });
  }
  for (const start of own.changed) {
    const bounds = { start, end: start + settings.window.duration };
    const old = listed.get(windowKey(bounds));
    listed.set(windowKey(bounds), { late: 0, ...old, ...bounds, revision: (old?.revision ?? -1) + 1 });
  }
  windows.closed.push(...[...listed.values()].sort((a, b) => a.end - b.end || a.start - b.start));
}

/** Each is one change to a model. */
function* recordsOf(model: Model, { join, keys }: OldModel): Generator<void> {
  const { by } = model.settings.recipe;
  for (const [id, [event, classes], since] of join.predictions) {
    const { time, score, scores, weight } = event;
    yield adoptPrediction(
      model,
      id,
      { time, slice: sliceKey(event, by), said: [classes, score, scores], weight },
      since,
    );
  }
  for (const [id, { label }, since] of join.labels) yield adoptLabel(model, id, { label }, since);
  for (const [id, , since] of join.matched) yield adoptMatched(model, id, undefined, since);
  for (const [key, [digest, reply], since] of keys) yield adoptKey(model, [key, digest], reply, since);
}

/** Fills the store of a model that was made from `stateOf(old)`. */
export async function loadModel(durable: DurableModel, old: OldModel): Promise<void> {
  const { model } = durable;
  model.history.log.goneUntil = model.clock.now;
  await loadCells(model, old);
  await loadReplicas(model, old.fleet);
  loadWindows(model, durable.folder.store, old.windows);
  model.dropOldHistory();
  for (const _ of recordsOf(model, old)) if (durable.fullness >= 1) await durable.checkpoint();
}
