import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { csv, scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { call, positives } from "../support/monitor.js";
import { cli, ROOT } from "../support/processes.js";

const { file } = scratch();
const TOKENS = { token: "all", readToken: "read", writeToken: "write" };
const as = (token) => ({ authorization: `Bearer ${token}` });
const { paths } = JSON.parse(readFileSync(`${ROOT}docs/openapi.json`, "utf8"));
const ROUTES = Object.entries(paths).flatMap(([path, item]) =>
  ["get", "post", "put", "delete"].filter((method) => item[method]).map((method) => `${method.toUpperCase()} ${path}`),
);

/** The routes that let a token in. */
async function routesOpenTo(token, tokens = TOKENS) {
  const { monitor } = await monitorWith({}, tokens);
  const open = [];
  for (const route of ROUTES) {
    const [method, path] = route.split(" ");
    const response = await fetch(monitor.url + path.replace(/\{\w+\}/g, "m"), { method, headers: as(token) });
    await response.body?.cancel();
    if (response.status !== 401 && response.status !== 403) open.push(route);
  }
  return open;
}

test("each token opens its own routes and no others", async () => {
  const health = ["GET /healthz", "GET /readyz"];
  const model = "/v1/models/{model}";
  expect(await routesOpenTo("all")).toEqual(ROUTES);
  expect(await routesOpenTo("read")).toEqual(ROUTES.filter((route) => /^GET (?!.*backup)/.test(route)));
  expect((await routesOpenTo("write")).sort()).toEqual(
    [
      ...health,
      `GET ${model}`,
      `POST ${model}/events`,
      `POST ${model}/labels`,
      `POST ${model}/markers`,
      `PUT ${model}/shards/{shard}`,
    ].sort(),
  );
  expect(await routesOpenTo("wrong")).toEqual(health);
  expect(await routesOpenTo("", { token: "", readToken: "read" })).toEqual(health);
});

test("a route that is spelled another way is guarded all the same", async () => {
  const { monitor, url } = await monitorWith({}, TOKENS);
  const status = async (address, token, method) => (await fetch(address, { method, headers: as(token) })).status;
  expect(await status(`${monitor.url}/v1/%62ackup`, "read")).toBe(403);
  expect(await status(`${monitor.url}/v1/backup`, "read", "HEAD")).toBe(403);
  for (const route of ["%72eport", "snapshot?from=0", "snapshot?from=0&to=1&to=9"])
    expect(await status(url(route), "write")).toBe(403);
});

test("the write token is enough for send and for a replica, and no token may be another's", async () => {
  const { monitor, url } = await monitorWith({}, TOKENS);
  const rows = file(csv(positives(5, 4, Date.now())));
  const sent = await cli(["send", rows, "--url", monitor.url, "--model", "m"], {
    env: { METRICFOLD_WRITE_TOKEN: "write" },
  });
  expect(sent.code, sent.stderr).toBe(0);
  await call(url("shards/a"), "PUT", { snapshot: new BinaryAccumulator().add({ label: 1, score: 1 }) }, as("write"));
  expect((await call(url("report"), "GET", undefined, as("read"))).body.count).toBe(6);
  await expect(monitorWith({}, { token: "same", readToken: "same" })).rejects.toThrow("must differ");
});

test("an idle connection is kept for longer than a load balancer keeps one", async () => {
  const { monitor } = await monitorWith({});
  expect((await fetch(`${monitor.url}/readyz`)).headers.get("keep-alive")).toBe("timeout=620");
});
