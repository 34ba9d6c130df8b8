import { describe, expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { fill } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, HOUR, MINUTE, positives } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { startWebhook, toWebhook } from "../support/webhook.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 5, 10, 12);
const predictions = (prefix, count, score, time) =>
  Array.from({ length: count }, (_, i) => ({ id: `${prefix}${i}`, score, time }));
const labelled = (some, label) => some.map(({ id }) => ({ id, label }));

test("labels that come days late count in their daily windows", async () => {
  const clock = clockAt(NOW);
  const { post, get } = await monitorWith({ ttl: "45d", window: { duration: "1d" } }, { state: subfolder() });
  for (let day = 0; day < 40; day++) {
    await post("events", predictions(`${day}-`, 3, 0.9));
    clock.pass(DAY);
  }
  for (let day = 0; day < 40; day++) await post("labels", labelled(predictions(`${day}-`, 2), 1));
  expect((await get("windows")).map(({ report, coverage }) => [report.count, coverage.waiting])).toEqual(
    new Array(40).fill([2, 1]),
  );
  expect(await get()).toMatchObject({ count: 80, late: 0 });
});

test("a prediction settles by its own time, and its label counts however long the monitor was down", async () => {
  const clock = clockAt(NOW);
  const { post, get, restart } = await monitorWith({ ttl: "2d" }, { state: subfolder() });
  await post("events", predictions("p", 2, 0.9));
  clock.pass(DAY);
  expect((await get()).coverage).toMatchObject({ waiting: { predictions: 2 }, unmatched: { predictions: 0 } });
  await restart({ between: () => clock.pass(300 * DAY) });
  await post("events", predictions("new", 1, 0.9));
  await post("labels", [{ id: "p0", label: 1 }]);
  expect(await get()).toMatchObject({
    count: 1,
    coverage: { waiting: { predictions: 1 }, unmatched: { predictions: 1 } },
  });
});

test("a second label is a repeat if it means the same, and is rejected with the reason if it does not", async () => {
  const { post, get } = await monitorWith({});
  await post("events", [{ id: "matched", score: 0.9 }]);
  for (const id of ["matched", "waiting"]) {
    const { body } = await post(
      "labels",
      [0, "0", false, 1].map((label) => ({ id, label })),
    );
    expect(body).toEqual({
      accepted: 3,
      rejected: 1,
      errors: [
        { index: 3, message: `label 1 cannot count: id "${id}" already has 0. To correct it, post with replace=true.` },
      ],
    });
  }
  expect(await get()).toMatchObject({ count: 1, rejected: 2, coverage: { duplicates: 4 } });
});

test("a label's weight is used, whichever comes first, and refused if the prediction has another", async () => {
  const { post, get } = await monitorWith({});
  await post("labels", [{ id: 1, label: 1, weight: 5 }]);
  await post(
    "events",
    [1, 2, 3].map((id) => ({ id, score: 0.9, weight: id === 3 ? 2 : undefined })),
  );
  const weights = [
    [2, 10],
    [3, 7],
    [3, 2],
    [4, -1],
  ].map(([id, weight]) => ({ id, label: 1, weight }));
  expect((await post("labels", weights)).body.errors).toEqual([
    { index: 1, message: "weight 7 of the label is not that of its prediction, 2." },
    { index: 3, message: expect.stringContaining("weight -1") },
  ]);
  expect((await get("report")).confusion.tp).toBe(17);
});

test("ids resent after maxPending others have matched count once", async () => {
  const { post, get } = await monitorWith({ maxPending: 5 });
  for (const prefix of ["a", "b", "c", "a"]) {
    await post("events", predictions(prefix, 5, 0.9));
    await post("labels", labelled(predictions(prefix, 5), 1));
  }
  expect(await get()).toMatchObject({ count: 15, traffic: { count: 15 }, coverage: { duplicates: 10 } });
});

test("any text is an id of its own", async () => {
  const { post, get, restart } = await monitorWith({}, { state: subfolder() });
  const some = ["#root", "#0000000000001", '"a"', "a", "\ud800", "\ud801", "\ufffd", '[0,"events k"]', "中"].map(
    (id) => ({ id, score: 1 }),
  );
  await post("events", some, "k");
  await restart();
  await post("labels", labelled(some, 1));
  expect(await get()).toMatchObject({ count: some.length, coverage: { duplicates: 0 } });
});

test("with requireId false, an event with neither id nor label counts as traffic and never waits", async () => {
  const { post, get } = await monitorWith({ requireId: false });
  expect(
    (await post("events", [{ score: 0.9 }, { score: 0.1, id: null }, { score: 0.1, id: 1 }, {}])).body,
  ).toMatchObject({ accepted: 3 });
  expect(await get("windows")).toMatchObject([
    { traffic: { count: 3 }, coverage: { predictions: 3, labelled: 0, waiting: 1 } },
  ]);
});

