import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { BinaryAccumulator, SlicedAccumulator } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { call, DAY, MINUTE, modelAt, positives, statusWhen, T0 } from "../support/monitor.js";
import { cli, freePort, serve, start, startRedis, until } from "../support/processes.js";
import { events } from "../support/simulate.js";
import { startWebhook, toWebhook } from "../support/webhook.js";

const { file, subfolder } = scratch();

/** A client that adds entries to a Redis, and waits while that is away. */
function writerTo({ url }) {
  const client = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => 50 }).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return { client, add: (stream, records, id = "*") => client.xadd(stream, id, "data", JSON.stringify(records)) };
}

/** The flags of a monitor whose model "m" reads the streams "events" and "labels". */
function flagsFor(redis, model = {}, more = {}) {
  const sources = ["events", "labels"].map((kind) => ({ redis: redis.url, stream: kind, model: "m", kind }));
  return ["--state", subfolder(), "--config", file(JSON.stringify({ models: { m: model }, sources, ...more }))];
}

const caughtUp = (monitor, ...ids) =>
  statusWhen(monitor, ({ streams }) =>
    streams.every(({ cursor, lag, error }, k) => lag === 0 && !error && cursor === (ids[k] ?? cursor)),
  );

test("with the monitor and Redis each killed under load, the totals equal the offline ones", async () => {
  const [folder, args] = [subfolder(), ["--appendonly", "yes", "--appendfsync", "always"]];
  let redis = await startRedis(folder, { args });
  const flags = flagsFor(redis, { by: "country" });
  let monitor = await serve(flags);
  const { add } = writerTo(redis);
  const all = events(120_000).map((event, id) => ({ ...event, id, country: "abc"[id % 3], time: T0 + id * 10 }));
  let isRunning = true;
  const writing = (async () => {
    // With ids of its own, an entry that the client sends again after a kill is refused.
    const addOnce = (...entry) => add(...entry).catch((error) => expect(error.message).toContain("equal or smaller"));
    for (let k = 1; k <= 600; k++) {
      const some = all.slice((k - 1) * 200, k * 200);
      // Half have their label with them, so that nothing but the cursor keeps those from counting twice.
      await addOnce(
        "events",
        some.map((each) => (each.id % 2 ? each : { ...each, label: undefined })),
        `${k}-0`,
      );
      await addOnce(
        "labels",
        some.filter(({ id }) => id % 2 === 0).map(({ id, label }) => ({ id, label })),
        `${k}-0`,
      );
      if (isRunning) await sleep(30);
    }
  })();
  const counts = [0];
  for (const victim of ["monitor", "redis", "monitor", "monitor", "redis", "monitor"]) {
    counts.push((await statusWhen(monitor, ({ count }) => count > counts.at(-1) + 1000)).count);
    if (victim === "monitor") monitor = await monitor.stop().then(() => serve(flags));
    else redis = await redis.stop().then(() => startRedis(folder, { port: redis.port, args }));
  }
  isRunning = false;
  await writing;
  const status = await caughtUp(monitor, "600-0", "600-0");
  expect(counts.at(-1)).toBeLessThan(all.length);
  expect(status).toMatchObject({ rejected: 0, coverage: { duplicates: 0 }, streams: [{ trimmed: 0 }, { trimmed: 0 }] });
  const offline = fill(new SlicedAccumulator(() => new BinaryAccumulator(), { by: "country" }), all);
  expectClose(await modelAt(monitor).get("report"), throughJson(offline.report()), 1e-9);
});

test("a bad entry is counted, named and passed, and is the same after a crash", async () => {
  const redis = await startRedis(subfolder());
  const { client, add } = writerTo(redis);
  const good = { label: 1, score: 0.9 };
  await add("events", good, "1-0");
  await client.xadd("events", "2-0", "label", "1");
  await client.xadd("events", "3-0", "data", Buffer.from([0x5b, 0xff, 0x5d]));
  await add("events", Array(200).fill(good), "4-0");
  await add("events", [], "5-0");
  await add("events", [good, { label: 1, score: "high" }, good], "6-0");
  await client.xadd("events", "7-0", "data", "{'label': 1}");
  await client.xadd("events", "8-0", "note", "data", "data", `\ufeff [${JSON.stringify(good)}]\n`);
  const flags = flagsFor(redis, {}, { limits: { bodyBytes: 2048 } });
  const monitor = await serve(flags);
  const { count, rejected, rejections } = await caughtUp(monitor, "8-0");
  expect([count, rejected]).toEqual([4, 5]);
  expect(rejections).toMatchObject([
    { field: "data", count: 4, message: expect.stringContaining('entry 7-0 of "events": data is not JSON') },
    { field: "score", count: 1, message: expect.stringContaining('entry 6-0 of "events": score "high"') },
  ]);
  await monitor.stop();
  expect(await caughtUp(await serve(flags), "8-0")).toMatchObject({ count, rejected, rejections });
});

