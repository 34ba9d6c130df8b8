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
import { type Make, SharedAnswers } from "../dashboard/shared-answers.js";
import { readUnlessUndoing } from "../dashboard/undoing.js";
import type { Lock } from "../lock.js";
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

/** The oldest answer, in milliseconds, that a page may get when it polls. */
const MAX_AGE = { health: 5000, figures: 300_000 };

/** Whether a page is only keeping fresh what it shows already. */
const isPoll = (c: Context): boolean => c.req.header("cache-control") === "max-stale";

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
  const answers = new SharedAnswers();
  const shared = async (c: Context, maxAge: number, make: Make, queue?: Lock): Promise<Response> => {
    const { json, age } = await answers.get(c.req.url, isPoll(c) ? maxAge : 0, make, queue);
    if (age !== undefined) c.header("age", String(Math.floor(age / 1000)));
    return c.body(json, 200, { "content-type": "application/json" });
  };
  const runnerIn = (c: Context): ModelRunner => registry.model(c.req.param("model") ?? "");
  app.get("/v1/view", takes(), (c) => shared(c, MAX_AGE.health, (timed) => timed(() => overviewOf(registry))));
  app.get(VIEW, takes(), (c) =>
    shared(c, MAX_AGE.health, (timed) =>
      readUnlessUndoing(runnerIn(c), (view) => timed(() => headingOf(view, registry)), !isPoll(c)),
    ),
  );
  app.get(`${VIEW}/history`, takes(), async (c) => c.json(await readUnlessUndoing(runnerIn(c), historyOf)));
  for (const [part, answer] of Object.entries({
    panels: panelsOf,
    slices: rankingOf,
    challenger: comparisonOf,
    events: eventsOf,
  }))
    app.get(`${VIEW}/${part}`, (c) => {
      const runner = runnerIn(c);
      const question = questionIn(c, runner);
      const make: Make = (timed) =>
        readUnlessUndoing(runner, (view) => {
          if (c.req.raw.signal.aborted && !isPoll(c)) throw new Refusal("gone", "The reader has clicked on since.");
          return timed<object>(() => answer(view, question));
        });
      return shared(c, MAX_AGE.figures, make, runner.pageQueue);
    });
  return app;
}
