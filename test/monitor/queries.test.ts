import { describe, expect, test } from "vitest";
import { BinaryAccumulator, restore, SlicedAccumulator } from "../../src/index.js";
import { fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, HOUR, MINUTE, positives } from "../support/monitor.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 5, 10, 12);
const iso = (time) => new Date(time).toISOString();
const within = (some, fields) => some.map((event) => ({ ...event, ...fields }));
const snapshotOf = (some) => fill(new BinaryAccumulator(), some).toJSON();

test("a range and a slice narrow the report, the snapshot and the confusion alike", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ by: ["country", "channel"], ttl: "30d" });
  const tuesday = within(positives(10, 7, NOW - 7 * DAY), { country: "BR", channel: "web" });
  await post("events", [
    ...tuesday,
    ...within(positives(5, 5, NOW - 7 * DAY), { country: "DE", channel: "web" }),
    ...within(positives(3, 0, NOW), { country: "BR", channel: "app" }),
    { id: 1, score: 1, time: NOW - 7 * DAY, country: "BR" },
  ]);
  const query = { from: "2025-06-03", to: "2025-06-04T03:00+03:00", "slice.country": "BR" };
  const offline = fill(new SlicedAccumulator(() => new BinaryAccumulator(), { by: ["country", "channel"] }), tuesday);
  expect(await ask("report", query)).toEqual({
    status: 200,
    body: throughJson(offline.report()),
    range: null,
    partial: null,
    coverage: "predictions=11, labelled=10, waiting=1",
  });
  expect(restore((await ask("snapshot", query)).body).report()).toEqual(offline.report());
  expect((await ask("confusion", { ...query, threshold: 0.05 })).body).toMatchObject({ tp: 10, fn: 0 });
  expect((await ask("report", { by: "channel" })).body).toMatchObject({
    by: ["channel"],
    slices: { web: { count: 15 }, app: { count: 3 } },
  });
  expect((await ask("windows", query)).body).toMatchObject([
    { start: NOW - 7 * DAY, report: { overall: { count: 10 } } },
  ]);
});

test("once events have aged out, cells are as fine as the step for listed windows, then hourly, then daily from the origin, until keep", async () => {
  const clock = clockAt(NOW);
  const { post, ask, get } = await monitorWith({
    keep: "200d",
    ttl: "1s",
    keepEvents: "10s",
    window: { history: 2, retain: 0, origin: "2024-01-01T00:00-03:00" },
  });
  const ages = [300 * DAY, 100 * DAY, 10 * DAY, 3 * MINUTE, 2 * MINUTE, 0];
  await post(
    "events",
    ages.flatMap((age) => positives(1, 1, NOW - age)),
  );
  const around = (age) => ask("report", { from: NOW - age, to: NOW - age + 1 });
  expect(await around(100 * DAY)).toMatchObject({ body: { count: 1 }, partial: null, range: null });
  clock.pass(20_000);
  await post("events", [{ id: "newest", score: 0 }]);
  const spanOf = (start, length) => ({
    body: { count: 1 },
    partial: null,
    range: `${iso(start)}/${iso(start + length)}`,
  });
  expect(await around(2 * MINUTE)).toMatchObject(spanOf(NOW - 2 * MINUTE, MINUTE));
  expect(await around(10 * DAY)).toMatchObject(spanOf(NOW - 10 * DAY, HOUR));
  expect(await around(100 * DAY)).toMatchObject(spanOf(NOW - 100 * DAY - 9 * HOUR, DAY));
  expect(await around(300 * DAY)).toMatchObject({ body: { count: 0 }, partial: expect.stringContaining("keep") });
  expect((await ask("windows", { from: NOW - 11 * DAY })).partial).toContain("with step");
  await post("events", positives(1, 1, NOW - 300 * DAY));
  expect(await get()).toMatchObject({ count: 7, late: 1 });
});

test("a series has an item for every step, with or without events, and runs until now", async () => {
  clockAt(NOW);
  const { post, ask } = await monitorWith({ ttl: "2d" });
  await post("events", [...positives(4, 1, NOW - DAY), { id: 1, score: 0.1, time: NOW - DAY }]);
  expect((await ask("windows", { from: "2025-06-08", step: "1d" })).body).toMatchObject([
    { start: Date.UTC(2025, 5, 8), report: { count: 0 }, coverage: { predictions: 0 } },
    { report: { recall: 0.25 }, traffic: { count: 5 }, coverage: { predictions: 5, labelled: 4, waiting: 1 } },
    { start: Date.UTC(2025, 5, 10) },
  ]);
});

