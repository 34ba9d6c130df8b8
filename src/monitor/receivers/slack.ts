// The body of a Slack incoming webhook.

import { nameText } from "../../render/format.js";
import type { AlertItem, Notification } from "../rules/alert-state.js";
import { linkTo, noticeText, sentenceOn } from "./message.js";

/** Slack splits a message that is longer than 4,000 characters. */
const MAX_LENGTH = 3500;

/** These three make mentions and links, and are all that Slack lets one escape. */
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** In a code span nothing is bold, an emoji or a link. A backtick would end it. */
const quote = (text: string): string => `\`${escaped(text).replaceAll("`", "\\u0060")}\``;

function headingOf({ alert, fired, notice, isPast }: Notification): string {
  if (notice) return ":warning: *Notice*";
  if (fired.length > 0) return `:rotating_light: *${isPast ? "Fired earlier" : "Firing"}*`;
  return alert.status === "firing" ? "*Still firing*" : ":white_check_mark: *Resolved*";
}

/** One message for a notification: what has fired, worst first, and then what has cleared. */
export function slackBody(notification: Notification, base: string): object | undefined {
  const { model, alert, fired, cleared, notice, isWithdrawn, isPast } = notification;
  // The message that it fired has said that it is over.
  if (isPast && fired.length === 0) return undefined;
  const link = (item?: AlertItem): string => `<${escaped(linkTo(base, model, item))}|Open the dashboard>`;
  const lines = [
    `${headingOf(notification)}: ${quote(nameText(alert.name, 120))} on the model ${quote(nameText(model, 120))}`,
  ];
  // Users' names are anywhere in a notice.
  if (notice) lines.push(`${quote(noticeText(notice))} ${link()}`);
  if (isWithdrawn) lines.push(alert.reason ?? "");
  const items = [...fired, ...cleared];
  let shown = 0;
  for (const item of items) {
    const line = `• ${sentenceOn(item, shown < fired.length, quote)} ${link(item)}`;
    if (shown > 0 && lines.join("\n").length + line.length > MAX_LENGTH) break;
    lines.push(line);
    shown++;
  }
  const [moreFired, moreCleared] = [Math.max(0, fired.length - shown), Math.min(cleared.length, items.length - shown)];
  if (shown < items.length) lines.push(`${moreFired} more have fired, and ${moreCleared} more have cleared.`);
  return { text: lines.join("\n"), unfurl_links: false };
}
