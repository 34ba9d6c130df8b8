// What the page is sent. test/system/dashboard has the page itself.

import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { closing, DAY, HOUR, MINUTE, minute, positives, T0, within } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

const { subfolder } = scratch();
const total = (items, field) => items.reduce((sum, item) => sum + item[field], 0);

test("in any range and slice, the cards, the points, the threshold's bins and the slices are of the same events", async () => {
  clockAt(T0);
  const random = seeded(3);
  const all = events(4000)
    .map((event) => ({
      ...event,
      country: random() < 0.5 ? "DE" : "US",
      time: Math.floor(T0 - 120 * DAY * random() ** 8),
    }))
    .sort((a, b) => a.time - b.time);
  const { post, ask } = await monitorWith({ by: "country" });
  await post("events", all);
  const ago = fc.double({ min: 0, max: 1, noNaN: true }).map((share) => Math.floor(T0 - 130 * DAY * share ** 6));
  const range = fc.oneof(
    fc.constantFrom({}, ...["1h", "24h", "7d", "90d", "all"].map((last) => ({ last }))),
    fc.tuple(ago, ago).map(([a, b]) => ({ from: Math.min(a, b), to: Math.max(a, b) + 1 })),
    ago.map((from) => ({ from })),
    ago.map((to) => ({ to })),
  );
  await fc.assert(
    fc.asyncProperty(range, fc.constantFrom({}, { "slice.country": "DE" }), async (when, where) => {
      const view = (await ask("view/panels", { ...when, ...where })).body;
      const between = (from, to) =>
        all.filter((e) => e.time >= from && e.time < to && e.country === (where["slice.country"] ?? e.country));
      const own = between(view.range.from, view.range.to);
      const found = own.filter(({ label, score }) => label && score >= 0.5).length;
      expect(view.range.from).toBeLessThanOrEqual(when.from ?? Infinity);
      expect(view.figures.recall.value ?? NaN).toBe(found / total(own, "label"));
      expect(view.scored?.decisions.tp ?? 0).toBe(found);
      expect(total((await ask("view/slices", { ...when, ...where })).body.slices, "count")).toBe(own.length);
      const { points, from, to } = view.series;
      expect(points.length).toBeLessThanOrEqual(242);
      expect(points.map(({ labelled }) => labelled)).toEqual(
        points.map(({ start, end }) => between(start, end).length),
      );
      expect(total(points, "labelled")).toBe(between(from, to).length);
    }),
    { numRuns: 80 },
  );
});

test("a tiny slice does not lead, a loss is ranked the other way, and an estimate needs no labels", async () => {
  const reference = { from: minute(0), to: minute(1) };
  const { post, ask } = await monitorWith({ by: "country", reference });
  const healthy = events(4000).map((event, i) => ({ ...event, country: i % 2 ? "DE" : "US", time: minute(0) }));
  const timid = healthy.map(({ score, country }, id) => ({
    id,
    country,
    score: country === "US" ? score / 1.7 : score,
    time: minute(1),
  }));
  const late = [
    ...within("VA", positives(1, 0)),
    ...within("DE", positives(100, 50)),
    ...within("US", positives(100, 99)),
  ];
  await post("events", [...healthy, ...timid, ...late.map((event) => ({ ...event, time: minute(2) }))]);
  const order = async (k, metric) =>
    (await ask("view/slices", { from: minute(k), to: minute(k + 1), metric })).body.slices.map(({ name }) => name);
  expect(await order(2, "recall")).toEqual(["DE", "VA", "US"]);
  expect(await order(2, "logLoss")).toEqual(["VA", "DE", "US"]);
  for (const metric of ["estimated.recall", "drift.distance", "predicted.positive"])
    expect(await order(1, metric)).toEqual(["US", "DE"]);
});

test("sliding windows are drawn by their last step, and an alert says since when it has failed", async () => {
  const alerts = [{ metric: "recall", below: 0.5 }];
  const { post, get } = await monitorWith({ window: { duration: "3m", step: "1m" }, alerts });
  await post("events", [
    ...[0, 1, 2, 3, 4, 5, 6].flatMap((k) => positives(100, k < 3 ? 90 : 0, minute(k))),
    closing(7),
  ]);
  const { points } = (await get("view/panels")).series;
  expect(points.map(({ slot, end }) => [slot, end])).toEqual(
    [0, 1, 2, 3, 4, 5, 6, 7].map((k) => [minute(k), minute(k + 1)]),
  );
  expect((await get("view")).alarms).toMatchObject([
    { claim: "recall is 0.000, below its limit of 0.5", onset: minute(2) },
  ]);
});

test("a replica's running total shows unasked, and a range says that it lacks it", async () => {
  const { put, get, ask } = await monitorWith({});
  await put("a", {
    sequence: 1,
    snapshot: new BinaryAccumulator().addBatch({ label: [1, 1], score: [0.9, 0.1] }).toJSON(),
  });
  expect((await get("view/panels")).figures.recall.value).toBe(0.5);
  expect((await ask("view/panels", { last: "1h" })).body.cautions).toEqual([
    "This view is partial: a replica's running total has no times.",
  ]);
});

