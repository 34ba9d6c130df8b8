// The files in fixtures/state/v1-full were written by the release with state version 1, and expected.json holds its answers.

import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { startMonitor } from "../../src/monitor/index.js";
import { expectClose } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, HOUR, MINUTE, modelAt, T0 } from "../support/monitor.js";
import { ROOT, until } from "../support/processes.js";
import { startWebhook, toWebhook } from "../support/webhook.js";

const { subfolder } = scratch();
const FIXTURES = `${ROOT}test/fixtures/state/v1-full`;
const { models, calls, answers } = JSON.parse(readFileSync(`${FIXTURES}/expected.json`, "utf8"));

/** The clock is set to when the file was written, so that no feed has gone quiet. */
function folderWith(name) {
  clockAt(answers.unnamed1[""].lastHeard + 1000);
  const state = subfolder();
  copyFileSync(`${FIXTURES}/${name}`, join(state, "state.log"));
  return state;
}

async function expectOldAnswers(monitor) {
  expect((await call(`${monitor.url}/v1/models`)).body.map(({ name }) => name)).toEqual(Object.keys(answers));
  for (const [name, routes] of Object.entries(answers)) {
    const { get } = modelAt(monitor, name);
    expectClose(await get(), routes[""]);
    expectClose(await get("report"), routes.report);
    // A model that had no rules has the default ones now.
    if (routes.alerts.length > 0) expectClose(await get("alerts"), routes.alerts);
    else expect(new Set((await get("alerts")).map(({ status }) => status))).toEqual(new Set(["learning"]));
    // Which revision told of a late event depends on when the release's timer fired.
    expectClose(
      await get("windows"),
      routes.windows.map(({ late: _, ...window }) => window),
    );
  }
}

describe.each(["stopped.log", "killed.log"])("state version 1 in %s", (name) => {
  test("gives the release's answers, and again after a crash and after a stop", async () => {
    const state = folderWith(name);
    const { monitor, restart, notices } = await monitorWith(undefined, { state, config: { models } });
    expect(readFileSync(join(state, "state-version-1.log")).equals(readFileSync(`${FIXTURES}/${name}`))).toBe(true);
    await expectOldAnswers(monitor);
    for (const crash of [true, false]) {
      await restart({ crash });
      await expectOldAnswers(monitor);
    }
    expect(notices).toEqual([
      expect.stringContaining("upgraded to version 3"),
      expect.stringContaining("The setting webhook had"),
    ]);
  });

  test("makes its unsent calls, once", async () => {
    const { calls: heard, webhook } = await startWebhook();
    const config = { models, ...toWebhook(webhook) };
    const { monitor, restart } = await monitorWith(undefined, { state: folderWith(name), config });
    await until(() => heard.length >= calls.length);
    await expectOldAnswers(monitor);
    await restart();
    const healthy = Array.from({ length: 50 }, () => ({ label: "fraud", score: 1, time: T0 + 20 * MINUTE }));
    await modelAt(monitor, "fraud").post("events", [...healthy, { ...healthy[0], time: T0 + 30 * MINUTE }]);
    await until(() => heard.length > calls.length);
    expectClose(heard, [...calls, { id: calls.length + 1, status: "ok" }]);
  });

  test("keeps its unsent calls until a receiver is called webhook, if it cannot tell whose they are", async () => {
    const [risk, other] = [await startWebhook(), await startWebhook()];
    const receivers = [other, risk].map(({ webhook }) => ({ type: "webhook", url: webhook }));
    const { restart, notices } = await monitorWith(undefined, {
      state: folderWith(name),
      config: { models, receivers },
    });
    expect(notices.join()).toContain(
      `had ${calls.length} waiting alerts. To get them, add a receiver with "name": "webhook"`,
    );
    await restart({ config: { models, receivers: [receivers[0], { ...receivers[1], name: "webhook" }] } });
    await until(() => risk.calls.length >= calls.length);
    expectClose([risk.calls, other.calls], [calls, []]);
  });

  test("carries on: waiting records, matched ids, keys and replicas", async () => {
    const clock = clockAt(answers.unnamed1[""].lastHeard + 1000);
    const { monitor } = await monitorWith(undefined, { state: folderWith(name), config: { models } });
    const [fraud, animals, tags, fleet] = ["fraud", "animals", "tags", "fleet"].map((each) => modelAt(monitor, each));
    const before = answers.fraud.report.overall.confusion.tp;
    await fraud.post(
      "labels",
      ["w0", "w2", "w7"].map((id) => ({ id, label: "fraud" })),
    );
    await fraud.post("events", [{ id: "early0", score: 1, time: T0 + 7 * MINUTE }]);
    expect((await fraud.get("report")).overall.confusion.tp).toBe(before + 2 + 2 + 1);
    for (const key of ["key0", "key1"]) expect((await fraud.post("events", [], key)).status).toBe(409);
    const repeat = await fraud.post("events", [{ label: "fraud", score: 0.9, time: T0 + 3 * MINUTE }, {}], "key0");
    expect([repeat.body.accepted, (await fraud.get()).count]).toEqual([1, answers.fraud[""].count + 3]);
    await animals.post("labels", [{ id: 1, label: "猫" }]);
    await tags.post("labels", [{ id: "t0", label: ["c"] }]);
    expect([(await animals.get("report")).scoredCount, (await tags.get("report")).perClass.c.recall]).toEqual([15, 1]);

    const snapshot = new BinaryAccumulator().add({ label: 1, score: 1 }).toJSON();
    expect((await fleet.put("a", { run: "r", sequence: 0, snapshot })).body).toEqual({ counted: false });
    await fleet.put("a", { run: "r", sequence: 2, snapshot });
    expect((await fleet.get()).count).toBe(answers.fleet[""].count - 7 + 1);
    await fleet.put("b", { start: T0 + MINUTE, end: T0 + 2 * MINUTE, snapshot });
    const counts = async () => (await fleet.get("windows")).map(({ report }) => report.count);
    expect(await counts()).toEqual([8, 8, 7, 6, 1, 7, 5, 1]);
    clock.pass(3 * HOUR);
    expect(await counts()).toEqual([8, 8, 7, 6, 1, 7, 5, 1]);
  });

  test("answers a range from its panes, and says that one which needs its old reports is partial", async () => {
    const { monitor } = await monitorWith(undefined, { state: folderWith(name), config: { models } });
    const { ask } = modelAt(monitor, "fraud");
    expect(await ask("report", { from: T0 + 5 * MINUTE, "slice.country": "DE" })).toMatchObject({
      partial: null,
      body: { overall: { count: 30 } },
    });
    expect((await ask("report", { from: T0 })).partial).toContain("state version 1");
    expect((await ask("windows", { "slice.country": "DE" })).partial).toContain("state version 1");
  });
});

