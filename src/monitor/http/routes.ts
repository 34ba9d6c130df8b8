import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { BinaryAccumulator } from "../../accumulators/binary.js";
import { overallOf } from "../../accumulators/restore.js";
import {
  IncompatibleMergeError,
  InvalidOptionError,
  InvalidSnapshotError,
  messageOf,
  ShardConflictError,
} from "../../base/errors.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import { clientScript, PAGE, PAGE_POLICY } from "../dashboard/page.js";
import { dashboardView } from "../dashboard/view.js";
import { statusOf } from "../query/status.js";
import { Refusal } from "../refusal.js";
import type { Service } from "../service.js";
import { scrape } from "./scrape.js";
import type { Streams } from "./streams.js";

type Env = { Bindings: HttpBindings };

const MODEL = "/v1/models/:model";

/** A request's body as text. One past the limit is refused as soon as that is known. */
async function bodyOf(c: Context<Env>, limit: number): Promise<string> {
  const tooLarge = (): Refusal => new Refusal(413, `A body may be ${limit} bytes at most.`);
  if ((c.req.header("content-encoding") ?? "identity") !== "identity")
    throw new Refusal(415, "Send the body uncompressed.");
  if (Number(c.req.header("content-length")) > limit) throw tooLarge();
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of c.env.incoming.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > limit) throw tooLarge();
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Refusal(400, "The body is not UTF-8.");
  }
}

function updateOf(shard: string, body: string): MergeUpdate {
  try {
    const { run, sequence, snapshot, start, end } = JSON.parse(body);
    return { shard, run, sequence, snapshot, start, end };
  } catch (error) {
    throw new Refusal(400, `The body is not a JSON object: ${messageOf(error)}`);
  }
}

function statusFor(error: Error): Refusal["status"] | 500 {
  if (error instanceof Refusal) return error.status;
  if (error instanceof ShardConflictError || error instanceof IncompatibleMergeError) return 409;
  return error instanceof InvalidSnapshotError || error instanceof InvalidOptionError ? 400 : 500;
}

/** The monitor's routes, as docs/openapi.json describes them. */
export function routes(
  service: Service,
  streams: Streams,
  guard: MiddlewareHandler,
  notice: (message: string) => void,
): Hono<Env> {
  const { bodyBytes } = service.settings.limits;
  /** A model as of now: revisions that are waiting have been made. */
  const current = (c: Context<Env, typeof MODEL>) => {
    service.tick();
    return service.model(c.req.param("model"));
  };
  const numberIn = (c: Context<Env>, name: string): number | undefined => {
    const text = c.req.query(name);
    return text === undefined ? undefined : Number(text || NaN);
  };
  const app = new Hono<Env>().use(guard);

  for (const type of ["events", "labels"] as const) {
    app.post(`${MODEL}/${type}`, async (c) =>
      c.json(service.post(c.req.param("model"), type, await bodyOf(c, bodyBytes), c.req.header("idempotency-key"))),
    );
  }
  app.put(`${MODEL}/shards/:shard`, async (c) =>
    c.json({
      counted: service.putShard(c.req.param("model"), updateOf(c.req.param("shard"), await bodyOf(c, bodyBytes))),
    }),
  );
  app.delete(MODEL, (c) => {
    service.delete(c.req.param("model"));
    return c.body(null, 204);
  });

  app.get("/v1/models", (c) =>
    c.json(Array.from(service.store.models, ([name, model]) => statusOf(name, model, service.now))),
  );
  app.get(MODEL, (c) => c.json(statusOf(c.req.param("model"), current(c), service.now)));
  app.get(`${MODEL}/report`, (c) =>
    c.json(
      current(c)
        .accumulator()
        .report({ confidence: numberIn(c, "confidence") }),
    ),
  );
  app.get(`${MODEL}/windows`, (c) => c.json(current(c).windows.all(service.now)));
  app.get(`${MODEL}/alerts`, (c) => c.json(current(c).windows.log.alerts));
  app.get(`${MODEL}/snapshot`, (c) => c.json(current(c).accumulator().toJSON()));
  app.get(`${MODEL}/confusion`, (c) => {
    const accumulator = overallOf(current(c).accumulator());
    if (!(accumulator instanceof BinaryAccumulator)) throw new Refusal(400, "Only a binary model has a threshold.");
    return c.json(accumulator.confusionAt(numberIn(c, "threshold") ?? accumulator.options.threshold));
  });
  app.get(`${MODEL}/stream`, (c) => {
    if (c.env.incoming.method === "HEAD") return c.body(null);
    streams.add(c.env.outgoing, c.req.param("model"));
    service.store.listener?.changed(c.req.param("model"));
    return RESPONSE_ALREADY_SENT;
  });

  const page = {
    "content-security-policy": PAGE_POLICY,
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
  app.get("/", (c) => c.html(PAGE, 200, page));
  app.get("/dashboard.js", async (c) =>
    c.body(await clientScript(), 200, { ...page, "content-type": "text/javascript" }),
  );
  app.get(`${MODEL}/view`, (c) => c.json(dashboardView(c.req.param("model"), current(c), service.now)));
  app.get("/metrics", (c) =>
    c.body(scrape(service, streams), 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }),
  );
  app.get("/healthz", (c) => c.json({ status: service.storageFault ? "storage failing" : "ok" }));

  app.notFound((c) => c.json({ error: "There is no such route." }, 404));
  return app.onError((error, c) => {
    const status = statusFor(error);
    if (status === 500 && !c.env.incoming.errored) notice(`${c.req.method} ${c.req.path} failed: ${error.message}`);
    return c.json({ error: error.message }, status);
  });
}
