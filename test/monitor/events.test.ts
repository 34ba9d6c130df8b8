// What only the kept events can answer.

import { describe, expect, test } from "vitest";
import { BinaryAccumulator, PairedAccumulator, SlicedAccumulator } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, HOUR, MINUTE, positives } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 11, 10, 12);
const make = () => new BinaryAccumulator();
const payments = (count) =>
  events(count).map((event, k) => ({
    ...event,
    id: `p${k}`,
    time: NOW - (k % 50) * DAY - (k % 7) * HOUR,
    country: ["BR", "DE"][k % 2],
    merchant: `m${k % 9}`,
    amount: (k % 13) * 10,
  }));

test("GET /events lists the cases of a cell, newest first, in pages that lose and repeat none", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ by: "country", tags: ["merchant", "amount"] });
  const all = payments(3000);
  await post("events", all);
  const missed = all.filter(({ label, score, country }) => label === 1 && score < 0.5 && country === "DE");
  const listed = [];
  for (let after = {}; after; ) {
    const { body } = await ask("events", { cell: "fn", "slice.country": "DE", limit: 7, ...after });
    listed.push(...body.events);
    after = body.next && { after: body.next };
  }
  expect(listed.map(({ id }) => id).sort()).toEqual(missed.map(({ id }) => id).sort());
  expect(listed.map(({ time }) => time)).toEqual(missed.map(({ time }) => time).sort((a, b) => b - a));
  const received = expect.any(Number);
  expect((await ask("events", { id: missed[0].id })).body).toEqual({
    events: [{ ...missed[0], prediction: 0, received, labelReceived: received }],
    next: null,
  });
  expect((await ask("events")).body.events).toHaveLength(100);
  for (const wrong of [
    { cell: "xx" },
    { limit: 0 },
    { limit: 10_001 },
    { after: "1" },
    { label: "fraud" },
    { by: "country" },
    { "slice.email": "a" },
  ])
    expect((await ask("events", wrong)).status, JSON.stringify(wrong)).toBe(400);
});

test("GET /events of many classes goes by label and prediction, and marks a default label", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ task: "multiclass", defaultLabel: "ok" });
  await post("events", [
    { id: 1, label: "spam", scores: { ok: 0.8, spam: 0.2 } },
    { id: 2, prediction: "spam", time: NOW - 2 * DAY },
    { id: 3, prediction: "spam" },
  ]);
  const listed = async (filter) => (await ask("events", filter)).body.events;
  expect(await listed({ label: "spam", prediction: "ok" })).toMatchObject([{ id: "1", scores: { ok: 0.8 } }]);
  expect(await listed({ prediction: "spam" })).toMatchObject([
    { id: "3", label: null },
    { id: "2", label: "ok", isDefaultLabel: true },
  ]);
  expect((await ask("events", { cell: "fn" })).status).toBe(400);
});

test("a tag filters, groups and weighs, and a band slices a number", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ tags: "merchant", bands: { amount: [10, 100] } });
  const all = payments(2000);
  await post("events", all);
  const byMerchant = fill(
    new SlicedAccumulator(make, { by: "merchant" }),
    all.map((event) => ({ ...event, weight: event.amount })),
  );
  expectClose((await ask("report", { by: "merchant", weight: "amount" })).body, throughJson(byMerchant.report()), 1e-9);
  const counts = Object.entries((await ask("report", { "slice.merchant": "m1" })).body.slices).map(
    ([band, { count }]) => [band, count],
  );
  const within = (from, to) =>
    all.filter(({ merchant, amount }) => merchant === "m1" && amount >= from && amount < to).length;
  expect(Object.fromEntries(counts)).toEqual({
    "..10": within(0, 10),
    "10..100": within(10, 100),
    "100..": within(100, 999),
  });
  const { body } = await post("events", [
    { label: 1, score: 1 },
    { label: 1, score: 1, amount: "much" },
  ]);
  expect(body.errors).toEqual([{ index: 1, message: expect.stringContaining('amount "much"') }]);
  expect((await ask("report", { weight: "amount" })).partial).toContain("unweighted");
});

