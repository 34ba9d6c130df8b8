import type { Bounds } from "../../stream/windows/window.js";
import { TOLERANCE } from "../ingest/clock.js";
import type { Model } from "../ingest/model.js";
import { type Sent, sentIn } from "../ingest/parts.js";
import type { Listed } from "../ingest/window-list.js";
import type { GapCause } from "../storage/cells/history.js";
import type { Extent, Range } from "../storage/cells/tiers.js";

/** Why some events cannot be placed in or out of an answer. */
export const DOUBTS = {
  "not-kept": "some events are older than the model's keep",
  "state-version-1": "state version 1 kept only reports of its older windows",
  "off-grid": "some replicas' windows do not lie on the model's grid",
  clock: "some fine cells were dropped while the clock was ahead",
  "running-total": "a replica's running total has no times",
  overflow: "some events are in overflow, past maxSlices",
  unpaired: "the challenger has no prediction for some labelled events",
  "not-listed": "older windows are no longer listed, so ask for them with step",
} satisfies Record<GapCause, string> & Record<string, string>;

export type Doubt = keyof typeof DOUBTS;

/** The cells that hold some stretch of a model's events. Its bounds have moved out to the edges of cells. */
export interface Scope extends Range {
  extents: Extent[];
  /** Replicas' parts that are not in the extents. */
  sent: Sent[];
  doubts: Doubt[];
}

/** All of a model's own events, and its replicas' running totals. */
export function allTime({ history, fleet }: Model): Scope {
  return { from: -Infinity, to: Infinity, extents: [history.allTime], sent: sentIn(fleet.totals), doubts: [] };
}

/** The events whose own time is in a range. */
export function during({ history, fleet }: Model, range: Range): Scope {
  const cover = history.tiers.cover(range);
  const from = Math.max(cover.from, history.tiers.keptFrom);
  const held = fleet.windows
    .all()
    .filter((window) => window.start >= from && window.start < cover.to && fleet.isOnGrid(window));
  const doubts: Doubt[] = history.gapsIn(cover).map(({ cause }) => cause);
  if (fleet.hasUnplaced) doubts.push("running-total");
  return { ...cover, sent: held.flatMap(({ merger }) => sentIn(merger)), doubts };
}

/** The events of one window. Parts that still wait for other replicas' are in it only if `waiting` says so. */
export function ofWindow({ history, fleet, windows }: Model, bounds: Bounds, waiting: boolean): Scope {
  const range = { from: bounds.start, to: bounds.end };
  const held = fleet.windows.get(bounds);
  const sent = held && (waiting || held.released !== null) ? sentIn(held.merger) : (windows.find(bounds)?.sent ?? []);
  const doubts = history.gapsIn(range).flatMap(({ cause }) => (cause === "clock" ? [cause] : []));
  return { ...range, extents: windows.hasPanes(bounds) ? history.tiers.cover(range).extents : [], sent, doubts };
}

/** The closed windows, less any that a clock which was ahead has left in the future. */
export function pastWindows({ windows }: Model, now: number): Listed[] {
  return windows.closed.filter(({ end }) => end <= now + TOLERANCE);
}