test("the latest reasons for rejected records outlast a crash, and matter for a day", async () => {
  const clock = clockAt(T0);
  const { post, get, restart } = await monitorWith({ quietAfter: 2 * DAY }, { state: subfolder() });
  await post("events", [
    { label: "a", score: 1 },
    { label: 1, score: 1 },
    { label: "b", score: 1 },
    { label: 1, score: "x" },
  ]);
  await restart({ crash: true });
  await restart();
  expect((await get()).rejections).toMatchObject([
    { type: "events", field: "score", count: 1 },
    { field: "label", count: 2, message: expect.stringContaining('"b"') },
  ]);
  expect((await get("view")).notices).toMatchObject([{ title: "Records are being rejected." }]);
  clock.pass(24 * HOUR + MINUTE);
  expect((await get("view")).notices).toEqual([]);
});

test("a range that has aged says that it was widened, and is compared only with time before it", async () => {
  const hour = T0 - (T0 % HOUR);
  const clock = clockAt(hour + 3 * HOUR);
  const { post, ask } = await monitorWith({
    ttl: "1h",
    keepEvents: "2h",
    keep: "400d",
    window: { history: 5, retain: 0 },
  });
  await post("events", Array.from({ length: 180 }, (_, k) => positives(10, k < 60 ? 9 : 2, hour + k * MINUTE)).flat());
  const range = { from: hour + 70 * MINUTE, to: hour + 80 * MINUTE };
  const fresh = (await ask("view/panels", range)).body;
  expect([fresh.range, fresh.widenedFrom, fresh.before.recall.value]).toEqual([range, undefined, 0.2]);

  clock.pass(20 * DAY);
  // The first moves the model's time on, and the second finds the old events due.
  for (const event of positives(2, 2)) await post("events", [event]);
  const aged = (await ask("view/panels", range)).body;
  expect(aged).toMatchObject({ widenedFrom: range, range: { from: hour + HOUR, to: hour + 2 * HOUR } });
  expect([aged.figures.recall.value, aged.before.recall.value]).toEqual([0.2, 0.9]);
});

test("the last hour is about an hour, also in a model whose windows are hours", async () => {
  clockAt(T0);
  const { post, ask } = await monitorWith({ window: { duration: "1h" } });
  await post("events", Array.from({ length: 3000 }, (_, k) => positives(1, 1, T0 - (3000 - k) * MINUTE)).flat());
  const { range, series } = (await ask("view/panels", { last: "1h" })).body;
  for (const { from, to } of [range, series]) expect((to - from) / HOUR).toBeCloseTo(1, 0.5);
  expect(series.each).toBe("5 min");
});

test("with labels two hours late and windows of a minute, the page opens where there are figures", async () => {
  clockAt(minute(300));
  const { post, ask } = await monitorWith({ ttl: "1d" });
  const ids = Array.from({ length: 300 }, (_, id) => id);
  await post(
    "events",
    ids.map((id) => ({ id, score: 0.9, time: minute(id) })),
  );
  await post(
    "labels",
    ids.slice(0, 180).map((id) => ({ id, label: 1 })),
  );
  const { figures, cautions, range } = (await ask("view/panels")).body;
  expect([figures.recall.value, range.to >= minute(299), cautions[0]]).toEqual([
    1,
    true,
    expect.stringContaining("goes back"),
  ]);
});

test("while an undo holds the model, the page is told so at once, and afterwards what was undone", async () => {
  const { post, ask } = await monitorWith({});
  const ids = Array.from({ length: 60_000 }, (_, id) => id);
  await post(
    "events",
    ids.map((id) => ({ id, score: 0.9 })),
  );
  await post(
    "labels",
    ids.map((id) => ({ id, label: 1 })),
  );
  const undone = post("undo", { kind: "labels", ids });
  const { body } = await until(async () => {
    const answer = await ask("view");
    return answer.status === 503 && answer;
  });
  expect(body.error).toMatch(/^Some labels are being undone/);
  await undone;
  expect((await ask("view")).body.notices.at(-1).text).toMatch(/^60000 labels were undone/);
});

test("a view is told at once of an undo that still waits for the model, and is answered after it", async () => {
  const { post, ask, monitor } = await monitorWith({});
  await post("events", [{ id: "a", score: 0.9, label: 1 }]);
  const runner = monitor.registry.model("m");
  let release;
  const reading = runner.read(() => new Promise((resolve) => (release = resolve)));
  const undone = runner.undo({ type: "undo", kind: "events", ids: ["a"] }, false);
  const { status, body } = await Promise.race([ask("view/panels"), setTimeout(5000, {})]);
  await until(() => release !== undefined);
  release();
  expect([status, body?.error]).toEqual([503, expect.stringMatching(/^Some events are being undone/)]);
  expect((await Promise.all([undone, reading]))[0].undone).toBe(1);
  expect((await ask("view/panels")).status).toBe(200);
});

test.each([
  ["javascript:alert({id})", "must be an http or https URL"],
  ["https://{id}.example.com/", "after its host"],
  ["https://example.com/{shop}", 'has "{shop}"'],
])("the eventUrl %s is refused", async (eventUrl, reason) => {
  await expect(monitorWith({ eventUrl })).rejects.toThrow(reason);
});