test("a backup of state version 2 opens whole, with a checkpoint and a journal in it", async () => {
  const { monitor } = await monitorWith(undefined, { state: folderWith("../v2-full.backup"), config: { models } });
  await modelAt(monitor, "unnamed1").post("labels", [{ id: "in the journal", label: 0 }]);
  expect((await modelAt(monitor, "unnamed1").get("report")).confusion).toMatchObject({ tp: 1, fp: 1 });
  for (const [name, { report }] of Object.entries(answers).slice(0, -1))
    expectClose(await modelAt(monitor, name).get("report"), report);
});

test("a migration that fails leaves the old file alone in its folder, and one that was cut short is done again", async () => {
  const state = folderWith("killed.log");
  const log = join(state, "state.log");
  const good = readFileSync(log, "utf8");
  const cases = [
    [good.replace('label\\":\\"fine', 'label\\":\\"fina'), models, /line \d+ is damaged/],
    [`${good.slice(0, -1)}x`, models, "does not end as it should"],
    [good.slice(0, 5000), models, "cut short"],
    ["", models, "cut short"],
    [good, { ...models, fraud: { positive: "fine" } }, 'positive is "fraud" in the state'],
  ];
  for (const [content, wanted, message] of cases) {
    writeFileSync(log, content);
    await expect(monitorWith(undefined, { state, config: { models: wanted } })).rejects.toThrow(message);
    expect([readdirSync(state), readFileSync(log, "utf8") === content]).toEqual([["state.log"], true]);
  }

  writeFileSync(log, `${good}0123456789abcdef {"type":"eve`);
  mkdirSync(join(state, "models", "99"), { recursive: true });
  writeFileSync(join(state, "importing"), "");
  await expectOldAnswers((await monitorWith(undefined, { state, config: { models } })).monitor);
  expect(existsSync(join(state, "models", "99"))).toBe(false);
});

test("the state.log that is left is no state by itself, and an old one does not overwrite the new state", async () => {
  const state = folderWith("stopped.log");
  await (await monitorWith(undefined, { state })).monitor.close();
  expect(readFileSync(join(state, "state.log"), "utf8")).toMatch(
    /^\w{16} {"format":"metricfold-monitor","version":3}\n$/,
  );
  const alone = subfolder();
  copyFileSync(join(state, "state.log"), join(alone, "state.log"));
  await expect(monitorWith(undefined, { state: alone })).rejects.toThrow("alone is not a backup");
  copyFileSync(`${FIXTURES}/stopped.log`, join(state, "state.log"));
  await expect(monitorWith(undefined, { state })).rejects.toThrow("does not belong with the models beside it");
});

test("a journal of state version 2 keeps what it acknowledged, though that would now be refused, and its receivers their alerts", async () => {
  // The release was sent 41 scores outside [0, 1] with no threshold, among 10,001 lines of junk, while two receivers were down.
  const state = subfolder();
  copyFileSync(`${ROOT}test/fixtures/state/v2-unchecked.backup`, join(state, "state.log"));
  await expect(startMonitor({ port: 0, state })).rejects.toThrow("no --config");
  const hooks = [await startWebhook(), await startWebhook()];
  const receivers = hooks.map(({ webhook }, k) => ({ type: "webhook", url: webhook, name: ["risk", undefined][k] }));
  const { get } = await monitorWith({ alerts: [{ metric: "recall", below: 0.9 }] }, { state, config: { receivers } });
  expect(await get()).toMatchObject({ count: 41, rejected: 10_001 });
  await until(() => hooks.every(({ calls }) => calls.length > 0));
  expect(hooks.map(({ calls }) => calls[0].id)).toEqual([1, 1]);
});
