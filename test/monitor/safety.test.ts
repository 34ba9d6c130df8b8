// No slip in a request, a setting or a command loses a monitor's data.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { startMonitor } from "../../src/monitor/index.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, HOUR, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { cli, serve } from "../support/processes.js";

const { subfolder, file } = scratch();
const every = (count, step) => Array.from({ length: count }, (_, k) => positives(1, 1, T0 + k * step)).flat();

test.each([["?from=2023-11-01&to=2023-11-02"], ["?id=7"], ["?dryRun"], ["", { ids: [7] }]])(
  "a DELETE that seems to mean part of a model deletes nothing: %s",
  async (query, body) => {
    const { url, post, get } = await monitorWith({});
    await post("events", every(3, DAY));
    expect((await call(url("") + query, "DELETE", body)).status).toBe(400);
    expect((await get()).count).toBe(3);
  },
);

test.each([
  [
    {},
    { keep: "12m" },
    every(100, DAY),
    /keep is 12 min, which drops its history from 2023-11-14 22:14 to 2024-02-21 .* about 99 predictions/,
  ],
  [{}, { keep: "12m" }, every(60, MINUTE), /keep is 12 min, .* 47 predictions, and 46 listed windows/],
  [{ keep: "90d" }, { keep: "9d" }, every(50, DAY), /keep is 9 d/],
  [{ keep: "800d", window: { history: 2 } }, { window: { history: 2 } }, every(500, DAY), /keep is 400 d/],
])(
  "a start that would drop history says so, drops nothing, and goes on only when that is meant: %#",
  async (before, after, all, message) => {
    const { post, get, restart } = await monitorWith(before, { state: subfolder() });
    await post("events", all);
    const kept = async () => [(await get("report?from=0")).count, (await get("windows")).length];
    const whole = await kept();
    await expect(restart({ settings: after, crash: true })).rejects.toThrow(message);
    await restart();
    expect(await kept()).toEqual(whole);
    await restart({ settings: after, dropHistory: true });
    await post("events", []);
    expect(await kept()).not.toEqual(whole);
    await restart({ settings: after });
    expect((await get("report")).count).toBe(all.length);
  },
);

test("a shorter keep that drops nothing yet, and history that ages out as configured, need no flag", async () => {
  const { post, get, restart } = await monitorWith({ keep: "20d" }, { state: subfolder() });
  await post("events", every(50, DAY));
  for (const keep of ["20d", "30d", "25d"]) await restart({ settings: { keep } });
  expect((await get("report")).count).toBe(50);
});

test("the default labels that a shorter ttl gives are taken back when it is put right", async () => {
  const clock = clockAt(T0);
  const { post, get, restart } = await monitorWith({ ttl: "45d", defaultLabel: 0 }, { state: subfolder() });
  await post(
    "events",
    [1, 2, 3].map((id) => ({ id, score: 0.9 })),
  );
  await post("labels", [{ id: 1, label: 1 }]);
  clock.pass(HOUR);
  await restart({ settings: { ttl: "45m", defaultLabel: 0 } });
  expect(await get()).toMatchObject({ count: 3, coverage: { waiting: { predictions: 0 } } });
  await restart();
  expect(await get()).toMatchObject({ count: 1, coverage: { waiting: { predictions: 2 } } });
});

test("a start with a keepEvents that kept events have passed stops, and says how many would go", async () => {
  const clock = clockAt(T0);
  const { post, ask, restart } = await monitorWith({}, { state: subfolder() });
  await post("events", positives(3, 3));
  clock.pass(10 * DAY);
  await post("events", positives(1, 1));
  await expect(restart({ settings: { keepEvents: "5d" } })).rejects.toThrow("keepEvents is 5 d, which drops 3 events");
  await restart({ settings: { keepEvents: "5d" }, dropHistory: true });
  expect([(await ask("events")).body.events.length, (await ask("report")).body.count]).toEqual([1, 4]);
});

test.each([{ ttl: 45 }, { keep: 400 }])("%j lacks its unit", async (model) => {
  await expect(startMonitor({ port: 0, config: { models: { m: model } } })).rejects.toThrow(
    /m\.(ttl: 45|keep: 400) lacks its unit/,
  );
});

test("serve keeps its state unasked, and does not start without the config that it had", async () => {
  const cwd = subfolder();
  const config = ["--config", file(JSON.stringify({ models: { m: { alerts: [{ quiet: true }] } } }))];
  const first = await serve(config, { cwd });
  await modelAt(first).post("events", every(3, DAY));
  await first.stop();
  expect(await cli(["serve", "--port", "0"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no --config.*--drop-history/),
  });
  const DEFAULT_RULES = 4;
  for (const [flags, rules] of [
    [config, 1],
    [["--drop-history"], DEFAULT_RULES],
    [[], DEFAULT_RULES],
  ]) {
    const again = await serve(flags, { cwd });
    expect([(await modelAt(again).get()).count, (await modelAt(again).get("alerts")).length]).toEqual([3, rules]);
    await again.stop("SIGTERM");
  }
  expect(readdirSync(cwd)).toEqual(["metricfold-state"]);
});

