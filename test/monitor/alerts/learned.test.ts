// The default rules of a real monitor, on simulated countries.

import { describe, expect, test } from "vitest";
import { censusEvents, unlabelled } from "../../support/census.js";
import { SHARED } from "../../support/check.js";
import { day, feeder, START } from "../../support/countries.js";
import { scratch } from "../../support/folder.js";
import { clockAt, monitorWith } from "../../support/in-process.js";
import { DAY, HOUR, MINUTE } from "../../support/monitor.js";
import { until } from "../../support/processes.js";
import { seeded } from "../../support/simulate.js";
import { startSlack, startWebhook, toWebhook } from "../../support/webhook.js";

const { subfolder } = scratch();
const THREE = { US: 500, DE: 200, BR: 40 };
const falls = (name, fall) => ({ fault: (country) => (name === country || name === "all" ? { fall } : {}) });

/** A model that has had some healthy days. */
async function healthy(days, { model = {}, sizes = THREE, seed = 1, ...options } = {}) {
  const clock = clockAt(START);
  const { calls, webhook } = await startWebhook();
  const monitor = await monitorWith({ by: "country", ...model }, { config: toWebhook(webhook), ...options });
  const feed = feeder(monitor, clock, sizes, seed);
  await feed.send(24 * days, { each: 24 * days, route: "events?backfill=true" });
  const alert = async (name) => (await monitor.get("alerts")).find((each) => each.name === name);
  const incidentsOf = async (name) => (await monitor.get("incidents")).filter(({ rule }) => rule === name);
  /** The calls about a rule, once all that were due have been made. */
  const callsOn = async (name) => {
    await monitor.get("alerts");
    await until(async () =>
      (await (await fetch(`${monitor.monitor.url}/metrics`)).text()).includes('waiting{receiver="webhook 1"} 0'),
    );
    return calls.filter((call) => (name ?? call.name) === call.name);
  };
  return { ...monitor, clock, feed, alert, incidentsOf, callsOn };
}

test("a model with no alerts learns for 14 days and is then ok, and one with an empty list has no rules", async () => {
  const { get, feed, restart } = await healthy(13, { state: subfolder() });
  const statuses = async () => (await get("alerts")).map(({ name, status }) => `${name}: ${status}`);
  const NAMES = ["recall", "precision", "predicted shares", "volume"];
  expect(await statuses()).toEqual(NAMES.map((name) => `${name}: learning`));
  expect((await get("alerts"))[0].reason).toContain("2025-01-20");
  await feed.send(48);
  expect(await statuses()).toEqual(NAMES.map((name) => `${name}: ok`));
  await restart({ crash: true });
  expect(await statuses()).toEqual(NAMES.map((name) => `${name}: ok`));
  await restart({ settings: { by: "country", alerts: [] } });
  expect(await statuses()).toEqual([]);
});

test("a thin slice that falls is named with its figure and its usual one, which are those of /report", async () => {
  const { feed, callsOn, ask } = await healthy(30, { sizes: { US: 1000, BR: 40 } });
  await feed.send(72, { ...falls("BR", 0.4), each: 6, isJudged: true });
  const [{ fired }, ...more] = await callsOn("recall");
  expect([fired.length, more]).toEqual([1, []]);
  const [{ key, value, usual, start, end, summary, url }] = fired;
  const recallIn = async (from, to) => (await ask("report", { from, to, "slice.country": "BR" })).body.overall.recall;
  expect([key, new URL(url).searchParams.get("slice.country")]).toEqual(["BR", "BR"]);
  expect(value).toBeCloseTo(await recallIn(start, end), 12);
  // It is found on day 30, 31 or 32, and a thin baseline has the older two thirds of those days.
  const pasts = await Promise.all([20, 21, 22].map((k) => recallIn(START, day(k))));
  expect(Math.min(...pasts.map((each) => Math.abs(each - usual)))).toBeLessThan(1e-12);
  expect(summary).toMatch(/^recall for country=BR is 0\.\d{3}, and is usually 0\.\d{3}, from 2025-02/);
});

