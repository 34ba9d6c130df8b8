import type { Task } from "../../accumulators/shared/types.js";
import type { Finding } from "../../input/finding.js";
import type { LabelCoverage } from "../../stream/join/label-join.js";
import type { Rejection } from "../model/diagnostics.js";
import type { ShardStatus } from "../model/liveness.js";
import type { Model } from "../model/model.js";
import type { Query } from "./query.js";
import { type Traffic, trafficOf } from "./traffic.js";

/** What a model has been sent, as opposed to how good it is. */
export interface ModelStatus {
  name: string;
  task: Task;
  /** Labelled events, the shards' among them. */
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
}

/** A model's status. `whole` is the query of all time. */
export async function statusOf(name: string, model: Model, now: number, whole: Query): Promise<ModelStatus> {
  const { settings, lastHeard, intake } = model;
  const { rejected, rejections, ignored } = intake.diagnostics;
  return {
    name,
    task: settings.recipe.task,
    count: (await whole.overall()).count,
    lastHeard,
    quiet: lastHeard === null || now - lastHeard > settings.quietAfter,
    rejected,
    rejections: [...rejections],
    ignored,
    late: model.windows.late,
    traffic: await trafficOf(whole),
    coverage: intake.join.coverage(),
    shards: model.fleet.liveness.statuses(now),
    challengers: intake.challengers.names,
    sources: model.positions.cursors,
  };
}

/** A status, with what is suspect about the input. */
export interface CheckedStatus extends ModelStatus {
  findings: Finding[];
}
