// A config that changes under a model which has counted.

import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, MultilabelAccumulator } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { DAY, HOUR, positives } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { startWebhook, toWebhook } from "../support/webhook.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 5, 10, 12);
const countsOf = ({ slices }) => Object.fromEntries(Object.entries(slices).map(([name, { count }]) => [name, count]));

test("a new slice field has a past if it was a tag, and is empty before that if it was not", async () => {
  clockAt(NOW);
  const { post, ask, get, restart, notices } = await monitorWith({ tags: "card" }, { state: subfolder() });
  const event = { label: 1, score: 1, card: "gold", country: "BR" };
  await post("events", [event, { ...event, id: 1, label: undefined }]);
  await restart({ crash: true, settings: { by: ["card", "country"] } });
  await post("events", [event]);
  await post("labels", [{ id: 1, label: 1 }]);
  await until(async () => (await get()).rebuilding === null);
  expect(countsOf((await ask("report")).body)).toEqual({ '["gold",""]': 2, '["gold","BR"]': 1 });
  expect(notices).toEqual([expect.stringContaining("a change to by, which rebuilds the cells of 2 kept events")]);
});

test("new windows are listed over the kept events, and an alert that fires is neither ended nor sent again", async () => {
  const clock = clockAt(NOW);
  const { calls, webhook } = await startWebhook();
  const model = { window: { duration: "1h" }, alerts: [{ metric: "recall", below: 0.8 }] };
  const { post, get, restart } = await monitorWith(model, { state: subfolder(), config: toWebhook(webhook) });
  await post(
    "events",
    [49, 26, 25, 0].flatMap((hours) => positives(50, 0, NOW - hours * HOUR)),
  );
  await until(() => calls.length > 0);
  await restart({ settings: { ...model, window: { duration: "1d" } } });
  clock.pass(HOUR);
  expect((await get("windows")).map(({ start, report, partial }) => [start, report.count, partial])).toEqual([
    [Date.UTC(2025, 5, 8), 50, false],
    [Date.UTC(2025, 5, 9), 100, false],
    [Date.UTC(2025, 5, 10), 50, true],
  ]);
  await restart({ settings: { ...model, window: { duration: "1d" } } });
  expect([(await get("alerts"))[0].status, calls.length]).toEqual(["firing", 1]);
});

test.each([
  ["multiclass", MulticlassAccumulator, ["a", "b"], (name) => name],
  ["multiclass", MulticlassAccumulator, undefined, (name) => name],
  ["multilabel", MultilabelAccumulator, ["a", "b"], (name) => [name]],
])(
  "a %s model gets a class, which scores 0 in what it and its replicas had (%#)",
  async (task, Accumulator, classes, labelOf) => {
    const clock = clockAt(NOW);
    const { post, put, get, restart } = await monitorWith({ task, classes, maxBins: 4 }, { state: subfolder() });
    const some = (count) =>
      Array.from({ length: count }, (_, k) => ({
        label: labelOf("ab"[k % 2]),
        scores: { b: (k % 3) / 4, a: 1 - (k % 3) / 4 },
        weight: 1 + (k % 2),
      }));
    const snapshot = fill(new Accumulator({ classes, maxBins: 4 }), some(5)).toJSON();
    await post("events", some(40));
    await put("before", { snapshot });
    clock.pass(100 * DAY);
    await post("events", [...some(3), { ...some(1)[0], id: 1, label: undefined }]);
    const longer = ["c", "a", "b"];
    await restart({ settings: { task, classes: longer, maxBins: 4 } });
    const fresh = { label: labelOf("c"), scores: { a: 0.25, b: 0, c: 0.75 } };
    await post("events", [{ ...fresh, scores: [0.75, 0.25, 0] }]);
    await post("labels", [{ id: 1, label: labelOf("c") }]);
    expect((await put("after", { snapshot })).status).toBe(200);
    const old = [...some(40), ...some(5), ...some(5), ...some(3), { ...some(1)[0], label: labelOf("c") }];
    const offline = fill(new Accumulator({ classes: longer, maxBins: 4 }), [
      ...old.map((event) => ({ ...event, scores: { ...event.scores, c: 0 } })),
      fresh,
    ]);
    expectClose(await get("report?confidence=0.9"), throughJson(offline.report({ confidence: 0.9 })), 1e-9);
    expect(
      (await put("stranger", { snapshot: new Accumulator({ classes: ["a", "z"], maxBins: 4 }).toJSON() })).status,
    ).toBe(409);
    await expect(restart({ settings: { task, classes: ["a", "b"], maxBins: 4 } })).rejects.toThrow(
      'classes has "c" in the state',
    );
  },
);

test("a snapshot states the threshold that decided its events, and is refused if there were several", async () => {
  const clock = clockAt(NOW);
  const { post, ask, restart } = await monitorWith({}, { state: subfolder() });
  const event = { label: 1, score: 0.6 };
  await post("events", [event]);
  clock.pass(40 * DAY);
  await restart({ settings: { threshold: 0.8 } });
  await post("events", [event]);
  expect((await ask("snapshot", { to: "2025-07-01" })).body).toEqual(
    throughJson(new BinaryAccumulator().add(event).toJSON()),
  );
  expect((await ask("snapshot", { from: "2025-07-01" })).body.options.threshold).toBe(0.8);
  expect(await ask("snapshot")).toMatchObject({
    status: 409,
    body: { error: expect.stringMatching(/0.5 from 2025-06-10.*0.8 from 2025-07-20/) },
  });
  expect((await ask("snapshot", { threshold: 0.8 })).body).toMatchObject({ count: 2, options: { threshold: 0.8 } });
});

test.each([
  [{ tags: ["score"] }, 'tags names "score"'],
  [{ bands: { amount: [10, 10] } }, "rising numbers"],
  [{ ttl: "45d", keepEvents: "30d" }, "keepEvents is shorter than ttl"],
  [{ timeZone: "Berlin" }, "is not a time zone"],
  [{ timeZone: "Europe/Berlin", window: { origin: "2025-01-01T00:00+01:00" } }, "origin is not for"],
])("%j is refused", async (model, message) => {
  await expect(monitorWith(model)).rejects.toThrow(message);
});
