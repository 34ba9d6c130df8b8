// The body of a Slack incoming webhook.

import { nameText } from "../../render/format.js";
import type { Notification } from "../rules/alert-state.js";
import { linkTo, sentenceOn } from "./message.js";

/** Slack splits a message that is longer than 4,000 characters. */
const MAX_LENGTH = 3500;

/** These three make mentions and links, and are all that Slack lets one escape. */
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** In a code span nothing is bold, an emoji or a link. A backtick would end it. */
const quote = (text: string): string => `\`${escaped(text).replaceAll("`", "\\u0060")}\``;

/** One message for a notification: what has fired, worst first, and then what has cleared. */
export function slackBody({ model, alert, fired, cleared, isWithdrawn }: Notification, base: string): object {
  const isFiring = alert.status === "firing";
  const state =
    fired.length > 0 ? ":rotating_light: *Firing*" : isFiring ? "*Still firing*" : ":white_check_mark: *Resolved*";
  const lines = [`${state}: ${quote(nameText(alert.name, 120))} on the model ${quote(nameText(model, 120))}`];
  if (isWithdrawn) lines.push(alert.reason ?? "");
  const incidents = [...fired, ...cleared];
  let shown = 0;
  for (const incident of incidents) {
    const line = `• ${sentenceOn(incident, shown < fired.length, quote)} <${escaped(linkTo(base, model, incident))}|Open the dashboard>`;
    if (shown > 0 && lines.join("\n").length + line.length > MAX_LENGTH) break;
    lines.push(line);
    shown++;
  }
  const [moreFired, moreCleared] = [
    Math.max(0, fired.length - shown),
    Math.min(cleared.length, incidents.length - shown),
  ];
  if (shown < incidents.length) lines.push(`${moreFired} more have fired, and ${moreCleared} more have cleared.`);
  return { text: lines.join("\n"), unfurl_links: false };
}
