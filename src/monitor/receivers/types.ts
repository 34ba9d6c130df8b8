import type { Receiver } from "../config/receivers.js";
import type { AlertItem, Notification } from "../rules/alert-state.js";
import type { Firing } from "./alertmanager.js";
import { alertmanagerBody, firingAlerts } from "./alertmanager.js";
import { linkTo, noticeText, type Sender, sentenceOn } from "./message.js";
import { slackBody } from "./slack.js";

/** All that differs between the types of receiver. */
export interface ReceiverType {
  /** Undefined for a notification that it is not sent. */
  body(notification: Notification & { id: number }, sender: Sender): object | undefined;
  /** The path to post to, from the one in the config. */
  path?(given: string): string;
  /** For a receiver that forgets: the body that tells it again of all that fires. */
  reminder?(firing: readonly Firing[], sender: Sender): object;
}

export const RECEIVERS: Record<Receiver["type"], ReceiverType> = {
  slack: { body: (notification, { base }) => slackBody(notification, base) },
  alertmanager: {
    body: alertmanagerBody,
    path: (given) => given.replace(/(\/api\/v2\/alerts)?\/?$/, "/api/v2/alerts"),
    reminder: firingAlerts,
  },
  webhook: {
    body({ id, model, alert, fired, cleared, notice }, { base, labels }) {
      const described = (items: readonly AlertItem[], isFiring: boolean): object[] =>
        items.map((each) => ({ ...each, summary: sentenceOn(each, isFiring), url: linkTo(base, model, each) }));
      return {
        id,
        model,
        ...alert,
        labels: (labels ?? alert.labels) && { ...labels, ...alert.labels },
        fired: described(fired, true),
        cleared: described(cleared, false),
        notice: notice && { ...notice, summary: noticeText(notice), url: linkTo(base, model) },
      };
    },
  },
};
