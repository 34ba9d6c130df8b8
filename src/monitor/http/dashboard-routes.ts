// The dashboard's files, and what its script asks for.

import { type Context, Hono } from "hono";
import { parseDuration } from "../../base/duration.js";
import { show } from "../../base/errors.js";
import { comparisonOf } from "../dashboard/comparison.js";
import { eventsOf } from "../dashboard/events.js";
import { historyOf } from "../dashboard/history.js";
import { headingOf, overviewOf } from "../dashboard/overview.js";
import { bundled, PAGE, PAGE_POLICY } from "../dashboard/page.js";
import { panelsOf } from "../dashboard/panels.js";
import type { Question } from "../dashboard/question.js";
import { rankingOf } from "../dashboard/ranking.js";
import { readUnlessUndoing } from "../dashboard/undoing.js";
import { CALENDAR_STEPS } from "../query/chart.js";
import { Refusal } from "../refusal.js";
import type { ModelRunner } from "../runtime/model-runner.js";
import type { ModelRegistry } from "../runtime/registry.js";
import { FILTER, filterIn } from "./event-routes.js";
import { parametersOf } from "./history-routes.js";
import { HISTORY, takes, timeIn, wordIn } from "./parameters.js";

const VIEW = "/v1/models/:model/view";
/** The parameters of a panel, beside its range and slices. */
const QUESTION = ["by", "weight", "last", "marker", "points", "metric", "with", ...FILTER];

export const PAGE_HEADERS = {
  "content-security-policy": PAGE_POLICY,
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

function questionIn(c: Context, runner: ModelRunner): Question {
  const { range, selection } = parametersOf(c, runner, QUESTION);
  const text = c.req.query("last");
  const last = text === undefined ? undefined : text === "all" ? Infinity : parseDuration(text) || NaN;
  if (Number.isNaN(last))
    throw new Refusal("bad-request", `last ${show(text)} is not "all" or a time such as 6h or 7d.`);
  const { metric, marker, points, with: challenger } = c.req.query();
  const step = wordIn("points", points, CALENDAR_STEPS);
  const at = marker === undefined ? undefined : timeIn("marker", marker, undefined);
  return { range, last, marker: at, selection, metric, step, challenger, filter: filterIn(c) };
}

export function dashboardRoutes(registry: ModelRegistry): Hono {
  const app = new Hono();
  app.get("/", takes(...HISTORY, ...QUESTION, "model", "threshold", "open"), (c) => c.html(PAGE, 200, PAGE_HEADERS));
  for (const [extension, type] of [
    ["js", "text/javascript"],
    ["css", "text/css"],
  ] as const)
    app.get(`/dashboard.${extension}`, takes(), async (c) =>
      c.body(await bundled(extension), 200, { ...PAGE_HEADERS, "content-type": `${type}; charset=utf-8` }),
    );
  app.get("/v1/view", takes(), async (c) => c.json(await overviewOf(registry)));
  app.get(VIEW, takes(), async (c) =>
    c.json(await readUnlessUndoing(registry.model(c.req.param("model")), (view) => headingOf(view, registry), true)),
  );
  app.get(`${VIEW}/history`, takes(), async (c) =>
    c.json(await readUnlessUndoing(registry.model(c.req.param("model")), historyOf)),
  );
  for (const [part, answer] of Object.entries({
    panels: panelsOf,
    slices: rankingOf,
    challenger: comparisonOf,
    events: eventsOf,
  }))
    app.get(`${VIEW}/${part}`, async (c) => {
      const runner = registry.model(c.req.param("model"));
      const question = questionIn(c, runner);
      // A reader who has clicked on since no longer waits for this.
      return c.json(
        await readUnlessUndoing<object>(runner, (view) => (c.req.raw.signal.aborted ? {} : answer(view, question))),
      );
    });
  return app;
}
