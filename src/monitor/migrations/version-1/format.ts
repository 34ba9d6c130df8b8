// What state version 1 wrote in its state.log. These types never change.

import type { Report } from "../../../accumulators/report.js";
import type { ShardMergerState } from "../../../accumulators/shard-merger.js";
import type { Snapshot } from "../../../accumulators/shared/types.js";
import type { MergeUpdate } from "../../../operators/merged-metrics.js";
import type { WindowMergerState } from "../../../stream/windows/window-merger.js";
import type { ModelSettings } from "../../config/config.js";
import type { Reply } from "../../ingest/commands.js";
import type { Fields } from "../../ingest/records.js";
import type { Traffic } from "../../query/traffic.js";
import type { AlertState, Notification } from "../../rules/alert-state.js";
import type { SettingsOf2 } from "../version-2/format.js";
import { settingsFrom2 } from "../version-2/format.js";

/** A key, a value, and when it came. */
type Aged<Value> = [string, Value, number][];

export interface OldSettings extends Omit<SettingsOf2, "window" | "requireId"> {
  window: Omit<ModelSettings["window"], "origin">;
  webhook: boolean;
}

/** The labelled events of some stretch, by slice, and its traffic as a whole. */
export interface Observations {
  quality: Snapshot;
  count: number;
  predicted: [string, number][];
  bins: number[];
  shift: number;
}

/** A closed window's finished report. */
export interface OldWindow {
  start: number;
  end: number;
  revision: number;
  late: number;
  report: Report;
  traffic: Traffic;
  shards?: string[];
  missing?: string[];
}

export interface OldModel {
  settings: OldSettings;
  total: Observations;
  windows: {
    own: {
      panes: [number, Observations][];
      newest: number | null;
      openFrom: number | null;
      /** Windows that start before this had no panes any more. */
      keptFrom: number | null;
      late: number;
      /** The starts of closed windows whose revisions were waiting. */
      changed: number[];
    };
    log: { records: OldWindow[]; alerts: Pick<AlertState, "name" | "status" | "since" | "metric">[] };
    newestArrived: number;
  };
  join: {
    predictions: Aged<[event: Fields & { time: number }, classes: string[]]>;
    labels: Aged<{ label: unknown }>;
    matched: Aged<1>;
    counts: { predictions: number; labelled: number; lostPredictions: number; lostLabels: number; duplicates: number };
    byClass: [string, [number, number]][];
  };
  fleet: {
    totals: ShardMergerState;
    windows: WindowMergerState;
    heard: [string, number][];
    grown: [shard: string, run: string, time: number][];
    joined: number;
  };
  keys: Aged<[digest: string, reply: Reply]>;
  counts: { rejected: number; late: number };
  lastHeard: number | null;
}

/** The first line of a checkpoint. */
export interface OldShared {
  now: number;
  outbox: (Notification["alert"] & { id: number; model: string })[];
  nextId: number;
  undelivered: number;
}

/** A line after the checkpoint. One that makes a model carries its settings. */
export type OldCommand = { now: number } & (
  | { type: "events" | "labels"; model: string; settings?: OldSettings; body: string; key?: [string, string] }
  | { type: "shard"; model: string; settings?: OldSettings; update: MergeUpdate }
  | { type: "configure"; model: string; settings: OldSettings }
  | { type: "tick" | "delete"; model: string; settings?: undefined }
  | { type: "posted"; id: number; delivered: boolean }
);

/** Old settings as new ones. The old default for `maxPending` gives way to the new, which is none. */
export function upgraded({ webhook: _, window, maxPending, ...rest }: OldSettings): ModelSettings {
  const own = maxPending !== 500_000 && { maxPending };
  return settingsFrom2({ ...rest, window: { ...window, origin: 0 }, requireId: true, ...own });
}
