import type { Receiver } from "../config/receivers.js";
import type { Notification } from "../rules/alert-state.js";
import { post } from "./post.js";
import { RECEIVERS } from "./types.js";

/** How long Alertmanager keeps the test alert. It waits half a minute by default before it tells anyone. */
const LEASE = 2 * 60_000;

/** Sends a receiver one made-up alert. Returns why it was not taken; undefined when it was. */
export async function sendTestMessage(receiver: Receiver, base: string): Promise<string | undefined> {
  const time = Math.floor(Date.now() / 1000) * 1000;
  const figure = { metric: "test", value: 0, limit: 1, start: time - 60_000, end: time, since: time };
  const notification: Notification & { id: number } = {
    id: 0,
    model: receiver.models?.[0] ?? "test",
    time,
    alert: {
      name: "metricfold test message",
      status: "firing",
      previous: "ok",
      lower: 0,
      upper: 0,
      streak: 1,
      ...figure,
    },
    fired: [{ key: "", ...figure }],
    cleared: [],
  };
  const body = RECEIVERS[receiver.type].body(notification, { base, now: time, labels: receiver.labels, lease: LEASE });
  return body && (await post(receiver, body))?.message;
}
