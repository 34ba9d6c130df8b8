import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { afterEach, describe, expect, test } from "vitest";
import { BinaryAccumulator, restore } from "../../src/index.js";
import { startMonitor } from "../../src/monitor/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { call, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { cli, until } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { file } = scratch();
const closers = [];
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

async function open(model = undefined, { config, ...options } = {}) {
  const monitor = await startMonitor({
    port: 0,
    config: { ...config, ...(model && { models: { m: model } }) },
    ...options,
  });
  closers.push(monitor.close);
  return { monitor, ...modelAt(monitor) };
}

/** A request with headers or a body that fetch would not send. */
const raw = (url, options, body) =>
  new Promise((resolve, reject) =>
    request(url, options, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(body),
  );

async function listen(url) {
  const heard = { text: "" };
  const [response] = await once(request(url).end(), "response");
  response
    .setEncoding("utf8")
    .on("error", () => {})
    .on("data", (text) => {
      heard.text += text;
    });
  return (event) =>
    Array.from(heard.text.matchAll(new RegExp(`event: ${event}\ndata: (.*)\n\n`, "g")), ([, data]) => JSON.parse(data));
}

test("events as an array or as lines give the library's report and snapshot", async () => {
  const { monitor, get, post, url } = await open();
  const all = events(200);
  expect(await post("events", all.slice(0, 100))).toEqual({
    status: 200,
    body: { accepted: 100, rejected: 0, errors: [] },
  });
  await post(
    "events",
    `\ufeff${all
      .slice(100)
      .map((event) => JSON.stringify(event))
      .join("\r\n")}`,
  );
  const offline = fill(new BinaryAccumulator(), all);
  expect(await get("report?confidence=0.9")).toEqual(throughJson(offline.report({ confidence: 0.9 })));
  expect(restore(await get("snapshot")).toJSON()).toEqual(offline.toJSON());
  expect(await get("confusion?threshold=0.3")).toEqual(offline.confusionAt(0.3));
  expect((await call(`${monitor.url}/v1/models`)).body).toMatchObject([{ name: "m", count: 200, quiet: false }]);
  expect([(await call(url(), "DELETE")).status, (await call(url("report"))).status]).toEqual([204, 404]);
});

test("a bad record is reported by its position while the rest count", async () => {
  const { get, post } = await open();
  const lines = [
    '{"label":1,"score":1}',
    "{oops",
    '{"label":"spam","score":1}',
    '{"score":1}',
    '{"id":1,"score":"x"}',
    "null",
    `{"label":1,"score":1,"time":${Date.now() + 1e8}}`,
    `{"id":"${"x".repeat(300)}","score":1}`,
    '{"label":0,"score":0,"time":"2024-01-31T12:00:00Z"}',
  ];
  const { body } = await post("events", lines.join("\n"));
  expect([body.accepted, body.rejected, body.errors.map(({ index }) => index)]).toEqual([2, 7, [1, 2, 3, 4, 5, 6, 7]]);
  expect(body.errors[1].message).toContain('label "spam"');
  for (const bad of ["", "[{", "hello"]) expect((await post("events", bad)).status).toBe(400);
  expect(await get()).toMatchObject({ count: 2, rejected: 7 });
});

test("a repeated Idempotency-Key counts once, and with another body is a conflict", async () => {
  const { get, post } = await open();
  const body = [{ label: 1, score: 1 }, {}];
  const [first, second] = await Promise.all([post("events", body, "k"), post("events", body, "k")]);
  expect(second).toEqual(first);
  expect([(await post("events", [], "k")).status, (await get("report")).count]).toEqual([409, 1]);
});

test("a late label revises its prediction's window, whichever came first, and a bad one leaves it waiting", async () => {
  const { get, post } = await open({ by: "region", ttl: "36500d" });
  await post("labels", [{ id: "early", label: 0 }]);
  await post("events", [
    { id: "early", score: 0.1, time: T0 },
    { id: 7, score: 0.9, time: T0, region: "DE" },
    { id: 8, score: 0.1, time: T0 + 5 * MINUTE },
  ]);
  expect(await get("windows")).toMatchObject([
    {
      start: T0,
      partial: false,
      revision: 0,
      report: { overall: { count: 1 } },
      traffic: { count: 2, predicted: { positive: 0.5 } },
    },
    { partial: true },
  ]);
  expect(
    (
      await post("labels", [
        { id: 7, label: "yes" },
        { id: 99, label: "yes" },
        { id: "7", label: 1 },
        { id: 7, label: true },
      ])
    ).body,
  ).toMatchObject({ accepted: 2, rejected: 2 });
  expect((await get("windows"))[0]).toMatchObject({
    revision: 1,
    report: { overall: { count: 2 }, slices: { DE: { recall: 1 } } },
  });
  expect((await get()).coverage).toMatchObject({
    byPrediction: { positive: { coverage: 1 }, negative: { coverage: 0.5 } },
    duplicates: 1,
    waiting: { predictions: 1, labels: 0 },
  });
});

test("an event behind retain still reaches its window, and silence closes the last window and expires what waits", async () => {
  const { get, post } = await open({ window: { duration: 100, lateness: 0, retain: 0 }, ttl: "50ms" });
  await post("events", [...positives(1, 1, T0 + 500), { id: 1, score: 1, time: T0 + 500 }]);
  await post("events", positives(1, 1, T0));
  await until(async () => (await get("windows")).every(({ partial }) => !partial));
  expect((await get("windows")).map(({ report }) => report.count)).toEqual([1, 1]);
  expect(await get()).toMatchObject({ count: 2, late: 0, coverage: { unmatched: { predictions: 1 } } });
});

test("an alert reaches the stream, /metrics and a webhook that fails at first", async () => {
  const calls = [];
  const hook = createServer(async (incoming, response) => {
    calls.push(JSON.parse(Buffer.concat(await incoming.toArray())));
    response.writeHead(calls.length === 1 ? 500 : 200).end();
  }).listen(0, "127.0.0.1");
  await once(hook, "listening");
  closers.push(() => hook.close());
  const { monitor, get, post, url } = await open(
    { alerts: [{ name: "low", metric: "recall", below: 0.8 }] },
    { config: { receivers: [{ type: "webhook", url: `http://127.0.0.1:${hook.address().port}` }] } },
  );
  const heard = await listen(url("stream"));
  expect(await get("alerts")).toMatchObject([{ name: "low", status: "insufficient-data" }]);

  await post("events", [...positives(50, 10, T0), ...positives(50, 50, T0 + 1.5 * MINUTE)]);
  expect((await call(`${monitor.url}/metrics`)).body).toContain('metricfold_alert_firing{model="m",alert="low"} 1\n');
  await post("events", positives(1, 1, T0 + 5 * MINUTE));
  await until(() => calls.length === 3 && heard("report").at(-1)?.count === 101);
  expect(calls.map(({ model, status, id }) => [model, status, id])).toEqual([
    ["m", "firing", 1],
    ["m", "firing", 1],
    ["m", "ok", 2],
  ]);
  expect([heard("alert").map(({ status }) => status), heard("window").map(({ start }) => start)]).toEqual([
    ["firing", "ok"],
    [T0, T0 + MINUTE],
  ]);
  expect((await get("windows")).map(({ firing }) => firing)).toEqual([["low"], [], []]);
});

test("a newer window with few of its labels in does not hide an alert on an older one", async () => {
  const { get, post } = await open({ alerts: [{ metric: "recall", below: 0.8 }] });
  const ids = (from, count, time, score) => Array.from({ length: count }, (_, i) => ({ id: from + i, score, time }));
  const label = (some) =>
    post(
      "labels",
      some.map(({ id }) => ({ id, label: 1 })),
    );
  const [old, recent] = [ids(0, 50, T0, 0.1), ids(100, 50, T0 + MINUTE, 0.9)];
  await post("events", [...old, ...recent, ...ids(200, 1, T0 + 5 * MINUTE, 1)]);
  await label([...old, ...recent.slice(0, 5)]);
  expect(await get("alerts")).toMatchObject([{ status: "firing", start: T0 }]);
  await label(recent);
  expect(await get("alerts")).toMatchObject([{ status: "ok", start: T0 + MINUTE }]);
});

test("a rule fires on a run of failures that is longer than the history", async () => {
  const { get, post } = await open({
    window: { history: 2, retain: 0, lateness: 0 },
    alerts: [{ metric: "recall", below: 0.8, consecutive: 4 }],
  });
  const statuses = [];
  for (let minute = 0; minute < 5; minute++) {
    await post("events", positives(50, 5, T0 + minute * MINUTE));
    statuses.push((await get("alerts"))[0].status);
  }
  expect(statuses).toEqual(["insufficient-data", "ok", "ok", "ok", "firing"]);
});

test.each([
  ["multiclass", { label: "a" }, { scores: { a: 0.7, b: 0.3 } }],
  ["multilabel", { label: ["a"] }, { prediction: ["a"] }],
])("a %s model joins its labels too", async (task, label, prediction) => {
  const { get, post } = await open({ task });
  await post(
    "events",
    [1, 2].map((id) => ({ id, ...prediction })),
  );
  await post("labels", [{ id: 1, ...label }]);
  expectClose(await get("report"), { kind: task, count: 1, accuracy: 1 });
  expect(JSON.stringify(await get("view/panels"))).toMatch(/Label coverage.*<td>2<\/td><td>50\.0%/);
});

describe("limits", () => {
  test("a large body, one model too many and too many waiting get a quick 4xx that changes nothing", async () => {
    const { monitor, get, post, url } = await open(
      { maxPending: 2 },
      { config: { limits: { bodyBytes: 2000, models: 1, streams: 1 } } },
    );
    expect((await post("events", events(100))).status).toBe(413);
    expect(
      await raw(
        url("events"),
        { method: "POST", headers: { "transfer-encoding": "chunked" } },
        JSON.stringify(events(100)),
      ),
    ).toBe(413);
    expect((await modelAt(monitor, "other").post("events", [])).status).toBe(429);
    const three = [1, 2, 3].map((id) => ({ id, score: 1 }));
    expect((await post("events", three)).status).toBe(429);
    expect(
      (
        await post(
          "labels",
          three.map(({ id }) => ({ id, label: 1 })),
        )
      ).status,
    ).toBe(429);
    expect([(await post("events", three.slice(1))).status, (await post("events", three.slice(1))).status]).toEqual([
      200, 200,
    ]);
    await listen(url("stream"));
    expect((await call(url("stream"))).status).toBe(429);
    expect((await get()).coverage.waiting).toEqual({ predictions: 2, labels: 0 });
  });

  test("a stream client that does not read is dropped", async () => {
    const { monitor, post } = await open({ task: "multiclass" });
    const socket = connect(new URL(monitor.url).port, "127.0.0.1").on("error", () => {});
    socket.pause().write("GET /v1/models/m/stream HTTP/1.1\r\nHost: localhost\r\n\r\n");
    closers.push(() => socket.destroy());
    const wide = Array.from({ length: 900 }, (_, label) => ({ label, prediction: label }));
    await until(
      async () =>
        (await post("events", wide)) &&
        (await call(`${monitor.url}/metrics`)).body.includes("metricfold_stream_clients_dropped_total 1"),
    );
    expect((await call(`${monitor.url}/metrics`)).body).toContain("metricfold_stream_clients 0");
  });
});

describe("access", () => {
  test("on loopback, other origins and host names are refused", async () => {
    const { monitor, url } = await open();
    const status = (headers) => raw(url("events"), { method: "POST", headers }, "[]");
    const port = new URL(monitor.url).port;
    const cases = [
      { origin: "http://elsewhere.example" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
      { host: "elsewhere.example" },
      { host: "localhost.elsewhere.example" },
      { origin: monitor.url },
      { host: `localhost:${port}` },
    ];
    expect(await Promise.all(cases.map(status))).toEqual([403, 403, 403, 403, 403, 200, 200]);
  });

  test("any other host needs a token, which guards every route but /healthz", async () => {
    expect(await cli(["serve", "--host", "0.0.0.0", "--port", "0"], { env: {} })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("METRICFOLD_TOKEN"),
    });
    const { monitor } = await open({}, { token: "s3cret" });
    const statuses = (authorization) =>
      Promise.all(
        ["/", "/metrics", "/v1/models", "/v1/models/m/report", "/healthz"].map((path) =>
          raw(monitor.url + path, { headers: authorization ? { authorization } : {} }),
        ),
      );
    for (const wrong of [undefined, "Bearer nope"]) expect(await statuses(wrong)).toEqual([401, 401, 401, 401, 200]);
    for (const right of ["Bearer s3cret", `Basic ${btoa("anyone:s3cret")}`])
      expect(await statuses(right)).toEqual([200, 200, 200, 200, 200]);
  });
});

test.each([
  ['{"models":{"m":{"treshold":1}}}', "models.m.treshold: there is no such setting"],
  ['{"models":{"m":{"window":{"duration":"soon"}}}}', "models.m.window.duration: expected milliseconds"],
  ['{"models":{"m":{"alerts":[{"metric":"recal","below":0.5}]}}}', 'models.m: metric "recal" is not a figure'],
  ['{"models":{"m":{"task":"multiclass","positive":"a"}}}', 'models.m: option "positive"'],
  ['{"publicUrl":"ftp://x"}', "publicUrl: expected an http"],
  ['{"webhook":"http://x"}', 'webhook: there is no such setting. Add { "type": "webhook"'],
  ["{models:", "this is not JSON"],
])("a bad config is refused by its place: %s", async (content, message) => {
  expect(await cli(["serve", "--port", "0", "--config", file(content, "monitor.json")])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`monitor.json: ${message}`),
  });
});