test("a link to a 20-second incident gives the same figure after its windows have left the list", async () => {
  const clock = clockAt(NOW);
  const { post, ask, get } = await monitorWith({ window: { duration: "10s", history: 3, retain: 0 } });
  const incident = { from: NOW - MINUTE, to: NOW - MINUTE + 20_000 };
  await post("events", [...positives(1000, 122, incident.from + 5000), ...positives(1000, 940, incident.to)]);
  for (let k = 0; k < 5; k++, clock.pass(HOUR)) await post("events", positives(1, 1));
  expect((await get("windows"))[0].start).toBeGreaterThan(incident.to);
  expect(await ask("report", incident)).toMatchObject({ range: null, body: { recall: 0.122 } });
  expect((await ask("view/panels", incident)).body.figures.recall.value).toBe(0.122);
});

test("a slice that went to overflow has all its events", async () => {
  const { post, ask } = await monitorWith({ by: "merchant", maxSlices: 5 });
  const others = positives(10, 10).map((event, k) => ({ ...event, merchant: `other${k}` }));
  await post("events", [...others, ...positives(555, 5).map((event) => ({ ...event, merchant: "m1" }))]);
  expect(await ask("report", { "slice.merchant": "m1" })).toMatchObject({
    partial: null,
    body: { slices: { m1: { count: 555, partial: false } } },
  });
});

describe("a challenger", () => {
  test("is compared by slice and by tag", async () => {
    clockAt(NOW);
    const { post, ask } = await monitorWith({ by: "country", tags: "merchant" });
    const all = payments(1500).map((event) => ({ ...event, challengers: { next: { score: event.score ** 2 } } }));
    await post("events", all);
    const pairs = all
      .filter(({ country }) => country === "DE")
      .map(({ id, label, merchant, score, challengers }) => ({
        id,
        label,
        merchant,
        baseline: { score },
        candidate: challengers.next,
      }));
    const offline = fill(new SlicedAccumulator(() => new PairedAccumulator(make), { by: "merchant" }), pairs);
    expectClose(
      (await ask("compare", { with: "next", by: "merchant", "slice.country": "DE" })).body,
      throughJson(offline.report()),
      1e-9,
    );
  });

  test("or an event may have its own threshold, and any other key is refused", async () => {
    const { post, get } = await monitorWith({});
    const challengers = { next: { score: 0.3, threshold: 0.2 }, typo: { score: 0.3, treshold: 0.2 } };
    const { body } = await post("events", [
      { label: 1, score: 0.9, challengers },
      { label: 1, score: 7, threshold: 8 },
    ]);
    expect(body.warnings).toEqual([
      { index: 0, message: expect.stringMatching(/"typo": the key "treshold" is not one of/) },
    ]);
    expect([
      (await get("compare?with=next")).candidate.recall,
      (await get("report")).recall,
      (await get()).challengers,
    ]).toEqual([1, 0.5, ["next"]]);
  });
});

test("November in Berlin has 30 days, whatever the model's own windows are", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ window: { duration: "1d", origin: "2025-06-01T00:00+02:00" } });
  await post("events", Array.from({ length: 60 * 24 }, (_, k) => positives(1, 1, NOW - k * HOUR)).flat());
  const november = { from: "2025-11-01", to: "2025-12-01", tz: "Europe/Berlin" };
  expect(await ask("report", november)).toMatchObject({ range: null, body: { count: 30 * 24 } });
  const counts = async (parameters) =>
    (await ask("windows", { ...november, ...parameters })).body.map(({ report }) => report.count);
  expect(await counts({ step: "1d" })).toEqual(Array(30).fill(24));
  expect(await counts({ step: "1d", from: "2025-10-25", to: "2025-10-28" })).toEqual([24, 25, 24]);
  expect(await counts({ step: "1w" })).toEqual([48, 168, 168, 168, 168]);
  expect(await counts({ step: "1mo", from: "2025-10-31" })).toEqual([24, 720]);
  expect((await ask("report", { tz: "Berlin" })).status).toBe(400);
});

test("a model's timeZone cuts its windows, is a query's default, and is what a rule looks back by", async () => {
  clockAt(Date.UTC(2025, 9, 28, 12));
  const alerts = [{ metric: "recall", below: 0.9, lookback: 2 }];
  const { post, get, ask } = await monitorWith({ timeZone: "Europe/Berlin", window: { duration: "1d" }, alerts });
  const midnights = ["2025-10-24T22:00Z", "2025-10-25T22:00Z", "2025-10-26T23:00Z"].map(Date.parse);
  await post("events", [...positives(2, 1, midnights[0]), ...positives(2, 0, midnights[2] - 1), { id: 1, score: 0 }]);
  expect((await get("windows")).slice(0, 2)).toMatchObject(
    [0, 1].map((k) => ({ start: midnights[k], end: midnights[k + 1] })),
  );
  expect((await ask("report", { from: "2025-10-26", to: "2025-10-27" })).body.count).toBe(2);
  expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0.25 }]);
});

