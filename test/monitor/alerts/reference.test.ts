import { describe, expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, SlicedAccumulator, TrafficAccumulator } from "../../../src/index.js";
import { CENSUS, censusEvents, unlabelled } from "../../support/census.js";
import { expectClose, fill, SHARED } from "../../support/check.js";
import { scratch } from "../../support/folder.js";
import { clockAt, monitorWith } from "../../support/in-process.js";
import { call, closing, MINUTE, minute, positives, within } from "../../support/monitor.js";
import { events } from "../../support/simulate.js";

const { file, path, subfolder } = scratch();
const LOW_RECALL = { metric: "estimated.recall", below: 0.7 };
const DRIFT = { metric: "drift.distance", above: 0.2 };
const FIRST = { from: minute(0), to: minute(1) };
const at = (k, some) => some.map((event) => ({ ...event, time: minute(k) }));
const saved = (accumulator, some) => ({ snapshot: file(JSON.stringify(fill(accumulator, some))) });
const halved = (some) => unlabelled(some).map((event) => ({ ...event, score: event.score / 2 }));

describe.skipIf(!SHARED)("with the census labels withheld", () => {
  test.each(["span", "snapshot"])(
    "a rule on estimated recall fires on the sixth window, against a %s",
    async (kind) => {
      const all = censusEvents();
      const reference =
        kind === "span" ? { from: minute(0), to: minute(3) } : saved(new BinaryAccumulator(), all.slice(0, 15_000));
      const { post, get, ask } = await monitorWith({
        reference,
        requireId: false,
        alerts: [LOW_RECALL],
        window: { lateness: 0 },
      });
      const firing = [];
      for (let k = 0; k < 8; k++) {
        const some = at(k, all.slice(k * 5000, (k + 1) * 5000));
        await post("events", k < 3 ? some : unlabelled(some));
        if (k > 0) firing.push((await get("alerts"))[0].status === "firing");
      }
      expect(firing).toEqual([false, false, false, false, false, true, true]);
      for (let k = 0; k < 5; k++) {
        const { estimated, drift } = (await ask("traffic", { from: minute(k + 3), to: minute(k + 4) })).body;
        expectClose(estimated, { auc: CENSUS.auc[k], recall: CENSUS.recall[k] }, 0.01);
        expectClose(drift.distance, CENSUS.distance[k], 0.005);
      }
      await post("events", [closing(8)]);
      expect(await get("alerts")).toMatchObject([{ status: "ok" }]);
    },
  );
});

test("each slice is compared with its own part of the reference, and a new slice has no figures", async () => {
  const alerts = [{ ...DRIFT, metric: "slices.*.drift.distance" }];
  const model = { by: "country", requireId: false, reference: FIRST, alerts };
  const { post, get, ask, restart } = await monitorWith(model, { state: subfolder() });
  const low = (some) => some.map((event) => ({ ...event, score: event.score / 2 }));
  await post("events", at(0, [...within("BR", events(1000)), ...within("DE", low(events(1000)))]));
  const live = halved(events(500, undefined, 2));
  await post("events", [
    ...at(
      1,
      ["BR", "DE", "FR"].flatMap((country) => within(country, live)),
    ),
    closing(2),
  ]);
  await restart({ crash: true });
  expect(await get("alerts")).toMatchObject([{ failing: [{ key: "BR" }] }]);
  const { slices } = (await ask("traffic", { from: minute(1), to: minute(2) })).body;
  expect([slices.DE.drift.distance < 0.1, slices.FR.drift.distance, slices.FR.count]).toEqual([true, null, 500]);
  const { overall } = (await ask("traffic", { from: minute(1), to: minute(2), "slice.country": "DE" })).body;
  expect(overall.drift).toEqual(slices.DE.drift);
});

test("a rule on the share of predicted positives needs no reference", async () => {
  const { post, get } = await monitorWith({
    requireId: false,
    alerts: [{ metric: "predicted.positive", below: 0.05 }],
  });
  await post("events", [...unlabelled(positives(500, 0, minute(0))), closing(1)]);
  expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
});

test("a rule on traffic keeps its judgement through late labels, and changes it for late predictions", async () => {
  const { post, get } = await monitorWith({ alerts: [{ metric: "predicted.positive", below: 0.3, lookback: 2 }] });
  const numbered = (from, some) => unlabelled(some).map((event, k) => ({ ...event, id: from + k }));
  await post("events", [...numbered(0, positives(100, 0, minute(0))), closing(1)]);
  await post("labels", [{ id: 0, label: 1 }]);
  expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
  await post("events", numbered(100, positives(100, 100, minute(0))));
  expect(await get("alerts")).toMatchObject([{ status: "ok", value: 0.5 }]);
});

test("replicas' traffic adds to the monitor's own, is judged, and counts once when it is retried", async () => {
  const reference = saved(new BinaryAccumulator(), events(2000));
  const model = { reference, requireId: false, alerts: [DRIFT], shards: { timeout: 0 } };
  const { post, put, get, ask, restart } = await monitorWith(model, { state: subfolder() });
  const live = halved(events(900, undefined, 2));
  await post("events", at(0, live.slice(0, 300)));
  for (const [shard, from] of [
    ["a", 300],
    ["b", 600],
    ["b", 600],
  ]) {
    const snapshot = fill(new TrafficAccumulator(), live.slice(from, from + 300)).toJSON();
    expect((await put(shard, { start: minute(0), end: minute(1), snapshot })).status).toBe(200);
  }
  await post("events", [closing(1)]);
  await restart({ crash: true });
  const whole = fill(new TrafficAccumulator(), live).report({ reference: fill(new BinaryAccumulator(), events(2000)) });
  expectClose(
    (await ask("traffic", FIRST)).body,
    { count: 900, drift: whole.drift, predicted: whole.predicted },
    0.005,
  );
  expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
});