test("entries that were trimmed or deleted before they were read are counted, and those that were read first are not", async () => {
  const redis = await startRedis(subfolder());
  const { client, add } = writerTo(redis);
  const addSome = async (from, to) => {
    for (let k = from; k <= to; k++) await add("events", positives(1, 1), `${k}-0`);
  };
  const flags = flagsFor(redis);
  const figuresAfter = async (last) => {
    const monitor = await serve(flags);
    await caughtUp(monitor, last);
    const { count, streams } = await modelAt(monitor).get();
    const pages = await Promise.all(["/metrics", "/v1/models/m/view"].map((path) => call(monitor.url + path)));
    await monitor.stop();
    expect(pages[0].body).toContain(
      `metricfold_source_trimmed_total{model="m",source="events"} ${streams[0].trimmed}\n`,
    );
    expect(JSON.stringify(pages[1].body).includes("Entries were trimmed")).toBe(streams[0].trimmed > 0);
    return [count, streams[0].trimmed];
  };
  await addSome(1, 10);
  expect(await figuresAfter("10-0")).toEqual([10, 0]);
  await addSome(11, 20);
  await client.xtrim("events", "MAXLEN", 10);
  expect(await figuresAfter("20-0")).toEqual([20, 0]);
  await addSome(21, 50);
  await client.xtrim("events", "MAXLEN", 23);
  expect(await figuresAfter("50-0")).toEqual([43, 7]);
  await addSome(51, 60);
  await client.xdel("events", "45-0", "52-0", "58-0");
  expect(await figuresAfter("60-0")).toEqual([51, 9]);
});

test("it starts while Redis is away, gives up a connection that hangs, and never shows the password", async () => {
  const port = await freePort();
  const url = `redis://:hunter2@127.0.0.1:${port}`;
  const flags = flagsFor({ url });
  const monitor = await serve(flags);
  const away = await statusWhen(monitor, ({ streams }) => streams[0].error);
  expect(away.streams[0]).toMatchObject({ lag: null, error: expect.stringContaining("Cannot reach Redis") });
  const redis = await startRedis(subfolder(), { port, args: ["--requirepass", "hunter2"] });
  const { add } = writerTo({ url });
  await caughtUp(monitor, await add("events", positives(2, 1)));

  redis.child.kill("SIGSTOP");
  await statusWhen(monitor, ({ streams }) => streams[0].error);
  const { body } = await call(`${monitor.url}/metrics`);
  expect(body).toContain('metricfold_source_failing{model="m",source="events"} 1');
  redis.child.kill("SIGCONT");
  expect((await caughtUp(monitor, await add("events", positives(3, 1)))).count).toBe(5);
  expect((await monitor.stop("SIGTERM")).code).toBe(0);
  const { stdout } = await cli(["serve", "--check", ...flags]);
  expect(stdout).toContain(`m: labels from labels at redis://127.0.0.1:${port}`);
  expect([monitor.stderr, stdout, body, JSON.stringify(away)].join()).not.toContain("hunter2");
});

test("while the disk takes nothing it stands still and shows its lag, and then goes on", async () => {
  const redis = await startRedis(subfolder());
  const monitor = await serve(flagsFor(redis));
  const { add } = writerTo(redis);
  const limit = (size) => start("prlimit", ["--pid", `${monitor.child.pid}`, `--fsize=${size}:`]).ended;
  await caughtUp(monitor, await add("events", positives(10, 1)));
  await limit(1000);
  let last;
  for (let k = 0; k < 30; k++) last = await add("events", positives(100, 1));
  const stalled = await statusWhen(monitor, ({ streams }) => streams[0].lag === 30);
  expect([stalled.count, stalled.streams[0].error]).toEqual([10, expect.stringContaining("cannot be written")]);
  await limit("unlimited");
  expect((await caughtUp(monitor, last)).count).toBe(3010);
});

