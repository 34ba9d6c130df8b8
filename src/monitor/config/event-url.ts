// A model's `eventUrl`: where the team's own tool shows an event.

import { show, showList } from "../../base/errors.js";

const PLACEHOLDER = /\{([^{}]*)\}/g;

/** Throws unless a template can only lead to its own host, whatever an event holds. `fields` are those that the model keeps. */
export function checkEventUrl(template: string, fields: readonly string[]): void {
  const known = ["id", ...fields];
  const names = Array.from(template.matchAll(PLACEHOLDER), ([, name]) => name);
  if (!/^https?:\/\/[^/?#{}\\]+[/?#]/.test(template) || !URL.canParse(template) || names.length === 0)
    throw new Error(
      "eventUrl must be an http or https URL with {id} after its host, such as https://example.com/cases/{id}.",
    );
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`eventUrl has ${show(`{${unknown}}`)}, and an event has only ${showList(known)}.`);
}

/** An event's link. Undefined if it lacks a value, or has one such as `..` that a browser would not send as it is. */
export function eventUrlOf(template: string, event: Record<string, unknown>): string | undefined {
  let isWhole = true;
  const url = template.replace(PLACEHOLDER, (_, name: string) => {
    const text = String(event[name] ?? "");
    isWhole &&= !/^\.{0,2}$|\p{Cs}/u.test(text);
    return isWhole ? encodeURIComponent(text) : "";
  });
  return isWhole ? url : undefined;
}
