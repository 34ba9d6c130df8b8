import type { Task } from "../../accumulators/shared/types.js";
import type { Bands } from "../../input/bands.js";
import type { Finding } from "../../input/finding.js";
import type { LabelCoverage } from "../../stream/join/coverage-counts.js";
import type { Rejection } from "../model/diagnostics.js";
import type { ShardStatus } from "../model/liveness.js";
import type { Model } from "../model/model.js";
import type { RebuildProgress } from "../model/rebuild.js";
import { rebuildProgress } from "../model/rebuild.js";
import { unlessRebuilding } from "./event-limits.js";
import type { Query } from "./query.js";
import { type Traffic, trafficOf } from "./traffic.js";

/** What a model has been sent, as opposed to how good it is. */
export interface ModelStatus {
  name: string;
  task: Task;
  /** Labelled events, the shards' among them. It and the traffic's count are NaN while a large rebuild runs. */
  count: number;
  lastHeard: number | null;
  /** True once no prediction or shard has come for `quietAfter`. */
  quiet: boolean;
  rejected: number;
  /** The latest reasons for those. */
  rejections: Rejection[];
  /** The records that the model's `ignore` has left out. */
  ignored: number;
  late: number;
  traffic: Traffic;
  /** Of the predictions that came without a label. */
  coverage: LabelCoverage;
  shards: ShardStatus[];
  challengers: string[];
  /** The last cursor of each source that posts with one. */
  sources: Record<string, number>;
  rebuilding: RebuildProgress | null;
  /** What a sender needs to know, beside the options in a snapshot. */
  tags: string[];
  bands?: Bands;
  timeZone?: string;
}

/** A model's status. `whole` is the query of all time. */
export async function statusOf(name: string, model: Model, now: number, whole: Query): Promise<ModelStatus> {
  const { settings, lastHeard } = model;
  const { rejected, rejections, ignored } = model.diagnostics;
  return {
    name,
    task: settings.recipe.task,
    count: (await unlessRebuilding(whole.count())) ?? NaN,
    lastHeard,
    quiet: lastHeard === null || now - lastHeard > settings.quietAfter,
    rejected,
    rejections: [...rejections],
    ignored,
    late: model.windows.late,
    traffic: (await unlessRebuilding(trafficOf(whole))) ?? { count: NaN, predicted: {}, scoreQuantiles: [] },
    coverage: model.counts.coverage(),
    shards: model.fleet.liveness.statuses(now),
    challengers: model.challengers.names,
    sources: model.positions.cursors,
    rebuilding: rebuildProgress(model),
    tags: settings.tags,
    bands: settings.bands,
    timeZone: settings.window.timeZone,
  };
}

/** A status, with what is suspect about the input. */
export interface CheckedStatus extends ModelStatus {
  findings: Finding[];
}
