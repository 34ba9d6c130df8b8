import { overallOf } from "../../accumulators/restore.js";
import type { Task } from "../../accumulators/tasks.js";
import type { LabelCoverage } from "../../stream/join/label-join.js";
import type { ShardStatus } from "../ingest/fleet.js";
import type { Model } from "../ingest/model.js";
import type { Traffic } from "../ingest/observations.js";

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
  late: number;
  traffic: Traffic;
  /** Of the predictions that came without a label. */
  coverage: LabelCoverage;
  shards: ShardStatus[];
  firing: string[];
}

/** A model's status. `whole` saves merging its shards again. */
export function statusOf(name: string, model: Model, now: number, whole = model.accumulator()): ModelStatus {
  const { settings, lastHeard } = model;
  return {
    name,
    task: settings.recipe.task,
    count: overallOf(whole).count,
    lastHeard,
    quiet: lastHeard === null || now - lastHeard > settings.quietAfter,
    ...model.counts,
    traffic: model.total.report(),
    coverage: model.join.coverage(),
    shards: model.fleet.statuses(now),
    firing: model.windows.log.alerts.filter(({ status }) => status === "firing").map((alert) => alert.name),
  };
}
