import { describe, expect, test } from "vitest";
import { BinaryAccumulator, SlicedAccumulator } from "../../../src/index.js";
import { settingsOf } from "../../../src/monitor/config/config.js";
import { fill } from "../../support/check.js";
import { scratch } from "../../support/folder.js";
import { clockAt, monitorWith } from "../../support/in-process.js";
import { call, closing, DAY, HOUR, MINUTE, minute, positives, within } from "../../support/monitor.js";
import { until } from "../../support/processes.js";
import { startWebhook } from "../../support/webhook.js";

const { subfolder } = scratch();
const BRAZIL = { metric: "slices.BR.recall", below: 0.7 };
const ANY = { metric: "slices.*.recall", below: 0.7 };
const found = (country, k, hits, of = 100) => within(country, positives(of, hits, minute(k)));
const keysOf = ([{ failing }]) => failing.map(({ key }) => key);

describe.each([BRAZIL, ANY])("after $metric has fired", (rule) => {
  async function fired() {
    const model = await monitorWith({ by: "country", alerts: [rule] }, { state: subfolder() });
    await model.post("events", [...found("BR", 0, 0), ...found("US", 0, 100), closing(1)]);
    expect(await model.get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
    return model;
  }

  test("a window with recall 1 of 5 is no recovery, and a good one is", async () => {
    const { post, get } = await fired();
    await post("events", [...found("BR", 1, 1, 5), ...found("US", 1, 100), closing(2)]);
    expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
    await post("events", [...found("BR", 2, 90), closing(3)]);
    expect(await get("alerts")).toMatchObject([{ status: "ok", value: 0.9 }]);
  });

  test("a window with all of the US labels and only Brazil's 5 flagged ones is no recovery", async () => {
    const { post, get, restart } = await fired();
    const brazil = found("BR", 1, 5).map(({ label: _, ...event }, id) => ({ ...event, id }));
    await post("events", [...brazil, ...found("US", 1, 5000, 5000), closing(2)]);
    await post(
      "labels",
      brazil.slice(0, 5).map(({ id }) => ({ id, label: 1 })),
    );
    expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
    await restart({ crash: true });
    expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
  });

  test("windows that are each too thin clear it together, and silence does not", async () => {
    const { post, get } = await fired();
    await post("events", [...found("US", 1, 100), ...found("BR", 2, 2, 2), closing(3)]);
    expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
    await post("events", [...found("BR", 3, 2, 2), ...found("BR", 4, 2, 2), closing(5)]);
    expect(await get("alerts")).toMatchObject([{ status: "ok" }]);
  });

  test("late labels that spoil the recovery bring the alert back", async () => {
    const { post, get } = await fired();
    await post("events", [...found("BR", 1, 8, 10), closing(2)]);
    expect(await get("alerts")).toMatchObject([{ status: "ok" }]);
    await post("events", found("BR", 1, 0, 3));
    expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
  });
});

test("each slice fires and clears by itself, and the worst is first", async () => {
  const { calls, webhook } = await startWebhook();
  const config = { receivers: [{ type: "webhook", url: webhook }] };
  const { post, get, monitor } = await monitorWith({ by: "country", alerts: [{ ...ANY, name: "any" }] }, { config });
  const window = async (k, recalls) => {
    await post("events", [...Object.entries(recalls).flatMap(([name, hits]) => found(name, k, hits)), closing(k + 1)]);
    return keysOf(await get("alerts"));
  };
  expect(await window(0, { BR: 30, DE: 90, US: 90 })).toEqual(["BR"]);
  expect(await window(1, { BR: 30, DE: 10, US: 90 })).toEqual(["DE", "BR"]);
  expect((await call(`${monitor.url}/metrics`)).body).toContain(
    'metricfold_alert_failing{model="m",alert="any",key="DE"} 1\n',
  );
  expect(await window(2, { BR: 90, US: 90 })).toEqual(["DE"]);
  expect(await window(3, { DE: 90 })).toEqual([]);
  await until(() => calls.length === 4);
  const keys = (incidents) => incidents.map(({ key }) => key).join();
  expect(calls.map(({ status, fired, cleared }) => [status, keys(fired), keys(cleared)])).toEqual([
    ["firing", "BR", ""],
    ["firing", "DE", ""],
    ["firing", "", "BR"],
    ["ok", "", "DE"],
  ]);
});

test("a failure that leaves the list of windows fires until its slice recovers", async () => {
  const model = { by: "country", alerts: [ANY], window: { history: 3, retain: 0 } };
  const { post, get, restart } = await monitorWith(model, { state: subfolder() });
  await post("events", [...found("BR", 0, 0), closing(1)]);
  expect(keysOf(await get("alerts"))).toEqual(["BR"]);
  for (const k of [1, 2, 3, 4])
    await post("events", [...found("US", k, 100), closing(k + 1)]).then(() => get("alerts"));
  await restart();
  expect(keysOf(await get("alerts"))).toEqual(["BR"]);
  await post("events", [...found("BR", 5, 90), closing(6)]);
  expect(await get("alerts")).toMatchObject([{ status: "ok", failing: [] }]);
  expect(await get("incidents")).toMatchObject([{ key: "BR", start: minute(0), end: minute(1), value: 0 }]);
});

test("by groups the slices by one field, so that thin ones count together", async () => {
  const alerts = [{ ...BRAZIL, by: "country" }, { ...ANY, by: "card" }, ANY];
  const { post, get, notices } = await monitorWith({ by: ["country", "card"], alerts });
  const events = ["visa", "amex", "elo"].flatMap((card) => found("BR", 0, 0, 2).map((event) => ({ ...event, card })));
  await post("events", [...events, ...found("DE", 0, 0, 4).map((event) => ({ ...event, card: "elo" })), closing(1)]);
  const [country, card, both] = await get("alerts");
  expect([country.status, keysOf([card]), both.status, notices]).toEqual(["firing", ["elo"], "insufficient-data", []]);
});

test("a * watches every class, also within every slice", async () => {
  const alerts = ["perClass.*.recall", "slices.*.perClass.*.recall"].map((metric) => ({ metric, below: 0.7 }));
  const { post, get } = await monitorWith({ task: "multiclass", by: "country", alerts });
  const events = ["cat", "dog"].flatMap((label) =>
    within("BR", Array(30).fill({ label, prediction: "cat", time: minute(0) })),
  );
  await post("events", [...events, { ...closing(1), score: undefined, prediction: "cat" }]);
  expect((await get("alerts")).map(({ failing }) => failing)).toMatchObject([
    [{ key: "dog", metric: "perClass.dog.recall", value: 0 }],
    [{ key: '["BR","dog"]', metric: "slices.BR.perClass.dog.recall" }],
  ]);
});

test("lookback over sliding windows counts each event once", async () => {
  const window = { duration: "2m", step: "1m" };
  const { post, get } = await monitorWith({ window, alerts: [{ metric: "recall", below: 0.7, lookback: 8 }] });
  const statuses = [];
  for (let k = 0; k < 5; k++) {
    await post("events", [...positives(1, 0, minute(k)), closing(k + 1)]);
    statuses.push((await get("alerts"))[0].status);
  }
  // Three spans share the rate, and 0.3⁴ is above 0.01 / 3 while 0.3⁵ is below it.
  expect(statuses).toEqual([...Array(4).fill("insufficient-data"), "firing"]);
});

test.each([
  [{ metric: "slices.DE.recal", below: 0.7 }, '"slices.DE.recal" is not a figure'],
  [{ metric: "slices.DE.logLoss", above: 0.7 }, "no effective sample size"],
  [{ metric: "slices.*.perClass.*.recal", below: 0.7 }, "is not a figure"],
  [{ metric: "*", below: 0.7 }, "may have a * only after"],
  [{ metric: "estimated.recall", below: 0.7 }, "needs the model to have a reference"],
  [{ metric: "drift.distance", below: 0.1 }, "needs above"],
  [{ metric: "predicted.fraud", above: 0.1 }, "Use predicted.positive"],
  [{ ...ANY, by: "card" }, "not in the model's by"],
  [{ metric: "recall", below: 0.7, by: "country" }, "must name slices"],
  [{ ...ANY, lookback: 1000 }, "alerts.0.lookback"],
  [{ quiet: true, below: 0.5 }, "a quiet rule takes no below"],
  [{ below: 0.5 }, "needs a metric"],
  [{ metric: "averagePrecision", below: 0.5 }, "Use auc for how well the scores rank"],
  [{ metric: "recall", lookback: 4 }, "so it is learned, and takes no lookback"],
  [{ metric: "recal" }, "is not a figure"],
  [{ metric: "drift.distance" }, "needs above"],
  [{ metric: "recall", by: ["country", "card"] }, "not in the model's by"],
  [{ ...ANY, falseAlarmsPerYear: 1 }, "Use falseAlarmRate"],
  [{ metric: "recall", baseline: "reference" }, "the model has no reference"],
  [{ metric: "volume", below: 10, lookback: 4 }, "for one window"],
  [{ ...ANY, labels: { model: "other" } }, "the monitor sets this label itself"],
  [{ ...ANY, labels: { "a-b": "c" } }, "letters, digits and _"],
])("the rule %j is refused at the start", (rule, message) => {
  expect(() => settingsOf({ models: { m: { by: "country", alerts: [rule] } } })).toThrow(message);
});

test("a rule that cannot be judged breaks no other, and the status says why", async () => {
  // The baseline's own slice lacks the sample sizes, which shows only once that slice has events.
  const healthy = { recall: 0.9, effectiveSampleSize: { recall: 100 } };
  const baseline = { slices: { US: healthy, DE: { recall: 0.9 } } };
  const { post, get, ask } = await monitorWith({
    by: "country",
    alerts: [{ name: "odd", metric: "slices.*.recall", baseline }, BRAZIL],
  });
  await post("events", [...found("BR", 0, 0), ...found("DE", 0, 0), closing(1)]);
  expect((await get("alerts")).map(({ status }) => status)).toEqual(["insufficient-data", "firing"]);
  expect((await get()).warnings).toEqual([expect.stringContaining('"odd" cannot be judged')]);
  expect((await ask("windows")).status).toBe(200);
});

test.each([
  [{ by: ["country", "card"], alerts: [BRAZIL] }, 'Give the rule a by, such as "by": "country"'],
  [
    { task: "multiclass", classes: ["cat", "dog"], alerts: [{ metric: "perClass.bird.recall", below: 0.7 }] },
    'The class "bird" is not one of',
  ],
])("a rule that can never fire is warned of at the start and in the status: %#", async (model, why) => {
  const { get, notices } = await monitorWith(model);
  expect([notices, (await get()).warnings]).toEqual([[expect.stringContaining(why)], [expect.stringContaining(why)]]);
  expect(await get("alerts")).toMatchObject([{ status: "insufficient-data", reason: expect.stringContaining(why) }]);
});

test.each([BRAZIL, ANY])("$metric sees the events of a slice that are in overflow", async (rule) => {
  const { post, get } = await monitorWith({ by: "country", maxSlices: 2, alerts: [{ ...rule, lookback: 2 }] });
  await post("events", [...found("BR", 0, 10, 10), ...["US", "DE"].flatMap((each) => found(each, 1, 100))]);
  await post("events", [...found("BR", 1, 0), closing(2)]);
  expect(await get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
  expect((await get()).warnings).toEqual([]);
});

test("a slice that a replica has put in its overflow is not ok, and the rule says what it cannot see", async () => {
  const { put, post, get } = await monitorWith({
    by: "country",
    maxSlices: 1,
    alerts: [BRAZIL],
    shards: { timeout: 0 },
  });
  const sliced = new SlicedAccumulator(() => new BinaryAccumulator(), { by: "country", maxSlices: 1 });
  const snapshot = fill(sliced, [...found("US", 0, 100), ...found("BR", 0, 0)]).toJSON();
  await post("events", found("BR", 0, 10, 10));
  expect((await put("a", { start: minute(0), end: minute(1), snapshot })).status).toBe(200);
  await post("events", [closing(1)]);
  expect(await get("alerts")).toMatchObject([{ status: "insufficient-data" }]);
  expect((await get()).warnings).toEqual([expect.stringContaining("past maxSlices")]);
});

test("a backfill of 60 days pages nobody for an incident 50 days old, or for one that goes on", async () => {
  const now = Date.UTC(2025, 5, 10, 12);
  const clock = clockAt(now);
  const { calls, webhook } = await startWebhook();
  const config = { receivers: ["webhook", "slack", "alertmanager"].map((type) => ({ type, url: webhook })) };
  const model = { by: "country", window: { duration: "1d" }, alerts: [{ ...ANY, lookback: 4 }] };
  const { post, get, restart } = await monitorWith(model, { config, state: subfolder() });
  for (let age = 60; age > 0; age--) {
    const day = (country, isBad) => within(country, positives(50, isBad ? 0 : 45, now - age * DAY));
    await post("events?backfill=true", [...day("BR", age === 50), ...day("DE", age < 3)]);
    await get("alerts");
  }
  await post("events", within("US", positives(50, 0, now)));
  await restart({ crash: true });
  expect(await get("alerts")).toMatchObject([{ backfilled: true, failing: [{ key: "DE", backfilled: true }] }]);
  clock.pass(13 * HOUR);
  await until(() => calls.some(({ id }) => id) && calls.some(({ text }) => text) && calls.some(Array.isArray));
  expect(JSON.stringify(calls.filter(({ id }) => !id))).toMatch(/^(?!.*country=(BR|DE)).*country=US/);
  expect(calls.find(({ id }) => id)).toMatchObject({ id: 1, status: "firing" });
});

test("a quiet rule fires when the feed dies, stays so over a restart, and clears when it is back", async () => {
  const clock = clockAt(Date.UTC(2025, 5, 10, 12));
  const { calls, webhook } = await startWebhook();
  const config = { receivers: [{ type: "webhook", url: webhook }] };
  const { post, get, restart } = await monitorWith({ alerts: [{ quiet: true }] }, { config, state: subfolder() });
  const status = async () => (await get("alerts"))[0].status;
  await post("events", positives(1, 1));
  expect(await status()).toBe("ok");
  await restart({ between: () => clock.pass(HOUR) });
  expect(await status()).toBe("insufficient-data");
  clock.pass(6 * MINUTE);
  await post("labels", [{ id: 1, label: 1 }]);
  expect(await status()).toBe("firing");
  await until(() => calls.length === 1);
  await restart();
  expect(await status()).toBe("firing");
  await post("events", positives(1, 1));
  await until(() => calls.at(-1).status === "ok");
  expect([calls[0].fired[0].summary, calls.at(-1).cleared[0].summary]).toEqual([
    expect.stringContaining("The feed is dead: no prediction has come since 2025-06-10 12:00"),
    expect.stringContaining("The feed is back"),
  ]);
});

test("a quiet rule fires for a feed that never starts", async () => {
  const clock = clockAt(Date.now());
  const { get } = await monitorWith({ alerts: [{ quiet: true }] });
  await get("alerts");
  clock.pass(6 * MINUTE);
  expect(await get("alerts")).toMatchObject([{ name: "quiet", status: "firing" }]);
});
