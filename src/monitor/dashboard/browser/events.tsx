// The events behind the figures.

import type { ComponentChildren, VNode } from "preact";
import { counted, nameText } from "../../../render/format.js";
import type { EventsView } from "../shapes.js";
import { type Change, change, EVENT_FILTER, parameter, question } from "./address.js";
import { Entry } from "./choice.js";
import { type Cell, SaveCsv } from "./csv.js";
import { Card, Faded, scrolling, valueText } from "./parts.js";
import { ask, modelUrl, useRemote } from "./remote.js";
import { opening } from "./section.js";
import { instantText } from "./times.js";

const PAGE = 10_000;
/** The most events that are saved as one file. */
const MAX_SAVED = 100_000;
const CELLS: Partial<Record<string, string>> = {
  tp: "True positives",
  fp: "False positives",
  fn: "False negatives",
  tn: "True negatives",
};

const listing = (filter: Change): Change => ({
  ...Object.fromEntries(EVENT_FILTER.map((name) => [name, undefined])),
  ...opening("events"),
  ...filter,
});

/** Lists the events of the matrix's cell, if a click was on one. */
export function listClicked({ target }: MouseEvent): void {
  const filter = target instanceof Element && target.closest("[data-events]")?.getAttribute("data-events");
  if (!filter) return;
  change(listing(Object.fromEntries(new URLSearchParams(filter))));
  document.querySelector<HTMLElement>("#events summary")?.focus({ preventScroll: true });
  requestAnimationFrame(() => document.getElementById("events")?.scrollIntoView());
}

function titleText(): string {
  const [cell, label, prediction, id] = EVENT_FILTER.map(parameter);
  if (id !== undefined) return `Events with the id ${nameText(id)}, in all time and every slice`;
  const outcome = [
    label !== undefined && `labelled ${nameText(label)}`,
    prediction !== undefined && `predicted as ${nameText(prediction)}`,
  ];
  return [CELLS[cell ?? ""] ?? "Events", outcome.filter(Boolean).join(" and "), "in this view"]
    .filter(Boolean)
    .join(" ");
}

const cellOf = (value: unknown): Cell => (typeof value === "object" ? JSON.stringify(value) : (value as Cell));

/** Every page of a list, with times in UTC. */
async function wholeTable(url: string): Promise<Cell[][]> {
  const pages: EventsView[] = [];
  for (let after = ""; pages.length === 0 || after !== ""; ) {
    if (pages.length * PAGE >= MAX_SAVED)
      throw new Error(`A file holds ${MAX_SAVED} events at most. Choose a shorter range.`);
    const answer = await ask<EventsView>(`${url}&limit=${PAGE}${after}`);
    if ("failure" in answer) throw new Error(answer.failure.message);
    pages.push(answer.data);
    after = answer.data.next === undefined ? "" : `&after=${encodeURIComponent(answer.data.next)}`;
  }
  const columns = [...new Set(pages.flatMap((page) => page.columns))];
  const rowOf = ({ values }: EventsView["events"][number]): Cell[] =>
    columns.map((name) => (name === "time" ? new Date(values.time as number).toISOString() : cellOf(values[name])));
  return [columns, ...pages.flatMap(({ events }) => events.map(rowOf))];
}

function Value({ name, event: { values, url } }: { name: string; event: EventsView["events"][number] }): VNode {
  const value = cellOf(values[name]);
  const isMissing = value === undefined || Number.isNaN(value);
  const whole = isMissing ? "" : nameText(String(value), Infinity);
  const shown: ComponentChildren = isMissing
    ? { id: "no id", label: "none" }[name]
    : name === "time"
      ? instantText(value as number)
      : name === "score"
        ? valueText(value as number)
        : nameText(whole);
  return (
    <span class={isMissing ? "soft" : undefined} title={name === "time" || shown === whole ? undefined : whole}>
      {name === "id" && url ? (
        <a href={url} target="_blank" rel="noreferrer">
          {shown}
        </a>
      ) : (
        shown
      )}
      {name === "label" && values.isDefaultLabel === true && " (default)"}
    </span>
  );
}

function noteOn({ events, next, isPartial }: EventsView): string {
  const count =
    next === undefined
      ? `${counted(events.length, "event")}, the latest first.`
      : `These are the latest ${events.length}. The file has all.`;
  return `${events.length === 0 ? "No kept event matches." : count}${isPartial ? " Older events have aged into counts, and cannot be listed." : ""}`;
}

/** The events of the view, of one cell of its matrix, or of an id. */
export function Events({ model }: { model: string }): VNode {
  const url = modelUrl(model, `view/events?${question(...EVENT_FILTER)}`);
  // A list that is being worked through does not follow each new event.
  const remote = useRemote<EventsView>(url, "");
  const { columns = [], events = [] } = remote.data ?? {};
  return (
    <Card title={titleText()} note={remote.data && !remote.isOutdated && noteOn(remote.data)}>
      <div class="controls">
        <Entry label="Look up an id" value={parameter("id")} onEnter={(id) => change(listing({ id }))} />
        {EVENT_FILTER.some((name) => parameter(name) !== undefined) && (
          <button type="button" onClick={() => change(listing({}))}>
            List all events
          </button>
        )}
        {events.length > 0 && <SaveCsv title="events" table={() => wholeTable(url)} />}
      </div>
      {remote.failure && <p class="caution">{remote.failure.message}</p>}
      {events.length > 0 && (
        <Faded remote={remote}>
          <div {...scrolling("Events")}>
            <table>
              <thead>
                <tr>
                  {columns.map((name) => (
                    <th key={name} scope="col">
                      {nameText(name)}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {events.map((event, k) => (
                  <tr key={k}>
                    {columns.map((name) => (
                      <td key={name}>
                        <Value name={name} event={event} />
                      </td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </Faded>
      )}
    </Card>
  );
}
