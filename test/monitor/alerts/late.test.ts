// Rules with limits, on labels that come after their windows have left the list.

import fc from "fast-check";
import { expect, test } from "vitest";
import "../../support/check.js";
import { scratch } from "../../support/folder.js";
import { clockAt, monitorWith } from "../../support/in-process.js";
import { call, DAY, HOUR, MINUTE, positives } from "../../support/monitor.js";
import { until } from "../../support/processes.js";
import { startWebhook, toWebhook } from "../../support/webhook.js";

const { subfolder } = scratch();
const MIDNIGHT = Date.UTC(2025, 5, 10);
const RECALL = { name: "low", metric: "recall", below: 0.8 };

/** A model that predicts two positives a minute, and the labels that it has yet to be sent. */
async function running(model, start = MIDNIGHT) {
  const clock = clockAt(start);
  const { calls, webhook } = await startWebhook();
  const monitor = await monitorWith(model, { config: toWebhook(webhook), state: subfolder() });
  const labels = [];
  let time = start;
  const predict = async (hours, score) => {
    const events = Array.from({ length: 120 * hours }, (_, k) => ({
      id: `${time} ${k}`,
      score,
      time: time + 30_000 * k,
    }));
    time += hours * HOUR;
    clock.pass(hours * HOUR);
    labels.push(...events.map(({ id }) => ({ id, label: 1 })));
    await monitor.post("events", events);
    await monitor.get("alerts");
  };
  const label = (hours = 24) => monitor.post("labels", labels.splice(0, 120 * hours));
  const pages = async () => {
    await monitor.get("alerts");
    await until(async () =>
      (await call(`${monitor.monitor.url}/metrics`)).body.includes('waiting{receiver="webhook 1"} 0'),
    );
    return calls;
  };
  return { ...monitor, clock, predict, label, pages };
}

test("with the default windows, recall 0 on labels that come 6 hours late is a page, and its recovery is told", async () => {
  const { predict, label, pages, get, restart } = await running({ alerts: [RECALL] });
  await predict(7, 0.1);
  await label(1);
  expect(await pages()).toMatchObject([{ status: "firing", value: 0, start: MIDNIGHT, end: MIDNIGHT + HOUR }]);
  for (let k = 0; k < 8; k++) await predict(1, 0.9).then(() => label(1));
  expect((await pages()).map(({ status }) => status)).toEqual(["firing", "ok"]);
  expect(await get("incidents")).toMatchObject([{ rule: "low", key: "", start: MIDNIGHT, end: MIDNIGHT + 7 * HOUR }]);
  await restart();
  expect(await get("alerts")).toMatchObject([{ status: "ok", value: 1 }]);
});

test.each([false, true])(
  "a nightly dump pages once about a model that was broken from 09:00 to 15:00 (crash: %s)",
  async (crash) => {
    const { predict, label, pages, restart, post, get } = await running({ alerts: [RECALL] });
    for (const [hours, score] of [
      [9, 0.9],
      [6, 0.1],
      [9, 0.9],
    ])
      await predict(hours, score);
    await label();
    if (crash) await restart({ crash });
    const [start, end] = [MIDNIGHT + 9 * HOUR, MIDNIGHT + 15 * HOUR];
    const summary = expect.stringMatching(/is 0.000, .* from 2025-06-10 09:00 .* until 2025-06-10 15:00 UTC/);
    expect(await pages()).toMatchObject([
      { status: "firing", fired: [{ start, until: end, summary }] },
      { status: "ok", cleared: [{ value: 1 }] },
    ]);
    await post("events", positives(1, 0, start + HOUR));
    await restart();
    expect([(await pages()).length, await get("incidents")]).toMatchObject([2, [{ start, end, value: 0, limit: 0.8 }]]);
  },
);

test("a model that is always broken, with nightly labels, keeps firing", async () => {
  const { predict, label, pages, restart, get } = await running({ alerts: [RECALL] });
  await predict(24, 0.1);
  for (let night = 0; night < 3; night++) {
    await label();
    for (let k = 0; k < 4; k++) {
      await predict(6, 0.1);
      expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
    }
    await restart({ crash: night === 1 });
  }
  expect([await pages(), await get("incidents")]).toMatchObject([
    [{ status: "firing" }],
    [{ start: MIDNIGHT, end: null }],
  ]);
});

test("an undo of the labels that an old failure rests on ends it", async () => {
  const { predict, label, pages, post, get } = await running({ alerts: [RECALL] });
  await predict(7, 0.1);
  await label(1);
  await pages();
  await post("undo", { kind: "labels", receivedFrom: MIDNIGHT, receivedTo: MIDNIGHT + DAY });
  expect((await pages()).map(({ cleared }) => cleared.length)).toEqual([0, 1]);
  expect(await get("incidents")).toMatchObject([{ withdrawn: true }]);
});