describe("defaultLabel", () => {
  const MODEL = {
    ttl: "45d",
    defaultLabel: 0,
    window: { duration: "1d" },
    alerts: [
      { name: "recall", metric: "recall", below: 0.8 },
      { name: "precision", metric: "precision", below: 0.8 },
    ],
  };

  test("a window is judged on recall alone until its predictions have had their ttl, from their own time", async () => {
    const clock = clockAt(NOW);
    const { monitor, post, get, restart } = await monitorWith(MODEL, { state: subfolder() });
    const [found, missed, falseAlarms] = [0.9, 0.1, 0.9].map((score, k) =>
      predictions(`${k}-`, 30, score, NOW - 40 * DAY),
    );
    await post("events", [...found, ...missed, ...falseAlarms, ...predictions("now", 1, 0.1, NOW)]);
    await post("labels", labelled([...found, ...missed], 1));
    clock.pass(4 * DAY);
    await restart();
    expect((await get("windows"))[0]).toMatchObject({
      settled: false,
      report: { precision: null, recall: 0.5 },
      coverage: { waiting: 30 },
    });
    expect(await get("alerts")).toMatchObject([{ status: "firing" }, { status: "insufficient-data" }]);
    expect((await get("view/panels")).cautions[0]).toContain("still to come");
    expect((await call(`${monitor.url}/metrics`)).body).not.toContain('precision_ratio{model="m",scope="window"}');

    clock.pass(DAY + HOUR);
    expect((await get("windows"))[0]).toMatchObject({ settled: true, report: { precision: 0.5, count: 90 } });
    expect(await get("alerts")).toMatchObject([{ status: "firing" }, { status: "firing" }]);
    await post("labels", labelled(falseAlarms.slice(0, 15), 1));
    expect((await get("windows"))[0]).toMatchObject({ settled: true, report: { precision: 0.75, count: 90 } });
  });

  test("an old prediction takes a label that came first, and otherwise the default at once", async () => {
    clockAt(NOW);
    const { post, get } = await monitorWith(MODEL);
    await post("labels", [{ id: "p0", label: 1 }]);
    await post("events", predictions("p", 3, 0.9, NOW - 50 * DAY));
    expect((await get("report")).confusion).toMatchObject({ tp: 1, fp: 2 });
  });

  test("the defaults that a clock which is a year fast has given are taken back, and nothing has aged out", async () => {
    const clock = clockAt(NOW);
    const { post, get } = await monitorWith(MODEL);
    await post("events", predictions("before", 1, 0.9, NOW));
    clock.jump(365 * DAY);
    await post("events", predictions("during", 1, 0.9, NOW));
    expect((await get()).count).toBe(2);
    clock.jump(-365 * DAY);
    await post("labels", [{ id: "before0", label: 1 }]);
    expect(await get()).toMatchObject({ count: 1, rejected: 0, coverage: { waiting: { predictions: 1 } } });
  });

  test("one that does not suit the model is refused in the config", async () => {
    await expect(monitorWith({ defaultLabel: "fine" })).rejects.toThrow(
      'models.m: defaultLabel does not suit the model: label "fine"',
    );
  });
});

test("a changed threshold keeps the decisions that were made: in cells, waiting predictions and replicas", async () => {
  clockAt(NOW);
  const { post, put, get, ask, restart } = await monitorWith({ maxBins: 4 }, { state: subfolder() });
  const event = { label: 1, score: 0.6, time: NOW - HOUR };
  const replica = (threshold, sequence) => ({
    sequence,
    snapshot: fill(new BinaryAccumulator({ threshold, maxBins: 4 }), [event]).toJSON(),
  });
  await post("events", [...new Array(20).fill(event), { ...event, id: 1, label: undefined }]);
  await put("old", replica(0.5, 1));
  await restart({ crash: true, settings: { maxBins: 4, threshold: 0.8 } });
  await post("labels", [{ id: 1, label: 1 }]);
  await post("events", [event]);
  const statuses = [
    await put("old", replica(0.5, 2)),
    await put("new", replica(0.8, 1)),
    await put("other", replica(0.7, 1)),
  ];
  expect(statuses.map(({ status }) => status)).toEqual([200, 200, 409]);
  expect((await get("report")).confusion).toMatchObject({ tp: 22, fn: 2 });
  expect((await ask("report", { from: NOW - DAY })).body.confusion).toMatchObject({ tp: 21, fn: 1 });
});

test("a backfill pages nobody, and a live failure after it does", async () => {
  const clock = clockAt(NOW);
  const { calls, webhook } = await startWebhook();
  const config = toWebhook(webhook);
  const { monitor, post, get, restart } = await monitorWith(
    { alerts: [{ name: "low", metric: "recall", below: 0.8 }] },
    { config, state: subfolder() },
  );
  for (const [age, found] of [
    [9, 0],
    [8, 50],
    [7, 0],
    [6, 0],
  ]) {
    await post("events?backfill=true", positives(50, found, NOW - age * MINUTE));
    await get("alerts");
  }
  await post("events", positives(50, 0, NOW));
  await restart({ crash: true });
  expect(await get("alerts")).toMatchObject([{ status: "firing", backfilled: true, start: NOW - 6 * MINUTE }]);
  expect((await call(`${monitor.url}/metrics`)).body).toContain('metricfold_alert_firing{model="m",alert="low"} 0\n');

  clock.pass(2 * MINUTE);
  await until(() => calls.length > 0);
  expect(calls).toMatchObject([{ id: 1, status: "firing", start: NOW }]);
});