test("a multiclass model has drift in its classes, and accuracy from its confidence", async () => {
  const sure = (i, p) => ({ label: i % 10 < p * 10 ? "cat" : "dog", scores: { cat: p, dog: 1 - p } });
  const some = (p, length) => Array.from({ length }, (_, i) => sure(i, p));
  const reference = saved(new MulticlassAccumulator(), [...some(0.9, 1000), ...some(0.4, 1000)]);
  const alerts = [{ metric: "estimated.accuracy", below: 0.7 }, DRIFT];
  const { post, get } = await monitorWith({ task: "multiclass", requireId: false, reference, alerts });
  await post("events", unlabelled([...at(0, some(0.4, 1000)), ...at(2, some(0.4, 1))]));
  expectClose(await get("alerts"), [
    { status: "firing", value: 0.6 },
    { status: "firing", value: 0.5 },
  ]);
});

test("/metrics has the latest window's traffic, drift and estimates, and the duplicates", async () => {
  const { post, get, monitor } = await monitorWith({ reference: FIRST });
  const live = at(1, halved(events(500))).map((event, id) => ({ ...event, id }));
  await post("events", [...at(0, events(1000)), ...live, live[0], closing(2)]);
  const { traffic } = (await get("windows"))[1];
  const lines = (await call(`${monitor.url}/metrics`)).body.split("\n");
  const expected = {
    window_predictions: 500,
    drift_distance: traffic.drift.distance,
    estimated_recall_ratio: traffic.estimated.recall,
    duplicates_total: 1,
  };
  for (const [name, value] of Object.entries(expected))
    expect(lines).toContain(`metricfold_${name}{model="m"} ${value}`);
});

test("/metrics names at most 20 of an alert's failing keys, and counts them all", async () => {
  const { post, monitor } = await monitorWith({ by: "country", alerts: [{ metric: "slices.*.recall", below: 0.7 }] });
  const failing = Array.from({ length: 60 }, (_, k) => within(`c${k}`, positives(20, 0, minute(0))));
  await post("events", [...failing.flat(), closing(1)]);
  const { body } = await call(`${monitor.url}/metrics`);
  expect(body.match(/^metricfold_alert_failing\{/gm)).toHaveLength(20);
  expect(body).toMatch(/^metricfold_alert_failing_keys\{.*\} 60$/m);
});

test.each([
  ["is empty", () => saved(new BinaryAccumulator(), []), "has no labelled events"],
  ["has one class", () => saved(new BinaryAccumulator(), positives(9, 5)), "has one class, only positive labels"],
  ["has another threshold", () => saved(new BinaryAccumulator({ threshold: 0.8 }), events(50)), "threshold"],
  ["is of another task", () => saved(new MulticlassAccumulator(), [{ label: "a", prediction: "b" }]), "multiclass"],
  ["has no labels", () => saved(new TrafficAccumulator(), events(50)), "must be a labelled"],
  [
    "has other slices",
    () => saved(new SlicedAccumulator(() => new BinaryAccumulator(), { by: "card" }), events(50)),
    "card",
  ],
  ["is missing", () => ({ snapshot: path("nothing.json") }), "nothing.json"],
  ["ends before it starts", () => ({ from: minute(1), to: minute(0) }), "reference is empty"],
])("a reference that %s is refused at the start", async (_, reference, message) => {
  await expect(monitorWith({ by: "country", reference: reference() })).rejects.toThrow(
    new RegExp(`^models\\.m.*${message}`),
  );
});

test("a span that cannot serve yet gives insufficient data with the reason, until it can", async () => {
  const clock = clockAt(minute(0) + 1000);
  const { post, get } = await monitorWith({ reference: FIRST, alerts: [LOW_RECALL] });
  const expectReason = async (text) => {
    const reason = expect.stringContaining(text);
    expect(await get("alerts")).toMatchObject([{ status: "insufficient-data", reason }]);
    expect([(await get()).warnings, (await get("traffic")).reason]).toEqual([[reason], reason]);
  };
  const labels = events(1000).map(({ label }, id) => ({ id, label }));
  const numbered = (some, from) => some.map((event, k) => ({ ...event, id: from + k }));
  await post("events", numbered(at(0, unlabelled(events(1000))), 0));
  await expectReason("is not yet full");
  clock.pass(3 * MINUTE);
  await post("events", [...numbered(at(1, halved(events(500))), 1000), closing(2)]);
  await expectReason("still waits for 1000 labels");
  await post("labels", labels.slice(0, 500));
  await expectReason("still waits for 500 labels");
  await post("labels", labels.slice(500));
  expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
  expect((await get()).warnings).toEqual([]);
});

test.each([
  [[], "has no labelled events"],
  [positives(50, 25, minute(0)), "has one class"],
])("a span that is over and too small says so: %#", async (some, why) => {
  const { post, get } = await monitorWith({ reference: FIRST, alerts: [LOW_RECALL] });
  await post("events", [...some, ...at(1, events(100)), closing(2)]);
  expect(await get("alerts")).toMatchObject([{ status: "insufficient-data", reason: expect.stringContaining(why) }]);
});
