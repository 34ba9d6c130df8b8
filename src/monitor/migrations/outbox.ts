import { counted } from "../../render/format.js";
import type { Receiver } from "../config/receivers.js";
import type { Host } from "../host.js";
import { knownAs } from "../receivers/names.js";
import type { OutboxState } from "../receivers/outbox.js";

// An outbox that lists no receivers. It knew each by its type and its place in the config, and had one more for the
// top-level setting `webhook`.

/** What such an outbox calls the receiver of that setting. */
export const TOP_LEVEL_WEBHOOK = "webhook";

export type OldOutbox = Omit<OutboxState, "receivers"> & Partial<OutboxState>;

/**
 * An outbox with the receivers that it had, as far as the config tells. What was owed to the setting `webhook` goes to
 * the receiver of that name, or else to the only one of that type.
 */
export function withReceivers(outbox: OldOutbox, config: readonly Receiver[], host: Host): OutboxState {
  if (outbox.receivers) return { ...outbox, receivers: outbox.receivers };
  const numbered = config.filter(({ name }) => name !== TOP_LEVEL_WEBHOOK);
  const receivers = config.map((receiver) => {
    const place = numbered.filter(({ type }) => type === receiver.type).indexOf(receiver) + 1;
    return knownAs(place === 0 ? receiver : { ...receiver, name: `${receiver.type} ${place}`, isNamed: false });
  });
  const webhooks = receivers.filter(({ type }) => type === "webhook");
  const heir = numbered.length === config.length && webhooks.length === 1 ? webhooks[0].name : TOP_LEVEL_WEBHOOK;
  const calls = outbox.calls.map((queued) => ({
    ...queued,
    owedTo: [...new Set(queued.owedTo.map((name) => (name === TOP_LEVEL_WEBHOOK ? heir : name)))],
  }));
  const waiting = calls.filter(({ owedTo }) => owedTo.includes(TOP_LEVEL_WEBHOOK)).length;
  if (waiting > 0 && numbered.length === config.length)
    host.notice(
      `The setting webhook had ${counted(waiting, "waiting alert")}. To get them, add a receiver with "name": "webhook".`,
    );
  return { ...outbox, calls, receivers };
}
