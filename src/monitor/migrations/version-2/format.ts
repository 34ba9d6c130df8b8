// What state version 2 kept of a model. These types never change, and use those of this version where nothing has.

import type { Snapshot } from "../../../accumulators/shared/types.js";
import type { CoverageState } from "../../../stream/join/coverage-counts.js";
import { MAX_QUERY_EVENTS, type ModelSettings, usualKeepEvents } from "../../config/config.js";
import type { Request } from "../../ingest/commands.js";
import type { LeftOut } from "../../model/challengers.js";
import type { InputDiagnosticsState, Rejection } from "../../model/diagnostics.js";
import type { FleetState } from "../../model/fleet.js";
import type { IdempotencyKeysState } from "../../model/idempotency-keys.js";
import type { SourcePositionsState } from "../../model/positions.js";
import type { WindowListState } from "../../model/window-list.js";
import type { RowNames } from "../../storage/cells/quality-rows.js";
import type { SeriesState } from "../../storage/cells/series.js";
import type { ExpiryQueueState } from "../../storage/expiry-queue.js";
import type { Gap } from "../../storage/history.js";
import type { OldPrediction } from "../old-records.js";

export type SettingsOf2 = Omit<ModelSettings, "tags" | "keepEvents" | "maxQueryEvents">;

interface Gate {
  classes: Snapshot;
  earlierThresholds: number[];
  firstClasses?: string[];
}

/** Every wait was measured in `uptime`, which ran only while the monitor did. `trusted` was the time without its jumps. */
export interface ModelOf2 {
  settings: SettingsOf2;
  clock: { now: number; uptime: number; trusted: number };
  lastHeard: number | null;
  rejected: number;
  rejections?: Rejection[];
  noticed?: Partial<InputDiagnosticsState>;
  slices?: string[];
  gate: Gate;
  challengers?: { gates: [string, Gate][]; leftOut?: LeftOut };
  join: CoverageState;
  ids: { waiting: ExpiryQueueState; matched: ExpiryQueueState };
  history: {
    floors: number[];
    earliest: number;
    latest: number;
    gaps: Gap[];
    quality: SeriesState["spans"];
    rowNames: RowNames;
    traffic: SeriesState["spans"];
    predictedClasses: string[];
    challengers?: [name: string, RowNames, SeriesState["spans"]][];
  };
  windows: WindowListState;
  fleet: Omit<FleetState, "liveness"> & { roster: FleetState["liveness"] };
  keys: IdempotencyKeysState;
  cursors?: SourcePositionsState;
}

/** An id's record: a prediction that waits, a label that does, or the label that it was matched with. */
export type IdOf2 =
  | [
      since: number,
      side: "p",
      time: number,
      slice: string,
      ...OldPrediction["said"],
      weight: unknown,
      OldPrediction["challenges"]?,
    ]
  | [since: number, side: "l", label: unknown, weight: number | null]
  | [since: number, side: "m", label: unknown];

/** A command of the journal. Its body was the request's own. */
export type CommandOf2 = Request & { now: number; uptime: number; isStrict?: true };

/** Old settings, with the defaults of those that came later. */
export function settingsFrom2(settings: SettingsOf2): ModelSettings {
  return { ...settings, tags: [], keepEvents: usualKeepEvents(settings.ttl), maxQueryEvents: MAX_QUERY_EVENTS };
}