test("an incident starts near the hour of the change, and the page draws the usual band", async () => {
  const { feed, incidentsOf, clock, ask } = await healthy(24, { sizes: { US: 1000, DE: 1000 } });
  await feed.send(5);
  const broke = clock.now();
  await feed.send(19, { ...falls("DE", 0.25), isJudged: true });
  const { start } = (await incidentsOf("recall")).find(({ key }) => key === "DE");
  expect(Math.abs(start - broke)).toBeLessThan(2.1 * HOUR);
  const { points } = (await ask("view/panels", { last: "7d", points: "1d", "slice.country": "DE" })).body.series;
  const [{ usual, figures }, broken] = [points.at(-4), points.findLast(({ labelled }) => labelled > 0)];
  expect(usual.recall.value).toBeCloseTo(figures.recall.value, 1);
  expect(broken.figures.recall.upper).toBeLessThan(broken.usual.recall.lower);
});

test("when the whole and 30 slices fail together, that is one message, which names the worst, and one when it is over", async () => {
  const { messages, url } = await startSlack();
  const sizes = Object.fromEntries(Array.from({ length: 30 }, (_, k) => [`c${k}`, 20 + 2 * k]));
  const model = { alerts: [{ metric: "recall", by: ["country"] }] };
  const { feed, get } = await healthy(21, { sizes, model, config: { receivers: [{ type: "slack", url }] } });
  const fault = (country) => ({ fall: country === "c29" ? 0.8 : 0.45 });
  await feed.send(12, { fault, each: 12, isJudged: true });
  await feed.send(120, { fault, each: 6, isJudged: true });
  expect((await get("alerts"))[0].failing).toHaveLength(31);
  await feed.send(240, { isJudged: true });
  await until(() => messages.length >= 2);
  expect(await get("alerts")).toMatchObject([{ status: "ok" }]);
  expect(messages.map(({ text }) => text)).toEqual([
    expect.stringMatching(
      /Firing.*\n• `recall` is 0\.\d+, and is usually 0\.\d+, .* It has changed most for `country=c29`/,
    ),
    expect.stringContaining("*Resolved*"),
  ]);
});

test("a break that lasts 30 days fires on each of them, against a frozen baseline, through a crash", async () => {
  const { feed, alert, restart, callsOn, incidentsOf } = await healthy(30, { state: subfolder() });
  const seen = [];
  for (let k = 0; k < 30; k++) {
    await feed.send(24, falls("DE", 0.3));
    if (k === 20) await restart({ crash: true });
    seen.push((await alert("recall")).failing.find(({ key }) => key === "DE")?.usual);
  }
  expect(seen).toEqual(Array(30).fill(expect.closeTo(0.8, 1)));
  expect(new Set(seen.slice(1)).size).toBeLessThanOrEqual(2);
  await feed.send(96, { isJudged: true });
  expect((await incidentsOf("recall")).filter(({ key }) => key === "DE")).toMatchObject([{ end: expect.any(Number) }]);
  expect((await callsOn("recall")).at(-1).status).toBe("ok");
});

