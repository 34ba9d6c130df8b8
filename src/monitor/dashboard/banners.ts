// What the dashboard says above its figures.

import { durationText, nameText, timeText } from "../../render/format.js";
import { html, type Markup } from "../../render/markup.js";
import type { Judge } from "../notify/judge.js";
import { sentenceOn, viewOf } from "../notify/message.js";
import type { AlertState } from "../notify/standing.js";
import type { Query } from "../query/query.js";
import { DOUBTS } from "../query/scope.js";
import type { ModelStatus } from "../query/status.js";

/** How many slices or classes of one alert are named. */
const MAX_NAMED = 5;

/** How long ago a time was, in words. */
export const ago = (time: number | null, now: number): string =>
  time === null ? "never" : `${durationText(Math.max(0, Math.round((now - time) / 1000) * 1000))} ago`;

/** A dead feed, the alerts that fire, and the model's warnings. */
export function banners(
  { name: model, quiet, lastHeard }: ModelStatus,
  judge: Judge,
  warnings: readonly string[],
  now: number,
): Markup {
  const banner = ({ name, since, backfilled }: AlertState): Markup => {
    const incidents = judge.incidents.get(name) ?? [];
    const named = incidents
      .slice(0, MAX_NAMED)
      .map((each) => html` ${sentenceOn(each, true)} <a href="${viewOf(model, each)}">Show</a>.`);
    const more = incidents.length > MAX_NAMED && ` ${incidents.length - MAX_NAMED} more fire too.`;
    const began = backfilled
      ? "It fires on a backfill alone, so nobody has been paged."
      : `It began ${ago(since, now)}.`;
    return html`<p class="caution firing"><b>Alert firing: ${nameText(name, 120)}.</b>${named}${more} ${began}</p>`;
  };
  return html`${quiet && html`<p class="caution dead"><b>The feed is dead.</b> Last prediction: ${ago(lastHeard, now)}. These figures are not current.</p>`}
${judge.alerts.filter(({ status }) => status === "firing").map(banner)}${warnings.map((text) => html`<p class="caution">${nameText(text, 600)}</p>`)}`;
}

/** Which events a narrowed view is of, with the way back. */
export function narrowing(model: string, query: Query): Markup {
  const { from, to } = query.scope;
  const parts = [
    ...Array.from(query.selection.only ?? [], ([field, value]) => `${nameText(field)}=${nameText(value)}`),
    ...(Number.isFinite(from) ? [`from ${timeText(from)} UTC`] : []),
    ...(Number.isFinite(to) ? [`until ${timeText(to)} UTC`] : []),
  ];
  const doubts = Array.from(query.doubts("quality"), (doubt) => ` This is partial: ${DOUBTS[doubt]}.`);
  return html`<p class="caution"><b>Showing only ${parts.join(", ")}.</b>${doubts} Charts over time show every listed window. <a href="${viewOf(model)}">Show everything</a>.</p>`;
}
