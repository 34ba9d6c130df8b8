import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BinaryAccumulator, restore } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { call, DAY, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { CLI, cli, freePort, ROOT, serve, start, until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

const { file, subfolder } = scratch();
const configOf = (model) => file(JSON.stringify({ models: { m: model } }));
const journalOf = (state) => join(state, "models", "1", "journal");
const logOf = (state) => join(state, "state.log");

const PADS = ["pad1", "pad2", "pad3"];
/** Tags that take room. */
const padding = (id) => Object.fromEntries(PADS.map((tag) => [tag, id.padEnd(250, tag)]));

/** Every minute with events is a window with just those events, and the cells of the whole range hold them all. */
async function expectHistory(model, sent) {
  const reportOf = (some) => throughJson(fill(new BinaryAccumulator(), some).report());
  const starts = [...new Set(sent.map(({ time }) => time - (time % MINUTE)))].sort((a, b) => a - b);
  const windows = starts.map((start) => {
    const some = sent.filter(({ time }) => time >= start && time < start + MINUTE);
    return { start, report: reportOf(some), coverage: { labelled: some.length } };
  });
  expectClose(await model.get("windows"), windows);
  expectClose(await model.get(`report?from=${T0 - 99 * DAY}`), reportOf(sent));
}

test("killed again and again under load, it ends with exactly the offline totals and windows", async () => {
  const args = ["--state", subfolder(), "--port", `${await freePort()}`, "--config", configOf({ tags: PADS })];
  let monitor = await serve(args);
  const model = modelAt(monitor);
  const random = seeded(4);
  const sent = [];
  let kills = 0;
  const retried = (route, body, key) =>
    until(async () => (await model.post(route, body, key).catch(() => undefined))?.status === 200);
  const client = async (lane) => {
    for (let i = 0; kills < 10; i++) {
      // The padding fills the log, so that kills also fall around checkpoints.
      const batch = events(200, undefined, lane * 1e5 + i).map((event, k) => ({
        ...event,
        id: `${lane}-${i}-${k}`,
        time: T0 + (i % 100) * 20_000,
        ...padding(`${lane}-${i}-${k}`),
      }));
      sent.push(...batch.map(({ label, score, time }) => ({ label, score, time })));
      await retried(
        "events",
        batch.map((event, k) => (k % 2 ? event : { ...event, label: undefined })),
        `e${lane}-${i}`,
      );
      await retried(
        "labels",
        batch.filter((_, k) => k % 2 === 0).map(({ id, label }) => ({ id, label })),
        `l${lane}-${i}`,
      );
      // These keep cells stale, so that kills also fall in rebuilds.
      const [{ id, label }, stray] = [
        batch[i % 200],
        { id: `stray ${lane}-${i}`, label: 1, score: 0, time: batch[0].time },
      ];
      for (const each of [1 - label, null, label]) await retried("labels?replace=true", [{ id, label: each }]);
      if (i % 5 > 0) continue;
      await retried("events", [stray]);
      await retried("undo", { kind: "events", ids: [stray.id] });
    }
  };
  const killer = async () => {
    for (; kills < 10; kills++) {
      // Each life of the monitor takes some batches, however slow the host is.
      const goal = sent.length + 1200 + 12_000 * random();
      await until(() => sent.length >= goal);
      await monitor.stop("SIGKILL");
      monitor = await serve(args);
    }
  };
  await Promise.all([killer(), ...[0, 1, 2].map(client)]);

  const offline = fill(new BinaryAccumulator(), sent);
  expect(sent.length).toBeGreaterThan(10_000);
  expect(restore(await model.get("snapshot")).scoreBins()).toEqual(offline.scoreBins());
  expectClose(await model.get("report"), throughJson(offline.report()));
  await expectHistory(model, sent);
  expect((await model.get("events?id=0-0-1")).events).toMatchObject([padding("0-0-1")]);
}, 240_000);

test("killed again and again in a rebuild, it never gives the figures from before, and ends with the right ones", async () => {
  const state = subfolder();
  const sent = events(400_000).map((event, k) => ({ ...event, time: T0 + (k % 60) * DAY, shop: `s${k % 499}` }));
  const first = await serve(["--state", state, "--config", configOf({ tags: "shop" })]);
  for (let at = 0; at < sent.length; at += 50_000) await modelAt(first).post("events", sent.slice(at, at + 50_000));
  await first.stop();
  const expected = throughJson(
    fill(
      new BinaryAccumulator(),
      sent.filter(({ shop }) => shop === "s7"),
    ).report(),
  );
  const args = ["--state", state, "--config", configOf({ by: "shop" })];
  for (const share of [0, 0.3, 0.7, 1]) {
    const monitor = await serve(args);
    const { get } = modelAt(monitor);
    if (share === 0) expect((await get()).rebuilding.total).toBeGreaterThan(100);
    await until(async () => {
      const { done = 1, total = 1 } = (await get()).rebuilding ?? {};
      return done / total >= share;
    });
    expectClose((await get("report?slice.shop=s7")).overall, expected, 1e-9);
    await monitor.stop();
  }
}, 240_000);

async function populate(model) {
  await model.post(
    "events",
    [
      ...positives(40, 5, T0),
      { id: "waits", score: 0.9, time: T0, region: "DE" },
      ...positives(3, 3, T0 + 5 * MINUTE),
      {},
    ],
    "key",
  );
  await model.post("labels", [{ id: "early", label: 0 }]);
  await model.put("web", { run: "r", sequence: 1, snapshot: await model.get("snapshot") });
}
const MODEL = { by: "region", ttl: "99999w", quietAfter: "99999w", alerts: [{ metric: "recall", below: 0.8 }] };

async function expectCarriesOn(model) {
  // Not the alert's status: a minute after the state was written, silence closes a healthy window that clears it.
  expect((await model.get("windows")).map(({ firing }) => firing)).toEqual([["recall below 0.8"], []]);
  expect(await model.get()).toMatchObject({
    count: 86,
    rejected: 1,
    shards: [{ name: "web" }],
    coverage: { waiting: { predictions: 1, labels: 1 } },
  });
  await model.post("labels", [{ id: "waits", label: 1 }]);
  expect(await model.get("windows")).toMatchObject([
    { revision: 1, report: { overall: { count: 41 }, slices: { DE: { count: 1 } } } },
    { report: { overall: { count: 3 } } },
  ]);
}

test.each([
  ["SIGKILL", "SIGKILL"],
  ["SIGTERM", 0],
])("after %s everything comes back", async (signal, code) => {
  const args = ["--state", subfolder(), "--config", configOf(MODEL)];
  const first = await serve(args);
  await populate(modelAt(first));
  const everything = (monitor) =>
    Promise.all(["", "report", "windows", "alerts", "snapshot"].map(modelAt(monitor).get));
  const before = await everything(first);
  expect((await first.stop(signal)).code).toBe(code);

  const second = await serve(args);
  expect(await everything(second)).toEqual(before);
  expect(await modelAt(second).get("alerts")).toMatchObject([{ status: "firing" }]);
  expect((await modelAt(second).post("events", [], "key")).status).toBe(409);
  await expectCarriesOn(modelAt(second));
});

test.each(readdirSync(`${ROOT}test/fixtures/state`).filter((name) => name.endsWith(".log")))(
  "the stored state %s opens whole",
  async (name) => {
    const state = subfolder();
    copyFileSync(`${ROOT}test/fixtures/state/${name}`, logOf(state));
    await expectCarriesOn(modelAt(await serve(["--state", state, "--config", configOf(MODEL)])));
  },
);

/** A limit on file size fails a write part-way, as a full disk does, and needs no privilege. */
async function serveWithRoom(bytes, state, ...more) {
  const monitor = start("prlimit", [
    `--fsize=${bytes}:unlimited`,
    process.execPath,
    CLI,
    "serve",
    "--port",
    "0",
    "--state",
    state,
    ...more,
  ]);
  [monitor.url] = await monitor.waitFor(/^http:\S+(?=\n)/);
  monitor.setRoom = (room) => execFileSync("prlimit", ["--pid", `${monitor.child.pid}`, `--fsize=${room}:unlimited`]);
  return monitor;
}

test("a full disk gives 507 and no acknowledgement, and the monitor goes on once there is room", async () => {
  const state = subfolder();
  const monitor = await serveWithRoom(50_000, state);
  const model = modelAt(monitor);
  const batch = (i) => events(100, undefined, i).map((event) => ({ ...event, time: T0 + i * MINUTE }));
  const statuses = [];
  for (let i = 0; i < 8; i++) statuses.push((await model.post("events", batch(i), `k${i}`)).status);
  expect(statuses).toEqual([200, 200, 200, 200, 507, 507, 507, 507]);
  await expectHistory(model, [0, 1, 2, 3].flatMap(batch));
  expect((await call(`${monitor.url}/metrics`)).body).toContain("metricfold_storage_failing 1");

  monitor.setRoom("unlimited");
  expect((await model.post("events", batch(7), "k7")).status).toBe(200);
  await monitor.stop();
  await expectHistory(modelAt(await serve(["--state", state])), [0, 1, 2, 3, 7].flatMap(batch));
});

test.each(["SIGKILL", "more room"])("a checkpoint that finds no room loses nothing, after %s", async (ending) => {
  const state = subfolder();
  // A tag is twice in the store and once in the journal, so the store fills first.
  const config = ["--config", configOf({ tags: ["a", "b", "c"] })];
  let monitor = await serveWithRoom(13_000_000, state, ...config);
  const batch = (i) =>
    Array.from({ length: 5000 }, (_, k) => ({
      id: i * 5000 + k,
      score: 1,
      time: T0 + i * MINUTE,
      ...Object.fromEntries(["a", "b", "c"].map((tag) => [tag, `${i}/${k}`.padEnd(170, tag)])),
    }));
  let count = 0;
  while ((await modelAt(monitor).post("events", batch(count))).status === 200) count++;
  expect(monitor.stderr).toContain("A checkpoint of");
  expect((await modelAt(monitor).get()).traffic.count).toBe(count * 5000);
  if (ending === "more room") {
    monitor.setRoom("unlimited");
    await until(async () => (await modelAt(monitor).post("events", batch(count))).status === 200);
    count++;
    await until(async () => (await modelAt(monitor).post("events", [])) && statSync(journalOf(state)).size < 1e6);
  }
  await monitor.stop();
  monitor = await serve(["--state", state, ...config]);
  const sent = Array.from({ length: count }, (_, i) =>
    batch(i)
      .slice(0, 9)
      .map((event) => ({ ...event, label: 1 })),
  ).flat();
  await modelAt(monitor).post("labels", sent);
  await expectHistory(modelAt(monitor), sent);
  expect((await modelAt(monitor).get()).coverage.unmatched.predictions).toBe(count * 4991);
});

test("labels that a full disk has kept out for longer than ttl count once there is room, and so does a correction", async () => {
  const state = subfolder();
  const config = ["--config", configOf({ ttl: "1s", defaultLabel: 0 })];
  const monitor = await serveWithRoom("unlimited", state, ...config);
  const { post, get } = modelAt(monitor);
  const frauds = Array.from({ length: 1000 }, (_, id) => ({ id, label: 1 }));
  await post("events", [...frauds.map(({ id }) => ({ id, score: 0.1 })), { id: "reversed", label: 1, score: 0.9 }]);
  await post("labels?replace=true", [{ id: "reversed", label: 0 }]);
  monitor.setRoom(0);
  const refused = [await post("labels", frauds), await post("undo", { kind: "events", ids: ["reversed"] })];
  await sleep(2000);
  expect([refused.map(({ status }) => status), (await get("report")).confusion.fp]).toEqual([[507, 507], 1]);
  monitor.setRoom("unlimited");
  await until(async () => (await get("report")).confusion.tn === 1000);
  expect((await post("labels", frauds)).body).toMatchObject({ accepted: 1000 });
  await until(async () => (await get()).rebuilding === null);
  await monitor.stop();
  expect((await modelAt(await serve(["--state", state, ...config])).get("report")).confusion).toMatchObject({
    fn: 1000,
    fp: 1,
    tn: 0,
  });
});

test("a rebuild that finds no room waits, answers meanwhile from the events, and ends once there is room", async () => {
  const state = subfolder();
  const monitor = await serveWithRoom(
    "unlimited",
    state,
    "--config",
    configOf({ by: "shop", maxBins: 2 ** 20, window: { duration: "1d" } }),
  );
  const { post, get } = modelAt(monitor);
  const all = events(300_000).map((event, k) => ({
    ...event,
    id: k % 5000 < 60 ? k : undefined,
    time: T0 + (k % 60) * DAY,
    shop: `s${k % 49}`,
  }));
  for (let at = 0; at < all.length; at += 50_000) await post("events", all.slice(at, at + 50_000));
  await post("undo", { kind: "labels", ids: ["none"] });
  const corrections = all.slice(0, 60).map(({ id, label }) => ({ id, label: 1 - label }));
  for (const [k, { label }] of corrections.entries()) all[k].label = label;
  monitor.setRoom(100_000);
  await post("labels?replace=true", corrections);
  const expected = fill(new BinaryAccumulator(), all).report().confusion;
  await sleep(3000);
  expect([(await get("report")).overall.confusion, (await get()).rebuilding]).toEqual([expected, expect.any(Object)]);
  monitor.setRoom("unlimited");
  await until(async () => (await get()).rebuilding === null);
  await monitor.stop();
  expect((await modelAt(await serve(["--state", state, "--drop-history"])).get("report")).overall.confusion).toEqual(
    expected,
  );
});

test("DELETE works while nothing can be written, and holds after a crash", async () => {
  const state = subfolder();
  const monitor = await serveWithRoom(1e6, state);
  for (const name of ["m", "other"]) await modelAt(monitor, name).post("events", events(5));
  monitor.setRoom(0);
  expect([
    (await modelAt(monitor).post("events", events(5))).status,
    (await modelAt(monitor, "new").post("events", [])).status,
  ]).toEqual([507, 507]);
  expect((await call(modelAt(monitor).url(), "DELETE")).status).toBe(204);
  await monitor.stop();
  expect((await call(`${(await serve(["--state", state])).url}/v1/models`)).body).toMatchObject([
    { name: "other", count: 5 },
  ]);
});

test("a backup of a monitor under load restores to all that was acknowledged before it, and half of one is refused", async () => {
  const monitor = await serve(["--state", subfolder(), "--config", configOf({ tags: PADS })]);
  const batch = (i) =>
    events(500, undefined, i).map((event, k) => ({ ...event, id: `${i}-${k}`, time: T0 + (i % 200) * MINUTE }));
  const unlabelled = (i) => batch(i).map(({ id, score, time }) => ({ id, score, time, ...padding(id) }));
  await modelAt(monitor, "other").post("events", events(5));
  let [sent, backup, before] = [0, undefined, 0];
  const state = subfolder();
  for (; backup?.code === undefined; sent++) {
    if (sent === 100)
      [before, backup] = [
        sent,
        start("curl", ["-fsS", "--limit-rate", "5M", `${monitor.url}/v1/backup`, "-o", logOf(state)]),
      ];
    await modelAt(monitor).post("events", unlabelled(sent));
  }
  expect(backup.code).toBe(0);

  const half = subfolder();
  writeFileSync(logOf(half), readFileSync(logOf(state)).subarray(0, -100));
  expect(await cli(["serve", "--port", "0", "--state", half])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cut short"),
  });

  const restored = await serve(["--state", state, "--config", configOf({ tags: PADS })]);
  const count = (await modelAt(restored).get()).traffic.count / 500;
  expect([count >= before, count <= sent, (await modelAt(restored, "other").get()).count]).toEqual([true, true, 5]);
  const all = Array.from({ length: count }, (_, i) => batch(i)).flat();
  await modelAt(restored).post(
    "labels",
    all.map(({ id, label }) => ({ id, label })),
  );
  await expectHistory(modelAt(restored), all);
});

test("the journal does not grow without bound", async () => {
  const state = subfolder();
  const monitor = await serve(["--state", state]);
  for (let i = 0; i < 25; i++) await modelAt(monitor).post("events", positives(40_000, 1));
  expect(statSync(journalOf(state)).size).toBeLessThan(40e6);
  await monitor.stop();
  expect((await modelAt(await serve(["--state", state])).get("report")).count).toBe(1e6);
});

test("two monitors cannot share a folder, however deep it is, and a killed one's is free at once", async () => {
  const state = join(subfolder(), "deep".repeat(40));
  mkdirSync(state);
  const first = await serve(["--state", state]);
  expect(await cli(["serve", "--port", "0", "--state", state])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another monitor is using"),
  });
  await first.stop();
  await (await serve(["--state", state])).stop("SIGTERM");
  expect(readdirSync(state)).toEqual(["catalog", "models", "state.log"]);
});

test("half a request at the end of a journal is dropped, and a model may have any name", async () => {
  const state = subfolder();
  const monitor = await serve(["--state", state]);
  await modelAt(monitor, "../m").post("events", events(5));
  await monitor.stop();
  appendFileSync(journalOf(state), readFileSync(journalOf(state)).subarray(24, -9));
  const reopened = modelAt(await serve(["--state", state]), "../m");
  await reopened.post("events", events(5));
  expect((await reopened.get("report")).count).toBe(10);
});

test("SIGTERM lets a request that is under way finish", async () => {
  const state = subfolder();
  const monitor = await serve(["--state", state]);
  async function* slowly() {
    yield Buffer.from('[{"label":1,');
    await sleep(300);
    monitor.child.kill("SIGTERM");
    await sleep(300);
    yield Buffer.from('"score":1}]');
  }
  const response = await fetch(modelAt(monitor).url("events"), { method: "POST", body: slowly(), duplex: "half" });
  expect([response.status, (await monitor.ended).code]).toEqual([200, 0]);
  expect((await modelAt(await serve(["--state", state])).get("report")).count).toBe(1);
});