test("a query that would read more events than maxQueryEvents is refused, and cells still answer", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ tags: "merchant", maxQueryEvents: 500 });
  await post("events", payments(2000));
  const refusal = { status: 400, body: { error: expect.stringContaining("maxQueryEvents, 500") } };
  const series = { "slice.merchant": "m1", from: NOW - 60 * DAY, step: "1d" };
  expect([
    await ask("report", { by: "merchant" }),
    await ask("windows", series),
    await ask("events", { "slice.merchant": "none" }),
  ]).toMatchObject(Array(3).fill(refusal));
  expect([
    (await ask("report")).body.count,
    (await ask("report", { by: "merchant", from: NOW - 3 * DAY })).status,
  ]).toEqual([2000, 200]);
});

test("while too much is being rebuilt a query gets 503, and never the figures from before", async () => {
  clockAt(NOW);
  const { monitor, url, post, get } = await monitorWith({ maxQueryEvents: 100 }, { state: subfolder() });
  const all = payments(2000);
  await post("events", all);
  // The monitor's timer is what starts a rebuild.
  const { startTasks } = monitor.registry;
  monitor.registry.startTasks = () => {};
  await post(
    "labels?replace=true",
    all.map(({ id }) => ({ id, label: 1 })),
  );
  const response = await fetch(url("report"));
  expect([response.status, response.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(await get()).toMatchObject({
    count: null,
    traffic: { count: 2000 },
    rebuilding: { done: 0, total: expect.any(Number) },
  });
  const metrics = (await call(`${monitor.url}/metrics`)).body;
  expect([/stale_spans.* [1-9]/.test(metrics), /recall_ratio.*"total"|unreadable/.test(metrics)]).toEqual([
    true,
    false,
  ]);
  expect((await get("view")).notices.map(({ title }) => title)).toContain("Figures are being rebuilt.");
  monitor.registry.startTasks = startTasks;
  await until(async () => (await get()).rebuilding === null);
  expect((await get("report")).confusion).toMatchObject({ fp: 0, tn: 0 });
});

test("a span whose events have aged out says so, where it cannot answer exactly", async () => {
  const clock = clockAt(NOW);
  const { post, ask } = await monitorWith({ tags: "merchant" });
  await post("events", payments(100));
  clock.pass(100 * DAY);
  await post("events", [{ label: 1, score: 1, merchant: "m1" }]);
  const refused = await ask("report", { "slice.merchant": "m1" });
  expect(refused).toMatchObject({ status: 400, body: { error: expect.stringContaining("aged out") } });
  const [, from] = /from=(\S+)/.exec(refused.body.error);
  expect((await ask("report", { "slice.merchant": "m1", from })).body.count).toBe(1);
  expect(await ask("events")).toMatchObject({
    partial: expect.stringContaining("no-events"),
    body: { events: [{ label: 1 }] },
  });
  expect((await ask("report")).body.count).toBe(101);
});

test("a report as HTML or Markdown names the model, range, slices and coverage, and keeps text as text", async () => {
  clockAt(NOW);
  const { post, url } = await monitorWith({ by: "country", tags: "merchant", timeZone: "Europe/Berlin" });
  await post(
    "events",
    [...positives(4, 3), { id: 1, score: 1 }].map((event) => ({ ...event, country: "DE", merchant: "<b>*x*" })),
  );
  const query = new URLSearchParams({ from: "2025-12-01", "slice.merchant": "<b>*x*" });
  for (const format of ["html", "markdown"]) {
    const response = await fetch(url(`report?${query}&format=${format}`));
    const text = await response.text();
    expect([response.headers.get("content-type"), response.headers.get("metricfold-coverage")]).toEqual([
      `text/${format}; charset=utf-8`,
      "predictions=5, labelled=4, waiting=1",
    ]);
    for (const part of [
      "Events from 2025-12-01 up to 2025-12-10 13:01, Europe/Berlin.",
      "5 predictions: 4 labelled, and 1 waiting",
      "0.75",
      format === "html" ? "&#60;b&#62;*x*" : '`merchant = "<b>*x*"`',
    ])
      expect(text).toContain(part);
  }
});