test("a temporary state is removed only once a write of its catalog has ended", async () => {
  const { monitor } = await monitorWith({});
  const { file, context } = monitor.registry;
  const write = context.folder.writeCatalog.bind(context.folder);
  context.folder.writeCatalog = (catalog) => setTimeout(300).then(() => write(catalog));
  file.noteChange();
  const outcomes = await Promise.allSettled([file.save(), monitor.close()]);
  expect([outcomes.map(({ status }) => status), existsSync(context.folder.path)]).toEqual([
    ["fulfilled", "fulfilled"],
    false,
  ]);
});

test.each([["--temporary"], ["--demo"]])("%s leaves no state behind", async (flag) => {
  const [cwd, temporary] = [subfolder(), subfolder()];
  const monitor = await serve([flag], { cwd, env: { TMPDIR: temporary } });
  await modelAt(monitor).post("events", every(3, DAY));
  expect(existsSync(join(temporary, readdirSync(temporary)[0], "catalog"))).toBe(true);
  await monitor.stop("SIGTERM");
  expect([...readdirSync(cwd), ...readdirSync(temporary)]).toEqual([]);
});

test("a replica's first update that is refused leaves no model, also after a crash", async () => {
  const { monitor, put, restart } = await monitorWith(undefined, { state: subfolder() });
  expect((await put("a", { snapshot: new BinaryAccumulator({ threshold: 0.1 }).toJSON() })).status).toBe(409);
  await restart({ crash: true });
  expect((await call(`${monitor.url}/v1/models`)).body).toEqual([]);
});

test("a record that is rejected, or a repeat, changes nothing but those counts", async () => {
  const { post, get } = await monitorWith({ missing: ["?"] });
  const challengers = Object.fromEntries(Array.from({ length: 101 }, (_, k) => [`c${k}`, { score: 0.5 }]));
  await post("labels", [{ id: "weighed", label: 1, weight: 2 }]);
  await post("events", [{ id: "first", score: 0.5 }]);
  const before = await get();
  const bad = [{ label: "maybe" }, {}, { id: "weighed", weight: 3 }].map((fields) => ({
    prediction: 1,
    score: "?",
    challengers,
    ...fields,
  }));
  expect((await post("events", bad)).body).toEqual({ accepted: 0, rejected: 3, errors: expect.any(Array) });
  expect(await get()).toEqual({ ...before, rejected: 3, rejections: expect.any(Array) });
  await post("events", [{ id: "first", score: 0.5, challengers }]);
  await post("events", [
    { label: 1, prediction: 1, challengers: { real: { prediction: 0 } } },
    { label: 0, score: 0.1 },
  ]);
  expect(await get()).toMatchObject({ challengers: ["real"], findings: [{ code: "missing-scores" }] });
});

test.each([
  [{}, { label: 1, score: 720 }, { prediction: 1 }],
  [{}, { id: 1, score: -3 }, { prediction: 0 }],
  [{ task: "multilabel" }, { label: ["a"], scores: { a: 2.5 } }, { prediction: ["a"] }],
])("a score that is no probability needs a threshold or a prediction: %#", async (model, event, predicted) => {
  const { post } = await monitorWith(model);
  expect((await post("events", [event, { ...event, ...predicted }])).body).toMatchObject({
    accepted: 1,
    errors: [{ index: 0, message: expect.stringContaining("threshold") }],
  });
  expect((await (await monitorWith({ ...model, threshold: 0.5 })).post("events", [event])).body.accepted).toBe(1);
});

test.each([
  ["CSV", () => `id,label,score\n${"request-0001,1,0.9312\n".repeat(400_000)}`, /metricfold send/],
  ["CSV of short lines", () => `label,score\n${"1,0.9\n".repeat(600_000)}`, /not a JSON array/],
  [
    "Python's dicts after one record",
    () => `{"label":1,"score":1}\n${"{'label': 1, 'score': 0.9}\n".repeat(100_000)}`,
    /not a JSON array/,
  ],
  ["deep arrays", () => "[".repeat(1e6) + "]".repeat(1e6), /does not start with an object/],
  ["rows as arrays", () => `[${"[1,0.9],".repeat(300_000)}[]]`, /does not start with an object/],
  ["deep arrays in a record", () => `[{"a":${"[".repeat(1e6)}${"]".repeat(1e6)}}]`, /nested more than 100 deep/],
  ["tiny arrays in a record", () => `{"a":[${"[],".repeat(2e6)}[]]}`, /little else/],
])("a body of %s is refused whole", async (_, body, message) => {
  const { post, get } = await monitorWith({});
  expect(await post("events", body())).toMatchObject({ status: 400, body: { error: expect.stringMatching(message) } });
  expect(await get()).toMatchObject({ count: 0, rejected: 0 });
});

test("long JSON Lines keep their good records beside lines that are cut short, and brackets in text are text", async () => {
  const { post } = await monitorWith({});
  const good = JSON.stringify({ label: 1, score: 0.9, note: `\\"${"[".repeat(200)}` });
  const lines = Array.from({ length: 6000 }, (_, i) => (i % 20 ? good : '{"a":[[{"b":"c'));
  expect((await post("events", lines.join("\n"))).body).toMatchObject({ accepted: 5700, rejected: 300 });
  expect((await post("events", `[${Array(6000).fill(good)}]`)).body.accepted).toBe(6000);
});
