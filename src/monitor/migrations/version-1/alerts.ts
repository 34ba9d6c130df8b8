// Version 1's alerts and unsent calls, as this version keeps them.

import { parsePath } from "../../../base/path.js";
import type { StoredAlert } from "../../rules/alert-tracker.js";
import { subjectAt } from "../../rules/incident.js";
import type { OldOutbox } from "../outbox.js";
import { TOP_LEVEL_WEBHOOK } from "../outbox.js";
import type { OldModel, OldShared } from "./format.js";

/** Where a model's rules stood. Each had one figure. */
export function alertsOf({ settings, windows }: OldModel): StoredAlert[] {
  return windows.log.alerts.map(({ name, status, since, metric }) => ({
    name,
    status,
    since,
    firing: status === "firing" ? [{ key: "", ...subjectAt(parsePath(metric) ?? [], settings.recipe.by), since }] : [],
  }));
}

/** The calls that were owed to the webhook. */
export function outboxOf({ now, outbox, nextId, undelivered }: OldShared): OldOutbox {
  const calls = outbox.map(({ id, model, ...alert }) => ({
    id,
    model,
    alert,
    fired: [],
    cleared: [],
    time: now,
    owedTo: [TOP_LEVEL_WEBHOOK],
  }));
  return { calls, nextId, undelivered: { [TOP_LEVEL_WEBHOOK]: undelivered } };
}