describe("volume", () => {
  const BUSY = { US: 3000, DE: 1000 };
  const live = async () => {
    const model = await healthy(21, { sizes: BUSY });
    // A prediction that is sent as it is made shows that the feed is a stream, whose silence needs no waiting out.
    await model.post("events", [{ id: "fresh", score: 0.1, country: "US" }]);
    await model.feed.send(10, { each: 1 });
    return model;
  };

  test("that is halved pages within 2 hours, and clears when it is back", async () => {
    const { feed, callsOn } = await live();
    expect(await callsOn()).toEqual([]);
    await feed.send(2, { each: 1, fault: () => ({ traffic: 0.5 }) });
    const [{ fired }] = await callsOn("volume");
    expect([fired[0].key, fired[0].value / fired[0].usual]).toEqual(["", expect.closeTo(0.5, 0.5)]);
    expect(fired[0].summary).toMatch(/^volume is \d+, and is usually \d+, from/);
    await feed.send(3, { each: 1 });
    expect((await callsOn()).map(({ status }) => status)).toEqual(["firing", "ok"]);
  });

  test("that stops pages, and a slice that stops is named", async () => {
    const { feed, clock, callsOn } = await live();
    await feed.send(1, { fault: (country) => ({ traffic: +(country === "US") }) });
    expect((await callsOn("volume"))[0].fired).toMatchObject([{ key: "DE", value: 0 }]);
    clock.pass(2 * HOUR);
    expect((await callsOn("volume"))[1].fired).toMatchObject([{ key: "", value: 0 }]);
  });

  test("is not low in the silence after old events, or in the gap before a live feed starts", async () => {
    const { calls, webhook } = await startWebhook();
    const clock = clockAt(day(22));
    const model = await monitorWith({}, { config: toWebhook(webhook) });
    const feed = feeder(model, clock, BUSY, 1);
    await feed.send(24 * 21, { each: 24 * 7, route: "events?backfill=true" });
    expect((await model.get("alerts"))[3]).toMatchObject({ status: "ok" });
    clock.pass(14 * HOUR);
    await feed.send(38, { each: 38, change: () => [] });
    await feed.send(5, { each: 1, isJudged: true });
    expect([(await model.get("alerts"))[3].status, calls]).toEqual(["ok", []]);
  });

  test("that comes each night is not missed by day, and is missed when a night is skipped", async () => {
    const clock = clockAt(START);
    const model = await monitorWith({ alerts: [{ metric: "volume" }] });
    const feed = feeder(model, clock, { US: 1000 }, 1);
    await feed.send(24 * 16);
    clock.pass(23 * HOUR);
    expect(await model.get("alerts")).toMatchObject([{ status: "ok" }]);
    clock.pass(14 * HOUR);
    expect(await model.get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
  });

  test.each([5, 24])("that comes every %i hours is not missed in between, from the first batch on", async (each) => {
    const clock = clockAt(day(21) + each * HOUR);
    const model = await monitorWith({ alerts: [{ metric: "volume" }] });
    const feed = feeder(model, clock, { US: 1000 }, 1);
    await feed.send(24 * 21, { each: 24 * 7, route: "events?backfill=true" });
    for (let k = 0; k < 6; k++) {
      await feed.send(each, { each });
      clock.pass(each * HOUR);
      expect([k, await model.get("incidents")]).toEqual([k, []]);
    }
    clock.pass(14 * HOUR);
    expect(await model.get("alerts")).toMatchObject([{ status: "firing", value: 0 }]);
  });

  test.each([
    ["weeks of events", 0],
    ["some hours of events, and then fresh ones", 5],
  ])("that starts with %s is missed as soon as it stops", async (_, hours) => {
    const clock = clockAt(day(21) + hours * HOUR);
    const model = await monitorWith({ requireId: false, alerts: [{ metric: "volume" }] });
    const feed = feeder(model, clock, { US: 1000 }, 1);
    await feed.send(24 * 21, { each: 24 * 21, route: hours ? "events?backfill=true" : "events" });
    if (hours) {
      await feed.send(hours);
      clock.pass(15 * MINUTE);
      await model.post("events", [{ score: 0.1 }]);
    }
    clock.pass(3 * HOUR);
    expect(await model.get("alerts")).toMatchObject([{ status: "firing" }]);
  });

  test("follows the model's zone over a change of its clocks", async () => {
    const clock = clockAt(Date.UTC(2025, 3, 3));
    const { post, get } = await monitorWith({
      timeZone: "Europe/Berlin",
      requireId: false,
      alerts: [{ metric: "volume" }],
    });
    const hours = Array.from({ length: 24 * 25 }, (_, k) => clock.now() - (24 * 25 - k) * HOUR);
    const local = new Intl.DateTimeFormat("en", { timeZone: "Europe/Berlin", hour: "numeric", hourCycle: "h23" });
    const office = hours.filter((time) => [9, 10, 11].includes(+local.format(time)));
    await post(
      "events",
      office.flatMap((time) => Array(200).fill({ score: 0.1, time: time + MINUTE })),
    );
    expect([(await get("alerts"))[0].status, await get("incidents")]).toEqual(["ok", []]);
  });
});

test("a nightly dump of labels pages about the hours in which the model was broken, also after a crash", async () => {
  const { feed, post, restart, callsOn } = await healthy(21, { sizes: { US: 2000 }, state: subfolder() });
  const labels = [];
  const change = (events) =>
    events.map(({ label, ...event }) => ({ ...event, id: labels.push({ id: labels.length + 1, label }) }));
  for (const [hours, fall] of [
    [9, 0],
    [6, 0.7],
    [9, 0],
  ])
    await feed.send(hours, { ...falls("all", fall), each: 3, change, isJudged: true });
  expect(await callsOn("recall")).toEqual([]);
  await post("labels", labels);
  await restart({ crash: true });
  const [first, second] = await callsOn("recall");
  expect(first).toMatchObject({
    status: "firing",
    fired: expect.arrayContaining([
      expect.objectContaining({ key: "", start: day(21) + 9 * HOUR, until: day(21) + 15 * HOUR }),
    ]),
  });
  expect(second.cleared).toContainEqual(expect.objectContaining({ key: "" }));
});

test.each([
  ["a marker", ({ post }) => post("markers", { text: "v2", relearn: true })],
  ["a changed threshold", ({ restart }) => restart({ settings: { by: "country", threshold: 0.6 } })],
])("%s ends the incident, and the rule learns what is usual now", async (_, act) => {
  const model = await healthy(21, { state: subfolder() });
  const { feed, alert, callsOn, incidentsOf, get } = model;
  await feed.send(24, falls("all", 0.3));
  expect((await alert("recall")).status).toBe("firing");
  await act(model);
  expect((await alert("recall")).status).toBe("learning");
  expect((await incidentsOf("recall")).filter(({ end }) => end === null)).toEqual([]);
  await feed.send(24 * 16, { ...falls("all", 0.3), isJudged: true });
  expect(await alert("recall")).toMatchObject({ status: "ok", usual: expect.closeTo(0.5, 1) });
  expect((await callsOn("recall")).map(({ fired }) => fired.length > 0)).toEqual([true, false]);
  expect(await get("markers")).toMatchObject([
    { relearn: true, text: expect.stringMatching(/v2|threshold, from 0.5 to 0.6/) },
  ]);
});

test("a replay gives the incidents that each live rule had, and pages nobody", async () => {
  const { feed, get, post, callsOn } = await healthy(11, { state: subfolder() });
  // A replay knows nothing of when events came. These batches teach the live rule to wait for the next one.
  await feed.send(24 * 9);
  const faults = [
    falls("BR", 0.6),
    {},
    { fault: () => ({ traffic: 0.3 }) },
    {},
    falls("all", 0.25),
    {},
    falls("DE", 0.5),
  ];
  for (const fault of faults) await feed.send(35, { ...fault, each: 5, isJudged: true });
  const [live, paged] = [await get("incidents"), (await callsOn()).length];
  expect(new Set(live.map(({ rule }) => rule)).size).toBeGreaterThanOrEqual(3);
  for (const { name } of await get("alerts"))
    expect((await post("alerts/replay", { name })).body).toEqual(live.filter(({ rule }) => rule === name));
  const written = await post("alerts/replay", {
    name: "recall",
    metric: "recall",
    by: ["country"],
    falseAlarmsPerYear: 0.5,
  });
  expect([written.body, (await callsOn()).length]).toEqual([live.filter(({ rule }) => rule === "recall"), paged]);
});

test("a fall that is less than drop does not fire", async () => {
  const alerts = [0.05, 0.3].map((drop) => ({ name: `${drop}`, metric: "recall", drop }));
  const { feed, get } = await healthy(40, { model: { alerts } });
  await feed.send(48, falls("all", 0.25));
  expect((await get("alerts")).map(({ status }) => status)).toEqual(["firing", "ok"]);
});

test("each field's slices are watched under keys of their own", async () => {
  const clock = clockAt(START);
  const model = await monitorWith({ by: ["country", "card"] });
  const feed = feeder(model, clock, THREE, 1);
  const change = (events) => events.map((event) => ({ ...event, card: event.country === "BR" ? "elo" : "visa" }));
  await feed.send(24 * 21, { change, each: 24 * 7 });
  await feed.send(48, { change, ...falls("BR", 0.7) });
  const { failing } = (await model.get("alerts"))[0];
  expect(failing.map(({ key }) => key).sort()).toEqual(["card=elo", "country=BR"]);
});

test("under a default label, precision is judged once its days are settled", async () => {
  const model = { defaultLabel: 0, ttl: "10d", alerts: [{ metric: "precision" }] };
  const clock = clockAt(START);
  const monitor = await monitorWith(model);
  const feed = feeder(monitor, clock, { US: 300 }, 1);
  let id = 0;
  const sent = (isFraud) => (events) =>
    events.map((event) => ({ ...event, id: id++, label: isFraud(event) || undefined }));
  const [truly, wrongly] = [sent(({ label }) => label), sent(({ label }) => label && id % 3 === 0)];
  await feed.send(24 * 30, { change: truly, each: 240 });
  await feed.send(48, { change: wrongly });
  await feed.send(24 * 7, { change: truly });
  expect(await monitor.get("alerts")).toMatchObject([{ status: "ok" }]);
  await feed.send(24 * 2, { change: truly });
  expect(await monitor.get("alerts")).toMatchObject([{ status: "firing" }]);
});

test("for many classes, macro F1 is judged by whole days, and a class that is suddenly predicted is named", async () => {
  clockAt(day(25));
  const { post, get, ask } = await monitorWith({ task: "multiclass" });
  const random = seeded(1);
  const pick = () => ["cat", "dog", "bird"][Math.floor(3 * random() ** 2)];
  const dayOf = (k, wrong) =>
    Array.from({ length: 400 }, (_, i) => {
      const label = pick();
      return {
        label,
        prediction: random() < wrong ? (k < 24 ? pick() : "fish") : label,
        time: day(k) + (i * DAY) / 400,
      };
    });
  await post("events", Array.from({ length: 24 }, (_, k) => dayOf(k, 0.2)).flat());
  expect((await get("alerts")).map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
  await post("events", [...dayOf(24, 0.3), { label: "cat", prediction: "cat" }]);
  await until(
    async () => (await get("alerts"))[0].status === "firing" && (await get("alerts"))[0].end === day(25),
    15_000,
  );
  const [f1, shares] = await get("alerts");
  expect(f1.value).toBeCloseTo((await ask("report", { from: f1.start, to: f1.end })).body.macro.f1, 6);
  expect(shares.failing).toContainEqual(expect.objectContaining({ key: "fish", usual: 0 }));
});

describe.skipIf(!SHARED)("the census predictions, at 500 a day with no labels and no rules,", () => {
  test("page within two days of their shift, and not before", async () => {
    const clock = clockAt(START);
    const { calls, webhook } = await startWebhook();
    const { post, get } = await monitorWith({ by: "sex" }, { config: toWebhook(webhook) });
    const all = unlabelled(censusEvents()).map((event, id) => ({
      ...event,
      id,
      time: START + Math.floor((id * DAY) / 500),
    }));
    // The share of flagged rows falls from 0.56 to 0.16 during the 48th day.
    const SHIFT = 47;
    for (let k = 0; k < SHIFT + 2; k++) {
      clock.pass(DAY);
      await post("events", all.slice(500 * k, 500 * (k + 1)));
      expect([k, (await get("incidents")).length > 0]).toEqual([k, k >= SHIFT]);
    }
    await until(() => calls.length > 0);
    expect(calls[0]).toMatchObject({ name: "predicted shares", status: "firing" });
  });
});
