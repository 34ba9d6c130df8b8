import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BinaryAccumulator, restore } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { call, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { CLI, cli, freePort, ROOT, serve, start, until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

const { file, subfolder } = scratch();
const configOf = (model) => file(JSON.stringify({ models: { m: model } }));
const logOf = (state) => join(state, "state.log");

test("killed again and again under load, it ends with exactly the offline totals and windows", async () => {
  const args = ["--state", subfolder(), "--port", `${await freePort()}`];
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
        time: T0 + Math.min(i, 3000) * 1000,
        pad: "x".repeat(400),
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
    }
  };
  const killer = async () => {
    for (; kills < 10; kills++) {
      await sleep(200 + 900 * random());
      await monitor.stop("SIGKILL");
      monitor = await serve(args);
    }
  };
  await Promise.all([killer(), ...[0, 1, 2].map(client)]);

  const offline = fill(new BinaryAccumulator(), sent);
  expect(sent.length).toBeGreaterThan(10_000);
  expect(restore(await model.get("snapshot")).scoreBins()).toEqual(offline.scoreBins());
  expectClose(await model.get("report"), throughJson(offline.report()));
  for (const { start, end, report } of await model.get("windows")) {
    expectClose(
      report,
      throughJson(
        fill(
          new BinaryAccumulator(),
          sent.filter(({ time }) => time >= start && time < end),
        ).report(),
      ),
    );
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

test.each(readdirSync(`${ROOT}test/fixtures/state`))("the stored state %s opens whole", async (name) => {
  const state = subfolder();
  copyFileSync(`${ROOT}test/fixtures/state/${name}`, logOf(state));
  await expectCarriesOn(modelAt(await serve(["--state", state, "--config", configOf(MODEL)])));
});

test("a full disk gives a 5xx and no acknowledgement, and the monitor goes on once there is room", async () => {
  const state = subfolder();
  // A limit on file size fails a write part-way, as a full disk does, and needs no privilege.
  const monitor = start("prlimit", [
    "--fsize=20000:unlimited",
    process.execPath,
    CLI,
    "serve",
    "--port",
    "0",
    "--state",
    state,
  ]);
  [monitor.url] = await monitor.waitFor(/^http:\S+(?=\n)/);
  const model = modelAt(monitor);
  const statuses = [];
  for (let i = 0; i < 8; i++) statuses.push((await model.post("events", events(100), `k${i}`)).status);
  expect(statuses).toEqual([200, 200, 200, 200, 507, 507, 507, 507]);
  expect((await model.get("report")).count).toBe(400);
  expect((await call(`${monitor.url}/metrics`)).body).toContain("metricfold_storage_failing 1");

  execFileSync("prlimit", ["--pid", `${monitor.child.pid}`, "--fsize=unlimited"]);
  expect((await model.post("events", events(100), "k7")).status).toBe(200);
  await monitor.stop();
  expect((await modelAt(await serve(["--state", state])).get("report")).count).toBe(500);
});

test("the log does not grow without bound", async () => {
  const state = subfolder();
  const monitor = await serve(["--state", state]);
  for (let i = 0; i < 25; i++) await modelAt(monitor).post("events", [{ label: 1, score: 1, pad: "x".repeat(4e6) }]);
  expect(statSync(logOf(state)).size).toBeLessThan(40e6);
  await monitor.stop();
  expect((await modelAt(await serve(["--state", state])).get("report")).count).toBe(25);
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
  expect(readdirSync(state)).toEqual(["state.log"]);
});

test("damage and a config that would change the meaning of the counts are reported, and nothing is overwritten", async () => {
  const state = subfolder();
  const monitor = await serve(["--state", state]);
  await modelAt(monitor, "../m").post("events", events(5));
  await modelAt(monitor).post("events", events(5));
  await monitor.stop();
  const good = readFileSync(logOf(state), "utf8");
  const cases = [
    [good.replace('label\\":1', 'label\\":0'), [], "line 4 is damaged"],
    [`${good.slice(0, -1)}x`, [], "line 5 is damaged"],
    [good.slice(0, 100), [], "cut short"],
    ["", [], "cut short"],
    [good, ["--config", configOf({ threshold: 0.9 })], "threshold is 0.5 in the state and 0.9 in the config"],
    [good, ["--config", configOf({ window: { duration: "1h" } })], "window.duration"],
  ];
  for (const [content, flags, message] of cases) {
    writeFileSync(logOf(state), content);
    expect(await cli(["serve", "--port", "0", "--state", state, ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
    expect(readFileSync(logOf(state), "utf8")).toBe(content);
  }

  appendFileSync(logOf(state), '0123456789abcdef {"type":"eve');
  const reopened = await serve(["--state", state, "--config", configOf({ alerts: [{ metric: "auc", below: 0.6 }] })]);
  expect([
    (await modelAt(reopened, "../m").get("report")).count,
    (await modelAt(reopened).get("alerts")).length,
  ]).toEqual([5, 1]);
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
