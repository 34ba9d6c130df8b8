// Version 1's alerts and unsent calls, as this version keeps them.

import { parsePath } from "../../../base/path.js";
import { PLAIN_WEBHOOK } from "../../config/receivers.js";
import { subjectAt } from "../../notify/figure-watch.js";
import type { OutboxState } from "../../notify/outbox.js";
import type { Standing } from "../../notify/standing.js";
import type { OldModel, OldShared } from "./format.js";

/** Where a model's rules stood. Each had one figure. */
export function standingsOf({ settings, windows }: OldModel): Standing[] {
  return windows.log.alerts.map(({ name, status, since, metric }) => ({
    name,
    status,
    since,
    firing: status === "firing" ? [{ ...subjectAt("", parsePath(metric) ?? [], settings.recipe.by), since }] : [],
  }));
}

/** The calls that were owed to the webhook. */
export function outboxOf({ now, outbox, nextId, undelivered }: OldShared): OutboxState {
  const calls = outbox.map(({ id, model, ...alert }) => ({
    id,
    model,
    alert,
    fired: [],
    cleared: [],
    time: now,
    owedTo: [PLAIN_WEBHOOK],
  }));
  return { calls, nextId, undelivered: { [PLAIN_WEBHOOK]: undelivered } };
}
