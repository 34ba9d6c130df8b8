import { expect, test } from "vitest";
import { scratch } from "../support/folder.js";
import { clock, clockAt, monitorWith } from "../support/in-process.js";
import { call, closing, DAY, HOUR, minute, positives, T0, within } from "../support/monitor.js";

const { subfolder } = scratch();

/** The values of one family by their labels, less the model's. */
async function series({ monitor }, name) {
  const lines = (await call(`${monitor.url}/metrics`)).body.matchAll(
    new RegExp(`^metricfold_${name}\\{model="m",?(.*)\\} (.*)`, "gm"),
  );
  return Object.fromEntries(Array.from(lines, ([, labels, value]) => [labels.replace(/\w+=|"/g, ""), Number(value)]));
}

test("each field's values have series for all time, the latest window and the latest settled one", async () => {
  clockAt(minute(5));
  const model = await monitorWith({ by: ["country", "card"] });
  const some = (country, card, found, k) =>
    positives(4, found, minute(k)).map((event) => ({ ...event, country, card }));
  const waiting = { id: 1, score: 1, country: "BR", card: "gold", time: minute(1) };
  await model.post("events", [
    ...some("BR", "gold", 4, 0),
    ...some("DE", "gold", 2, 0),
    ...some("BR", "plain", 1, 1),
    waiting,
    closing(2),
  ]);
  expect(await series(model, "slice_recall_ratio")).toEqual({
    "country,BR,total": 5 / 8,
    "country,DE,total": 0.5,
    "card,gold,total": 0.75,
    "card,plain,total": 0.25,
    "country,BR,window": 0.25,
    "card,plain,window": 0.25,
    "country,BR,settled": 1,
    "country,DE,settled": 0.5,
    "card,gold,settled": 0.75,
  });
  expect(await series(model, "slice_predictions")).toMatchObject({ "country,BR,window": 5, "card,gold,window": 1 });
  expect(await series(model, "recall_ratio")).toEqual({ total: 7 / 12, window: 0.25, settled: 0.75 });
  expect(await series(model, "settled_end_timestamp_seconds")).toEqual({ "": minute(1) / 1000 });
});

test("only the 50 busiest values have series, and none that may have events in overflow", async () => {
  const model = await monitorWith({ by: "country" });
  await model.post("events", Array.from({ length: 60 }, (_, k) => within(`c${k}`, positives(k + 1, 1, T0))).flat());
  expect(Object.values(await series(model, "slice_predictions"))).toEqual(Array.from({ length: 50 }, (_, k) => 60 - k));
  expect(Object.values(await series(model, "slice_recall_ratio"))).toEqual(
    Array.from({ length: 50 }, (_, k) => 1 / (60 - k)),
  );
  const full = await monitorWith({ by: ["country", "card"], maxSlices: 1 });
  await full.post(
    "events",
    ["gold", "plain"].map((card, score) => ({ label: 1, score, country: "BR", card })),
  );
  expect(await series(full, "slice_recall_ratio")).toEqual({});
});

test("under defaultLabel, precision comes only from a settled span, though that is older than every listed window", async () => {
  const now = Date.UTC(2025, 5, 20, 12);
  clockAt(now + 30 * 60_000);
  const model = await monitorWith({
    by: "country",
    defaultLabel: 0,
    ttl: "10d",
    window: { duration: "1h", history: 24 },
  });
  const hours = Array.from({ length: 15 * 24 }, (_, k) => now - 15 * DAY + k * HOUR);
  await model.post(
    "labels",
    hours.map((time) => ({ id: `${time}-0`, label: 1 })),
  );
  await model.post(
    "events?backfill=true",
    hours.flatMap((time) => [0, 1, 2, 3].map((k) => ({ id: `${time}-${k}`, score: 0.9, country: "BR", time }))),
  );
  clock.pass(60_000);
  expect(await series(model, "slice_precision_ratio")).toEqual({
    "country,BR,total": 0.25,
    "country,BR,settled": 0.25,
  });
  expect(await series(model, "settled_end_timestamp_seconds")).toEqual({ "": (now - 10 * DAY + HOUR) / 1000 });
});

test("a counter does not fall when labels are corrected or events undone, also after a restart", async () => {
  clockAt(T0);
  const model = await monitorWith({}, { state: subfolder() });
  await model.post(
    "events",
    [1, 2, 3].map((id) => ({ id, label: 1, score: 0.9 })),
  );
  const read = async () => [(await series(model, "predictions_total"))[""], await series(model, "recall_ratio")];
  expect(await read()).toEqual([3, { total: 1 }]);
  await model.post("undo", { kind: "events", ids: [1, 2] });
  expect(await read()).toEqual([3, { total: 1 }]);
  await model.restart();
  await model.post("events", [{ label: 1, score: 0.1 }]);
  expect(await read()).toEqual([4, { total: 0.5 }]);
});
