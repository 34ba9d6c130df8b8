import { pipeline } from "node:stream/promises";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { codeOf, type ErrorCode, messageOf } from "../../base/errors.js";
import { refusalPage } from "../dashboard/page.js";
import { Refusal, type RefusalCode } from "../refusal.js";
import type { ModelRunner } from "../runtime/model-runner.js";
import type { ModelRegistry } from "../runtime/registry.js";
import { alertRoutes } from "./alert-routes.js";
import { bodyOf } from "./body.js";
import { dashboardRoutes, PAGE_HEADERS } from "./dashboard-routes.js";
import { events, undo } from "./event-routes.js";
import { compare, confusion, report, snapshot, traffic, windows } from "./history-routes.js";
import { postParameters, takes } from "./parameters.js";
import { scrape } from "./scrape.js";
import type { Streams } from "./streams.js";

type Env = { Bindings: HttpBindings };

const MODEL = "/v1/models/:model";

/** The seconds that a client is asked to wait while there is no room. */
const RETRY_AFTER = "5";

const SIGN_IN = refusalPage(
  "Sign in to metricfold",
  "This monitor needs its token, which is the METRICFOLD_READ_TOKEN or METRICFOLD_TOKEN that it was started with. When the browser asks, give the token as the password. The user name can be anything.",
);

/** The status for each code of error. Any other is 500. */
const STATUSES: ReadonlyMap<unknown, ContentfulStatusCode> = new Map<RefusalCode | ErrorCode, ContentfulStatusCode>([
  ["bad-request", 400],
  ["invalid-option", 400],
  ["invalid-snapshot", 400],
  ["no-token", 401],
  ["forbidden", 403],
  ["not-found", 404],
  ["conflict", 409],
  ["shard-conflict", 409],
  ["incompatible-merge", 409],
  ["gone", 410],
  ["too-large", 413],
  ["unsupported", 415],
  ["too-many", 429],
  ["unavailable", 503],
  ["rebuilding", 503],
  ["no-room", 507],
]);

function status(runner: ModelRunner): Promise<object> {
  return runner.read(async ({ model, rules, sources }) => {
    const firing = rules.alerts.filter((alert) => alert.status === "firing").map((alert) => alert.name);
    const warnings = [...rules.warnings, ...(await model.warnings())];
    return { ...(await model.checkedStatus()), streams: sources, firing, warnings };
  }, true);
}

/** Every model's status. One that cannot be read says why, and spoils no other. */
async function statuses({ models }: ModelRegistry): Promise<object[]> {
  const all = await Promise.all(
    Array.from(models, ([name, runner]) =>
      status(runner).catch((error: unknown) =>
        codeOf(error) === "not-found" ? [] : { name, error: messageOf(error) },
      ),
    ),
  );
  return all.flat();
}

/** The monitor's routes, as docs/openapi.json describes them. */
export function routes(
  registry: ModelRegistry,
  streams: Streams,
  guard: MiddlewareHandler<Env>,
  notice: (message: string) => void,
): Hono<Env> {
  const { bodyBytes } = registry.settings.limits;
  const modelIn = (c: Context<Env, typeof MODEL>): ModelRunner => registry.model(c.req.param("model"));
  const app = new Hono<Env>().use(guard);

  for (const type of ["events", "labels"] as const) {
    app.post(`${MODEL}/${type}`, async (c) => {
      const body = await bodyOf(c.env.incoming, bodyBytes);
      const post = { type, ...postParameters(c.req.url) };
      const key = c.env.incoming.headers["idempotency-key"] as string | undefined;
      const reply = await registry.post(c.req.param("model"), post, body, key);
      // To make a Response and read its stream would take as long as it does to count one event.
      c.env.outgoing.setHeader("content-type", "application/json").end(JSON.stringify(reply));
      return RESPONSE_ALREADY_SENT;
    });
  }
  app.post(`${MODEL}/undo`, takes(), async (c) => undo(c, modelIn(c), await bodyOf(c.env.incoming, bodyBytes)));
  app.put(`${MODEL}/shards/:shard`, takes(), async (c) =>
    c.json({
      counted: await registry.putShard(
        c.req.param("model"),
        c.req.param("shard"),
        await bodyOf(c.env.incoming, bodyBytes),
      ),
    }),
  );
  app.delete(MODEL, takes(), async (c) => {
    if ((await bodyOf(c.env.incoming, bodyBytes)).length > 0)
      throw new Refusal("bad-request", "DELETE forgets the whole model, and takes no body.");
    await registry.delete(c.req.param("model"));
    return c.body(null, 204);
  });

  app.get("/v1/models", takes(), async (c) => c.json(await statuses(registry)));
  app.get(MODEL, takes(), async (c) => c.json(await status(modelIn(c))));
  for (const [route, answer] of Object.entries({ report, windows, snapshot, confusion, traffic, compare, events }))
    app.get(`${MODEL}/${route}`, (c) => answer(c, modelIn(c)));
  app.route(MODEL, alertRoutes(registry));
  app.get(`${MODEL}/stream`, takes(), (c) => {
    if (c.env.incoming.method === "HEAD") return c.body(null);
    streams.add(c.env.outgoing, c.req.param("model"));
    registry.models.get(c.req.param("model"))?.resendReport();
    return RESPONSE_ALREADY_SENT;
  });
  app.get("/v1/backup", takes(), (c) => {
    const bytes = registry.backup();
    if (c.env.incoming.method === "HEAD") return c.body(null);
    const headers = {
      "content-type": "application/octet-stream",
      "content-disposition": 'attachment; filename="state.log"',
    };
    // A failure breaks the connection, so that the client cannot take part of a backup for the whole.
    pipeline(bytes, c.env.outgoing.writeHead(200, headers)).catch((error) =>
      notice(`A backup was cut short: ${messageOf(error)}`),
    );
    return RESPONSE_ALREADY_SENT;
  });

  app.route("/", dashboardRoutes(registry));
  app.get("/metrics", takes(), async (c) =>
    c.body(await scrape(registry, streams), 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }),
  );
  app.get("/healthz", takes(), (c) => c.json({ status: registry.isStorageFailing ? "storage failing" : "ok" }));
  app.get("/readyz", takes(), (c) =>
    registry.areWritesFailing ? c.json({ status: "writes failing" }, 503) : c.json({ status: "ok" }),
  );

  app.notFound((c) => c.json({ error: "There is no such route." }, 404));
  return app.onError((error, c) => {
    const code = codeOf(error);
    if (!STATUSES.has(code) && code !== "damaged" && !c.env.incoming.errored)
      notice(`${c.req.method} ${c.req.path} failed: ${error.message}`);
    if (
      c.req.path === "/" &&
      c.req.header("accept")?.includes("text/html") &&
      (code === "no-token" || code === "forbidden")
    )
      return c.html(
        code === "no-token" ? SIGN_IN : refusalPage("Refused", error.message),
        STATUSES.get(code),
        PAGE_HEADERS,
      );
    if (code === "too-many" || code === "no-room" || code === "unavailable") c.header("retry-after", RETRY_AFTER);
    if (code === "rebuilding") c.header("retry-after", "1");
    return c.json({ error: error.message }, STATUSES.get(code) ?? 500);
  });
}
