import { onTestFinished } from "vitest";
import { startWebhookServer } from "./webhook-server.js";

/** A `startWebhookServer` that is closed when the test ends. */
export async function startWebhook(answer = undefined) {
  const server = await startWebhookServer(answer);
  onTestFinished(server.close);
  return server;
}

const SLACK_FIELDS = ["text", "blocks", "attachments", "thread_ts", "mrkdwn", "unfurl_links", "unfurl_media"];

/**
 * A server that holds to what Slack documents of an incoming webhook. Each message that it takes has the text that people
 * see, its links, and whom it mentions: all between < and > is one or the other.
 */
export async function startSlack() {
  const messages = [];
  const { webhook } = await startWebhook(({ headers, body }) => {
    const isKnown = Object.keys(body).every((field) => SLACK_FIELDS.includes(field));
    if (headers["content-type"] !== "application/json" || !isKnown) return [400, {}, "invalid_payload"];
    if (typeof body.text !== "string" || body.text === "") return [400, {}, "no_text"];
    if (body.text.length > 4000) return [400, {}, "msg_too_long"];
    const decoded = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
    const targets = Array.from(body.text.matchAll(/<([^|>]*)[^>]*>/g), ([, target]) => decoded(target));
    messages.push({
      text: decoded(body.text.replace(/<(?:[^|>]*\|)?([^>]*)>/g, "$1")),
      links: targets.filter((target) => !/^[!@#]/.test(target)),
      mentions: targets.filter((target) => /^[!@#]/.test(target)),
    });
    return [200, {}, "ok"];
  });
  return { messages, url: `${webhook}/services/T000/B000/s3cret` };
}

/** The part of a config that sends alerts to a webhook. */
export const toWebhook = (url) => ({ receivers: [{ type: "webhook", url }] });