test("while the labels' stream is away no event ages out, and its labels then replace the defaults", async () => {
  const [eventsAt, labelsAt, folder] = [await startRedis(subfolder()), await freePort(), subfolder()];
  const old = Date.now() - 50 * DAY;
  const predictions = Array.from({ length: 3000 }, (_, id) => ({ id, score: 0.9, time: old }));
  await writerTo(eventsAt).add("events", predictions);
  const filling = await startRedis(folder);
  const { client, add } = writerTo(filling);
  await Promise.all(predictions.slice(1000).map(({ id }) => add("labels", { id, label: 1 })));
  await client.save().then(() => filling.stop());
  const sources = [
    { redis: eventsAt.url, stream: "events", model: "m", kind: "events" },
    { redis: `redis://127.0.0.1:${labelsAt}`, stream: "labels", model: "m", kind: "labels" },
  ];
  const flags = flagsFor(eventsAt, { ttl: "1s", keepEvents: "1s", defaultLabel: 0 }, { sources });
  const first = await serve(flags);
  await statusWhen(first, ({ traffic }) => traffic.count === 3000);
  await first.stop();
  const monitor = await serve(flags);
  const { post, get } = modelAt(monitor);
  await sleep(2500);
  await post("events", positives(1, 0));
  expect((await get("report")).confusion).toMatchObject({ tp: 0, fp: 3000 });
  await startRedis(folder, { port: labelsAt });
  await until(async () => (await get("events")).events.length === 1);
  expect((await get("report")).confusion).toMatchObject({ tp: 2000, fp: 1000 });
});

test("an event with no time has that of its entry, and entries over a day old page nobody", async () => {
  const redis = await startRedis(subfolder());
  const { add } = writerTo(redis);
  const { webhook, calls } = await startWebhook();
  const addFailure = async (time) => {
    await add("events", positives(50, 0), `${time}-0`);
    return add("events", positives(1, 0), `${time + 2 * MINUTE}-0`);
  };
  const last = await addFailure(T0);
  const monitor = await serve(flagsFor(redis, { alerts: [{ metric: "recall", below: 0.8 }] }, toWebhook(webhook)));
  await caughtUp(monitor, last);
  expect((await modelAt(monitor).get("windows"))[0]).toMatchObject({ start: T0, report: { count: 50 } });
  expect([await modelAt(monitor).get("alerts"), calls]).toMatchObject([[{ status: "firing", backfilled: true }], []]);
  await addFailure(Date.now() - 10 * MINUTE);
  await until(() => calls.some(({ status }) => status === "firing"));
});

test("a stream that starts again below its cursor, or a key of another type, is told of and not passed over", async () => {
  const redis = await startRedis(subfolder());
  const { client, add } = writerTo(redis);
  const monitor = await serve(flagsFor(redis));
  await caughtUp(monitor, await add("events", positives(1, 1), "9-0"));
  await client.multi().del("events").xadd("events", "1-0", "data", "[]").set("labels", "text").exec();
  const { streams } = await statusWhen(monitor, (status) => status.streams.every(({ error }) => error));
  expect(streams.map(({ error }) => error)).toEqual([
    expect.stringContaining("ends at 1-0, but 9-0 has been read"),
    expect.stringContaining("WRONGTYPE"),
  ]);
});

test.each([
  [[{ redis: "localhost:hunter2" }], "sources.0.redis: expected a URL"],
  [[{ kind: "label" }], 'sources.0.kind: expected "events" or "labels"'],
  [[{}, { redis: "redis://127.0.0.1:2" }], 'sources.1: the model "m" already has a source called "s"'],
])("a bad source is refused by its place: %#", async (changes, message) => {
  const sources = changes.map((change) => ({
    redis: "redis://127.0.0.1:1",
    stream: "s",
    model: "m",
    kind: "events",
    ...change,
  }));
  const { code, stderr } = await cli(["serve", "--check", "--config", file(JSON.stringify({ sources }))]);
  expect([code, stderr.includes("hunter2"), stderr]).toEqual([2, false, expect.stringContaining(message)]);
});

test("a Redis that is out of memory is still read, so that its streams can be trimmed", async () => {
  const redis = await startRedis(subfolder());
  const { client, add } = writerTo(redis);
  const last = await add("events", positives(3, 3));
  await client.config("SET", "maxmemory", "1", "maxmemory-policy", "noeviction");
  await expect(add("events", [])).rejects.toThrow("OOM");
  expect(await caughtUp(await serve(flagsFor(redis)), last)).toMatchObject({ count: 3, streams: [{ trimmed: 0 }, {}] });
});
