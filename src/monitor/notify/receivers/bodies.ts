import { PLAIN_WEBHOOK, type Receiver } from "../../config/receivers.js";
import { linkTo, sentenceOn } from "../message.js";
import type { Call } from "../outbox.js";
import type { Incident } from "../standing.js";
import { alertmanagerBody } from "./alertmanager.js";
import { slackBody } from "./slack.js";

/** What a receiver is sent for a call. `base` is the monitor's address, and `lease` is for Alertmanager. */
export function bodyFor({ name, type }: Receiver, call: Call, base: string, lease?: number): object {
  if (type === "slack") return slackBody(call, base);
  if (type === "alertmanager") return alertmanagerBody(call, base, lease);
  const { id, model, alert, fired, cleared } = call;
  if (name === PLAIN_WEBHOOK) return { id, model, ...alert };
  const described = (incidents: readonly Incident[], isFiring: boolean): object[] =>
    incidents.map((each) => ({ ...each, summary: sentenceOn(each, isFiring), url: linkTo(base, model, each) }));
  return { id, model, ...alert, fired: described(fired, true), cleared: described(cleared, false) };
}
