import { eventUrlOf } from "../config/event-url.js";
import { hasBase } from "../query/cell-source.js";
import { Query } from "../query/query.js";
import type { ModelView } from "../runtime/model-runner.js";
import { periodFor, type Question } from "./question.js";
import type { EventsView } from "./shapes.js";

/** The events of a view or of one cell of its matrix. An id is looked up in all time, and in every slice. */
export async function eventsOf(view: ModelView, question: Question): Promise<EventsView> {
  const { model } = view;
  const { filter } = question;
  const { recipe, tags, eventUrl } = model.settings;
  const selection = filter.id === undefined ? { only: question.selection.only } : {};
  const query = filter.id === undefined ? new Query((await periodFor(view, question)).cells, selection) : model.query();
  // Under a default label, the matrix is of the settled part alone.
  const isOfCell = (filter.cell ?? filter.label) !== undefined && model.settings.defaultLabel !== undefined;
  const { from, to } = isOfCell ? await query.covered() : query.cells;
  const { events, next } = await model.examples({ from, to }, selection, filter);
  const optional = ["score", "weight"].filter((name) => events.some((event) => (event[name] ?? null) !== null));
  return {
    columns: [...new Set(["id", "label", "prediction", ...optional, "time", ...recipe.by, ...tags])],
    events: events.map((values) => ({ values, url: eventUrl && eventUrlOf(eventUrl, values) })),
    next: next ?? undefined,
    isPartial: hasBase(query.cells) && (filter.id === undefined || events.length === 0),
  };
}
