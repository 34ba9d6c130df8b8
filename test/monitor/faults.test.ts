// Clocks that are wrong, replicas that do not fit, and first tries that fail.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator } from "../../src/index.js";
import { fill } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, HOUR, MINUTE, modelAt, positives } from "../support/monitor.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 5, 10, 12);
const RECALL = [{ metric: "recall", below: 0.8 }];
const part = (some, start, end = start + MINUTE) => ({
  start,
  end,
  snapshot: fill(new BinaryAccumulator(), some).toJSON(),
});

test("a class that a replica's scores do not cover is refused at the door, whichever comes first", async () => {
  const config = { models: { other: { task: "multiclass" } } };
  const { monitor, put, post, restart } = await monitorWith({ task: "multiclass" }, { config, state: subfolder() });
  const other = modelAt(monitor, "other");
  const update = {
    snapshot: new MulticlassAccumulator().add({ label: "cat", scores: { cat: 0.9, dog: 0.1 } }).toJSON(),
  };
  const bird = [{ label: "bird", prediction: "cat" }];
  await put("web", update);
  await other.post("events", bird);
  await restart();
  expect((await post("events", bird)).body.errors[0].message).toContain('label "bird" is not one of the classes');
  expect((await other.put("web", update)).status).toBe(409);
  expect((await call(`${monitor.url}/v1/models`)).body).toMatchObject([{ count: 1 }, { count: 1 }]);
  expect((await call(`${monitor.url}/metrics`)).status).toBe(200);
});

test("with retain 0, a window that waits for a replica keeps the monitor's own events", async () => {
  clockAt(NOW);
  const { put, post, get } = await monitorWith({ window: { retain: 0 }, shards: { expect: ["a", "b"] } });
  const start = NOW - HOUR;
  await post("events", positives(100, 100, start));
  await put("a", part(positives(1, 1), start));
  await post("events", positives(1, 1, NOW));
  expect((await get("windows"))[0]).toMatchObject({ partial: true, complete: false, report: { count: 101 } });
  await put("b", part(positives(1, 1), start));
  expect((await get("windows"))[0]).toMatchObject({ partial: false, complete: true, report: { count: 102 } });
});

test("a replica's window that ends in microseconds is refused, and none is judged before its end", async () => {
  const clock = clockAt(NOW);
  const { put, get } = await monitorWith({ alerts: RECALL, shards: { expect: ["a"] } });
  const refused = await put("a", part(positives(50, 50), NOW - MINUTE, NOW * 1000));
  expect(refused).toMatchObject({ status: 400, body: { error: expect.stringContaining("epoch milliseconds") } });
  await put("a", part(positives(50, 50), NOW + 50 * MINUTE));
  await put("a", part(positives(50, 0), NOW - MINUTE));
  expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
  clock.pass(HOUR);
  expect(await get("alerts")).toMatchObject([{ status: "ok" }]);
});

test.each([0, "2h"])(
  "healthy events from 55 minutes ahead do not hide real ones that fail (retain: %s)",
  async (retain) => {
    const clock = clockAt(NOW);
    const { post, get } = await monitorWith({ alerts: RECALL, window: { retain } });
    await post("events", [...positives(20, 20, NOW + 53 * MINUTE), ...positives(1, 1, NOW + 55 * MINUTE)]);
    await post("events", positives(100, 30, NOW));
    clock.pass(2 * MINUTE);
    expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0.3, start: NOW }]);
    expect((await get()).late).toBe(0);
  },
);

test.each([
  ["fast", 365 * DAY, false],
  ["fast, and then a crash", 365 * DAY, true],
  ["slow", -365 * DAY, false],
])("after one request while the clock is a year %s, time goes on and nothing is dropped", async (_, error, crash) => {
  const clock = clockAt(NOW);
  const model = { alerts: RECALL, keep: "30d", ttl: "1d", window: { history: 3, retain: 0 } };
  const { post, get, ask, restart } = await monitorWith(model, { state: subfolder() });
  await post("events", [
    ...[20 * DAY, DAY, HOUR, MINUTE].flatMap((age) => positives(50, 50, NOW - age)),
    { id: 1, score: 1, time: NOW },
  ]);
  clock.jump(error);
  await post("events", positives(50, 50));
  await get("alerts");
  await restart({ crash, between: () => clock.jump(-error) });

  await post("labels", [{ id: 1, label: 1 }]);
  clock.pass(10 * MINUTE);
  await post("events", positives(100, 30));
  clock.pass(2 * MINUTE);
  expect(await get("alerts")).toMatchObject([{ status: "firing", start: NOW + 10 * MINUTE }]);
  expect(await ask("report", { from: NOW - 21 * DAY, to: NOW + DAY })).toMatchObject({
    partial: null,
    body: { count: 301 },
  });
  clock.pass(10 * MINUTE);
  expect(await get()).toMatchObject({ quiet: true, count: 351 });
});

test("a time in epoch seconds is read as seconds", async () => {
  clockAt(NOW);
  const { post, get } = await monitorWith({});
  const seconds = NOW / 1000;
  await post(
    "events",
    [seconds, seconds + 0.5, `${seconds}`, NOW].flatMap((time) => positives(1, 1, time)),
  );
  expect(await get("windows")).toMatchObject([{ start: NOW, report: { count: 4 } }]);
});

test("a model whose first POST was wholly rejected takes the config that its error advises, and the same POST again", async () => {
  const { post, get, restart } = await monitorWith(undefined, { state: subfolder() });
  const body = [{ label: "spam", score: 0.9 }];
  expect((await post("events", body, "key")).body.errors[0].message).toContain("positive option");
  await restart({ settings: { positive: "spam", by: "country", window: { duration: "1h" } } });
  expect((await post("events", body, "key")).body.accepted).toBe(1);
  expect((await get("report")).overall.recall).toBe(1);
});

test.each([
  [{ positive: "1" }, 'positive is not set in the state and "1" in the config'],
  [{ task: "multiclass" }, 'task is "binary" in the state'],
])("a model that has counted something refuses %j, and starts again without it", async (settings, message) => {
  const { post, get, restart } = await monitorWith({}, { state: subfolder() });
  await post("events", positives(1, 1));
  await expect(restart({ settings })).rejects.toThrow(message);
  await restart();
  expect((await get("report")).count).toBe(1);
});

test("a first request that is refused makes no model", async () => {
  const { monitor, post, put } = await monitorWith(undefined, { state: subfolder() });
  expect([(await post("events", "[{")).status, (await put("a", { snapshot: {} })).status]).toEqual([400, 400]);
  expect((await call(`${monitor.url}/v1/models`)).body).toEqual([]);
});

test("a mark that a failed model has left does not delete the next model", async () => {
  const state = subfolder();
  const { post, get, restart } = await monitorWith(undefined, { state });
  mkdirSync(join(state, "models", "1.deleted"));
  await post("events", positives(1, 1));
  await restart();
  expect((await get()).count).toBe(1);
});

test("past the bytes that may wait for a model, a request is refused at once and the rest count", async () => {
  const { registry } = (await monitorWith({})).monitor;
  const body = Buffer.from('{"label":1,"score":1}'.padEnd(16 * 2 ** 20));
  const posts = await Promise.allSettled(
    Array.from({ length: 17 }, () => registry.post("m", { type: "events" }, body)),
  );
  expect(posts.map(({ value, reason }) => value?.accepted ?? reason.code)).toEqual([
    ...new Array(16).fill(1),
    "too-many",
  ]);
  expect((await registry.post("m", { type: "events" }, body)).accepted).toBe(1);
});
