import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import { type Sent, sentIn } from "../model/parts.js";
import type { Layer } from "../storage/cells/layer.js";
import { EARLIEST, type Extent, type Range } from "../storage/cells/tiers.js";
import { ALL_TIME, overlaps } from "../storage/events/segment.js";
import type { GapCause } from "../storage/history.js";

export type { Range };
export { ALL_TIME };

/** Why some events cannot be placed in or out of an answer. */
export const PARTIAL_REASONS = {
  "not-kept": "some events are older than the model's keep",
  "state-version-1": "state version 1 kept only reports of its older windows",
  "off-grid": "some replicas' windows do not lie on the model's grid",
  clock: "some fine cells were dropped while the clock was ahead",
  "running-total": "a replica's running total has no times",
  overflow: "some events are in overflow, past maxSlices",
  "no-events":
    "some events are not kept one by one: they have aged out, or are from replicas or from before an upgrade",
  unweighted: "some events have no number from 0 up to be weighed by, and weigh nothing",
  unpaired: "the challenger has no prediction for some labelled events",
  "not-listed": "older windows are no longer listed, so ask for them with step",
} satisfies Record<GapCause, string> & Record<string, string>;

export type PartialReason = keyof typeof PARTIAL_REASONS;

/** What a query reads: where some stretch of a model's events is. Its bounds cut no cell of a base. */
export interface CellSource extends Range {
  model: Model;
  /** The times of the kept events that it has, if any. */
  kept: Range[];
  bases: [Layer, Extent[]][];
  /** Replicas' parts that are not in those. */
  sent: Sent[];
  partialReasons: PartialReason[];
  /** Whether it has what no range has: events that are older than `keep`, and replicas' running totals. */
  isAllTime?: boolean;
}

/** Whether some of its events are not kept one by one. */
export function hasBase({ bases, sent }: CellSource): boolean {
  return sent.length > 0 || bases.some(([base, extents]) => extents.some((extent) => base.startsIn(extent).length > 0));
}

/** The cells that bases have of a range which cuts none. */
function basesIn({ history }: Model, range: Range): CellSource["bases"] {
  return history.bases.flatMap((base): CellSource["bases"] =>
    overlaps(base.times, range) ? [[base, base.tiers.cover(range).extents]] : [],
  );
}

/** All of a model's own events, and its replicas' running totals. */
export function allTime(model: Model): CellSource {
  const bases = model.history.bases.map((base): [Layer, Extent[]] => [
    base,
    [{ level: base.tiers.allTime, from: EARLIEST, to: Infinity }],
  ]);
  return {
    ...ALL_TIME,
    model,
    kept: [ALL_TIME],
    bases,
    sent: sentIn(model.fleet.totals),
    partialReasons: [],
    isAllTime: true,
  };
}

/** Replicas' windows that have yet to join the cells of a base. */
function heldCells({ fleet }: Model): (Range & { sent: Sent[] })[] {
  return fleet.windows.all().flatMap((window) => {
    const sent = sentIn(window.merger).filter((part) => fleet.isOnGrid(part, window));
    return sent.length > 0 ? { from: window.start, to: window.end, sent } : [];
  });
}

/** The events whose own time is in a range. */
export function during(model: Model, asked: Range): CellSource {
  const { history, fleet } = model;
  const held = heldCells(model);
  const range = history.widened(asked, held);
  const kept = { from: Math.max(range.from, history.keptFrom), to: range.to };
  const sent = held.flatMap((each) => (each.from >= kept.from && each.from < kept.to ? each.sent : []));
  const partialReasons: PartialReason[] = history.gapsIn(range).map(({ cause }) => cause);
  if (fleet.hasUnplaced) partialReasons.push("running-total");
  return {
    ...range,
    model,
    kept: kept.from < kept.to ? [kept] : [],
    bases: basesIn(model, kept),
    sent,
    partialReasons,
  };
}

/** The events of one window. Parts that still wait for other replicas' are in it only if `waiting` says so. */
export function ofWindow(model: Model, bounds: Bounds, waiting: boolean): CellSource {
  const { history, fleet, windows } = model;
  const range = { from: bounds.start, to: bounds.end };
  const held = fleet.windows.get(bounds);
  const sent = held && (waiting || held.released !== null) ? sentIn(held.merger) : (windows.find(bounds)?.sent ?? []);
  // Windows that have grown may reach back past what an earlier base has kept.
  const isCut = history.bases.some(
    ({ times, tiers }) =>
      overlaps(times, { from: range.from, to: Math.min(range.to, tiers.keptFrom) }) && range.from < tiers.keptFrom,
  );
  const partialReasons = history
    .gapsIn(range)
    .flatMap(({ cause }) => (cause === "clock" || (cause === "not-kept" && isCut) ? [cause] : []));
  const source = { ...range, model, kept: [], bases: [], sent, partialReasons };
  if (!windows.hasPanes(bounds)) return source;
  // Only after a change to the windows can one hold a replica's that is shorter.
  const isInside = ({ from, to }: Range): boolean =>
    from >= range.from && to <= range.to && to - from < range.to - range.from;
  const inside = history.bases.length > 1 ? heldCells(model).filter(isInside) : [];
  return {
    ...source,
    kept: [range],
    bases: basesIn(model, range),
    sent: [...sent, ...inside.flatMap((each) => each.sent)],
  };
}
