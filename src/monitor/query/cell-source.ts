import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import { type Sent, sentIn } from "../model/parts.js";
import type { GapCause, SeriesName } from "../storage/cells/history.js";
import type { PairedTally } from "../storage/cells/paired.js";
import { PairedKind } from "../storage/cells/paired.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { Series } from "../storage/cells/series.js";
import type { CellsBySlice } from "../storage/cells/sheet.js";
import type { Spans } from "../storage/cells/spans.js";
import type { Content, Tally } from "../storage/cells/tally.js";
import type { Cover, Range } from "../storage/cells/tiers.js";
import type { TrafficTally } from "../storage/cells/traffic.js";

export type { Range };

/** Why some events cannot be placed in or out of an answer. */
export const PARTIAL_REASONS = {
  "not-kept": "some events are older than the model's keep",
  "state-version-1": "state version 1 kept only reports of its older windows",
  "off-grid": "some replicas' windows do not lie on the model's grid",
  clock: "some fine cells were dropped while the clock was ahead",
  "running-total": "a replica's running total has no times",
  overflow: "some events are in overflow, past maxSlices",
  unpaired: "the challenger has no prediction for some labelled events",
  "not-listed": "older windows are no longer listed, so ask for them with step",
} satisfies Record<GapCause, string> & Record<string, string>;

export type PartialReason = keyof typeof PARTIAL_REASONS;

/** Some cells of one series. */
export interface Cells<T extends Tally> extends Pick<Spans<T>, "kind" | "maxSlices"> {
  /** Their events by slice, a span at a time. */
  bySpan(): Iterable<CellsBySlice>;
  /** Their events, whatever their slices. */
  whole(): Iterable<Content>;
}

/** What a query reads: the cells that hold some stretch of a model's events. Its bounds are at the edges of cells. */
export interface CellSource extends Range {
  partialReasons: PartialReason[];
  /** The fields that name its slices. */
  fields: readonly string[];
  /** The stored spelling of a field's value. */
  spelled(field: string, value: string): string;
  quality: Cells<QualityTally>;
  traffic: Cells<TrafficTally>;
  /** The events that a challenger has predicted too. None, for one that has not come. */
  paired(challenger: string): Pick<Cells<PairedTally>, "kind" | "whole">;
}

/** `sent` are replicas' parts that are not in the extents. */
function cellsOf(
  { settings, history, intake }: Model,
  { from, to, extents }: Cover,
  sent: Sent[],
  partialReasons: PartialReason[],
): CellSource {
  const cellsIn = <T extends Tally>(name: SeriesName, series: Series<T>): Cells<T> => {
    const others = sent.filter((each) => each.series === name).map(({ span }) => span);
    const { kind, maxSlices } = series.spans;
    return {
      kind,
      maxSlices,
      bySpan: () => series.sheets(extents, others),
      whole: () => series.whole(extents, others),
    };
  };
  return {
    from,
    to,
    partialReasons,
    fields: settings.recipe.by,
    spelled: (field, value) => intake.slices.spelled(field, value),
    quality: cellsIn("quality", history.quality),
    traffic: cellsIn("traffic", history.traffic),
    paired(name) {
      const { kind = new PairedKind(settings, history.qualityKind), series } = history.challengers.get(name) ?? {};
      return { kind, whole: () => series?.whole(extents, []) ?? [] };
    },
  };
}

/** All of a model's own events, and its replicas' running totals. */
export function allTime(model: Model): CellSource {
  return cellsOf(
    model,
    { from: -Infinity, to: Infinity, extents: [model.history.allTime] },
    sentIn(model.fleet.totals),
    [],
  );
}

/** The events whose own time is in a range. */
export function during(model: Model, range: Range): CellSource {
  const { history, fleet } = model;
  const cover = history.tiers.cover(range);
  const from = Math.max(cover.from, history.tiers.keptFrom);
  const held = fleet.windows
    .all()
    .filter((window) => window.start >= from && window.start < cover.to && fleet.isOnGrid(window));
  const partialReasons: PartialReason[] = history.gapsIn(cover).map(({ cause }) => cause);
  if (fleet.hasUnplaced) partialReasons.push("running-total");
  return cellsOf(
    model,
    cover,
    held.flatMap(({ merger }) => sentIn(merger)),
    partialReasons,
  );
}

/** The events of one window. Parts that still wait for other replicas' are in it only if `waiting` says so. */
export function ofWindow(model: Model, bounds: Bounds, waiting: boolean): CellSource {
  const { history, fleet, windows } = model;
  const range = { from: bounds.start, to: bounds.end };
  const held = fleet.windows.get(bounds);
  const sent = held && (waiting || held.released !== null) ? sentIn(held.merger) : (windows.find(bounds)?.sent ?? []);
  const partialReasons = history.gapsIn(range).flatMap(({ cause }) => (cause === "clock" ? [cause] : []));
  const extents = windows.hasPanes(bounds) ? history.tiers.cover(range).extents : [];
  return cellsOf(model, { ...range, extents }, sent, partialReasons);
}
