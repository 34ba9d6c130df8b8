import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { settingsOf } from "../../src/monitor/config/config.js";
import { routes } from "../../src/monitor/http/routes.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { closing, DAY, MINUTE, minute, positives, T0, within } from "../support/monitor.js";
import { freePort, ROOT, serve, start, until } from "../support/processes.js";
import { events } from "../support/simulate.js";
import { startWebhook } from "../support/webhook.js";

const { file, subfolder } = scratch();
const described = JSON.parse(readFileSync(`${ROOT}docs/openapi.json`, "utf8"));
const ajv = new Ajv2020({ strict: false }).addSchema({ components: described.components }, "api");
const OPERATIONS = Object.entries(described.paths).flatMap(([path, methods]) =>
  Object.entries(methods).flatMap(([method, operation]) =>
    method === "parameters" ? [] : [{ path, method: method.toUpperCase(), operation }],
  ),
);
const MODEL = "/v1/models/{model}";

const resolved = (part) =>
  part?.$ref
    ? part.$ref
        .split("/")
        .slice(1)
        .reduce((node, key) => node[key], described)
    : part;

/** The paths of the fields that a schema does not list. One that refers its reader to the manual lists only some. */
function unlisted(value, given, path = "") {
  const schema = resolved(given);
  if (typeof value !== "object" || value === null || schema.description?.includes("docs/")) return [];
  if (schema.anyOf)
    return schema.anyOf.map((each) => unlisted(value, each, path)).sort((a, b) => a.length - b.length)[0];
  if (Array.isArray(value)) return value.flatMap((item) => unlisted(item, schema.items ?? {}, path));
  if (!schema.properties) return [];
  const properties = Object.assign(
    {},
    ...(schema.allOf ?? []).map((each) => resolved(each).properties),
    schema.properties,
  );
  return Object.entries(value).flatMap(([name, field]) =>
    properties[name] ? unlisted(field, properties[name], `${path}.${name}`) : [`${path}.${name}`],
  );
}

function expectToFit(value, schema, place) {
  const fits = ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/')));
  expect([fits(value) || fits.errors, unlisted(value, schema)], place).toEqual([true, []]);
}

test("the description has exactly the routes that are served", () => {
  const served = routes(
    { settings: settingsOf({}) },
    {},
    () => {},
    () => {},
  ).routes.filter(({ method }) => method !== "ALL");
  expect(OPERATIONS.map(({ method, path }) => `${method} ${path.replace(/\{(\w+)\}/g, ":$1")}`).sort()).toEqual(
    [...new Set(served.map(({ method, path }) => `${method} ${path}`))].sort(),
  );
});