test("a slice that went to overflow is exact while its events are kept, and then partial", async () => {
  const clock = clockAt(NOW);
  const monitor = await monitorWith({ by: "country", maxSlices: 2 }, { state: subfolder() });
  await monitor.post(
    "events",
    ["US", "DE", "BR"].flatMap((country) => within(positives(2, 2, NOW), { country })),
  );
  for (const crash of [true, false]) {
    await monitor.restart({ crash });
    expect(await monitor.ask("report")).toMatchObject({
      partial: null,
      body: { overall: { count: 6 }, overflow: { count: 2 } },
    });
    expect(await monitor.ask("report", { "slice.country": "DE" })).toMatchObject({
      partial: null,
      body: { overall: { count: 2 } },
    });
    expect(await monitor.ask("report", { "slice.country": "BR" })).toMatchObject({
      partial: null,
      body: { overall: { count: 2 } },
    });
  }
  clock.pass(100 * DAY);
  await monitor.post("events", positives(1, 1));
  expect((await monitor.ask("report", { "slice.country": "BR" })).partial).toContain("overflow");
});

test("replicas' windows on the grid enter ranges, and running totals or other windows make them partial", async () => {
  const clock = clockAt(NOW);
  const { put, ask, get, post } = await monitorWith({ shards: { expect: ["a"] } });
  const range = { from: NOW - HOUR, to: NOW };
  await put("a", { snapshot: snapshotOf(positives(4, 4)) });
  expect(await ask("report", range)).toMatchObject({
    body: { count: 0 },
    partial: expect.stringContaining("running total"),
  });
  await put("a", { start: NOW - MINUTE, end: NOW, snapshot: snapshotOf(positives(4, 4)) });
  expect(await ask("report", range)).toMatchObject({ body: { count: 4 }, partial: null });
  await put("a", { start: NOW - 5 * MINUTE, end: NOW, snapshot: snapshotOf(positives(9, 9)) });
  for (const _ of ["while they may be replaced", "once they are final"]) {
    expect(await ask("report", range)).toMatchObject({ body: { count: 4 }, partial: expect.stringContaining("grid") });
    expect((await get("windows")).map(({ report, complete }) => [report.count, complete])).toEqual([
      [9, true],
      [4, true],
    ]);
    expect((await get("report")).count).toBe(4);
    clock.pass(3 * HOUR);
    await post("events", []);
  }
  expect((await put("a", { start: NOW - MINUTE, end: NOW, sequence: 1, snapshot: snapshotOf([]) })).status).toBe(410);
});

describe("parameters", () => {
  test.each([
    ["report?slice=BR", 'no parameter "slice"'],
    ["report?slices.country=BR", 'no parameter "slices.country"'],
    ["report?country=BR", 'no parameter "country"'],
    ["report?form=2025-01-01", 'no parameter "form"'],
    ["report?since=2025-01-01", 'no parameter "since"'],
    ["report?from=2025-01-01&colour=red", 'no parameter "colour"'],
    ["report?from=2025-01-01&step=1d", 'no parameter "step"'],
    ["report?_=123", 'no parameter "_"'],
    ["windows?confidence=0.9", 'no parameter "confidence"'],
    ["report?confidence=0.9&confidence=0.5", "given twice"],
    ["snapshot?by=country", 'no parameter "by"'],
    ["alerts?slice.country=BR", "takes none"],
    ["report?slice.region=EU", 'not sliced by "region". Its fields are "country"'],
    ["windows?by=region", 'not sliced by "region"'],
    ["report?slice.country=BR&slice.country=DE", "given twice"],
    ["report?from=yesterday", 'from "yesterday" is not'],
    ["report?from=20250304", "with dashes"],
    ["report?from=", 'from "" is not'],
    ["report?from=2025-02-01&to=2025-01-01", "from must be before to"],
    ["windows?step=1d", "step needs from"],
    ["windows?from=2025-01-01&step=0", 'step "0" is not a time'],
    ["windows?from=2020-01-01&to=2025-01-01&step=1m", "the limit is 10000"],
  ])("%s gets 400", async (route, message) => {
    const { url } = await monitorWith({ by: "country" });
    expect(await call(url(route))).toEqual({ status: 400, body: { error: expect.stringContaining(message) } });
  });

  test("an offset's plus sign may be bare, and a POST takes only its own parameters", async () => {
    const { url, post } = await monitorWith({});
    expect((await call(url("report?from=2025-01-01T00:00:00+03:00"))).status).toBe(200);
    const statuses = await Promise.all(
      ["backfill=true", "trace=1", "backfil=true", "backfill=yes"].map((query) => post(`events?${query}`, [])),
    );
    expect(statuses.map(({ status }) => status)).toEqual([200, 400, 400, 400]);
  });

  test("a series of too many cells is refused before any is read", async () => {
    clockAt(NOW);
    const monitor = await monitorWith({ by: "user", window: { duration: "1h" } }, { state: subfolder() });
    for (let hour = 0; hour < 510; hour += 30) {
      const times = Array.from({ length: 30_000 }, (_, i) => NOW - (hour + Math.floor(i / 1000)) * HOUR);
      await monitor.post(
        "events",
        times.map((time, i) => ({ label: 1, score: 1, time, user: i % 1000 })),
      );
    }
    await monitor.restart();
    expect((await monitor.ask("windows", { from: NOW - 600 * HOUR, step: "1h" })).body.error).toContain(
      "the limit is 500000",
    );
  });
});