test.each([true, false])(
  "after a backfill has failed on day -5, live labels that make day -20 fail page (healthy days between: %s)",
  async (between) => {
    const { post, pages } = await running({ ttl: "45d", window: { duration: "1d" }, alerts: [RECALL] });
    const old = Array.from({ length: 50 }, (_, id) => ({ id, score: 0.1, time: MIDNIGHT - 20 * DAY }));
    const healthy = between ? positives(50, 50, MIDNIGHT - 10 * DAY) : [];
    await post("events?backfill=true", [
      ...old,
      ...healthy,
      ...positives(50, 0, MIDNIGHT - 5 * DAY),
      ...positives(1, 1, MIDNIGHT - HOUR),
    ]);
    expect(await pages()).toEqual([]);
    await post(
      "labels",
      old.map(({ id }) => ({ id, label: 1 })),
    );
    expect((await pages())[0]).toMatchObject({ status: "firing", fired: [{ start: MIDNIGHT - 20 * DAY }] });
  },
);

test("under a default label and a ttl of 45 days, hourly precision is judged once it is settled", async () => {
  const alerts = [{ metric: "precision", below: 0.5 }];
  const { predict, pages, clock } = await running({ defaultLabel: 0, ttl: "45d", window: { duration: "1h" }, alerts });
  await predict(1, 0.9);
  for (let k = 0; k < 44; k++) await predict(24, 0.1);
  expect(await pages()).toEqual([]);
  clock.pass(DAY + MINUTE);
  expect(await pages()).toMatchObject([{ status: "firing", value: 0, start: MIDNIGHT, end: MIDNIGHT + HOUR }]);
});

test("an hour past the list counts as its 60 windows in a run of failures, and hours look back as windows do", async () => {
  const run = await running({ alerts: [{ ...RECALL, consecutive: 30 }] });
  await run.predict(7, 0.1).then(() => run.label(1));
  expect(await run.get("alerts")).toMatchObject([{ status: "firing", streak: 60 }]);

  const { post, get } = await monitorWith({
    window: { duration: "1h", history: 3, retain: 0 },
    alerts: [{ ...RECALL, lookback: 4 }],
  });
  const thin = [0, 1, 2, 3].flatMap((k) => [{ id: k, score: 0.1, time: MIDNIGHT - (24 - k) * HOUR }]);
  await post("events", [
    ...thin,
    ...[0, 1, 2, 3, 4].map((k) => ({ id: 9 + k, score: 0.1, time: MIDNIGHT + k * HOUR })),
  ]);
  const statuses = [];
  for (const id of [3, 2, 0, 1]) {
    await post("labels", [{ id, label: 1 }]);
    statuses.push((await get("alerts"))[0].status);
  }
  // Three spans share the rate, and 0.2³ is above 0.01 / 3 while 0.2⁴ is below it.
  expect(statuses).toEqual([...Array(3).fill("insufficient-data"), "firing"]);
});

test("a rule that is added pages for what fires, and not for what was over before it", async () => {
  const { post, pages, restart, get } = await running({ alerts: [] }, MIDNIGHT + HOUR);
  await post(
    "events",
    [0, 50, 0, 1].flatMap((found, k) => positives(k < 3 ? 50 : 1, found, MIDNIGHT + 2 * k * MINUTE)),
  );
  await restart({ settings: { alerts: [RECALL] } });
  await until(async () => (await get("incidents")).length === 2);
  expect((await pages())[0].fired).toMatchObject([{ start: MIDNIGHT + 4 * MINUTE }]);
  expect((await pages()).flatMap(({ fired }) => fired)).toHaveLength(1);
});

test("incidents, live and replayed, are the runs of bad minutes up to a good one, however short the list is", async () => {
  const minutes = fc.array(
    fc.record({ BR: fc.constantFrom("bad", "good", "none"), DE: fc.constantFrom("bad", "good", "good") }),
    { minLength: 1, maxLength: 14 },
  );
  const rule = { name: "low", metric: "slices.*.recall", below: 0.5 };
  const property = fc.asyncProperty(minutes, fc.integer({ min: 3, max: 20 }), async (plan, history) => {
    const { monitor, post, get } = await monitorWith({ by: "country", window: { history, retain: 0 }, alerts: [rule] });
    const expected = [];
    for (const [k, kinds] of plan.entries()) {
      const start = MIDNIGHT + k * MINUTE;
      const events = Object.entries(kinds).flatMap(([key, kind]) => {
        const open = expected.find((each) => each.key === key && each.end === null);
        if (kind === "bad" && !open) expected.push({ key, start, end: null, last: start });
        if (kind === "bad" && open) open.last = start;
        if (kind === "good" && open) open.end = open.last + MINUTE;
        return positives(kind === "none" ? 0 : 20, kind === "good" ? 20 : 0, start).map((event) => ({
          ...event,
          country: key,
        }));
      });
      await post("events", [...events, { id: k, score: 0.5, country: "DE", time: start + MINUTE + 6000 }]);
      await get("alerts");
    }
    const inOrder = expected
      .sort((a, b) => b.start - a.start || (a.key < b.key ? -1 : 1))
      .map(({ last: _, ...rest }) => rest);
    const live = await get("incidents");
    expect(live).toMatchObject(inOrder);
    expect((await post("alerts/replay", rule)).body).toEqual(live);
    await monitor.close();
  });
  await fc.assert(property, { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 3) });
});