test("every route's replies, each kind of refusal and the webhook's body are as described", async () => {
  const { webhook, calls } = await startWebhook();
  const alerts = [
    { metric: "slices.*.recall", below: 0.9 },
    { metric: "overall.precision", below: 0.1 },
    { quiet: true },
  ];
  const config = {
    models: {
      m: { by: "country", maxPending: 5, reference: { from: T0, to: T0 + MINUTE }, alerts },
      plain: {},
    },
    receivers: [{ type: "webhook", url: webhook }],
    sources: [{ redis: `redis://127.0.0.1:${await freePort()}`, stream: "s", model: "m", kind: "events" }],
    limits: { bodyBytes: 200_000 },
  };
  const monitor = await serve(["--state", subfolder(), "--config", file(JSON.stringify(config))], {
    env: { METRICFOLD_TOKEN: "s3cret" },
  });
  const statuses = new Set();
  const check = async (
    status,
    method,
    path,
    { query = "", model = "m", id = "a", body, headers, url = monitor.url } = {},
  ) => {
    const place = `${method} ${path}${query}`;
    const response = await fetch(
      url + path.replace("{model}", model).replace("{shard}", "a").replace("{id}", id) + query,
      {
        method,
        headers: { authorization: "Bearer s3cret", ...headers },
        body: typeof body === "object" ? JSON.stringify(body) : body,
      },
    );
    expect(response.status, place).toBe(status);
    statuses.add(String(status));
    const { content, headers: named = {} } = resolved(described.paths[path][method.toLowerCase()].responses[status]);
    const type = response.body && response.headers.get("content-type")?.split(";")[0];
    expect(Object.keys(content ?? {}), place).toEqual(type ? [type] : []);
    const own = [...response.headers.keys()].filter((name) => /^(metricfold-|retry-after|www-auth)/.test(name));
    const listed = Object.entries(named).filter(
      ([name, header]) => resolved(header).required || own.includes(name.toLowerCase()),
    );
    expect(own.sort(), place).toEqual(listed.map(([name]) => name.toLowerCase()).sort());
    if (type !== "application/json") return response.body?.cancel();
    const answer = await response.json();
    expectToFit(answer, content[type].schema, place);
    return answer;
  };

  const scored = events(600).map((event) => ({ ...event, time: T0, challengers: { next: { score: 0.5 } } }));
  const body = [...within("DE", [...scored, ...positives(50, 0, minute(1))]), closing(2), { score: "high" }];
  const waiting = Array.from({ length: 9 }, (_, id) => ({ id, label: 1 }));
  const snapshot = new BinaryAccumulator().toJSON();
  for (const _ of ["counted", "skipped"])
    await check(200, "POST", `${MODEL}/events`, { query: "?source=a&cursor=1", body });
  await check(200, "POST", `${MODEL}/labels`, { body: waiting.slice(0, 1), headers: { "idempotency-key": "k" } });
  await check(200, "PUT", `${MODEL}/shards/{shard}`, { model: "plain", body: { snapshot, start: T0, end: minute(1) } });
  await check(200, "POST", `${MODEL}/markers`, { body: { text: "v2" } });
  await check(200, "POST", `${MODEL}/alerts/replay`, { body: alerts[0] });
  const { id } = await check(200, "POST", `${MODEL}/silences`, {
    body: { rule: "quiet", key: "", until: "2100-01-01", reason: "known" },
  });
  for (const { path, method, operation } of OPERATIONS) {
    const query = /compare|challenger/.test(path) ? "?with=next" : "";
    if (method === "GET") await check(200, method, path, { query });
    if (operation.responses[404]) await check(404, method, path, { model: "none", query });
    if (operation.responses[415]) await check(415, method, path, { body: "[]", headers: { "content-encoding": "br" } });
    if (operation.responses[413]) await check(413, method, path, { body: " ".repeat(200_001) });
    await check(400, method, path, { query: `${query || "?"}&unheard=1` });
    if (!operation.security) await check(401, method, path, { headers: { authorization: "" } });
    await check(403, method, path, { headers: { origin: "https://elsewhere.example" } });
  }
  for (const route of ["report", "windows", "traffic", "snapshot", "confusion"]) {
    await check(200, "GET", `${MODEL}/${route}`, { query: `?from=${T0 + 1}&to=${minute(3)}&slice.country=DE` });
    await check(400, "GET", `${MODEL}/${route}`, { query: "?from=soon" });
  }
  await check(200, "GET", `${MODEL}/windows`, { query: `?from=${T0}&to=${minute(3)}&step=1m` });
  await check(200, "GET", `${MODEL}/windows`, { model: "plain" });
  await check(200, "POST", `${MODEL}/undo`, { body: { kind: "labels", ids: ["none"] } });
  await check(409, "POST", `${MODEL}/labels`, { body: [], headers: { "idempotency-key": "k" } });
  await check(429, "POST", `${MODEL}/labels`, { body: waiting });
  await check(204, "DELETE", `${MODEL}/silences/{id}`, { id });
  await check(204, "DELETE", MODEL, { model: "plain" });

  await until(() => calls.some(({ fired }) => fired.length > 0));
  for (const call of calls)
    expectToFit(call, described.webhooks.alert.post.requestBody.content["application/json"].schema, "webhook");
  await start("prlimit", ["--pid", `${monitor.child.pid}`, "--fsize=1000:"]).ended;
  await check(507, "POST", `${MODEL}/events`, { body });
  await check(503, "GET", "/readyz");

  const clock = clockAt(minute(1));
  const later = await monitorWith({ shards: { expect: ["a"] } });
  const part = { snapshot, start: T0, end: minute(1) };
  await later.put("a", part);
  clock.pass(DAY);
  await later.post("events", []);
  await check(410, "PUT", `${MODEL}/shards/{shard}`, { url: later.monitor.url, body: { ...part, sequence: 1 } });
  // The tests of damage are where 500 comes.
  expect(Object.keys(described.components.responses).filter((status) => !statuses.has(status))).toEqual(["500"]);
});
