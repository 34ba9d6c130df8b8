import type { Task } from "../../accumulators/shared/types.js";
import type { Finding } from "../../input/finding.js";
import type { LabelCoverage } from "../../stream/join/label-join.js";
import type { Model } from "../ingest/model.js";
import type { Rejection } from "../ingest/rejections.js";
import type { ShardStatus } from "../ingest/roster.js";
import { findingsIn } from "./findings.js";
import { Query } from "./query.js";
import { allTime } from "./scope.js";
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

/** A model's status. `whole` saves merging its all-time cells again. */
export async function statusOf(
  name: string,
  model: Model,
  now: number,
  whole = new Query(model, allTime(model)),
): Promise<ModelStatus> {
  const { settings, lastHeard, rejected } = model;
  return {
    name,
    task: settings.recipe.task,
    count: (await whole.overall()).count,
    lastHeard,
    quiet: lastHeard === null || now - lastHeard > settings.quietAfter,
    rejected,
    rejections: [...model.rejections],
    ignored: model.noticed.ignored,
    late: model.windows.late,
    traffic: await trafficOf(whole),
    coverage: model.intake.join.coverage(),
    shards: model.fleet.roster.statuses(now),
    challengers: model.challengers.names,
    sources: model.cursors.sources,
  };
}

/** A status, with what is suspect about the input. */
export interface CheckedStatus extends ModelStatus {
  findings: Finding[];
}

export async function checkedStatusOf(name: string, model: Model, now: number): Promise<CheckedStatus> {
  const whole = new Query(model, allTime(model));
  return { ...(await statusOf(name, model, now, whole)), findings: await findingsIn(model, whole, now) };
}
