import type { Receiver } from "../config/receivers.js";
import type { Incident, Notification } from "../rules/alert-state.js";
import type { Firing } from "./alertmanager.js";
import { alertmanagerBody, firingAlerts } from "./alertmanager.js";
import { linkTo, sentenceOn } from "./message.js";
import { slackBody } from "./slack.js";

/** What a body needs of the monitor. */
export interface Sender {
  /** The monitor's address, for links. */
  base: string;
  now: number;
  /** How long a receiver that lets alerts lapse is to keep this one, if not for its usual time. */
  lease?: number;
}

/** All that differs between the types of receiver. */
export interface ReceiverType {
  body(notification: Notification & { id: number }, sender: Sender): object;
  /** The path to post to, from the one in the config. */
  path?(given: string): string;
  /** For a receiver that forgets: the body that tells it again of all that fires. */
  reminder?(firing: readonly Firing[], sender: Sender): object;
}

export const RECEIVERS: Record<Receiver["type"], ReceiverType> = {
  slack: { body: (notification, { base }) => slackBody(notification, base) },
  alertmanager: {
    body: (notification, { base, now, lease }) => alertmanagerBody(notification, base, now, lease),
    path: (given) => given.replace(/(\/api\/v2\/alerts)?\/?$/, "/api/v2/alerts"),
    reminder: (firing, { base, now }) => firingAlerts(firing, base, now),
  },
  webhook: {
    body({ id, model, alert, fired, cleared }, { base }) {
      const described = (incidents: readonly Incident[], isFiring: boolean): object[] =>
        incidents.map((each) => ({ ...each, summary: sentenceOn(each, isFiring), url: linkTo(base, model, each) }));
      return { id, model, ...alert, fired: described(fired, true), cleared: described(cleared, false) };
    },
  },
};
